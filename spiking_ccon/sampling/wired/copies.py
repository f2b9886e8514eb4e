"""Each chain of a wired circuit is a copy of its table, with its own start and its own faults."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from spiking_ccon.config.samplers import ClockedCircuit
from spiking_ccon.model import random
from spiking_ccon.records.wiring import Wiring

_DEAD = 1e9  # No input reaches this threshold.


@dataclass(frozen=True, eq=False)
class Copies:
    """A copy's table is made when it is asked for, since with faults it has a number for every synapse."""

    wiring: Wiring
    circuit: ClockedCircuit
    keys: np.ndarray
    first_cells: np.ndarray  # By copy, the cell of `state` that fires first.

    @staticmethod
    def keys_for(seed: int, count: int) -> np.ndarray:
        return random.subkey(random.root_key(seed, random.Purpose.CHAINS), np.arange(count))

    def __getitem__(self, number: int) -> Wiring:
        first = int(self.first_cells[number])
        populations = [
            dataclasses.replace(each, first_to_fire=first) if each.name == "state" else each
            for each in self.wiring.populations
        ]
        return as_built(dataclasses.replace(self.wiring, populations=populations), self.circuit, self.keys[number])


def as_built(wiring: Wiring, circuit: ClockedCircuit, key: float) -> Wiring:
    """Makes one copy, with its own mismatch and dead cells."""
    populations, connections = list(wiring.populations), list(wiring.connections)
    for number, cells in enumerate(populations):
        if cells.kind != "lif":
            continue
        keys = random.subkey(random.subkey(key, number), np.arange(cells.size))
        if circuit.mismatch or circuit.dead_fraction:
            threshold = cells.threshold * _factors(keys, -4, circuit.mismatch)
            is_dead = random.uniform(keys, -5) < circuit.dead_fraction
            cells = dataclasses.replace(cells, threshold=np.where(is_dead, _DEAD, threshold).tolist())
        if circuit.mismatch:
            time_constants = np.asarray(cells.membrane_steps) * _factors(keys, -6, circuit.mismatch)
            cells = dataclasses.replace(cells, membrane_steps=time_constants.tolist())
        populations[number] = cells
    for number, each in enumerate(connections if circuit.weight_mismatch else ()):
        keys = random.subkey(random.subkey(key, -1 - number), np.arange(len(wiring.synapses(each)[1])))
        connections[number] = dataclasses.replace(each, factors=_factors(keys, -4, circuit.weight_mismatch).tolist())
    return dataclasses.replace(wiring, populations=populations, connections=connections)


def _factors(keys: np.ndarray, index: int, spread: float) -> np.ndarray:
    """They are normal around 1, and stay positive, so that no threshold or weight changes its sign."""
    return np.maximum(1 + spread * random.normal(keys, index), 0.01)
