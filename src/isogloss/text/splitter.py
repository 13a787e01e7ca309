"""How a corpus was split into tokens, kept with its vectors so that later text is split the same way."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from isogloss.errors import SettingError
from isogloss.formats.native import Bundle

if TYPE_CHECKING:
    from isogloss.text.phrases import FrozenPhrases, Phrases

Tokenizer: TypeAlias = Callable[[str], list[str]]


@dataclass(frozen=True)
class Splitter:
    """`unicode` is `isogloss.tokenize`; `custom` is the user's own function, which no file can hold.

    `phrases` are joined in the tokeniser's words, one layer after the other.
    """

    kind: Literal["unicode", "whitespace", "custom"] = "unicode"
    custom: Tokenizer | None = None
    phrases: tuple["FrozenPhrases", ...] = field(default=(), hash=False)

    @classmethod
    def of(cls, tokenizer: Tokenizer | None) -> "Splitter":
        """The splitter for a `tokenizer=` argument; without one, text is split on white space."""
        if tokenizer is None or tokenizer is str.split:
            return cls("whitespace")
        if not callable(tokenizer):
            raise SettingError(f"tokenizer must be a function from a text to its words, not {tokenizer!r}")
        return cls("unicode") if tokenizer is _own_tokenizer() else cls("custom", tokenizer)

    def using(self, tokenizer: Tokenizer) -> "Splitter":
        """This splitter with another tokeniser."""
        given = self.of(tokenizer)
        return replace(self, kind=given.kind, custom=given.custom)

    def with_phrases(self, *layers: "Phrases | FrozenPhrases") -> "Splitter":
        """This splitter with a frozen copy of these phrases in place of its own."""
        return replace(self, phrases=tuple(layer.freeze() for layer in layers))

    def __call__(self, text: str) -> list[str]:
        words = self.tokenizer()(text)
        for layer in self.phrases:
            words = layer.join(words)
        return words

    def tokenizer(self) -> Tokenizer:
        """The bare tokeniser, which joins no phrases."""
        if self.kind != "custom":
            return _own_tokenizer() if self.kind == "unicode" else str.split
        if self.custom is None:
            raise SettingError(
                "these vectors were trained with your own tokenizer: pass it again, as in load(path, tokenizer=...)"
            )
        return self.custom

    def to_bundle(self) -> Bundle:
        layers = {f"phrases_{place}": layer.to_bundle() for place, layer in enumerate(self.phrases)}
        return Bundle({}, {"tokenizer": self.kind}).with_parts(**layers)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Splitter":
        layers: list[FrozenPhrases] = []
        while (name := f"phrases_{len(layers)}") in bundle.settings:
            from isogloss.text import phrases

            layers.append(phrases.FrozenPhrases.from_bundle(bundle.part(name)))
        return cls(bundle.settings["tokenizer"], phrases=tuple(layers))


@cache
def _own_tokenizer() -> Tokenizer:
    """Imported late, since a single query needs none of its patterns."""
    from isogloss.text.tokenizer import tokenize

    return tokenize
