import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import isogloss
from isogloss import Alignment, KeyedVectors, align
from isogloss.alignment import fitting
from isogloss.alignment.maps import Maps
from isogloss.errors import DataError, FormatError, SettingError, UnknownWordError
from isogloss.formats.tables import read_dictionary
from isogloss.vectors.search import unit
from isogloss.vectors.subwords import Subwords


def test_it_translates_words_that_it_was_not_given_both_ways(aligned, languages):
    assert aligned.evaluate(languages.test).precision_at_1 > 0.98
    assert aligned.evaluate(languages.test, reverse=True).precision_at_1 > 0.98
    word, other = languages.test[0]
    assert aligned.translate(word.upper(), 3)[0][0] == other
    assert aligned.translate(other, reverse=True)[0][0] == word
    assert aligned.similarity(word, other) == pytest.approx(unit(aligned.source[word]) @ unit(aligned.target[other]))


def test_the_default_beats_procrustes_where_the_spaces_differ_in_shape(make_languages):
    pair = make_languages(size=1500, stretch=20, noise=0.3)
    plain, default = (align(pair.source, pair.target, pair.train, method=m) for m in ("procrustes", "refined"))
    assert default.evaluate(pair.test).precision_at_1 > plain.evaluate(pair.test).precision_at_1 + 0.05


def test_procrustes_recovers_a_planted_rotation(make_languages):
    pair = make_languages(noise=0, stretch=1)
    assert_allclose(align(pair.source, pair.target, pair.train, method="procrustes").matrix, pair.turn, atol=1e-5)


@pytest.mark.parametrize("method", ["procrustes", "refined"])
@pytest.mark.parametrize("widths", [(32, 24), (24, 32)])
def test_different_dimensions(make_languages, method, widths):
    pair = make_languages(400, *widths, noise=0.1)
    alignment = align(pair.source, pair.target, pair.train, method=method)
    assert alignment.evaluate(pair.test).precision_at_1 > 0.95
    if method == "procrustes":
        for mapped, own in (alignment.source, pair.source), (alignment.target, pair.target):
            assert_allclose(mapped.vectors @ mapped.vectors.T, own.vectors @ own.vectors.T, atol=1e-3)
    else:
        assert not hasattr(alignment, "matrix")


def test_scores_are_csls(languages):
    alignment = align(languages.source, languages.target, languages.train, method="procrustes")
    cosines = unit(alignment.source.vectors) @ unit(alignment.target.vectors).T
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)
    for row, found in enumerate(alignment.translate_many(languages.words[:20], 4)):
        assert found == [
            (languages.others[at], pytest.approx(csls[row, at], abs=1e-5)) for at in (-csls[row]).argsort()[:4]
        ]


def test_topn_never_changes_the_order(make_languages):
    pair = make_languages(noise=1)
    alignment = align(pair.source, pair.target, pair.train)
    assert alignment._reranking.frequency
    for word in pair.words[:10]:
        everything = alignment.translate(word, 10_000)
        assert len(everything) == 600
        assert everything[:3] == alignment.translate(word, 3)
        assert everything == sorted(everything, key=lambda found: -found[1])


def test_spelling_settles_close_calls(make_languages):
    pair = make_languages(noise=1.1)
    cognates = KeyedVectors.from_arrays([word[:-1] + "é" for word in pair.words], pair.target.vectors)
    pairs = list(zip(pair.words, cognates.index_to_key, strict=True))
    helped = align(pair.source, cognates, pairs[:300]).evaluate(pairs[300:])
    alone = align(pair.source, pair.target, pair.train).evaluate(pair.test)
    assert helped.precision_at_1 > alone.precision_at_1 + 0.05
    assert (helped.unlike_words, alone.unlike_words, alone.unlike_at_1) == (0, 300, alone.precision_at_1)


def test_identical_words_seed_it_even_with_false_friends(languages):
    names = languages.words[:90] + languages.words[90:120][::-1] + languages.others[120:]
    alignment = align(languages.source, KeyedVectors.from_arrays(names, languages.target.vectors))
    assert (alignment.report.seeds, alignment.report.pairs) == ("identical words", 120)
    assert alignment.evaluate(languages.test).precision_at_1 > 0.98
    assert not alignment._reranking.spelling  # the two alphabets have no letter in common


def test_a_tiny_dictionary_grows_by_self_learning(languages):
    alignment = align(languages.source, languages.target, languages.train[:25])
    assert alignment.evaluate(languages.test).precision_at_1 > 0.95


def test_parallel_sentences_seed_it(languages, rng):
    drawn = rng.integers(0, 300, (1500, 5))
    sentences = [
        tuple(" ".join(side[at] for at in row) + "." for side in (languages.words, languages.others)) for row in drawn
    ]
    alignment = align(languages.source, languages.target, parallel=sentences)
    assert (alignment.report.pairs, alignment.report.precision) == (300, 1)
    with pytest.raises(DataError, match="wrong way round"):
        align(languages.source, languages.target, parallel=[pair[::-1] for pair in sentences])


def test_a_failed_alignment_says_so(languages):
    nonsense = list(zip(languages.words, languages.others[::-1], strict=True))
    with pytest.raises(DataError, match=r"alignment failed: \d of 120 held-out"):
        align(languages.source, languages.target, nonsense)
    with pytest.warns(UserWarning, match="weak"):
        assert align(languages.source, languages.target, nonsense, min_precision=0).report.precision < 0.05


def test_a_harmful_step_is_dropped(languages, monkeypatch, rng):
    monkeypatch.setattr(fitting, "contrasted", lambda *_, **__: Maps(*rng.standard_normal((2, 24, 24), np.float32)))
    alignment = align(languages.source, languages.target, languages.train)
    assert [step.kept for step in alignment.report.steps if step.name == "contrast"] == [False]
    assert alignment.evaluate(languages.test).precision_at_1 > 0.98


def test_reversed_columns_are_refused_even_where_each_side_holds_the_others_words(languages, aligned):
    with pytest.raises(DataError, match="wrong way round"):
        aligned.evaluate([pair[::-1] for pair in languages.test])
    both = np.vstack([languages.source.vectors, languages.target.vectors])
    source = KeyedVectors.from_arrays(languages.words + languages.others, both)
    target = KeyedVectors.from_arrays(languages.others + languages.words, np.roll(both, 600, axis=0))
    with pytest.raises(DataError, match="wrong way round"):
        align(source, target, [pair[::-1] for pair in languages.train])


def test_what_is_left_out_is_counted(languages, aligned):
    untidy = [(a.upper(), b.title()) for a, b in languages.train] + [("ice cream", "glace"), ("x", "y"), ("x", "z")]
    report = align(languages.source, languages.target, untidy).report
    assert report == aligned.report._replace(unknown=2, several_words=1)
    assert aligned.evaluate(untidy).coverage == 300 / 302


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({}, DataError, "only 0 usable seed pairs from the identical words"),
        ({"dictionary": []}, DataError, "only 0 usable seed pairs from the dictionary"),
        ({"parallel": [("a", "b")]}, DataError, "only 0 usable seed pairs from the parallel"),
        ({"dictionary": ["cat chat"]}, SettingError, "pairs, but holds 'cat chat'"),
        ({"method": "vecmap"}, SettingError, "'refined' or 'procrustes'"),
    ],
)
def test_bad_arguments(languages, settings, error, message):
    with pytest.raises(error, match=message):
        align(languages.source, languages.target, **settings)


def test_too_few_pairs_are_counted(languages):
    with pytest.raises(DataError, match=r"only 4 usable seed pairs .*\(1 entries have no vector"):
        align(languages.source, languages.target, dict(languages.train[:4]) | {"x": ["y"]})


def test_unknown_words_and_zero_rows(make_languages):
    pair = make_languages()
    pair.source.vectors[0] = pair.target.vectors[1] = 0
    alignment = align(pair.source, pair.target, pair.train)
    assert alignment.translate(pair.words[0]) == []
    assert {word for word, _ in alignment.translate(pair.words[1], 600)} == set(pair.others) - {pair.others[1]}
    with pytest.raises(UnknownWordError, match=pair.words[2]):
        alignment.translate(pair.words[2][:-1])


def test_a_saved_alignment_stands_alone_and_translates_unseen_words(languages, tmp_path, rng):
    ngrams = Subwords(rng.standard_normal((5000, 24), np.float32), 3, 5, 5000)
    rows = ngrams.compose(languages.words)
    source = KeyedVectors.from_arrays(languages.words, rows.astype(np.float16), subwords=ngrams)
    alignment = align(source, KeyedVectors.from_arrays(languages.others, rows @ languages.turn), languages.train)
    alignment.save(path := tmp_path / "a.safetensors")
    loaded, (word, other) = Alignment.load(path), languages.test[0]
    assert loaded.report == alignment.report
    assert loaded.translate_many([word, word + "s"]) == alignment.translate_many([word, word + "s"])
    assert loaded.translate(word.upper() + "S")[0][0] == other
    assert_allclose(unit(loaded.source[word + "s"]), loaded.project([word + "s"])[0], atol=1e-5)
    with pytest.raises(UnknownWordError):
        loaded.translate(f"{word} {word}")
    loaded.save(path, subwords=False)
    with pytest.raises(UnknownWordError):
        Alignment.load(path).translate(word + "s")
    source.save(path)
    with pytest.raises(FormatError, match="'alignment' is needed"):
        Alignment.load(path)


def test_vectors_that_changed_afterwards_are_noticed(make_languages, tmp_path):
    pair = make_languages()
    alignment = align(pair.source, pair.target, pair.train)
    pair.target.vectors += 0.1
    for use in (lambda: alignment.translate(pair.words[0]), lambda: alignment.save(tmp_path / "a.safetensors")):
        with pytest.raises(DataError, match="align them again"):
            use()


def test_mutual_entries_are_fewer_and_better(make_languages):
    pair = make_languages(noise=1)
    alignment = align(pair.source, pair.target, pair.train)
    every, mutual = ([row[:2] in pair.pairs for row in alignment.dictionary(mutual=m)] for m in (False, True))
    assert len(every) == 600 > len(mutual)
    assert np.mean(mutual) > np.mean(every)


def test_the_commands(cli, files, languages):
    arguments = ["align", "en.safetensors", "fr.safetensors", "--dictionary", "train.txt", "-o"]
    result = cli(*arguments, "a.safetensors", "--evaluate", "test.txt", "--export-source", "en.vec", "--json").json
    assert result["precision"] > 0.9 < result["evaluation"]["precision_at_1"]
    assert len(isogloss.load("en.vec")) == 600
    assert "Procrustes" in cli(*arguments, "a.safetensors").out
    assert "also an input" in cli(*arguments, "train.txt").err

    word, other = languages.test[0]
    assert cli("translate", "a.safetensors", word, "--json").json[0]["translation"] == other
    assert word in cli("translate", "a.safetensors", other, "--reverse").out
    assert cli("translate", "a.safetensors", "--evaluate", "test.txt", "--json").json == result["evaluation"]
    assert cli("translate", "a.safetensors", "--all", "--limit", 50, "-o", "d.csv").code == 0
    assert read_dictionary("d.csv") == languages.pairs[:50]
    assert "give one of" in cli("translate", "a.safetensors").err


def test_translate_reads_a_glossary_and_leaves_out_what_it_cannot_translate(aligned, languages, cli, tmp_path):
    aligned.save(path := tmp_path / "a.safetensors")
    terms = tmp_path / "terms.txt"
    terms.write_text(f"{languages.words[-1]}\r\nfree association\r\nqqq\r\n{languages.words[-2]}\r\n", "utf-8-sig")
    outcome = cli("translate", path, "--words", terms, "-n", 1, "--json")
    assert [row["translation"] for row in outcome.json] == languages.others[:-3:-1]
    assert "having no vector: 'free association', 'qqq'" in outcome.err
    cli("translate", path, "--words", terms, "-n", 1, "-o", tmp_path / "glossary.csv")
    rows = aligned.glossary([languages.words[-1], "free association", "qqq", languages.words[-2]])
    assert [row.translation for row in rows] == [languages.others[-1], None, None, languages.others[-2]]
    assert read_dictionary(tmp_path / "glossary.csv") == [(row.word, row.translation or "") for row in rows]
    assert cli("translate", path, "--words", terms, "-o", terms).code != 0
    for command in ("translate", "missing", "--all"), ("compare", "missing", "missing"):
        assert "cannot write a table as .xlsx" in cli(*command, "-o", tmp_path / "out.xlsx").err
    assert "--reverse" in cli("translate", path, languages.others[0]).err
    assert "not an isogloss file, but one of kind 'alignment' is needed" in cli("translate", terms, "cat").err
    outcome = cli("translate", path, "qqq", "free association")
    assert outcome.code != 0
    assert "'qqq' is not in the vocabulary" in outcome.err


def test_translate_loads_nothing_heavy(aligned, languages, tmp_path):
    aligned.save(path := tmp_path / "a.safetensors")
    command = [sys.executable, "-X", "importtime", "-m", "isogloss", "translate", path, languages.words[0]]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "numpy" in imported
    assert not {"scipy", "sklearn", "numba", "torch"} & set(imported)


def test_real_vectors_without_a_dictionary(shared):
    english, spanish = (isogloss.load(shared / f"vectors/{name}.npz", limit=8000) for name in ("en", "es"))
    assert align(english, spanish).evaluate(shared / "dictionaries/en-es.train.txt").precision_at_1 > 0.8
    with pytest.raises(DataError, match="wrong way round"):
        align(spanish, english, shared / "dictionaries/en-es.train.txt")
