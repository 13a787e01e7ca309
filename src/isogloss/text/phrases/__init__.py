"""Pairs of words that occur together far more often than chance, joined into tokens such as `new_york`."""

from isogloss.text.phrases.joining import FrozenPhrases, Phraser
from isogloss.text.phrases.learning import ENGLISH_CONNECTOR_WORDS, Phrases
from isogloss.text.phrases.scoring import npmi_scorer, original_scorer

__all__ = ["ENGLISH_CONNECTOR_WORDS", "FrozenPhrases", "Phraser", "Phrases", "npmi_scorer", "original_scorer"]
