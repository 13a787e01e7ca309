"""Opening users' files as bytes or text."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias

from isogloss.errors import FileError, FormatError, IsoglossError, MissingFileError

PathLike: TypeAlias = str | os.PathLike[str]

_NOT_PLAIN = {
    b"PK\x03\x04": "a Word, Excel or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf1": "rich text (RTF)",
    b"%PDF-": "a PDF",
}


def expanded(path: PathLike) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise for a name such as "~old.csv"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Yield `path` with `~` expanded, and turn the system's errors in the block into ours."""
    try:
        yield expanded(path)
    except IsoglossError:
        raise
    except FileNotFoundError as error:
        raise MissingFileError(f"{path}: no such file") from error
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """A file's bytes, decompressed if they are gzip, bzip2, xz or zstd. `-` is standard input."""
    from xopen import xopen

    with reading(path) as file, nullcontext(sys.stdin.buffer) if os.fspath(path) == "-" else file.open("rb") as named:
        try:
            # Given a name, xopen would trust its ending; browsers unpack a download and leave the ".gz".
            nameless = named if os.fspath(path) == "-" else open(named.fileno(), "rb", closefd=False)  # noqa: SIM115
            with xopen(nameless, "rb", threads=0) as stream:
                yield stream
        except Exception as error:
            # Each decompressor has an error class of its own, and they share no base.
            packages = {"zlib", "zlib_ng", "isal", "igzip_lib", "_lzma", "backports", "compression", "zstandard"}
            if isinstance(error, EOFError) or type(error).__module__.partition(".")[0] in packages:
                raise FormatError(f"{path} is cut short or damaged: {error}") from error
            raise


def encoding_of(data: bytes, name: PathLike) -> str:
    """The codec of a text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    if kind := next((kind for mark, kind in _NOT_PLAIN.items() if data.startswith(mark)), None):
        raise FormatError(f"{name} is {kind}: save it as plain text, or a table as CSV")
    # Other text is almost never valid UTF-8 by chance, save UTF-16 without its mark, which is full of zero bytes.
    if b"\0" not in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            data.decode()
            return "utf-8-sig"
        except UnicodeDecodeError as error:
            valid = data.decode(errors="ignore")
            accented, stray = len(valid) - len(valid.encode("ascii", "ignore")), len(data) - len(valid.encode())
            if accented >= stray or data.startswith(codecs.BOM_UTF8):  # Windows-1252 would garble all the rest
                line = data.count(b"\n", 0, error.start) + 1
                raise FormatError(
                    f"{name}, line {line}: byte 0x{data[error.start]:02X} is not UTF-8, though most of the text is; "
                    "mend it, or drop such bytes with iconv -c -f utf-8 -t utf-8"
                ) from None

    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False).best()
    if found is None:
        raise FormatError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return "utf-8-sig" if found.encoding == "utf_8" else found.encoding


def read_text(path: PathLike) -> str:
    """A whole text file, compressed or not."""
    with open_bytes(path) as stream:
        data = stream.read()
    return data.decode(encoding_of(data, path))
