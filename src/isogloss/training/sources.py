"""Users' text files as blocks of UTF-8."""

import codecs
import os
import stat
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeAlias

from isogloss.errors import DataError, FormatError, SettingError
from isogloss.formats.streams import PathLike, encoding_of, open_bytes, reading
from isogloss.progress import Bar
from isogloss.text.segmentation import check_segmented

Files: TypeAlias = PathLike | Iterable[PathLike]

BLOCK = 1 << 21  # bytes


def list_files(files: Files) -> list[PathLike]:
    """The files named, with each folder's own in order of their names. Fails at once if one is missing."""
    found: list[PathLike] = []
    for name in [files] if isinstance(files, str | os.PathLike) or hasattr(files, "read") else files:
        if not isinstance(name, str | os.PathLike):
            raise SettingError(
                f"corpus_file takes paths, not a {type(name).__name__}; pass words or an open file as sentences="
            )
        with reading(name) as path:
            if os.fspath(name) == "-" or not stat.S_ISDIR(path.stat().st_mode):
                found.append(name)
            elif inside := list(_files_in(path)):
                found += inside
            else:
                raise DataError(f"the folder {name} holds no files")
    return found


def _files_in(folder: PathLike) -> Iterator[str]:
    """Unlike a glob, this fails on a folder that it may not read, and never enters .git."""
    with reading(folder), os.scandir(folder) as listing:
        entries = sorted((entry for entry in listing if _is_wanted_name(entry.name)), key=lambda entry: entry.name)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path)
        elif entry.is_file():
            yield entry.path


def is_wanted(path: Path) -> bool:
    """Leaves out what systems, editors and isogloss itself put beside a user's texts."""
    return all(map(_is_wanted_name, path.parts))


def _is_wanted_name(name: str) -> bool:
    hidden = name.startswith((".", "~$", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")
    return not hidden and not name.endswith((".safetensors", ".vec", ".vec.gz"))


def _pieces_of_file(name: PathLike, check: bool) -> Iterator[bytes]:
    with open_bytes(name) as stream:
        head = stream.read(4)
        if head != b"PK\x03\x04":
            yield from stream_pieces(stream, str(name), check, head)
            return
    try:
        with reading(name) as path, zipfile.ZipFile(path) as archive:
            members = sorted(archive.namelist())
            if {"[Content_Types].xml", "mimetype"} & set(members):
                raise FormatError(f"{name} is an Office document or an e-book; save it as plain text")
            for member in members:
                if not member.endswith("/") and is_wanted(Path(member)):
                    with archive.open(member) as packed:
                        yield from stream_pieces(packed, f"{member} in {name}", check)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise FormatError(f"cannot unpack {name}: {error}") from error


def stream_pieces(rest: IO[bytes], name: str, check: bool, head: bytes = b"") -> Iterator[bytes]:
    """One text as UTF-8, and then a line end. `head` is what was already read of it."""
    head += rest.read(BLOCK - len(head))
    gap = max(head.rfind(b" "), head.rfind(b"\n"), 0) if len(head) == BLOCK else len(head)
    encoding = encoding_of(head[: gap + gap % 2], name)  # an even length, which cuts no character in any of them
    decoder = codecs.getincrementaldecoder(encoding)()
    for number, piece in enumerate(chain([head], iter(partial(rest.read, BLOCK), b""), [b""])):
        try:
            text = decoder.decode(piece, final=not piece)
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 20]
            raise FormatError(
                f"{name} starts as {encoding.removesuffix('-sig').upper()} but is not near {near!r}; save it as UTF-8"
            ) from error
        if "\0" in text:
            raise FormatError(f"{name} is not a text file: it holds zero bytes")
        if check and number == 0:
            check_segmented(text, name)
        # A mark in mid-file is left by joining files that each had one.
        yield piece if piece.isascii() and encoding == "utf-8-sig" else text.replace("\ufeff", "").encode()
    yield b"\n"


def read_pieces(files: list[PathLike], bar: Bar, *, check: bool = True) -> Iterator[bytes]:
    """The files' text, with a line end after each. `check` refuses text whose words have no spaces between them."""
    done = 0
    for name in files:
        for piece in _pieces_of_file(name, check):
            yield piece
            done += len(piece)
            bar.note(f"{done / 1e6:,.0f} MB")


def blocks_of(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Text regrouped into blocks of at most `size` bytes, cut after a line or else after other white space."""
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        while len(waiting) >= size:
            end = waiting.rfind(b"\n", 0, size) + 1 or max(waiting.rfind(space, 0, size) for space in b" \t\r") + 1
            if end == 0:
                raise DataError(f"the text runs for over {size:,} bytes without white space: {bytes(waiting[:30])!r}")
            yield bytes(waiting[:end])
            del waiting[:end]
    if waiting:
        yield bytes(waiting)


def lines_of(pieces: Iterable[bytes]) -> Iterator[str]:
    unfinished: list[bytes] = []
    for piece in pieces:
        end = max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1
        if end:
            yield from (line.decode() for line in b"".join([*unfinished, piece[:end]]).splitlines() if line)
            unfinished = []
        unfinished.append(piece[end:])


class LineSentence:
    """Each line of the files as a list of words, split on white space. `corpus_file=` reads the same, faster.

    `max_sentence_length` is accepted for gensim's sake. No line needs cutting here.
    """

    def __init__(self, source: Files, max_sentence_length: int = 10_000, limit: int | None = None) -> None:
        self.files, self.limit = list_files(source), limit

    def __iter__(self) -> Iterator[list[str]]:
        return islice(map(str.split, lines_of(read_pieces(self.files, Bar()))), self.limit)
