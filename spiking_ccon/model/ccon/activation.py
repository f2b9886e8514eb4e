"""The rate net's two curves, as plain arithmetic that compilers turn into vector instructions.

Both are within 2e-4 of the functions they are named after. Each engine compiles these same definitions.
"""

from typing import Protocol, Self, TypeVar


class _Arithmetic(Protocol):
    def __add__(self, other: "Self | float", /) -> Self: ...
    def __radd__(self, other: float, /) -> Self: ...
    def __mul__(self, other: "Self | float", /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


Number = TypeVar("Number", bound=_Arithmetic)  # It is a float, or the text of a Brian2 expression.
TANH_LIMIT = 4.97  # where the fraction below reaches 1


def tanh_within_limit(x: Number, square: Number) -> Number:
    """Lambert's continued fraction, cut after seven terms."""
    return (
        x
        * (135135.0 + square * (17325.0 + square * (378.0 + square)))
        / (135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0)))
    )


def softplus_root(size: Number) -> Number:
    """A cubic p with log(1 + exp(-size)) = log(2)/p**4, for size >= 0."""
    return 1.0 + size * (0.180752678 + size * (0.035801638 + size * 0.00298766961))
