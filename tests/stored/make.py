"""Writes one tiny native file of each kind, from made-up data: python tests/stored/make.py NEW_FOLDER

Run it once for each new format version. The files of earlier versions are never written again.
"""

import sys
from pathlib import Path

import numpy as np

import isogloss

folder = Path(sys.argv[1])
folder.mkdir()
random = np.random.default_rng(0)
TEXTS = ["She left New York, today.", "New York is a café town", "the cat is in a town", "the dog left the café"] * 20
SMALL = {"tokenizer": isogloss.tokenize, "vector_size": 4, "sample": 0, "epochs": 3, "reproducible": True}


def named(name):
    return folder / f"{name}.safetensors"


matrix, counts = np.array([[1, 0], [0.5, -2], [3, 4]], np.float32), np.array([9, 5, 2])
isogloss.KeyedVectors.from_arrays(["café", "caf\udce9", 7], matrix, counts=counts).save(named("vectors"))
isogloss.KeyedVectors.from_arrays(["a", "b", "c"], matrix.astype(np.float16)).save(named("half"))

phrases = isogloss.Phrases(map(isogloss.tokenize, TEXTS), scoring="npmi", threshold=0.9, connector_words={"a"})
phrases.save(named("phrases"))
phrases.freeze().save(named("frozen"))

subwords = isogloss.FastText(TEXTS, bucket=50, phrases=phrases, **SMALL)
subwords.wv.save(named("subwords"))
subwords.save(named("subword-model"))
isogloss.Word2Vec(TEXTS, sg=1, hs=1, **SMALL).save(named("model"))


class Kill(isogloss.CallbackAny2Vec):
    def on_epoch_end(self, model):
        if len(model.losses) == 2:
            raise InterruptedError


try:
    isogloss.Word2Vec(TEXTS, checkpoint=named("checkpoint"), checkpoint_interval=0, callbacks=[Kill()], **SMALL)
except InterruptedError:
    print("The checkpoint is of an unfinished run")

rows = random.standard_normal((120, 8)).astype(np.float32)
turned = (rows @ np.linalg.qr(random.standard_normal((8, 8)))[0] + 0.1 * random.standard_normal(rows.shape)).astype("f")
english = isogloss.KeyedVectors.from_arrays([f"word{number}" for number in range(120)], rows)
french = isogloss.KeyedVectors.from_arrays([f"mot{number}" for number in range(120)], turned)
alignment = isogloss.align(english, french, dictionary=[(f"word{number}", f"mot{number}") for number in range(100)])
alignment.save(named("alignment"))

classifier = isogloss.TextClassifier({"en": english}, alignments={"fr": alignment})
classifier.fit(english.index_to_key, ["up" if value > 0 else "down" for value in rows[:, 0]], language="en")
classifier.save(named("classifier"))

isogloss.SymmetryMetric(pairs=10_000).fit(random.standard_normal((200, 16))).save(named("symmetry"))
