"""A corpus on shared or object storage, dealt into parts of about equal size that workers read for themselves."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import fsspec

from isogloss.errors import FileError, IsoglossError, MissingFileError, SettingError
from isogloss.progress import Bar
from isogloss.training.sources import Files, blocks_of, is_wanted, read_pieces, stream_pieces

_STRIPE = 1 << 16  # bytes


class Stored(NamedTuple):
    name: str  # an absolute path or a URL
    size: int
    modified: str


class Share(NamedTuple):
    """Every `of`-th stripe of a file's lines, from stripe `first` on."""

    name: str
    first: int
    of: int


def list_stored(files: Files) -> list[Stored]:
    """The files behind paths, folders, globs and fsspec URLs."""
    found = []
    for given in [files] if isinstance(files, str | os.PathLike) else files:
        if not isinstance(given, str | os.PathLike) or os.fspath(given) == "-":
            raise SettingError(f"workers read the corpus themselves, so it must be files, not {given!r:.60}")
        try:
            storage, path = fsspec.url_to_fs(os.fspath(given))
            if storage.exists(path):
                listed, root = storage.find(path, detail=True), path
            else:
                listed = storage.glob(path, detail=True)
                root = os.path.commonpath([str(PurePosixPath(name).parent) for name in listed] or [path])
        except (OSError, ValueError, ImportError) as error:
            raise FileError(f"cannot list {given}: {error}") from error
        inside = [
            Stored(
                name if "file" in storage.protocol else storage.unstrip_protocol(name),
                entry["size"] or 0,
                str(entry.get("mtime") or entry.get("LastModified")),
            )
            for name, entry in sorted(listed.items())
            if entry["type"] != "directory" and is_wanted(Path(name.removeprefix(root).lstrip("/")))
        ]
        if not inside:
            raise MissingFileError(f"{given}: no such file")
        found += inside
    return found


def deal(files: list[Stored], parts: int) -> list[list[Share]]:
    """Whole files go to the lightest part, largest first. One that would tip the balance is striped over all."""
    fair = sum(file.size for file in files) / parts
    dealt: list[list[Share]] = [[] for _ in range(parts)]
    loads = [0] * parts
    for file in sorted(files, key=lambda file: -file.size):
        lightest = loads.index(min(loads))
        if loads[lightest] + file.size > 1.05 * fair:
            for part in range(parts):
                dealt[part].append(Share(file.name, part, parts))
                loads[part] += file.size // parts
        else:
            dealt[lightest].append(Share(file.name, 0, 1))
            loads[lightest] += file.size
    return dealt


def read_shares(shares: list[Share], check: bool) -> Iterator[bytes]:
    for name, first, of in shares:
        pieces = _pieces_at(name, check) if "://" in name else read_pieces([name], Bar(), check=check)
        if of == 1:
            yield from pieces
        else:
            yield from (block + b"\n" for at, block in enumerate(blocks_of(pieces, _STRIPE)) if at % of == first)


def _pieces_at(url: str, check: bool) -> Iterator[bytes]:
    try:
        with fsspec.open(url, "rb", compression="infer") as stream:
            yield from stream_pieces(stream, url, check)
    except IsoglossError:
        raise
    except Exception as error:  # each kind of storage has errors of its own
        raise FileError(f"cannot read {url}: {error}") from error
