"""The compiled parts of training. Kernels take arrays and scalars; checks and progress stay in Python."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SOURCES = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: it runs without the GIL and is cached on disk."""
    # Numba notices a change only in the function's own file, so the cache is named after all of ours.
    function.__qualname__ += f"_{_SOURCES.hexdigest()[:8]}"
    return njit(function, nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It may not allocate, which spares it reference counting."""
    return njit(
        function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )
