"""How a corpus was split into tokens, kept with its vectors so that later text is split the same way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from isogloss.errors import SettingError
from isogloss.formats.native import Bundle

Tokenizer: TypeAlias = Callable[[str], list[str]]


@dataclass(frozen=True)
class Splitter:
    """`unicode` is `isogloss.tokenize`; `custom` is the user's own function, which no file can hold."""

    kind: Literal["unicode", "whitespace", "custom"] = "unicode"
    custom: Tokenizer | None = None

    @classmethod
    def of(cls, tokenizer: Tokenizer | None) -> "Splitter":
        """The splitter for a `tokenizer=` argument; without one, text is split on white space."""
        from isogloss.text.tokenizer import tokenize

        if tokenizer is None or tokenizer is str.split:
            return cls("whitespace")
        if not callable(tokenizer):
            raise SettingError(f"tokenizer must be a function from a text to its words, not {tokenizer!r}")
        return cls("unicode") if tokenizer is tokenize else cls("custom", tokenizer)

    def using(self, tokenizer: Tokenizer) -> "Splitter":
        """This splitter with another tokeniser."""
        given = self.of(tokenizer)
        return replace(self, kind=given.kind, custom=given.custom)

    def __call__(self, text: str) -> list[str]:
        return self.tokenizer()(text)

    def tokenizer(self) -> Tokenizer:
        from isogloss.text.tokenizer import tokenize

        if self.kind != "custom":
            return tokenize if self.kind == "unicode" else str.split
        if self.custom is None:
            raise SettingError(
                "these vectors were trained with your own tokenizer: pass it again, as in load(path, tokenizer=...)"
            )
        return self.custom

    def to_bundle(self) -> Bundle:
        return Bundle({}, {"tokenizer": self.kind})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Splitter":
        return cls(bundle.settings["tokenizer"])
