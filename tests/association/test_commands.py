import gzip
import json

import networkx as nx
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, story, vectors, metric):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.txt").write_text(story + " The zebra is \x1b[2J a goat nail.")
    vectors.save("v.safetensors")
    metric.save("m.safetensors")


STORY = "story.txt", "--vectors", "v.safetensors"


def test_associations_print_pairs_and_report_unknown_words(cli):
    code, out, err = cli("associations", *STORY)
    assert (code, len(out.splitlines())) == (0, 21)
    assert "It was a cheese hammer." in out
    assert "\\x1b[2J" in out
    assert "zebra (1)" in err


def test_associations_options(cli):
    lowest, highest = (cli("associations", *STORY, "-n", 1, "--json", *more).json[0] for more in ([], ["--expected"]))
    assert lowest["score"] < 0.4 < highest["score"]
    rows = cli("associations", *STORY, "--word", "hammer", "--position", "second", "--json").json
    assert {row["second"] for row in rows} == {"hammer"}
    by_metric = cli("associations", *STORY, "--score", "m.safetensors", "--word", "hammer", "--json").json[0]
    assert (by_metric["first"], by_metric["score"]) == ("cheese", pytest.approx((1 + rows[0]["score"]) / 2, abs=0.05))
    assert "####" in cli("associations", *STORY, "--distribution").out


def test_a_file_gets_every_pair_and_never_replaces_the_document(cli, tmp_path):
    total = sum(entry["pairs"] for entry in cli("associations", *STORY, "--distribution", "--json").json)
    assert cli("associations", *STORY, "-o", "p.json").code == cli("associations", *STORY, "-o", "p.csv").code == 0
    assert len(json.loads((tmp_path / "p.json").read_text())) == total > 20
    assert len((tmp_path / "p.csv").read_text().splitlines()) == total + 1
    assert "also an input" in cli("associations", *STORY, "-o", "story.txt").err


def test_your_own_stop_words(cli, tmp_path):
    (tmp_path / "stop.txt").write_text("# mine\nThe, and\r\nwith\ncheese\n")
    rows = cli("associations", *STORY, "--stop-words", "stop.txt", "-n", 999, "--json").json
    assert {"the", "and", "cheese", "was"} & {row["first"] for row in rows} == {"was"}


def test_topics(cli, groups):
    wanted = sorted(map(sorted, groups.values()))
    for options in (["-o", "g.graphml"], ["--method", "components", "--band", 0.5, 1]):
        assert sorted(sorted(topic["words"]) for topic in cli("topics", *STORY, *options, "--json").json) == wanted
    assert len(nx.read_graphml("g.graphml")) == len(cli("topics", *STORY, "--ranking", "--json").json) == 18
    assert cli("topics", *STORY, "--path", "cheese", "hammer", "--json").json[0]["words"] == ["cheese", "hammer"]
    assert "No chain" in cli("topics", *STORY, "--path", "hammer", "cheese").err
    assert "It was a cheese hammer." in cli("topics", *STORY, "--word", "hammer").out
    assert "3 topics hold 18" in cli("topics", *STORY).err
    assert ".graphml or .gexf" in cli("topics", *STORY, "-o", "g.png").err


def test_an_empty_document_is_one_line_of_error(cli, tmp_path):
    (tmp_path / "story.txt").write_text("")
    assert cli("topics", *STORY) == (1, "", "error: story.txt is empty: it holds no words\n")


def test_symmetry_trains_on_series_and_scores_words_and_series(cli, tmp_path, rng, groups):
    series = rng.standard_normal((120, 30)).cumsum(1)
    series[1] = 2 * series[0] + 10
    lines = [f"Town {number // 2},{2000 + number % 2},{','.join(map(str, row))}" for number, row in enumerate(series)]
    header = "station,year," + ",".join(f"d{day}" for day in range(1, 31))
    (tmp_path / "t.csv").write_text("\n".join([header, *lines]))
    result = cli("symmetry", "train", "t.csv", "-o", "t.safetensors", "--pairs", 10_000, "--json").json
    assert (result["held_out_rows"], result["agreement"] > 0.9) == (12, True)
    assert (
        cli("symmetry", "score", "t.safetensors", "t.csv", "Town 0 2000", "--json").json[0]["second"] == "Town 0 2001"
    )
    nearest = cli("symmetry", "score", "t.safetensors", "v.safetensors", "Cat", "-n", 5, "--json").json
    assert {row["second"] for row in nearest} == set(groups["animals"]) - {"cat"}


def test_symmetry_scores_named_pairs(cli, tmp_path, vectors, metric):
    (tmp_path / "pairs.txt").write_text("cat\tnail\ncat\tzebra\ncat\tdog\n")
    wanted = metric.score(vectors["cat"], vectors[["nail", "dog"]])
    for names in (["cat", "nail", "dog"], ["--pairs", "pairs.txt"]):
        outcome = cli("symmetry", "score", "m.safetensors", "v.safetensors", *names, "--json")
        assert np.allclose([row["score"] for row in outcome.json], wanted)
    assert "1 of 3 pairs" in outcome.err
    assert "did you mean 'cat'" in cli("symmetry", "score", "m.safetensors", "v.safetensors", "catt", "dog").err


def test_gaps_and_constant_series_are_named(cli, tmp_path):
    (tmp_path / "t.csv").write_text("a,1,5,3\nb,2,,4\nc,7,7,7\n")
    assert "line 2, column 3" in cli("symmetry", "train", "t.csv", "-o", "x").err
    (tmp_path / "t.csv").write_text("a,1,5,3\na,2,1,4\nc,7,7,7\n")
    assert "'c' is constant" in cli("symmetry", "score", "m.safetensors", "t.csv", "a #2", "c").err


def test_an_output_holds_what_its_name_says(cli, tmp_path):
    (tmp_path / "book.xlsx").write_text("a workbook")
    assert "end the name book.xlsx in .csv" in cli("associations", *STORY, "-o", "book.xlsx").err
    assert (tmp_path / "book.xlsx").read_text() == "a workbook"
    cli("associations", *STORY, "-o", "pairs.json.gz")
    assert "surprise" in json.loads(gzip.decompress((tmp_path / "pairs.json.gz").read_bytes()))[0]
    cli("associations", *STORY, "-o", "PAIRS.TSV")
    assert "first\tsecond" in (tmp_path / "PAIRS.TSV").read_text("utf-8")
    cli("topics", *STORY, "-o", "graph.gexf.gz")
    assert "hammer" in nx.read_gexf(tmp_path / "graph.gexf.gz")


def test_a_text_too_short_for_topics_gets_advice(cli, tmp_path):
    (tmp_path / "story.txt").write_text("It was a cheese hammer.")
    code, out, err = cli("topics", *STORY)
    assert (code, out) == (0, "")
    assert "a few pages" in err
