"""Numba's compiler, caching in the package's own build cache."""

import shutil
from collections.abc import Callable

import numba
from numba.core.dispatcher import Dispatcher

from spiking_ccon._system.cache_folder import cache_folder, source_digest

_KEPT_VERSIONS = 4
unsigned = numba.uint64  # for an index in a hot loop: Numba tests a signed one for counting from the end


def _code_folder() -> str:
    """Numba notices changes to a function's own file only, so each version of the code gets a folder."""
    folder = cache_folder() / f"numba-{source_digest('reference', 'model')}"
    if not folder.exists():
        for old in sorted(folder.parent.glob("numba-*"), key=lambda each: each.stat().st_mtime)[:-_KEPT_VERSIONS]:
            shutil.rmtree(old, ignore_errors=True)
    return str(folder)


_CODE_FOLDER = _code_folder()


def _rebuilding_if_damaged(dispatcher: Dispatcher) -> Dispatcher:
    cache = dispatcher._cache
    load = cache.load_overload

    def load_or_forget(*arguments: object) -> object:
        try:
            return load(*arguments)
        except Exception:  # a damaged pickle can raise anything
            cache.flush()
            return None

    cache.load_overload = load_or_forget
    return dispatcher


def _compiled(function: Callable[..., object], **options: object) -> Dispatcher:
    callers_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CODE_FOLDER
    try:
        return _rebuilding_if_damaged(numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = callers_folder


def allocating(function: Callable[..., object]) -> Dispatcher:
    return _compiled(function)


def kernel(function: Callable[..., object]) -> Dispatcher:
    """For code that makes no arrays, and so can do without reference counts.

    Compiled callers take it in whole, since a call would pass hundreds of numbers that describe the arrays.
    """
    return _compiled(function, _nrt=False, forceinline=True)


def inner(function: Callable[..., object]) -> Dispatcher:
    """For small functions that only other compiled code calls."""
    options: dict[str, object] = {
        "_nrt": False,
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return numba.njit(error_model="numpy", **options)(function)
