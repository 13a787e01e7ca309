"""How often each word and each pair occurs, in sorted arrays of 13 to 20 bytes a pair."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.keys import pack_keys, unpack_keys
from isogloss.formats.native import Bundle
from isogloss.progress import Bar
from isogloss.text.phrases.pairs import Pairs, distinct, pack, scramble, windows

_AT_A_TIME = 1 << 19


class Numbering(dict[str, int]):
    """Numbers strings from 1 as they are asked for. `spelled` leads back; its entry 0 stands for none."""

    def __init__(self, strings: Iterable[Any] = ()) -> None:
        self.spelled: list[str] = ["", *strings]
        super().__init__(zip(self.spelled[1:], range(1, len(self.spelled)), strict=True))

    def __missing__(self, word: str) -> int:
        if not isinstance(word, str):
            raise TypeError(word)
        number = self[word] = len(self.spelled)
        self.spelled.append(word)
        return number

    def only(self, kept: np.ndarray) -> tuple["Numbering", np.ndarray]:
        """The numbering of the strings marked in `kept`, and each old number's new one."""
        return Numbering(compress(self.spelled[1:], kept[1:].tolist())), np.append(0, np.cumsum(kept[1:]))


class Rows(NamedTuple):
    """Pairs by the numbers of their words and link."""

    first: np.ndarray
    link: np.ndarray
    last: np.ndarray
    counts: np.ndarray

    def only(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(column[chosen] for column in self))


class Counts:
    """A pair's key is its two words' numbers plus a hash of its link's, so the key and the link give the words back."""

    def __init__(self, connectors: frozenset[str], delimiter: str, words: Iterable[str] = ()) -> None:
        self.connectors, self.delimiter = connectors, delimiter
        self.words, self.links = Numbering(words), Numbering()
        self.word_counts = np.zeros(1, np.int64)  # 0 for connectors
        self.total_words = 0
        self._keys, self._links, self._counts = np.empty(0, np.uint64), np.empty(0, np.uint8), np.empty(0, np.uint32)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.word_counts)) + len(self._keys)

    def _batch_size(self) -> int:
        # Each batch rewrites the table, so they grow with it, and time stays in proportion to the corpus.
        return max(_AT_A_TIME, len(self._keys) // 8)

    def add_sentences(self, sentences: Iterable[Iterable[str]], limit: int, bar: Bar) -> None:
        tokens, size = array("I"), self._batch_size()
        for place, sentence in enumerate(sentences, 1):
            refuse_text(sentence)
            try:
                tokens.extend(map(self.words.__getitem__, sentence))
            except TypeError as error:
                raise DataError(f"sentence {place:,} is not a list of strings: {sentence!r:.60}") from error
            tokens.append(0)
            if len(tokens) >= size:
                self._add_batch(tokens, limit, bar)
                tokens, size = array("I"), self._batch_size()
        self._add_batch(tokens, limit, bar)

    def _add_batch(self, tokens: array, limit: int, bar: Bar) -> None:
        self.add_tokens(np.frombuffer(tokens, np.uint32), limit, bar)
        kept = self.word_counts > 0
        if len(self.words) > 1.25 * kept.sum() + len(self.connectors):  # many were pruned
            self.words, numbers = self.words.only(kept)
            self.word_counts = np.append(0, self.word_counts[kept])
            rows = self._rows(slice(None))
            self._store(rows._replace(first=numbers[rows.first], last=numbers[rows.last]))

    def add_tokens(self, tokens: np.ndarray, limit: int, bar: Bar) -> None:
        """Count numbers of `words`, the last of which is 0. Past `limit` words and pairs, the rarest are dropped."""
        is_connector = np.zeros(len(self.words.spelled), bool)
        is_connector[[self.words[word] for word in self.connectors if word in self.words]] = True
        self.word_counts = np.pad(self.word_counts, (0, len(is_connector) - len(self.word_counts)))
        while len(tokens) > 1:
            window = next(windows(tokens, is_connector, self._batch_size()))
            tokens = tokens[len(window) - 1 :]
            counts = np.bincount(window[:-1], minlength=len(is_connector))
            counts[0] = 0
            self.total_words += int(counts.sum())
            self.word_counts += counts * ~is_connector
            self._add_pairs(Pairs.within(window, is_connector))
            if len(self) > limit:
                self._prune(limit)
            bar.advance(len(window) - 1)

    def _add_pairs(self, pairs: Pairs) -> None:
        is_linked = pairs.ends - pairs.starts > 1
        keys, counts = np.unique(pairs.only(~is_linked).outer_keys(), return_counts=True)
        links = np.zeros(len(keys), np.uint32)
        if is_linked.any():
            linked = pairs.only(is_linked)
            spelled, which = linked.links().spell(self.words.spelled, self.delimiter)
            numbers = np.fromiter(map(self.links.__getitem__, spelled), np.uint32)
            more = linked.outer_keys() + scramble(numbers)[which]
            samples, repeats = distinct(more)
            places = np.searchsorted(keys, more[samples])
            keys = np.insert(keys, places, more[samples])
            links = np.insert(links, places, numbers[which[samples]])
            counts = np.insert(counts, places, np.bincount(repeats))
        self._merge(keys, links, counts)

    def _merge(self, keys: np.ndarray, links: np.ndarray, counts: np.ndarray) -> None:
        self._fit_types()
        places = np.searchsorted(self._keys, keys)
        known = self._keys.take(places, mode="clip") == keys if len(self._keys) else np.zeros(len(keys), bool)
        self._counts[places[known]] += counts[known].astype(self._counts.dtype)
        new = np.flatnonzero(~known)
        places = places[new] + np.arange(len(new))
        is_old = np.ones(len(self._keys) + len(new), bool)
        is_old[places] = False

        def merged(old: np.ndarray, values: np.ndarray) -> np.ndarray:
            column = np.empty(len(is_old), old.dtype)
            column[is_old], column[places] = old, values[new]
            return column

        self._keys = merged(self._keys, keys)
        self._links = merged(self._links, links)
        self._counts = merged(self._counts, counts)

    def _fit_types(self) -> None:
        self._links = self._links.astype(np.min_scalar_type(len(self.links)), copy=False)
        self._counts = self._counts.astype(np.uint32 if self.total_words < 1 << 32 else np.int64, copy=False)

    def _prune(self, limit: int) -> None:
        counts = np.concatenate([self.word_counts, self._counts], dtype=self._counts.dtype, casting="unsafe")
        counts.partition(len(counts) - limit - 1)
        most_dropped = counts[len(counts) - limit - 1]
        self.word_counts[self.word_counts <= most_dropped] = 0
        rows = self._rows(self._counts > most_dropped)
        rows = rows.only((self.word_counts[rows.first] > 0) & (self.word_counts[rows.last] > 0))
        self.links, numbers = self.links.only(np.bincount(rows.link, minlength=len(self.links.spelled)) > 0)
        self._store(rows._replace(link=numbers[rows.link]))

    def _store(self, rows: Rows) -> None:
        keys = pack(rows.first, rows.last) + scramble(rows.link)
        order = np.argsort(keys)
        self._keys, self._links, self._counts = keys[order], rows.link[order], rows.counts[order]
        self._fit_types()

    def _rows(self, chosen: slice | np.ndarray) -> Rows:
        links = self._links[chosen]
        outer = self._keys[chosen] - scramble(links)
        return Rows((outer >> np.uint64(32)).astype(np.uint32), links, outer.astype(np.uint32), self._counts[chosen])

    def pairs(self, least: float = 0) -> Iterator[Rows]:
        """The pairs that occur at least so often, a block at a time."""
        for start in range(0, len(self._keys), _AT_A_TIME):
            yield self._rows(start + np.flatnonzero(self._counts[start : start + _AT_A_TIME] >= least))

    def spell(self, rows: Rows) -> list[str]:
        words, links, join = self.words.spelled, self.links.spelled, self.delimiter.join
        return [
            join((words[first], links[link], words[last]) if link else (words[first], words[last]))
            for first, link, last in zip(rows.first.tolist(), rows.link.tolist(), rows.last.tolist(), strict=True)
        ]

    def to_bundle(self) -> Bundle:
        word_counts = np.pad(self.word_counts, (0, len(self.words.spelled) - len(self.word_counts)))
        tensors = self._rows(slice(None))._asdict() | {"word_counts": word_counts[1:]}
        parts = {"words": pack_keys(self.words.spelled[1:]), "links": pack_keys(self.links.spelled[1:])}
        return Bundle(tensors, {"total_words": self.total_words}).with_parts(**parts)

    def restore(self, bundle: Bundle) -> None:
        self.words, self.links = (Numbering(unpack_keys(bundle.part(name))) for name in ("words", "links"))
        self.word_counts = np.append(0, bundle.tensors["word_counts"].reshape(len(self.words)))
        self.total_words = int(bundle.settings["total_words"])
        rows = Rows(*(bundle.tensors[name] for name in Rows._fields))
        for numbers, numbering in (rows.first, self.words), (rows.link, self.links), (rows.last, self.words):
            if numbers.max(initial=0) > len(numbering):
                raise ValueError("a pair names a word that is not there")
        self._store(rows)


def refuse_text(sentence: object) -> None:
    if isinstance(sentence, (str, bytes)):
        raise DataError(
            f"a sentence must be a list of words, not the string {sentence[:40]!r}: "
            "split it first, with text.split() or isogloss.tokenize(text)"
        )
