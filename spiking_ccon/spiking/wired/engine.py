"""Runs a wiring table: one process per copy of the circuit."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from spiking_ccon._system.cores import usable_cores
from spiking_ccon.model import random
from spiking_ccon.records.activity import Table
from spiking_ccon.records.wiring import Connection, Wiring
from spiking_ccon.spiking.loop.pools import room_for
from spiking_ccon.spiking.loop.running import Runner, abortable
from spiking_ccon.spiking.standalone.blueprint import Blueprint, Values, Watched

FIRST_POTENTIAL = 100.0  # of the cell that fires first: above its threshold even after a step's leak


@dataclass(frozen=True)
class WiredBlueprint(Blueprint):
    network: ClassVar[str] = "spiking_ccon.spiking.wired.network:WiredNetwork"

    wiring: Wiring = field(repr=False)
    shape: str  # a digest of all in the table that is not loaded at run time
    recorded_spikes: int


def blueprint_of(wiring: Wiring, spikes: int = 0, watched: Watched = ()) -> WiredBlueprint:
    cells = [
        (each.name, each.size, each.kind, each.shared_membrane_steps, each.refractory_steps, each.current_steps)
        for each in wiring.populations
    ]
    synapses = [(each.source, each.target, each.pattern, each.delay_steps, each.slow) for each in wiring.connections]
    shape = hashlib.sha256(repr((wiring.dt_ms, wiring.release, cells, synapses)).encode()).hexdigest()
    return WiredBlueprint(wiring, shape, room_for(spikes + 1, 1024, 4), watched=watched)


def role_of(number: int, connection: Connection) -> str:
    return f"{connection.source}_to_{connection.target}_{number}"


def nominal_weights(wiring: Wiring) -> list[np.ndarray]:
    """Gives each connection's weights, synapse by synapse, before any mismatch."""
    return [wiring.synapses(dataclasses.replace(each, factors=None))[1] for each in wiring.connections]


def cell_values(wiring: Wiring, key: float) -> Values:
    values: Values = {}
    for number, each in enumerate(wiring.populations):
        own: Values = {}
        if each.kind == "poisson":
            own["key"] = random.subkey(random.subkey(key, number), np.arange(each.size))
            own["chance"] = -np.expm1(-np.asarray(each.rate))
        elif each.kind == "lif":
            own = {"theta": each.threshold, "v": FIRST_POTENTIAL * (np.arange(each.size) == each.first_to_fire)}
            if each.current_steps:
                own["rest"] = each.bias
            if not each.shared_membrane_steps:
                own["membrane_steps"] = each.membrane_steps
        values |= {f"{each.name}.{name}": np.broadcast_to(value, each.size) for name, value in own.items()}
    return values


def synapse_values(wiring: Wiring, key: float, nominal: list[np.ndarray]) -> Values:
    values: Values = {}
    for number, (connection, weights) in enumerate(zip(wiring.connections, nominal, strict=True)):
        role = role_of(number, connection)
        values[f"{role}.w"] = weights if connection.factors is None else weights * connection.factors
        if wiring.release < 1:
            values[f"{role}.site_key"] = random.subkey(random.subkey(key, -1 - number), np.arange(len(weights)))
    return values


class Outcome(NamedTuple):
    """It holds what one copy of the circuit did. Times are in steps."""

    state_cells: np.ndarray
    state_steps: np.ndarray
    steps: int
    neurons: dict[str, Table]


class WiredEngine:
    """`unit` and `steps` are the recorded spikes, in order, if the table has such a population."""

    def __init__(
        self, wiring: Wiring, watched: Watched = (), unit: np.ndarray | None = None, steps: np.ndarray | None = None
    ) -> None:
        blueprint = blueprint_of(wiring, 0 if steps is None else len(steps), watched)
        self.runner = Runner(blueprint)
        self._shared: Values = {}
        if unit is not None and steps is not None:
            spare = (0, blueprint.recorded_spikes - len(steps))
            self._shared = {
                "input.neuron_index": np.pad(unit, spare),
                "input._timebins": np.pad(steps, spare, constant_values=2**31 - 1),
            }
        self._weights = nominal_weights(wiring)

    def values(self, wiring: Wiring, key: float) -> Values:
        """Gives one copy's values. Its table may differ from the first only by its start and its faults."""
        return self._shared | cell_values(wiring, key) | synapse_values(wiring, key, self._weights)

    def run(self, wiring: Wiring, key: float, steps: float, proposals: float = np.inf) -> Outcome:
        """Runs until that many steps have passed, or the proposer fires once more than `proposals`."""
        values = self.values(wiring, key) | {"control.last_step": steps, "control.last_proposal": proposals}
        counts = self.runner.filled({"state.spikes": np.zeros((1, wiring.population("state").size))})
        state, read, _ = self.runner.run(values, counts, dict.fromkeys(["samples.i", "samples.t", "clock.timestep"]))
        taken = int(read["clock.timestep"][0])
        neurons = self.runner.counts({}, state, {"": taken * wiring.dt_ms / 1000})
        return Outcome(
            read["samples.i"], np.rint(read["samples.t"] * 1000 / wiring.dt_ms).astype(np.int64), taken, neurons
        )

    def record(self, wiring: Wiring, key: float, steps: float) -> dict[str, Table]:
        """Makes the same run again, from its start, with every spike kept."""
        values = self.values(wiring, key) | {"control.last_step": steps, "control.last_proposal": np.inf}
        return self.runner.run(values, {}, recorded=[0]).tables

    def each(self, job: Callable[[int], Outcome], copies: Sequence[int]) -> Iterator[Outcome]:
        workers = ThreadPoolExecutor(usable_cores())
        runs = [workers.submit(job, number) for number in copies]
        with abortable(workers, runs, self.runner):
            while runs:
                yield runs[0].result()
                del runs[0]
