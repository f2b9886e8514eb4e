"""A user's function as a log density, and as a C function that the compiled network can call."""

import ctypes
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from spiking_ccon.errors import UserError

if TYPE_CHECKING:
    from numba.core.ccallback import CFunc

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double)  # it reads its arguments from an array that both sides share


def describe(variables: Sequence[str], state: np.ndarray) -> str:
    shown = [f"{name}={value:.6g}" for name, value in zip(variables[:10], state, strict=False)]
    return ", ".join(shown) + (", ..." if len(variables) > 10 else "")


@dataclass(frozen=True)
class PythonDensity:
    """A function of one state, called for each of an array of states."""

    function: Callable[..., object]
    variables: tuple[str, ...]
    takes_vector: bool

    @classmethod
    def of(cls, function: Callable[..., object], variables: tuple[str, ...]) -> Self:
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # a built-in without a signature
            parameters = []
        positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
        required = tuple(each.name for each in positional if each.default is each.empty)
        return cls(function, variables or required or ("x",), len(required) == 1 and variables not in ((), required))

    def __call__(self, *values: np.ndarray, strict: bool = True) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.array([self._at(state, strict) for state in np.column_stack(values)])

    def _at(self, state: np.ndarray, strict: bool) -> float:
        try:
            return self._called(state)
        except Exception as error:
            self._check_repeats(state, error)
            if not strict or isinstance(error, OverflowError):  # The warm-up tries states far out in the tails.
                return math.nan
            raise UserError(
                f"The target function failed at {describe(self.variables, state)} with {error!r}. "
                "It must return one log density. If that state is impossible, give bounds that exclude it."
            ) from error

    def _called(self, state: np.ndarray) -> float:
        found = self.function(state.copy()) if self.takes_vector else self.function(*state)
        return found if isinstance(found, float) else float(np.asarray(found).item())

    def _check_repeats(self, state: np.ndarray, error: Exception) -> None:
        """An error may mean that a state is impossible, but only if the state is its cause."""
        try:
            self._called(state)
        except Exception:
            return
        raise UserError(
            f"The target function failed at {describe(self.variables, state)} with {error!r}, and did not when it was "
            "called there again. It must give the same answer each time."
        ) from error

    @property
    def is_native(self) -> bool:
        """Whether Numba compiled it, so that it runs without Python, and on several cores."""
        numba = sys.modules.get("numba")
        return bool(numba and isinstance(self.function, numba.core.registry.CPUDispatcher) and self._native())

    def _native(self) -> "CFunc | None":
        from spiking_ccon.targets.native import c_function

        return c_function(self.function, len(self.variables), self.takes_vector)

    def pointer(self, arguments: np.ndarray, fail: Callable[[BaseException], None]) -> object:
        """It gives NaN where the function raises an error; calling it again here then names the error."""
        if self.is_native and (native := self._native()):
            return ctypes.c_void_p(native.address)
        answers = self._answers(arguments, fail)
        next(answers)
        return _CALLBACK(answers.__next__)

    def _answers(self, arguments: np.ndarray, fail: Callable[[BaseException], None]) -> Iterator[float]:
        """A generator resumes inside its `try`. A function would meet a waiting Ctrl-C before it, and lose it."""
        function, takes_vector, copy, found = self.function, self.takes_vector, arguments.copy, math.nan
        try:
            while True:
                yield found
                try:
                    answer = function(copy()) if takes_vector else function(*arguments.flat)
                    found = answer if isinstance(answer, float) else float(np.asarray(answer).item())
                except Exception as error:
                    self._check_repeats(arguments, error)
                    found = math.nan
        except GeneratorExit:
            raise
        except BaseException as error:
            fail(error)
            yield math.nan
