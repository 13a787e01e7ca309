"""Writing a file so that a failure, a kill or a full disk leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from isogloss.errors import FileError
from isogloss.formats.streams import PathLike


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """The file that `path` leads to, and a scratch name on the same disk that ends the same way."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise FileError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
    if not target.parent.is_dir():
        raise FileError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not os.access(target, os.W_OK):
        raise FileError(f"cannot write {path}: it is read-only")
    try:
        with tempfile.TemporaryDirectory(prefix=".isogloss-", dir=target.parent) as folder:
            yield target, Path(folder, Path(path).name)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


def check_writable(path: PathLike, *, inputs: tuple[PathLike, ...] = ()) -> None:
    """Raise now, before a long job, if `path` cannot be written or is one of the job's `inputs`."""
    with _draft(path) as (target, draft):
        draft.touch()
    # By the file and not its name: Windows and macOS ignore letter case, and an input may lie inside a zip.
    sources = (Path(source).expanduser() for source in inputs)
    files = (file for source in sources for file in (source, *source.parents) if file.is_file())
    if target.exists() and any(map(target.samefile, files)):
        raise FileError(f"cannot write {path}: it is also an input, which would be lost")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to. It takes the place of `path` only if the block ends well."""
    with _draft(path) as (target, draft):
        draft.touch()
        mode = draft.stat().st_mode  # as the umask has it; some writers make their files private
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        else:
            draft.chmod(mode)
        draft.replace(target)


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """`replacing`, as a stream that compresses if the name ends in .gz or the like."""
    from xopen import xopen

    with replacing(path) as draft, xopen(draft, "wb", threads=0) as stream:
        yield stream
