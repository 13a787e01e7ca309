"""Compression, zips, pipes, .npz, and the files that hold no vectors."""

import bz2
import errno
import gzip
import io
import lzma
import pickle
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from isogloss import load
from isogloss.errors import FileError, FormatError, MissingFileError
from isogloss.vectors.saving import save

FORMATS = ["native", "word2vec", "word2vec-binary", "glove", "fasttext", "npz"]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("vectors.txt")
        member.size = 12
        archive.addfile(member, io.BytesIO(b"a 1 2\nb 3 4\n"))
    return buffer.getvalue()


PACKERS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: zipped({"a/": b"", "a/vectors": data, "__MACOSX/a/._vectors": b"x", "README.txt": b"x"}),
    "gzip in zip": lambda data: zipped({"vectors.gz": gzip.compress(data)}),
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("packer", PACKERS)
def test_every_format_is_told_by_content(with_subwords, tmp_path, file, format, packer):
    save(with_subwords, tmp_path / "clean", format)
    path = file(PACKERS[packer]((tmp_path / "clean").read_bytes()), "misleading.txt.gz")
    for limit in (None, 2, 100):
        vectors = load(path, limit=limit)
        assert vectors.index_to_key == with_subwords.index_to_key[:limit]
        assert_allclose(vectors.vectors, with_subwords.vectors[:limit], atol=1e-5)
        assert vectors.infers_unseen_words == (format in {"native", "fasttext"})


def test_a_zip_of_several_files_says_how_to_name_one(file):
    path = file(zipped({"50d.txt": b"a 1\n", "more/100d.txt": b"b 1 2\n"}), "glove.zip")
    with pytest.raises(FormatError, match=r"zip of 2 files \(50d.txt, more/100d.txt\).*glove.zip/50d.txt"):
        load(path)
    with pytest.raises(FormatError, match=r"has no 300d\.txt"):
        load(path / "300d.txt")
    assert load(path / "more/100d.txt").index_to_key == ["b"]


@pytest.mark.parametrize("source", ["-", "/dev/stdin"])
def test_a_pipe(source):
    code = f"import isogloss; print(isogloss.load({source!r}).index_to_key)"
    done = subprocess.run([sys.executable, "-c", code], input=gzip.compress(b"a 1\nb 2\n"), capture_output=True)
    assert done.stdout.strip() == b"['a', 'b']", done.stderr


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a user's file was unpickled",)


STRANGERS = {
    "is empty": b"",
    "pickle, as gensim": pickle.dumps(Trap(), 4),
    "never opens those": gzip.compress(pickle.dumps([Trap(), "a 1 2\n", "b 1 2\n"], 2)),
    "pickled objects": npz(words=np.array([Trap()]), vectors=np.ones((1, 2))),
    "web page": b"\n<!DOCTYPE html>\n<title>Error 404\n</title>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 7237176312\n",
    "tar archive": tarred(),
    "one NumPy array": b"\x93NUMPY\x01\x00",
    "one column of words": b"lemma,class,d1,d2\ncat,noun,0.5,1e-3\n",
    "isogloss train": b"It began in 1914\nand it ended four years later.\nSo they say.\n",
    "zip that is cut short": zipped({"a": b"a 1\n"})[:-5],
    "cut short or damaged": gzip.compress(b"a 1 2\n" * 100)[:-9],
    "2 words, but 3 vectors": npz(words=["a", "b"], vectors=np.ones((3, 2))),
    "no one array of vectors": npz(words=["a"], first=np.ones((1, 2)), second=np.ones((1, 2))),
    "'b' holds NaN": npz(words=["a", "b"], vectors=[[1.0], [1e300]]),
}


@pytest.mark.parametrize("message", STRANGERS)
def test_other_files_are_named(file, message):
    with pytest.raises(FormatError, match=message):
        load(file(STRANGERS[message]))


def test_npz_arrays_may_have_other_names_and_types(file):
    vectors = load(file(npz(vocab=[b"a", "é".encode()], embeddings=np.asfortranarray([[1, 2], [3, 4]]))))
    assert vectors.index_to_key == ["a", "é"]
    assert vectors.vectors.dtype == np.float32
    assert vectors.vectors.tolist() == [[1, 2], [3, 4]]


def test_a_full_temporary_folder_is_named(file, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", full)
    with pytest.raises(FileError, match="set TMPDIR"):
        load(file(gzip.compress(npz(words=["a"], vectors=[[1.0]]))))


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(MissingFileError, match="no such file"):
        load(tmp_path / "absent")
    with pytest.raises(FileError, match="cannot read"):
        load(tmp_path)
