"""A corpus that every installation has: the documentation strings of Python's standard library."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

# Parsing each module would take far longer than training on it.
_DOCSTRING = re.compile(r'^[ \t]*r?"""(.*?)"""', re.MULTILINE | re.DOTALL)
_LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idle_test", "lib2to3", "encodings"}


def python_documentation() -> Iterator[str]:
    """Its paragraphs, without the examples of code."""
    root = Path(sysconfig.get_path("stdlib"))
    for entry in sorted(root.iterdir()):
        if entry.name in _LEFT_OUT:
            continue
        for module in sorted(entry.rglob("*.py")) if entry.is_dir() else [entry] if entry.suffix == ".py" else []:
            for docstring in _DOCSTRING.findall(module.read_text("utf-8", "replace")):
                yield from (paragraph for paragraph in docstring.split("\n\n") if ">>>" not in paragraph)
