"""Writing a file so that a failure, a kill or a full disk leaves the old one whole."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from isogloss.errors import FileError
from isogloss.formats.streams import PathLike, expanded


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to. It takes the place of `path` only if the block ends well."""
    with _draft(path) as (target, draft):
        fresh = draft.stat()  # as the umask has it; some writers make their files private
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        model = target.stat() if target.exists() else fresh
        if sys.platform != "win32":
            with suppress(OSError):  # only root may give a file away, and only a group's members to that group
                os.chown(draft, -1, model.st_gid)
                os.chown(draft, model.st_uid, -1)
        with suppress(PermissionError):  # memory sticks and some network drives have no permissions
            draft.chmod(stat.S_IMODE(model.st_mode))
        draft.replace(target)


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """`replacing`, as a stream that compresses if the name ends in .gz or the like."""
    from xopen import xopen

    with replacing(path) as draft, xopen(draft, "wb", threads=0) as stream:
        yield stream


def check_writable(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise now, before a long job, if `path` cannot be written, or is one of the job's `inputs` or other outputs."""
    with _draft(path) as (target, draft):
        draft.write_bytes(b"?")  # a full disk still has room for an empty file
    for source in map(expanded, filter(None, inputs)):
        # By the file and not its name: Windows and macOS ignore letter case, and an input may lie inside a zip.
        files = [0] if source == Path("-") else [source, *source.parents]
        if any(_is_same(target, file) for file in files):
            raise FileError(f"cannot write {path}: it is also an input, which would be lost")
        if Path(os.path.realpath(source)) == target:
            raise FileError(f"cannot write {path}: the same name is given for another file of this job")


@contextmanager
def scratch_folder(parent: PathLike, purpose: str) -> Iterator[Path]:
    """A hidden folder for the block. Those that killed processes left there for the same `purpose` go first."""
    prefix = f".isogloss-{crc32(os.fsencode(purpose)):08x}-"
    for left in Path(parent).glob(f"{prefix}*/work"):  # made after the lock was taken
        with suppress(OSError):
            with left.with_name("lock").open("rb+") as lock:
                _take(lock)
            shutil.rmtree(left.parent)
    # Windows will not delete a file that is still mapped.
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as folder,
        Path(folder, "lock").open("wb") as lock,
    ):
        with suppress(OSError):  # on a disk without locks nobody can take it, so nothing is swept
            _take(lock)
        (work := Path(folder, "work")).mkdir()
        yield work


def _take(lock: BinaryIO) -> None:
    """Raise if a living process holds it. The system lets go of a lock however its process ends."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """The file that `path` leads to, and an empty one of the same name on the same disk."""
    try:
        target = Path(os.path.realpath(expanded(path)))
        if obstacle := _obstacle(path, target):
            raise OSError(obstacle)
        with scratch_folder(target.parent, target.name) as folder:
            (draft := folder / Path(path).name).touch()
            yield target, draft
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


def _obstacle(path: PathLike, target: Path) -> str | None:
    given = expanded(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        return "it is a folder; add a file's name"
    if given == Path("-") or (given.exists() and not given.is_file()):
        return "only a regular file can be replaced safely, and not a pipe or a device; name a file"
    if _is_same(target, 1) or _is_same(target, 2):
        return "what the program prints goes there too; name another file"
    if not target.parent.is_dir():
        return f"there is no folder {target.parent}"
    if target.is_symlink():
        return "its links go round in a circle"
    return "it is read-only" if target.exists() and not os.access(target, os.W_OK) else None


def _is_same(path: Path, other: Path | int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.stat(other))  # noqa: PTH116
    except OSError:
        return False
