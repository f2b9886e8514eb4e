"""A `NeuronModel` as the proposer."""

import functools
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from spiking_ccon.config import PoolCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model import random
from spiking_ccon.neurons import NeuronModel
from spiking_ccon.spiking.loop.proposers import Proposer
from spiking_ccon.spiking.loop.running import Runner
from spiking_ccon.spiking.standalone.blueprint import Blueprint, Values

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly

PROBED_NEURONS = 8
_PROBES_S = (8, 100)  # the second only for a neuron that fires too little in the first
_SETTLING_S = 1
_FEWEST_INTERVALS = 200
_LEAST_CV = 0.02


@dataclass(frozen=True)
class Membrane(Proposer):
    model: NeuronModel
    refractory_ms: float

    next_event: ClassVar[str] = "free_at"
    waits: ClassVar[bool] = False

    def mean_interval(self, circuit: PoolCircuit) -> float:
        return _measured_interval(self)

    def longest_step(self, circuit: PoolCircuit) -> float:
        return self.model.dt_ms / 1000

    def add_to(self, assembly: "Assembly", circuits: int, size: int, delayed: bool) -> None:
        from spiking_ccon.spiking.loop.membrane_group import add_membranes

        add_membranes(assembly, self.model, self.refractory_ms, circuits, size)

    def catch_up(self) -> str:
        return ""

    def first_state(self, keys: np.ndarray, circuit: PoolCircuit, dead_time: float) -> dict[str, np.ndarray]:
        return {"key": keys}


@dataclass(frozen=True)
class ProbeBlueprint(Blueprint):
    network: ClassVar[str] = "spiking_ccon.spiking.loop.membrane_group:Probe"

    proposer: Membrane


@functools.lru_cache(maxsize=32)
def _measured_interval(proposer: Membrane) -> float:
    """Simulates the neuron alone, and refuses one whose intervals could not carry a chain everywhere."""
    runner, keys = Runner(ProbeBlueprint(proposer)), random.subkey(0, np.arange(PROBED_NEURONS))
    state = runner.filled({"proposers.key": keys[None]})
    for seconds in _PROBES_S:
        values: Values = {"clock.dt": proposer.model.dt_ms / 1000, "settings.seconds": seconds}
        outcome = runner.run(values, state, recorded=[0])
        spikes = outcome.tables["proposer"]
        settled = spikes["time_s"] > _SETTLING_S
        trains = [np.diff(spikes["time_s"][settled & (spikes["neuron"] == n)]) for n in range(PROBED_NEURONS)]
        if any(np.isnan(each).any() for each in outcome.state.values()):
            raise UserError("The neuron's variables became NaN. Give it a smaller dt_ms, or other initial values.")
        if len(intervals := np.concatenate(trains)) >= _FEWEST_INTERVALS:
            break
    else:
        raise UserError(
            f"The neuron is silent, or nearly: {PROBED_NEURONS} of them fired {settled.sum()} times in {seconds} s. "
            "Give it more drive or more noise; note that variables start at zero unless `initial` says otherwise."
        )
    if intervals.mean() < 2 * proposer.model.dt_ms / 1000:
        raise UserError("The neuron fires in nearly every time step, like a clock. Check its reset and its threshold.")
    distinct = len(np.unique(np.round(intervals[:2000], 9))) / len(intervals[:2000])
    if distinct < 0.5 or intervals.std() < _LEAST_CV * intervals.mean() or not _is_noisy(proposer.model):
        raise UserError(
            "The neuron is as regular as a clock, or its intervals take only a few values. A chain would stay on a "
            "lattice. Add noise to its equations, such as + sigma*sqrt(2/tau)*xi."
        )
    return float(intervals.mean())


def _is_noisy(model: NeuronModel) -> bool:
    return bool(re.search(r"\b(xi(_\w+)?|randn?|poisson)\b", f"{model.equations} {model.threshold} {model.reset}"))
