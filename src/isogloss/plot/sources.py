"""Reading what is to be drawn from files: groups of words, and vectors or an alignment."""

from isogloss.alignment.joint import Alignment
from isogloss.errors import FormatError, SettingError
from isogloss.formats import native
from isogloss.formats.streams import PathLike, expanded, reading
from isogloss.formats.tables import loosely, read_table
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import load


def read_groups(path: PathLike) -> dict[str, list[str]]:
    """A table with the columns `word` and `group`. "Pet" and "pet" are one group, and words with none form one."""
    table = read_table(path, "word", "group")
    groups: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for word, group in zip(table.column("word"), table.column("group"), strict=True):
        if word:
            name = spellings.setdefault(loosely(group), group)
            groups.setdefault(name or "(no group)", []).append(word)
    if not groups:
        raise FormatError(f"{path} holds no words")
    return groups


def load_either(source: str, limit: int | None) -> KeyedVectors | Alignment:
    """Vectors in any format, or an alignment."""
    if not expanded(source).is_file() or native_kind(source) != "alignment":
        return load(source, limit=limit)
    if limit is not None:
        raise SettingError("--limit is for vector files; an alignment takes --topn")
    return Alignment.load(source)


def native_kind(source: PathLike) -> str | None:
    """What a file holds, if isogloss saved it."""
    with reading(source) as file, file.open("rb") as stream:
        if not native.matches(stream.read(16)):
            return None
    with native.opened(source) as (kind, _):
        return kind
