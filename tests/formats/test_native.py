"""The native file and text streams."""

import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from safetensors.numpy import load_file, save_file

from isogloss import KeyedVectors, load, tokenize
from isogloss.errors import FormatError, SettingError
from isogloss.formats import native
from isogloss.formats.keys import decode_key, pack_keys, unpack_keys
from isogloss.formats.streams import read_text
from isogloss.text.splitter import Splitter


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_reads_as_it_was_typed(file, encoding, pack):
    text = "L’été à Besançon coûte déjà très cher.\n"
    assert read_text(file(pack(text.encode(encoding)))) == text


def test_valid_utf8_is_never_taken_for_another_encoding(file):
    text = "Word 1;Word 2;Human (mean)\ncat;dog;7,5\nnull;007;−2\n"
    assert read_text(file(text.encode())) == text


def test_a_stray_byte_in_utf8_is_named(file):
    with pytest.raises(FormatError, match="line 2: byte 0xE9 is not UTF-8"):
        read_text(file("déjà vu à Besançon\n".encode() + b"caf\xe9 noir\n"))


@given(st.lists(st.text() | st.binary().map(decode_key) | st.integers()))
def test_keys_survive_packing(keys):
    assert unpack_keys(pack_keys(keys)) == keys


def test_a_newer_version_is_refused_by_name(with_subwords, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(native, "FORMAT_VERSION", 99)
        with_subwords.save(tmp_path / "a")
    with pytest.raises(FormatError, match=r"format version 99.*upgrade"):
        load(tmp_path / "a")


def test_other_kinds_and_other_programs_files_are_named(tmp_path):
    native.save(tmp_path / "a", "alignment", native.Bundle({}, {}))
    with pytest.raises(FormatError, match="kind 'alignment'"):
        load(tmp_path / "a")
    save_file({"weight": np.ones(3)}, tmp_path / "b")
    with pytest.raises(FormatError, match="did not write"):
        load(tmp_path / "b")


def test_a_model_loads_as_its_vectors(with_subwords, tmp_path):
    native.save(tmp_path / "a", "model", native.Bundle({}, {}).with_parts(vectors=with_subwords.to_bundle()))
    first = load(tmp_path / "a", limit=2)
    assert first.counts.tolist() == [9, 8]
    assert_array_equal(first[["the", "unseen"]], with_subwords[["the", "unseen"]])


def test_opening_copies_nothing_and_changes_stay_in_memory(tmp_path):
    KeyedVectors.from_arrays(list(map(str, range(1000))), np.ones((1000, 2000), np.float32)).save(tmp_path / "a")
    tracemalloc.start()
    vectors = load(tmp_path / "a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.vectors.nbytes / 10
    vectors.vectors[0] = 5
    assert load_file(tmp_path / "a")["matrix"].max() == 1


def test_saving_over_the_open_file_gives_the_same_bytes(with_subwords, tmp_path):
    with_subwords.save(tmp_path / "a")
    before = (tmp_path / "a").read_bytes()
    load(tmp_path / "a").save(tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == before


def test_an_own_tokenizer_is_asked_for_again(with_subwords, tmp_path):
    with_subwords.splitter = Splitter.of(list)
    with_subwords.save(tmp_path / "a")
    with pytest.raises(SettingError, match="tokenizer="):
        load(tmp_path / "a").splitter("Ab")
    assert load(tmp_path / "a", tokenizer=list).splitter("Ab") == ["A", "b"]
    assert load(tmp_path / "a", tokenizer=tokenize).splitter("Ab") == ["ab"]


def test_opening_imports_no_other_reader(with_subwords, tmp_path):
    with_subwords.save(tmp_path / "a")
    code = "import isogloss, sys; isogloss.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "a"], capture_output=True, text=True
    ).stdout.split()
    assert "isogloss.formats.native" in modules
    assert not {"pyarrow", "xopen", "huggingface_hub", "numba", "scipy", "regex", "isogloss.formats.catalog"} & {
        *modules
    }
