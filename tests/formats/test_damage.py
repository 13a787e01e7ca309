"""Whatever is done to a file, it gives vectors or one of our errors, quickly and in little memory."""

import gzip
import subprocess
import sys
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

from isogloss import IsoglossError, load
from isogloss.vectors.saving import save

EXTREMES = [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\0\0\0\x80", b"\0\0\1\0", b"9999", b"\n \n "]


def damaged(data, rounds, rng):
    for _ in range(rounds):
        # Half of the blows land near the start, where the sizes are.
        place = int(rng.integers(min(len(data), 128) if rng.random() < 0.5 else len(data)))
        patch = EXTREMES[rng.integers(len(EXTREMES))] if rng.random() < 0.5 else rng.bytes(1)
        yield data[:place] + patch + data[place + len(patch) :]
        yield [data[:place], data[:place] + patch + data[place:], data[:place] + data[place + 1 :]][rng.integers(3)]


def survive(folder, rounds):
    import resource

    files = sorted(folder.iterdir())
    for path in files:
        load(path)
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + (256 << 20),) * 2)
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", UserWarning)
    for path in files:
        refused = 0
        for data in damaged(path.read_bytes(), rounds, np.random.default_rng(0)):
            (folder / "damaged").write_bytes(data)
            start = time.process_time()
            try:
                vectors = load(folder / "damaged")
                assert len(vectors.index_to_key) == len(vectors.vectors)
                assert path.suffix == ".safetensors" or np.isfinite(vectors.vectors).all()
            except IsoglossError:
                refused += 1
            assert time.process_time() - start < 2, path
        assert refused > rounds // 10, path


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_mutated_and_truncated_files(with_subwords, models, tmp_path):
    for name in ("a.safetensors", "a.vec", "a.glove", "a.bin", "a.npz", "a.vec.xz", "a.vec.bz2", "a.vec.zst"):
        save(with_subwords, tmp_path / name)
    save(with_subwords, tmp_path / "word2vec.bin", "word2vec-binary")
    (tmp_path / "a.csv").write_text('"","V1","V2"\n' + "".join(f'"w{row}",0.{row},-1e-3\n' for row in range(20)))
    (tmp_path / "a.ftz").write_bytes(models["pruned"].read_bytes())
    (tmp_path / "a.bin.gz").write_bytes(gzip.compress((tmp_path / "a.bin").read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.vec", "a.vec")
    done = subprocess.run([sys.executable, __file__, tmp_path, "100"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("format", ["native", "word2vec-binary", "fasttext", "npz"])
def test_no_truncation_of_a_binary_file_passes(with_subwords, tmp_path, file, format):
    save(with_subwords, tmp_path / "whole", format)
    data = (tmp_path / "whole").read_bytes()
    for size in [*range(0, len(data), 23), len(data) - 1]:
        with pytest.raises(IsoglossError):
            load(file(data[:size]))


if __name__ == "__main__":
    survive(Path(sys.argv[1]), int(sys.argv[2]))
