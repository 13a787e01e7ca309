import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from isogloss import KeyedVectors, TextClassifier
from isogloss.alignment import classifier as module
from isogloss.errors import DataError, SettingError
from isogloss.formats.tables import read_table, write_csv
from isogloss.text.splitter import Splitter
from isogloss.text.stopwords import stop_words
from isogloss.vectors.subwords import Subwords


@pytest.fixture(scope="module")
def texts(languages):
    """The same 300 texts in both languages. A topic's words are those that lean its way."""
    rng = np.random.default_rng(1)
    labels = np.array(["NA", "007", "=x"] * 100)
    topics = [np.argsort(-languages.source.vectors[:, axis])[:60] for axis in range(3)]
    rows = [rng.choice(topics[at % 3], 6) for at in range(300)]
    return *([" ".join(side[at] for at in row) for row in rows] for side in (languages.words, languages.others)), labels


@pytest.fixture(scope="module")
def fitted(languages, texts):
    classifier = TextClassifier({"en": languages.source, "fr": languages.target}, dictionaries={"fr": languages.train})
    return classifier.fit(texts[0][:200], texts[2][:200], language="en")


def test_labels_carry_over_to_another_language(fitted, texts):
    _, french, labels = texts
    assert fitted.score(french[200:], labels[200:], language="fr") > 0.95
    assert_allclose(fitted.predict_proba(french, "fr").sum(axis=1), 1)


def test_a_text_does_not_depend_on_its_batch(fitted, texts):
    english, french, _ = texts
    together = fitted.predict_proba(french + english, ["fr"] * 300 + ["en"] * 300)
    assert_allclose([fitted.predict_proba([text], "fr")[0] for text in french[:20]], together[:20], atol=1e-5)


def test_it_learns_a_label_from_each_language(languages, aligned, texts):
    english, french, _ = texts
    classifier = TextClassifier({"en": languages.source}, alignments={"fr": aligned})
    classifier.fit(english[0::3] + french[1::3], [0] * 100 + [1] * 100, ["en"] * 100 + ["fr"] * 100)
    assert classifier.predict(french[0::3], "fr").mean() < 0.05 < 0.95 < classifier.predict(english[1::3], "en").mean()


def test_a_text_without_known_words_is_not_labelled_silently(fitted):
    assert fitted.classify(["?", "qqq"]) == [(None, None, {})] * 2
    with pytest.warns(UserWarning, match="1 of 1 texts have no word"):
        assert_allclose(fitted.predict_proba([""]), [[67 / 200, 66 / 200, 67 / 200]])
    assert fitted.predict([], "fr").shape == (0,)


@pytest.mark.filterwarnings("error")
def test_a_classifier_of_one_language_warns_of_another(languages, texts):
    english, french, labels = texts
    classifier = TextClassifier(languages.source).fit(english, labels)
    classifier.classify(english)
    with pytest.warns(UserWarning, match="50% of these texts' words are not in the vocabulary"):
        classifier.classify([f"{known} {foreign}" for known, foreign in zip(english, french, strict=True)])


def from_the_web(familiar, rare, rng):
    """English vectors that know the words of other languages too, as rare ones."""
    words = [*sorted(stop_words("en")), *(f"w{at}" for at in range(20_000)), *" ".join(rare).split()]
    words[300:300] = " ".join(familiar).split()
    words = list(dict.fromkeys(words))
    return KeyedVectors.from_arrays(words, rng.standard_normal((len(words), 8)))


@pytest.mark.filterwarnings("error")
def test_sizes_places_and_codes_are_not_taken_for_another_language(rng):
    items = ["cotton t shirt size s m l xl", "flights los angeles las vegas el paso", "shipping ca de la ma or pa"] * 7
    classifier = TextClassifier(from_the_web(items, [], rng)).fit(items, [0, 1, 2] * 7)
    assert classifier.predict(items).tolist() == [0, 1, 2] * 7


def test_a_replaced_vector_is_not_answered_from_memory(languages, texts):
    target = KeyedVectors.from_arrays(languages.target.words, languages.target.vectors.copy())
    classifier = TextClassifier({"en": languages.source, "fr": target}, {"fr": languages.train}).fit(texts[0], texts[2])
    word, other = texts[1][0].split()[0], texts[1][1].split()[0]
    before = classifier.predict([word, other], "fr")
    target[word] = target[other]
    assert classifier.predict([word], "fr")[0] == before[1] != before[0]


def test_a_token_that_holds_a_space_is_left_out_of_a_foreign_text(languages, texts, rng):
    size = languages.target.vector_size
    target = KeyedVectors.from_arrays(
        languages.target.words, languages.target.vectors, subwords=Subwords(rng.random((50, size), "f"), 3, 4, 50)
    )
    classifier = TextClassifier({"en": languages.source, "fr": target}, {"fr": languages.train}).fit(texts[0], texts[2])
    words = texts[1][0].split()
    assert_allclose(*classifier.predict_proba([words, [*words, " ", "pomme de terre"]], "fr"), atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_another_language_is_refused_even_if_the_vectors_know_all_its_words(rng):
    english = ["we went to the match and it was a draw", "they have passed a law on the budget"] * 10
    french = ["nous avons vu le match et il est nul", "ils ont voté une loi sur le budget"] * 10
    classifier = TextClassifier(from_the_web(english, french, rng))
    classifier.fit(english, [0, 1] * 10)
    for texts in french, english + french:
        with pytest.raises(SettingError, match="look French, and get wrong labels when read as English"):
            classifier.predict(texts)
    with pytest.warns(UserWarning, match="9% of these texts look French"):
        classifier.predict(english + french[:2])
    with pytest.warns(UserWarning, match="100% of these texts look French"):
        assert len(classifier.predict(french, "default")) == 20


def test_predicting_from_the_command_line_loads_nothing_heavy(fitted, texts, tmp_path):
    fitted.save(tmp_path / "c.safetensors")
    write_csv(tmp_path / "fr.csv", ["text"], zip(texts[1]))
    command = [sys.executable, "-X", "importtime", "-m", "isogloss", "classify", "predict", "c.safetensors", "fr.csv"]
    imported = subprocess.run([*command, "--language", "fr"], capture_output=True, check=True, cwd=tmp_path).stderr
    assert {b"numpy", b"sklearn", b"numba"} & set(imported.split()) == {b"numpy"}


def test_a_forgotten_language_is_noticed(fitted, texts):
    with pytest.raises(SettingError, match="more like 'fr' than 'en'"):
        fitted.predict(texts[1])
    with pytest.raises(SettingError, match="'de' is not one of this classifier's: en, fr"):
        fitted.predict(texts[1], "de")


def test_a_grid_search_does_not_align_again(fitted, texts, monkeypatch):
    monkeypatch.delattr(module, "align")
    search = GridSearchCV(fitted, {"C": [1e-6, 4]}, cv=2, scoring="neg_log_loss").fit(texts[0], texts[2])
    assert search.best_params_ == {"C": 4}


def test_a_saved_classifier_gives_the_same_probabilities(fitted, texts, tmp_path):
    fitted.save(tmp_path / "c.safetensors")
    loaded = TextClassifier.load(tmp_path / "c.safetensors")
    assert_allclose(loaded.predict_proba(texts[1], "fr"), fitted.predict_proba(texts[1], "fr"), atol=1e-6)
    assert [found.label for found in loaded.classify(texts[1], "fr")] == fitted.predict(texts[1], "fr").tolist()


def test_a_users_own_tokenizer_is_asked_for_again(languages, texts, tmp_path):
    vectors = KeyedVectors.from_arrays(languages.words, languages.source.vectors, splitter=Splitter.of(str.rsplit))
    classifier = TextClassifier(vectors, class_weight={0: 2}).fit(texts[0], [0, 1, 2] * 100)
    classifier.save(path := tmp_path / "c.safetensors")
    with pytest.raises(SettingError, match="your own tokenizer"):
        TextClassifier.load(path).predict(texts[0])
    loaded = TextClassifier.load(path, tokenizer=str.rsplit)
    assert (loaded.predict(texts[0][:3]).tolist(), loaded.class_weight) == ([0, 1, 2], {0: 2})


def test_bad_arguments(languages, aligned, texts):
    english, _, labels = texts
    classifier = TextClassifier(languages.source)
    with pytest.raises(NotFittedError):
        classifier.predict(english)
    for wrong, message in (labels[:5], "300 texts but 5"), (["a"] * 300, "two different"), ([np.nan] * 300, "label 0"):
        with pytest.raises(DataError, match=message):
            classifier.fit(english, wrong)
    with pytest.raises(SettingError, match="'de' has a dictionary"):
        TextClassifier({"en": languages.source}, {"de": []}).fit(english, labels)
    with pytest.raises(SettingError, match="does not start from"):
        TextClassifier({"en": languages.target}, alignments={"fr": aligned}).fit(english, labels)


def test_the_commands(cli, files, texts):
    english, french, labels = texts
    write_csv(
        "en.csv", ["Text", "Label"], [*zip(english, labels, strict=True), ("not coded yet", ""), (english[0], "ｎａ.")]
    )
    write_csv("fr.csv", ["id", "text", "label"], [(0, "???", ""), *zip(range(1, 301), french, labels, strict=True)])
    vectors = ["--vectors", "en=en.safetensors", "--vectors", "fr=fr.safetensors", "--dictionary", "fr=train.txt"]
    trained = cli("classify", "train", "en.csv", *vectors, "-o", "c.safetensors", "--json")
    assert (trained.json["labels"], trained.json["texts"]) == (["007", "=x", "NA"], 301)
    assert (
        cli("classify", "train", "en.csv", "fr=fr.csv", *vectors, "-o", "both.safetensors", "--json").json["texts"]
        == 601
    )
    for name in ("en.safetensors", "fr.safetensors", "train.txt"):
        (files / name).unlink()

    predict = ["classify", "predict", "c.safetensors", "fr.csv"]
    assert "--language (en, fr)" in cli(*predict).err
    summary = cli(*predict, "--language", "fr", "--probabilities", "-o", "out.csv", "--json").json
    assert summary["accuracy"] > 0.95
    out = read_table("out.csv", "predicted")
    assert out.header == ["id", "text", "label", "predicted", "probability", "p(007)", "p(=x)", "p(NA)"]
    assert out.column("predicted")[:4] == ["", "NA", "007", "=x"]
    assert cli(*predict, "--language", "fr", "--json").json[1]["predicted"] == "NA"
    cli("classify", "predict", "both.safetensors", "out.csv", "--language", "fr", "-o", "again.csv")
    assert read_table("again.csv", "predicted").header == [*out.header, "predicted_2", "probability_2"]
