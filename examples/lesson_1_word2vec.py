"""Lesson 1. Train word2vec on a small news corpus, ask it questions, and look at what it learnt.

    python examples/lesson_1_word2vec.py lee_background.cor pictures

The corpus has a story on each line. The words below suit the Lee corpus: 300 Australian news stories from around 2001
(Lee, Pincombe and Welsh, 2005), which come with gensim as gensim/test/test_data/lee_background.cor.
"""

import argparse
from pathlib import Path

import isogloss
from isogloss import plot

parser = argparse.ArgumentParser(description="Train word2vec on news, query it and plot it.")
parser.add_argument("corpus", type=Path, help="a text file with a story on each line")
parser.add_argument("folder", type=Path, help="where the pictures go")
arguments = parser.parse_args()
folder = arguments.folder
folder.mkdir(parents=True, exist_ok=True)

# 1. Train. Skip-gram (sg=1) learns to guess a word's neighbours, so words in like company get like vectors.
# Sixty thousand words are very few: the vectors must be short, and the text must be read many times.
model = isogloss.Word2Vec(
    corpus_file=arguments.corpus, tokenizer=isogloss.tokenize, sg=1, vector_size=50, epochs=40, reproducible=True
)
vectors = model.wv
print(f"{len(vectors):,} words; the loss fell from {model.losses[0]:.2f} to {model.losses[-1]:.2f}")
plot.save(plot.loss(model), folder / "loss.html")

# 2. Ask. The cosine of two vectors is 1 if they point the same way, and near 0 if they have nothing in common.
themes = ["israeli", "taliban", "fire", "cricket", "qantas"]
for word in themes:
    print(f"Near {word}:", ", ".join(f"{other} {cosine:.2f}" for other, cosine in vectors.most_similar(word, topn=4)))

# 3. Find the odd word out: the one farthest from the mean of them all. The matrix shows why.
words = ["israeli", "palestinian", "arafat", "gaza", "cricket"]
print("Odd one out:", vectors.doesnt_match(words))
plot.save(plot.similarity(vectors, words, title="Which is the odd one out?"), folder / "odd.html")

# 4. Look. A vector is only a row of numbers, but like words have like stripes, and t-SNE puts them side by side.
plot.save(plot.heatmap(vectors, words), folder / "vectors.html")
plot.save(plot.map(vectors, themes, neighbours=10, title="Five stories in the news"), folder / "map.html")
plot.explore(vectors, folder / "explorer.html", title="The news")
print(f"The pictures are in {folder}")
