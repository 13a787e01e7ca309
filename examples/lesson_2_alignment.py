"""Lesson 2. Align English and French, and watch translations come together.

    python examples/lesson_2_alignment.py fasttext-en fasttext-fr pictures

The two names are fastText's published vectors, large downloads that are kept for next time. Any vector files will do.
"""

import argparse
from pathlib import Path

import isogloss
from isogloss import plot

parser = argparse.ArgumentParser(description="Align English and French word vectors, and plot them.")
parser.add_argument("english", help="English vectors: a file or a published name")
parser.add_argument("french", help="French vectors of as many dimensions")
parser.add_argument("folder", type=Path, help="where the pictures go")
parser.add_argument("--dictionary", help="English and French word pairs; without it, words spelled alike are used")
arguments = parser.parse_args()
folder = arguments.folder
folder.mkdir(parents=True, exist_ok=True)

# 1. Each language was trained alone, from a random start. Its dimensions mean nothing in the other, so a word and its
# translation are no more alike than any two words.
english, french = (isogloss.load(source, limit=50_000) for source in (arguments.english, arguments.french))
pairs = [("hello", "bonjour"), ("cat", "chat"), ("dog", "chien"), ("house", "maison"), ("water", "eau")]
pairs += [("king", "roi"), ("bread", "pain"), ("red", "rouge"), ("three", "trois"), ("school", "école")]
before = [english.get_vector(word, norm=True) @ french.get_vector(other, norm=True) for word, other in pairs]

# 2. Yet the two clouds of words have much the same shape. A few thousand known pairs show how to lay one on the other,
# and all the remaining words come along.
alignment = isogloss.align(english, french, dictionary=arguments.dictionary)
print(alignment)
print(f"{'':20}before  after")
for (word, other), cosine in zip(pairs, before, strict=True):
    print(f"{word:10}{other:10}{cosine:6.2f}{alignment.similarity(word, other):7.2f}")

# 3. To translate is now to look for the nearest word of the other language.
for word in "river", "yesterday", "doctor":
    print(f"{word}:", ", ".join(other for other, _ in alignment.translate(word, topn=3)))

# 4. Look: first two separate clouds, then one, with each word beside its translation.
languages = ("English", "French")
plot.save(plot.alignment(alignment, pairs, languages=languages), folder / "alignment.html")
plot.save(plot.map(alignment, ["cat", "bread", "king"], neighbours=6, languages=languages), folder / "map.html")
plot.explore(alignment, folder / "explorer.html", topn=4000, languages=languages)
print(f"The pictures are in {folder}")
