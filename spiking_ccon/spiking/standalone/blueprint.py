"""What the caller and a network say to each other."""

from dataclasses import dataclass, field
from typing import ClassVar, TypedDict

import numpy as np
from numpy.typing import ArrayLike

# Both are keyed "group.variable", in SI units. An array may be shorter than its variable.
Values = dict[str, ArrayLike]
Arrays = dict[str, np.ndarray]
Watched = tuple[tuple[str, tuple[str, ...]], ...]  # By population, the variables to record.


class PopulationLayout(TypedDict):
    role: str
    size: int  # The neurons per circuit.
    axons: list[str]


class ElectrodeLayout(TypedDict):
    size: int
    units: dict[str, str]


class Layout(TypedDict):
    """The code that reads a run has to know this much of an `Assembly`, whose attributes explain these."""

    populations: dict[str, PopulationLayout]
    lasting: dict[str, int]
    shared: list[str]
    decided: dict[str, str]
    electrodes: dict[str, ElectrodeLayout]


class Manifest(TypedDict):
    ports: list[tuple[str, str, int]]  # Each has a name, a type and a size.
    wiring: list[str]  # The ports that are loaded before the synapses are made.
    layout: Layout


@dataclass(frozen=True)
class Blueprint:
    """It holds all that shapes a binary: sizes and models, but no value that can be set at run time."""

    network: ClassVar[str]  # It is "module:class", and only the child process imports it.

    watched: Watched = field(default=(), kw_only=True)

    @property
    def calls_back(self) -> bool:
        """Says whether the network calls a function of the user's, and so is built as a library."""
        return False
