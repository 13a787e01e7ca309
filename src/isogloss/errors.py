"""Everything that isogloss raises for a bad file or value."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class IsoglossError(Exception):
    """The base of all errors that the user can mend."""


class SettingError(IsoglossError, ValueError):
    """An argument or option has a value that cannot work."""


class UnknownOptionError(SettingError, TypeError):
    """There is no option of that name."""


class DataError(IsoglossError, ValueError):
    """The input was read, but the job cannot be done with it."""


class FormatError(IsoglossError, ValueError):
    """A file's content is not what it should be."""


class FileError(IsoglossError, OSError):
    """A file cannot be opened, read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """No file has that name."""


class ClusterError(IsoglossError, RuntimeError):
    """A Dask cluster cannot be reached, or cannot do the job."""


class DivergedError(IsoglossError, ArithmeticError):
    """Training blew up instead of settling."""


class MissingExtraError(IsoglossError, ImportError):
    """An optional dependency is not installed."""


class UnknownWordError(IsoglossError, KeyError):
    """A word has no vector. Near spellings are looked for only when the message is shown."""

    def __init__(self, word: object, known: Iterable[object] = ()) -> None:
        super().__init__(word)
        self.word = word
        self._known = known

    def suggestions(self) -> list[str]:
        """Up to three known words that are spelled almost alike."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if not isinstance(self.word, str):
            return []
        words = [key for key in self._known if isinstance(key, str)]
        typos = 1 if len(self.word) < 6 else 2
        found = process.extract(self.word, words, scorer=OSA.distance, processor=str.lower, score_cutoff=typos, limit=3)
        return [word for word, _, _ in found]

    def __str__(self) -> str:
        near = " or ".join(map(repr, self.suggestions()))
        return f"{self.word!r} is not in the vocabulary" + (f"; did you mean {near}?" if near else "")

    def __reduce__(self) -> tuple[type, tuple[object, list[str]]]:
        return type(self), (self.word, self.suggestions())


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, so that its absence names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}: install isogloss with its '{extra}' extra, as in pip install '.[{extra}]'"
        ) from error
