"""A circuit as plain data: a table of populations and one of connections. Potentials are in millivolts from rest."""

import dataclasses
from dataclasses import dataclass
from typing import Self, TypedDict, cast

import numpy as np

Pattern = str | int | list[list[int]]  # See `pairs`.


class SavedWiring(TypedDict, total=False):
    dt_ms: float
    values: list[float]
    populations: list[dict]
    connections: list[dict]
    release: float


@dataclass(frozen=True)
class Population:
    name: str
    size: int
    note: str
    kind: str = "lif"  # or "poisson", or "recorded": spikes at given times
    threshold: float | list[float] = 1.0
    membrane_steps: float | list[float] = 0.5  # the time constant
    refractory_steps: int = 0
    rate: float | list[float] = 0.0  # of a Poisson source, in spikes per step
    bias: float | list[float] = 0.0  # where the potential settles without input
    current_steps: float = 0.0  # the time constant of a slow synaptic current, if it has one
    first_to_fire: int | None = None  # a cell that starts above its threshold

    @property
    def shared_membrane_steps(self) -> float | None:
        """The time constant of all the cells, or None if each has its own."""
        return None if isinstance(self.membrane_steps, list) else self.membrane_steps


@dataclass(frozen=True)
class Connection:
    """A weight is one number, or one per source cell, or for a `listed` pattern one per synapse."""

    source: str
    target: str
    pattern: Pattern
    weight: float | list[float]
    delay_steps: int = 1
    slow: bool = False  # onto the slow current, and not the membrane
    factors: list[float] | None = None  # per synapse, how far its weight is off in this copy of the circuit


def pairs(pattern, sources, targets):  # type: ignore[no-untyped-def]  # exported scripts get a copy of this function
    """Which cell joins which. With places, there is a cell for each going up, then one for each going down."""
    places = sources // 2
    if pattern == "all":
        return [(i, j) for i in range(sources) for j in range(targets)]
    if pattern == "same":
        return [(i, i) for i in range(sources)]
    if pattern == "reversed":
        return [(i, (i + places) % sources) for i in range(sources)]
    if pattern == "onward":
        return [(i, i + 1) for i in range(places - 1)] + [(i, i - 1) for i in range(places + 1, sources)]
    if isinstance(pattern, int):  # every source, onto that one cell
        return [(i, pattern) for i in range(sources)]
    return [tuple(pair) for pair in pattern]


@dataclass(frozen=True)
class Wiring:
    dt_ms: float
    values: list[float]  # of the places
    populations: list[Population]
    connections: list[Connection]
    release: float = 1.0  # the chance that a synapse passes a spike on

    def population(self, name: str) -> Population:
        return next(each for each in self.populations if each.name == name)

    def synapses(self, connection: Connection) -> tuple[np.ndarray, np.ndarray]:
        """Shape (2, synapses): the source and the target of each. Also their weights."""
        sizes = self.population(connection.source).size, self.population(connection.target).size
        cells = np.array(pairs(connection.pattern, *sizes), dtype=np.int32).reshape(-1, 2).T
        weights = np.asarray(connection.weight, dtype=float)
        listed = isinstance(connection.pattern, list)
        weights = np.broadcast_to(weights[cells[0]] if weights.ndim and not listed else weights, cells.shape[1])
        return cells, weights if connection.factors is None else weights * connection.factors

    def as_dict(self) -> SavedWiring:
        return cast(SavedWiring, dataclasses.asdict(self))

    @classmethod
    def from_dict(cls, saved: SavedWiring) -> Self:
        populations = [Population(**each) for each in saved["populations"]]
        connections = [Connection(**each) for each in saved["connections"]]
        return cls(saved["dt_ms"], saved["values"], populations, connections, saved["release"])
