"""Lesson 3. Find the free associations of an article, by cosine and by symmetry.

    python examples/lesson_3_associations.py article.txt fasttext-en pictures

Any article of a few thousand words will do, with vectors in its language. The symmetry metric needs the `torch` extra.
"""

import argparse
from pathlib import Path

import isogloss
from isogloss import plot

parser = argparse.ArgumentParser(description="Find and plot the free associations of an article.")
parser.add_argument("article", type=Path, help="a text file")
parser.add_argument("vectors", help="word vectors: a file or a published name")
parser.add_argument("folder", type=Path, help="where the pictures go")
arguments = parser.parse_args()
article, folder = arguments.article, arguments.folder
folder.mkdir(parents=True, exist_ok=True)
vectors = isogloss.load(arguments.vectors, limit=100_000)


def show(pairs):
    print(f"Most unexpected by {pairs.score_name}:")
    for pair in pairs.unexpected(5):
        print(f"  {pair.first} → {pair.second} ({pair.score:.2f}): {pair.excerpt(70)}")
    plot.save(plot.scores(pairs), folder / f"{pairs.score_name}.html")


# 1. Words that follow each other in a text are mostly related. Where they are not, the writer made a leap: a free
# association. The cosine of their vectors is one measure of how related they are.
by_cosine = isogloss.associations(article, vectors)
show(by_cosine)

# 2. Another measure: join one vector to the other reversed, and draw the series as a Gramian Angular Field. The more
# alike the two, the more symmetric the image. A small network learns to judge that, from the vectors alone.
metric = isogloss.SymmetryMetric().fit(vectors)
by_symmetry = isogloss.associations(article, vectors, score=metric)
show(by_symmetry)
for name, pair in ("unexpected", by_symmetry[0]), ("expected", by_symmetry[-1]):
    plot.save(plot.pair(vectors, pair.first, pair.second, metric=metric), folder / f"{name}.html")

# 3. How far do the two measures agree?
first, second = ({pair[:2] for pair in pairs.unexpected(20)} for pairs in (by_cosine, by_symmetry))
print(f"The two lists share {len(first & second)} of their first {len(first)} pairs")

# 4. The pairs also form a graph, whose closely knit parts are the article's topics.
graph = isogloss.word_graph(article, vectors)
for number, topic in enumerate(graph.topics()[:3], 1):
    print(f"Topic {number}:", ", ".join(topic.words[:6]))
    plot.save(plot.topic(graph, topic), folder / f"topic-{number}.html")
plot.explore(vectors, folder / "explorer.html", document=article)
print(f"The pictures are in {folder}")
