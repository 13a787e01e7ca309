import bz2
import gzip
import lzma
import os
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isogloss import IsoglossError, LineSentence, Word2Vec, tokenize
from isogloss.text.splitter import Splitter
from isogloss.training import encoding, sources
from isogloss.training.encoding import encode_files, encode_sentences
from isogloss.training.sources import list_files

TEXT = "L’été, déjà fini!\nThe cat’s   hat\tis SKU_12 naïve\n\nsame line, same words\n"
WORDS = [
    ["l", "été", "déjà", "fini"],
    ["the", "cat's", "hat", "is", "sku_12", "naïve"],
    ["same", "line", "same", "words"],
]


def sentences_of(corpus):
    sentences = [[]]
    for token in corpus.tokens.tolist():
        sentences[-1].append(corpus.keys[token]) if token else sentences.append([])
    sentences = [words for words in sentences if words]
    assert corpus.sentences == len(sentences)
    assert corpus.total_words == sum(map(len, sentences))
    return sentences


def read(path, kind="unicode", workers=2):
    return sentences_of(encode_files(list_files(path), Splitter(kind), workers))


SAVED = {
    "plain": TEXT.encode(),
    "no last line end": TEXT.rstrip().encode(),
    "mark": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "windows-1252": TEXT.encode("cp1252"),
    "decomposed": TEXT.replace("é", "e\u0301").encode(),
    "no-break spaces": TEXT.replace(" ", "\xa0").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(how, tmp_path):
    (tmp_path / "text").write_bytes(SAVED[how])
    assert read(tmp_path / "text") == WORDS


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp1252"])
def test_characters_survive_the_edges_of_blocks(codec, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK", 202)
    monkeypatch.setattr(encoding, "BLOCK", 90)
    (tmp_path / "text").write_bytes((TEXT * 50).encode(codec))
    assert read(tmp_path / "text") == WORDS * 50


def test_pretokenized_text_keeps_case_and_punctuation(tmp_path):
    (tmp_path / "text").write_text("\ufeffSKU_12 a,b C++\n\ufeffSKU_12 x")
    assert read(tmp_path / "text", "whitespace") == [["SKU_12", "a,b", "C++"], ["SKU_12", "x"]]
    assert list(LineSentence(tmp_path / "text", limit=1)) == [["SKU_12", "a,b", "C++"]]


def test_folders_and_zips_are_read_in_order_without_their_litter(tmp_path):
    files = {"b.txt": "second", "a/deep.txt": "first", ".DS_Store": "\0", ".git/x": "no", "old.safetensors": "\0"}
    files["old.vec"] = "1 2\nword 0.5 0.25"
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        for name, text in files.items():
            (tmp_path / "texts" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "texts" / name).write_text(text)
            archive.writestr(name, text)
    assert read([tmp_path / "texts", tmp_path / "texts.zip"]) == [["first"], ["second"]] * 2


@given(st.lists(st.text("abAé'’.,1 \t\u00a0\x01ß中" + "x" * 20, max_size=60), max_size=30), st.integers(1, 3))
def test_the_kernels_split_as_the_tokenizer_does(lines, workers):
    for kind, split in ("unicode", tokenize), ("whitespace", str.split):
        expected = [words for words in map(split, lines) if words]
        assert sentences_of(encode_sentences(lines, Splitter(kind), workers)) == expected


def test_more_distinct_chunks_than_are_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "BLOCK", 256)
    monkeypatch.setattr(encoding, "_MOST_CHUNKS", 200)
    lines = [[f"a-long-word-{number % 1700}", "the", str(number)] for number in range(3000)]
    (tmp_path / "text").write_text("\n".join(map(" ".join, lines)))
    assert read(tmp_path / "text", "whitespace") == lines


def test_standard_input_is_a_corpus(tmp_path):
    command = [sys.executable, "-m", "isogloss", "train", "-", "-o", tmp_path / "v.txt", "--min-count", "1"]
    subprocess.run(command, input=gzip.compress(TEXT.encode()), check=True, capture_output=True)
    assert (tmp_path / "v.txt").read_text().startswith("13 100\nsame ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("我们在北京大学学习自然语言处理，这是一个很有意思的题目。\n".encode() * 9, "segment it first"),
        ("私は猫が好きです。\n今日は天気がいいですね。\n".encode() * 9, "segment it first"),
        ("ภาษาไทยเขียนติดกันโดยไม่มีช่องว่างระหว่างคำ แต่เว้นวรรคระหว่างประโยค\n".encode() * 9, "segment it first"),
        (b"%PDF-1.7 some words", "is a PDF"),
        (gzip.compress(TEXT.encode() * 99)[:-20], "cut short"),
        (b"PK\x03\x04 and no more", "cannot unpack"),
        (bytes(range(256)) * 4, "is not"),
        (b"x" * (sources.BLOCK + 5), "without white space"),
        ("été ".encode() * sources.BLOCK + b"caf\xe9 noir", "caf.xe9"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_corpus_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(IsoglossError, match=cause):
        read(tmp_path / "text")


def test_chinese_trains_once_it_is_segmented(tmp_path):
    (tmp_path / "spaced").write_text("我们 在 北京大学 学习 自然语言 处理\n" * 9)
    (tmp_path / "raw").write_text("我们在北京大学学习\n" * 9)
    assert "北京大学" in Word2Vec(corpus_file=tmp_path / "spaced", tokenizer=tokenize).wv
    assert "京" in Word2Vec(corpus_file=tmp_path / "raw", tokenizer=list).wv


def test_a_missing_file_is_named_before_any_is_read(tmp_path):
    os.mkfifo(tmp_path / "never-written")
    with pytest.raises(FileNotFoundError, match=r"gone\.txt"):
        Word2Vec(corpus_file=[tmp_path / "never-written", tmp_path / "gone.txt"])


def test_a_subfolder_that_may_not_be_read_is_not_skipped_in_silence(tmp_path, monkeypatch):
    def scandir(folder, allowed=os.scandir):  # permissions do not bind root
        if str(folder).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return allowed(folder)

    (tmp_path / "locked").mkdir()
    (tmp_path / "text").write_text(TEXT)
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(IsoglossError, match="locked: Permission denied"):
        list_files(tmp_path)
