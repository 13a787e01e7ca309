"""A vector file's bytes, whether it is plain, compressed, piped or inside a zip."""

import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import IO

from isogloss.errors import FormatError
from isogloss.formats.atomic import scratch_folder
from isogloss.formats.blocks import temporary_space
from isogloss.formats.streams import PathLike, expanded, open_bytes, reading
from isogloss.progress import progress

HEAD_BYTES = 1 << 16
_MOST_HEAD_BYTES = 1 << 22
ZIP_MAGIC = b"PK\x03\x04"


@dataclass
class Source:
    """`head` has been read from `stream` already. `file` is set when the bytes lie on disk just as they are."""

    name: str
    head: bytes
    stream: IO[bytes]
    file: Path | None = None

    @property
    def size(self) -> int | None:
        return None if self.file is None else self.file.stat().st_size

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """The bytes as a plain file, for formats that are not read from start to end."""
        if self.file is not None:
            yield self.file
            return
        with temporary_space(), scratch_folder(tempfile.gettempdir(), "unpacking") as folder:
            copy = folder / Path(self.name).name
            with progress("Unpacking"), copy.open("wb") as out:
                out.write(self.head)
                shutil.copyfileobj(self.stream, out, 1 << 20)
            yield copy


@contextmanager
def open_source(path: PathLike) -> Iterator[Source]:
    """Open a file, the only file in a zip, or `archive.zip/member`. A zip of NumPy arrays stays as it is."""
    name = os.fspath(path)
    file = expanded(path)
    archive = next((parent for parent in file.parents if parent.is_file()), None)
    if archive is not None and zipfile.is_zipfile(archive):
        wanted = file.relative_to(archive).as_posix()
        with reading(path), open_zip(archive, name) as opened, _member(opened, str(archive), wanted) as source:
            yield source
        return
    with open_bytes(path) as stream:
        plain = type(stream) is BufferedReader and file.is_file()
        source = Source(name, _head(stream), stream, file if plain else None)
        if not source.head.startswith(ZIP_MAGIC):
            yield source
            return
        with source.on_disk() as source.file, open_zip(source.file, name) as opened:
            if all(member.endswith(".npy") for member in opened.namelist()):
                yield source
            else:
                with _member(opened, name) as inner:
                    yield inner


@contextmanager
def open_zip(file: Path, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise FormatError(f"{name} is a zip that is cut short or damaged ({error}): download it again") from error
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise FormatError(f"cannot unpack {name} ({error}): unpack it with another program first") from error


@contextmanager
def _member(archive: zipfile.ZipFile, name: str, wanted: str | None = None) -> Iterator[Source]:
    from xopen import xopen

    members = [member for member in archive.namelist() if not _is_clutter(member)]
    if wanted is None and len(members) == 1:
        wanted = members[0]
    if wanted not in members:
        if not members:
            raise FormatError(f"{name} is a zip with no vectors in it")
        listed = ", ".join(members[:8]) + (", …" if len(members) > 8 else "")
        problem = f"is a zip of {len(members)} files" if wanted is None else f"is a zip that has no {wanted}"
        raise FormatError(f"{name} {problem} ({listed}): name one, as in {name}/{members[0]}")
    with archive.open(str(wanted)) as packed, xopen(packed, "rb", threads=0) as stream:
        yield Source(f"{name}/{wanted}", _head(stream), stream)


def _head(stream: IO[bytes]) -> bytes:
    """The bytes that tell a format: more of them where lines are so long that a heading and a row would not fit."""
    head = stream.read(HEAD_BYTES)
    while head.count(b"\n") < 2 and HEAD_BYTES <= len(head) < _MOST_HEAD_BYTES and (more := stream.read(len(head))):
        head += more
    return head


def _is_clutter(member: str) -> bool:
    """Folders, the hidden files of macOS, and the notes that travel with published vectors."""
    base = PurePosixPath(member).name.lower()
    return member.endswith("/") or base.startswith(".") or base.partition(".")[0] in {"readme", "license", "licence"}
