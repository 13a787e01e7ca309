"""From raw parallel text to translations, with no pretrained vectors and no dictionary.

    python examples/parallel_text.py en-fr.tsv house dog yesterday

The file has a sentence, a tab and its translation on each line, as Tatoeba's and Europarl's have.
"""

import argparse

import isogloss
from isogloss.formats.tables import read_parallel

parser = argparse.ArgumentParser(description="Train vectors on parallel sentences, align them, and translate words.")
parser.add_argument("sentences", help="a table of source and target sentences")
parser.add_argument("words", nargs="+", help="source words to translate")
arguments = parser.parse_args()

sentences = read_parallel(arguments.sentences)

# A small corpus needs many epochs, and skip-gram does better on it than CBOW.
source, target = (
    isogloss.Word2Vec(texts, tokenizer=isogloss.tokenize, sg=1, epochs=20).wv for texts in zip(*sentences, strict=True)
)
alignment = isogloss.align(source, target, parallel=sentences)

print(alignment)
for word, translations in zip(arguments.words, alignment.translate_many(arguments.words, topn=3), strict=True):
    print(f"{word}:", ", ".join(translation for translation, _ in translations))
