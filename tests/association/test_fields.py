import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isogloss import IsoglossError, gaf


@pytest.mark.parametrize("method", ["summation", "difference"])
def test_equals_the_definition(rng, method):
    series = rng.standard_normal((3, 17))
    low, high = series.min(1, keepdims=True), series.max(1, keepdims=True)
    angles = np.arccos(2 * (series - low) / (high - low) - 1)
    down, across = angles[:, :, None], angles[:, None]
    images = gaf(series, method=method)
    assert images.dtype == np.float32
    assert_allclose(images, np.cos(down + across) if method == "summation" else np.sin(down - across), atol=1e-6)


def test_equals_pyts(rng, tmp_path):
    pytest.importorskip("pyts")
    choices = [
        {},
        {"image_size": 200},
        {"image_size": 49},
        {"image_size": 0.3},
        {"image_size": 200, "overlapping": True},
        {"image_size": 7, "overlapping": True, "flatten": True},
        {"image_size": 24, "sample_range": (0, 1)},
        {"image_size": 24, "sample_range": None},
    ]
    settings = [options | {"method": method} for options in choices for method in ("summation", "d")]
    series = rng.uniform(-1, 1, (20, 365))
    series[3] = 0.25
    np.save(tmp_path / "series.npy", series)
    # In a process of its own, pyts can do without the 15 s that it takes to compile.
    script = f"""
import numpy, pyts.image
series = numpy.load("series.npy")
numpy.savez("images", *(pyts.image.GramianAngularField(**options).transform(series) for options in {settings}))
"""
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
    for options, wanted in zip(settings, np.load(tmp_path / "images.npz").values(), strict=True):
        assert_allclose(gaf(series, **options), wanted, atol=1e-6, err_msg=str(options))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_constant_series_lands_on_the_lower_bound_even_where_its_means_would_round(dtype):
    assert_array_equal(gaf(np.full((1, 365), 0.1, dtype), 50), np.ones((1, 50, 50)))


def test_one_series_gives_one_image_and_none_give_none():
    assert gaf([1, 2, 4]).shape == (3, 3)
    assert gaf(np.empty((0, 5))).shape == (0, 5, 5)


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        ([[1, 2, 3], [1, np.nan, 3]], {}, r"series\[1, 1\] is nan: fill the gaps"),
        ([[1, None, 3]], {}, "fill the gaps"),
        (np.ma.masked_equal([[1, -99, 3]], -99), {}, "fill the gaps"),
        ([[1, 2, np.inf]], {}, "is inf"),
        ([[1, 2, 3], [1, 2]], {}, "one length"),
        ([[1j, 2]], {}, "complex"),
        ([[1]], {}, "length of 2 or more"),
        ([[1, 2, 3]], {"image_size": 200}, "from 1 to the length of the series, 3"),
        ([[1, 2, 3]], {"method": "sum"}, "'summation' or 'difference'"),
        ([[1, 2, 3]], {"sample_range": None}, "reaches 3"),
        ([[1, 2, 3]], {"sample_range": (0, 2)}, "sample_range must be"),
    ],
)
def test_bad_input_is_named(series, options, message):
    with pytest.raises(IsoglossError, match=message):
        gaf(series, **options)
