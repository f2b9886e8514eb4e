"""A Numba function as a C function of a pointer."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numba
from numba.np.unsafe.ndarray import to_fixed_tuple

if TYPE_CHECKING:
    from numba.core.ccallback import CFunc


@functools.lru_cache(maxsize=16)
def c_function(function: Callable[..., float], size: int, takes_vector: bool) -> "CFunc | None":
    """None if it does not compile to one number. It is then called through Python, which says what is wrong."""

    def of_vector(pointer: object) -> float:
        return function(numba.carray(pointer, size))

    def of_numbers(pointer: object) -> float:
        return function(*to_fixed_tuple(numba.carray(pointer, size), size))

    inner = numba.njit(of_vector if takes_vector else of_numbers)

    def guarded(pointer: object) -> float:
        try:
            return inner(pointer)
        except Exception:
            return math.nan

    try:
        return numba.cfunc(numba.float64(numba.types.CPointer(numba.float64)))(guarded)
    except numba.core.errors.NumbaError:
        return None
