"""Runs the network of `network.py`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spiking_ccon.model import random
from spiking_ccon.records.activity import Table
from spiking_ccon.spiking.loop.running import Runner
from spiking_ccon.spiking.standalone.blueprint import Blueprint

ACTIVE_ROUNDS = 20
ROUND_S = 1e-3


@dataclass(frozen=True)
class BuesingBlueprint(Blueprint):
    network: ClassVar[str] = "comparisons.buesing_network:BuesingNetwork"

    networks: int
    units: int


def buesing_spikes(weights: np.ndarray, biases: np.ndarray, seconds: float, seed: int) -> Table:
    """Of a network for each matrix of weights, in order of time."""
    networks, size = biases.shape
    keys = random.subkey(random.root_key(seed, random.Purpose.PROPOSERS), np.arange(biases.size))
    values = {"units.bias": biases, "units.key": keys, "coupling.strength": weights}
    values |= {"clock.dt": ROUND_S / size, "settings.seconds": seconds}
    return Runner(BuesingBlueprint(networks, size)).run(values, {}, recorded=range(networks)).tables["unit"]


def active(spike_times: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Whether a unit with these spikes is 1 at each of `times`."""
    last = np.append(-np.inf, spike_times)[np.searchsorted(spike_times, times, "right")]
    return times - last < ACTIVE_ROUNDS * ROUND_S
