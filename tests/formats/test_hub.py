"""Published names, through the real huggingface_hub client and a stand-in for the hub on loopback."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from numpy.testing import assert_array_equal

from isogloss import load

# The client reads its address and cache folder once, on import.
SCRIPT = """
import isogloss, json, sys
for name in sys.argv[1:]:
    try:
        vectors = isogloss.load(name, limit=2)
        print(json.dumps([vectors.index_to_key, vectors.vector_size, vectors.infers_unseen_words]))
    except isogloss.IsoglossError as error:
        print(json.dumps(str(error)))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        _, owner, repository, *rest = self.path.split("/")
        data = self.server.files.get((f"{owner}/{repository}", rest[-1] if rest else ""))
        self.send_response(404 if data is None else 200)
        if data is None:
            self.send_header("X-Error-Code", "RepoNotFound")
        else:
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data or b"")))
        self.end_headers()
        return data or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(models, tmp_path):
    glove = io.BytesIO()
    with zipfile.ZipFile(glove, "w", zipfile.ZIP_DEFLATED) as archive:
        for size in (50, 100):
            archive.writestr(f"glove.6B.{size}d.txt", "".join(word + " 0.5" * size + "\n" for word in "abc"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        server.files = {
            ("stanfordnlp/glove", "glove.6B.zip"): glove.getvalue(),
            ("facebook/fasttext-fr-vectors", "model.bin"): models["stray-label"].read_bytes(),
        }

        def ask(*names, **settings):
            inherited = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))}
            settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
            settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
            command = [sys.executable, "-c", SCRIPT, *names]
            done = subprocess.run(command, env=inherited | settings, capture_output=True, text=True, cwd=tmp_path)
            assert done.returncode == 0, done.stderr
            return list(map(json.loads, done.stdout.splitlines()))

        server.ask = ask
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_names_are_downloaded_and_converted_once(hub, models, tmp_path):
    names = ["fasttext-fr", "glove-wiki-gigaword-50", "glove-wiki-gigaword-100"]
    french = load(models["stray-label"])
    expected = [[french.index_to_key[:2], 7, True], [["a", "b"], 50, False], [["a", "b"], 100, False]]
    assert hub.ask(*names) == expected
    assert sum(method == "GET" and "/resolve/" in path for method, path in hub.requests) == 2
    [converted] = tmp_path.rglob("fasttext-fr.safetensors")
    assert_array_equal(load(converted).vectors, french.vectors)  # whole, though only two words were asked for

    hub.requests.clear()
    assert hub.ask(*names) == expected
    assert hub.requests == []


def test_wrong_names_and_a_file_of_the_same_name(hub, tmp_path):
    (tmp_path / "fasttext-fr").write_text("mine 1\n")
    language, dimension, local = hub.ask("fasttext-french", "glove-wiki-gigaword-42", "fasttext-fr")
    assert "language code" in language
    assert "50, 100, 200, 300" in dimension
    assert local == [["mine"], 1, False]


def test_offline(hub):
    [message] = hub.ask("fasttext-fr", HF_HUB_OFFLINE="1")
    assert "cannot download fasttext-fr (the hub is out of reach)" in message
