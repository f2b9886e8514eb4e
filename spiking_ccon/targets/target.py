"""A log density with named, bounded variables."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from spiking_ccon.aliases import BoundsLike
from spiking_ccon.errors import UserError, unknown
from spiking_ccon.targets.expression import Formula
from spiking_ccon.targets.functions import PythonDensity
from spiking_ccon.targets.tuning import Tuning

MAX_VARIABLES = 500
Density = Formula | PythonDensity | Tuning  # Each is called with an array per variable.


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    variables: tuple[str, ...]
    density: Density
    lower: tuple[float, ...]  # open; an integer's lie halfway between two whole numbers
    upper: tuple[float, ...]
    typical: tuple[tuple[float, float], ...] = ()  # each variable's location and scale, where known
    integers: frozenset[str] = frozenset()
    circular: frozenset[str] = frozenset()  # whose bounds are one point
    data: tuple[np.ndarray, ...] = ()  # a formula's columns
    inputs: tuple[float, ...] = ()  # its inputs, at the start
    notices: tuple[str, ...] = ()
    formula: str = ""  # as text, to show

    @classmethod
    def unbounded(cls, name: str, density: Density) -> Self:
        size = len(density.variables)
        check_size(size)
        return cls(name, density.variables, density, (-math.inf,) * size, (math.inf,) * size)

    def log_density(self, states: np.ndarray, strict: bool = True) -> np.ndarray:
        """Takes states of shape (count, variables). Unless `strict`, a function that fails gives NaN."""
        inside = ((states > self.lower) & (states < self.upper)).all(axis=1)
        result = np.full(len(states), -np.inf)
        if isinstance(self.density, Formula):
            result[inside] = self.density(*states[inside].T, data=self.data, inputs=self.inputs)
        else:
            result[inside] = self.density(*states[inside].T, strict=strict)
        return result

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.density.inputs if isinstance(self.density, Formula) else ()

    def place_of(self, name: str) -> int:
        if name not in self.variables:
            raise unknown("variable", name, self.variables)
        return self.variables.index(name)

    def bounded(self, bounds: BoundsLike) -> Self:
        if not isinstance(bounds, Mapping):
            raise UserError(f"bounds must map names to (lower, upper), as in {{'x': (0, 1)}}, not {bounds!r}.")
        lower, upper = list(self.lower), list(self.upper)
        for name, pair in bounds.items():
            index = self.place_of(name)
            try:
                low, high = pair
                low, high = float(-math.inf if low is None else low), float(math.inf if high is None else high)
            except (TypeError, ValueError):
                raise UserError(f"The bounds of {name} must be two numbers, not {pair!r}.") from None
            given = f"{low:g}:{high:g}"
            if name in self.integers:
                low, high = _around_whole_numbers(low, high)
            if not (low < high and low < upper[index] and lower[index] < high):
                raise UserError(f"The bounds {given} leave {name} no room: the lower must be below the upper.")
            lower[index], upper[index] = max(low, lower[index]), min(high, upper[index])
        return dataclasses.replace(self, lower=tuple(lower), upper=tuple(upper))

    def with_integers(self, names: Iterable[str]) -> Self:
        names = {names} if isinstance(names, str) else set(names)
        lower, upper = list(self.lower), list(self.upper)
        for index in map(self.place_of, names - self.integers):
            lower[index], upper[index] = _around_whole_numbers(lower[index], upper[index])
        return dataclasses.replace(self, lower=tuple(lower), upper=tuple(upper), integers=self.integers | names)


def _around_whole_numbers(low: float, high: float) -> tuple[float, float]:
    return float(np.ceil(low) - 0.5), float(np.floor(high) + 0.5)


def check_size(size: int) -> None:
    if not 1 <= size <= MAX_VARIABLES:
        raise UserError(f"The target has {size} variables; it must have from 1 to {MAX_VARIABLES}.")
