import csv
import gc
import json
import re
import textwrap
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import isogloss
from isogloss import IsoglossError, KeyedVectors, associations
from isogloss.association.document import read_document
from isogloss.text.phrases import FrozenPhrases
from isogloss.text.stopwords import read_list, stop_words
from isogloss.vectors.subwords import Subwords


def pairs_of(text, vectors, **options):
    return {f"{row.first} {row.second}" for row in associations(text, vectors, **options)}


def test_the_planted_pair_is_the_most_unexpected(story, vectors):
    pairs = associations(story, vectors)
    first, second, score, count, sentence, _ = pairs[0]
    assert (first, second, count, sentence) == ("cheese", "hammer", 1, "It was a cheese hammer.")
    assert score == pytest.approx(vectors.similarity("cheese", "hammer"), abs=1e-6)
    assert pairs.expected(1) == [pairs[-1]]
    assert list(pd.DataFrame(pairs).columns) == ["first", "second", "score", "count", "sentence", "surprise"]


def test_a_slice_is_a_result_too_and_a_long_one_prints_briefly(story, vectors, tmp_path):
    vectors.save(tmp_path / "vectors")
    pairs = associations(story, tmp_path / "vectors")
    assert pairs[:3].scores.tolist() == [row.score for row in pairs][:3]
    assert repr(pairs[:1]) == repr([pairs[0]])
    assert repr(pairs).endswith(f"and {len(pairs) - 20} more]")
    assert gc.isenabled()


@pytest.mark.parametrize(
    "listed",
    [
        "the\nwith\ndog",
        "# not horse\nThe, with\r\ndog  # nor goat\n",
        " | Snowball's form: horse\nthe   | goat\nwith\ndog |\n",
        "word;reason\nthe;\nwith;like horse\ndog;goat\n",
        '"","word"\n"1","the"\n"2","with"\n"3","dog"\n',
    ],
)
def test_stop_word_files_hold_words_and_not_their_notes(vectors, tmp_path, listed):
    (tmp_path / "stop.txt").write_text(listed)
    assert pairs_of("the cat dog horse with goat", vectors, stop_words=tmp_path / "stop.txt") == {
        "cat horse",
        "horse goat",
    }


def test_a_metric_or_its_file_can_score(story, vectors, metric, tmp_path):
    pairs = associations(story, vectors, score=metric)
    assert pairs[0][:2] == ("cheese", "hammer")
    assert pairs[0].score == pytest.approx(metric.score(vectors["cheese"], vectors["hammer"])[0], abs=1e-6)
    metric.save(tmp_path / "metric")
    assert associations(story, vectors, score=tmp_path / "metric") == pairs


def test_the_raw_list_is_the_published_method(story, vectors):
    text = story + " Mary Smith, the horse; ox and zebra goat."
    words = [word for word in re.findall("[a-z]{4,}", text.lower()) if word not in stop_words("en")]
    wanted = Counter(pair for pair in pairwise(words) if "zebra" not in pair and pair[0] != pair[1])
    pairs = associations(text, vectors, raw=True)
    assert {row[:2]: row.count for row in pairs} == wanted
    assert list(pairs.scores) == sorted(pairs.scores)


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("The cat of the dog. Horse bread, butter nail", {}, {"cat dog", "horse bread", "butter nail"}),
        ("cat was not in the dog horse", {}, {"dog horse"}),
        ("a cat (dog) horse — goat nail", {}, {"goat nail"}),
        ("the cat’s cheese-bread", {}, {"cat cheese", "cheese bread"}),
        ("cat zebra dog horse 12 goat", {}, {"dog horse"}),
        ("the cat Mary dog horse", {}, {"dog horse"}),
        ("Mary Smith cat dog. Smith horse goat", {}, {"cat dog", "horse goat"}),
        ("the cat Mary dog", {"names": True}, {"cat mary", "mary dog"}),
        ("the cat Mary dog", {"keep": ["MARY"]}, {"cat mary", "mary dog"}),
        ("CAT AND DOG IN 1999", {}, {"cat dog"}),
        ("P1: and then there was the little old cat\nDoctor: dog horse", {}, {"dog horse"}),
        ("cat ox dog", {}, {"cat dog"}),
        ("the rab-\r\nbit ham\xad\nmer, cheese-\nbread", {}, {"rabbit hammer", "cheese bread"}),
        ("cat dog https://zoo.example/goat-horse honey nail", {}, {"cat dog", "honey nail"}),
        ("cat ox dog", {"min_length": 2}, {"cat ox", "ox dog"}),
        ("the cat dog horse", {"stop_words": ["Dog"]}, {"the cat", "cat horse"}),
        ("cat dog horse. Cat dog goat", {"min_count": 2}, {"cat dog"}),
    ],
)
def test_which_words_pair_up(vectors, text, options, wanted):
    assert pairs_of(text, vectors, **options) == wanted


def test_text_without_spaces_needs_a_tokeniser(rng):
    vectors = KeyedVectors.from_arrays(["小猫", "喜欢", "睡觉", "吃鱼"], rng.standard_normal((4, 8)))
    text = "小猫喜欢睡觉小猫，吃鱼小猫喜欢睡觉。"
    with pytest.raises(IsoglossError, match="segment it first"):
        associations(text, vectors)
    found = pairs_of(text, vectors, tokenizer=lambda text: re.findall(r"\w\w|\W", text))
    assert found == {"小猫 喜欢", "喜欢 睡觉", "睡觉 小猫", "吃鱼 小猫"}


def test_german_nouns_are_not_names_and_cased_vectors_are_found(rng):
    vectors = KeyedVectors.from_arrays(["Hund", "jagt", "Katze", "Anna", "füttert"], rng.standard_normal((5, 8)))
    text = "Der Hund jagt die Katze, und dann füttert Anna den Hund."
    assert pairs_of(text, vectors) == {"hund jagt", "jagt katze"}


def test_one_words_pairs_in_either_direction(vectors):
    pairs = associations("cat dog. Dog horse. Goat nail. Zebra.", vectors)
    assert [row.second for row in pairs.with_word("Dog", "first")] == ["horse"]
    assert [row.first for row in pairs.with_word("dog", "second")] == ["cat"]
    assert len(pairs.with_word("dog")) == 2
    with pytest.raises(KeyError, match="did you mean 'horse'"):
        pairs.with_word("hores")
    with pytest.raises(KeyError, match="has no vector"):
        pairs.with_word("zebra")


def test_the_distribution_counts_every_pair(story, vectors):
    pairs = associations(story, vectors)
    bins = pairs.distribution(5)
    assert sum(entry.pairs for entry in bins) == len(pairs)
    assert (bins[0].low, bins[0].pairs, bins[-1].high) == (pairs.scores.min(), 1, pairs.scores.max())


def test_unknown_words_are_reported_most_frequent_first(vectors, rng):
    text = "yak cat dog zebra zebra goat"
    assert associations(text, vectors).unknown == [("zebra", 2), ("yak", 1)]
    subwords = Subwords(rng.standard_normal((50, 48)).astype(np.float32), 3, 4, 50)
    pairs = associations(text, KeyedVectors.from_arrays(vectors.index_to_key, vectors.vectors, subwords=subwords))
    assert pairs.coverage.inferred
    assert len(pairs.with_word("zebra")) == 2


def test_a_zero_vector_counts_as_none():
    vectors = KeyedVectors.from_arrays(["cat", "dog", "pad"], np.array([[1.0, 1], [1, 0], [0, 0]]))
    pairs = associations("cat dog pad", vectors)
    assert (len(pairs), pairs.unknown, pairs[0].surprise) == (1, [("pad", 1)], 0)


def test_a_text_without_punctuation_is_quoted_only_near_the_pair(vectors):
    (row,) = associations("cat dog " * 2000 + "cheese hammer " + "cat dog " * 2000, vectors).with_word(
        "cheese", "first"
    )
    assert len(row.sentence) < 410
    assert "dog cheese hammer cat" in row.excerpt(40)


@pytest.mark.parametrize("length", [80, 81, 96, 97, 200])
def test_every_quotation_holds_its_pair(rng, length):
    words = [f"w{number}x" for number in range(length)]
    pairs = associations(" ".join(words), KeyedVectors.from_arrays(words, rng.standard_normal((length, 8))))
    assert len(pairs) == length - 1
    for row in pairs:
        assert f"{row.first} {row.second}" in row.excerpt(30)
        assert row.sentence.startswith(("w0x", "… w")) and row.sentence.endswith((words[-1], "x …"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_read_as_their_text(story, vectors, tmp_path, encoding):
    story += "\r\nThe goat’s “nail” is in the café."
    (tmp_path / "story.txt").write_bytes(story.encode(encoding))
    assert associations(tmp_path / "story.txt", vectors) == associations(story, vectors)


@pytest.mark.parametrize("width", [40, 72, 120])
def test_wrapping_changes_nothing(story, vectors, width):
    story = story.replace("with a", "with Mary Smith and a")
    assert associations(textwrap.fill(story, width), vectors) == associations(story, vectors)


def test_csv_and_json_keep_text_as_text(vectors, tmp_path):
    pairs = associations("=cat dog <b>", vectors)
    pairs.to_csv(tmp_path / "pairs.csv")
    pairs.to_json(tmp_path / "pairs.json")
    (row,) = csv.DictReader((tmp_path / "pairs.csv").read_text("utf-8-sig").splitlines())
    assert (row["sentence"], float(row["score"])) == ("'=cat dog <b>", pairs[0].score)
    assert json.loads((tmp_path / "pairs.json").read_text()) == [pairs[0]._asdict()]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (" \n… ", {}, "is empty"),
        ("the and of it", {}, "no two of the text's content words"),
        ("cat", {}, "no two of the text's content words"),
        ("Le chat dort sur la chaise et les enfants jouent.", {}, r"another language \(French\).*\(English\)"),
        ("<!DOCTYPE html>\n<p>cat dog</p>", {}, "is a web page"),
        ("texts/cat-dog.txt", {}, "pass Path"),
        (["cat", "dog"], {}, "must be a string"),
        ("cat dog", {"min_count": 2}, "min_count below 2"),
        ("cat dog", {"stopwords": []}, "no option 'stopwords'.*stop_words"),
        ("cat dog", {"score": "euclid"}, "score must be"),
        ("cat dog", {"stop_words": "english"}, "must be a list"),
    ],
)
def test_bad_input_is_named(vectors, text, options, message):
    with pytest.raises(IsoglossError, match=message):
        associations(text, vectors, **options)


def test_a_real_article_gives_terms_and_not_names(shared, english):
    pairs = associations(shared / "documents" / "psychoanalysis.txt", english)
    top = {f"{row.first} {row.second}" for row in pairs[:50]}
    assert {"loose associations", "play therapy", "ego functions"} <= top
    assert not {"freud", "anna", "klein", "vienna", "sigmund"} & {word for row in pairs for word in row[:2]}
    assert pairs.unknown[0].word == "psychoanalysis"


@pytest.mark.parametrize("language", ["de", "fr", "es"])
def test_real_vectors_of_another_language_are_refused(shared, language):
    vectors = isogloss.load(shared / "vectors" / f"{language}.npz")
    with pytest.raises(IsoglossError, match=r"another language \(English\)"):
        associations(shared / "documents" / "psychoanalysis.txt", vectors)


@pytest.fixture
def phrased(vectors, rng):
    layers = [["goat_cheese", "bread_and_butter", "the_dog", "Mary_Smith", "cat's_nail"], ["goat_cheese_hammer"]]
    keys = [*vectors, *layers[0], *layers[1]]
    phrased = KeyedVectors.from_arrays(keys, rng.standard_normal((len(keys), 48)))
    frozen = (FrozenPhrases.of(dict.fromkeys(layer, 1), ["and"], "_", 0) for layer in layers)
    phrased.splitter = phrased.splitter.with_phrases(*frozen)
    return phrased


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("A horse with goat cheese. Bread and butter drill.", {"horse goat_cheese", "bread_and_butter drill"}),
        ("Honey goat, cheese apple.", {"honey goat", "cheese apple"}),
        ("The dog goat cheese hammer.", {"dog goat_cheese_hammer"}),
        ("Mary Smith apple onion.", {"apple onion"}),
        ("The cat's nail drill.", {"cat's_nail drill"}),
    ],
)
def test_the_phrases_of_the_vectors_are_words(phrased, text, pairs):
    assert pairs_of(text, phrased) == pairs
    assert {" ".join(edge) for edge in isogloss.word_graph(text, phrased).edges} >= pairs


def test_a_phrase_can_be_kept_and_asked_for(phrased):
    pairs = associations("It was " * 30 + "Mary Smith with goat cheese.", phrased, keep=["Mary Smith"])
    (pair,) = pairs.with_word("Goat cheese").with_word("Mary Smith")
    assert pair.score == pytest.approx(phrased.similarity("Mary_Smith", "goat_cheese"), abs=1e-6)
    assert "Mary Smith with goat cheese" in pair.excerpt(40)


@pytest.mark.parametrize("listed", ["word\ndog, goat\n", "horse, word, dog\ngoat, nail, drill\n"])
def test_word_can_be_a_stop_word(tmp_path, listed):
    (tmp_path / "stop.txt").write_text(listed)
    assert read_list(tmp_path / "stop.txt") == listed.splitlines()


def test_words_divided_at_the_ends_of_lines_do_not_cut_sentences(vectors):
    line = "it was for the cat and for the dog and not for the horse with the"
    text = f"{line} rab-\nbit {line}\nSmith {line}\nMary {line}\nSmith goat.\n\n" * 5
    assert associations(text, vectors) == associations(
        text.replace("-\n", "").replace("\nS", " S").replace("\nM", " M"), vectors
    )


def test_a_drawn_out_word_is_no_web_address():
    assert read_document("Awww...cat www.zoo.example").words == ["awww", "cat"]
