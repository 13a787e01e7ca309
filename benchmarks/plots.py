"""Maps beside scikit-learn's t-SNE, and the size and smoothness of the largest explorer page.

python benchmarks/plots.py map [WORDS [VECTORS]]    # add --opentsne for that peer too, if it is installed
python benchmarks/plots.py page
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss import plot
from isogloss.devices import usable_cores
from isogloss.plot.style import plain
from isogloss.vectors.search import unit

ENGLISH = DATA / "vectors" / "en.npz"
# Every frame changes the view: 60 move the whole map by the arrow keys, 90 zoom in by the wheel, and 90 zoom out.
FRAME_TIMES = """async () => {
    const canvas = document.getElementById("map"), times = [];
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 240; frame++) {
        canvas.dispatchEvent(
            frame < 60
                ? new KeyboardEvent("keydown", { key: frame % 2 ? "ArrowLeft" : "ArrowRight" })
                : new WheelEvent("wheel", { deltaY: frame < 150 ? -15 : 15, clientX: 800, clientY: 400 })
        );
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
    }
    return times;
}"""


def trustworthiness(units, layouts, k=10):
    """scikit-learn's measure in blocks; its own function would hold three square matrices."""
    from sklearn.neighbors import NearestNeighbors

    count = len(units)
    nearest = [NearestNeighbors(n_neighbors=k).fit(places).kneighbors(return_distance=False) for places in layouts]
    penalties = np.zeros(len(layouts))
    for start in range(0, count, 250):
        cosines = units[start : start + 250] @ units.T
        for which, rows in enumerate(nearest):
            shown = np.take_along_axis(cosines, rows[start : start + 250], 1)
            ranks = (cosines[:, None, :] > shown[:, :, None]).sum(axis=2)  # counting the word itself, so from 1
            penalties[which] += np.maximum(ranks - k, 0).sum()
    return 1 - penalties * 2 / (count * k * (2 * count - 3 * k - 1))


def maps(count=10_000, source=ENGLISH, opentsne=False):
    from sklearn.manifold import TSNE

    vectors = isogloss.load(source, limit=int(count))
    words, units = vectors.index_to_key, unit(vectors.vectors)
    plot.map(vectors, topn=300)  # loads the compiled kernels
    seconds, figure = timed(lambda: plot.map(vectors, words))
    drawn = {
        word: place
        for trace in figure.data
        if trace.hovertext
        for word, *place in zip(trace.hovertext, trace.x, trace.y, strict=True)
    }
    ours = np.array([drawn[plain(word)] for word in words])
    peers = {"scikit-learn": lambda: TSNE(n_jobs=usable_cores(), random_state=0).fit_transform(units)}
    if opentsne:
        import openTSNE

        peers["openTSNE"] = lambda: np.asarray(openTSNE.TSNE(n_jobs=usable_cores(), random_state=0).fit(units))
    print_header("scikit-learn", "numba")
    for name, job in peers.items():
        peer_seconds, theirs = timed(job)
        scores = trustworthiness(units, [theirs, ours])
        notes = "trustworthiness: peer {:.4f}, isogloss {:.4f}".format(*scores)
        print_row(f"map of {len(words):,} x {units.shape[1]}, {name}", peer_seconds, seconds, notes)


def page():
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "page.html")
        command = [sys.executable, "-m", "isogloss", "explore", ENGLISH, "-o", path]
        seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        print(f"`isogloss explore`, 20,000 words: {seconds:.1f} s, {path.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for pixels in 1, 2:
            tab = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=pixels)
            seconds, _ = timed(lambda tab=tab: (tab.goto(path.as_uri()), tab.wait_for_selector("#groups")))
            frames = np.quantile(tab.evaluate(FRAME_TIMES), [0.5, 0.95, 1]).round(1)
            print(f"pixel ratio {pixels}: opens in {seconds:.2f} s; median, 95th percentile, worst frame: {frames} ms")
            tab.close()
        browser.close()


if __name__ == "__main__":
    job, *arguments = [argument for argument in sys.argv[1:] if argument != "--opentsne"] or ["map"]
    if job == "page":
        page()
    else:
        maps(*arguments, opentsne="--opentsne" in sys.argv)
