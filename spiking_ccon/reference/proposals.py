"""Where the reference engine gets its steps and its noise: from a key, or from a spiking run's record."""

import functools
import math
from typing import NamedTuple

import numpy as np

from spiking_ccon.model.ccon.constants import MEAN_STEP_PER_SD
from spiking_ccon.records.activity import Table
from spiking_ccon.reference import curves, random
from spiking_ccon.reference.jit import inner
from spiking_ccon.reference.lanes import LANES, load, store

QUANTILES = 1024
NOISES = ("exponential", "logistic", "gaussian")


@functools.cache
def step_sizes(shape: float, gaussian: bool) -> np.ndarray:
    """Quantiles of a step with mean size 1. Any law of steps leaves the chain exact, so a table will do."""
    import scipy.special

    shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return (
        scipy.special.ndtri(shares) / MEAN_STEP_PER_SD if gaussian else scipy.special.gammaincinv(shape, shares) / shape
    )


@inner
def drawn(key: float, index: int, sizes: np.ndarray, noise_kind: int) -> tuple[float, float]:
    """A step's size and the evaluator's noise, from separate bits of one draw."""
    bits = random.bits(key, index)
    size = sizes[bits & np.uint64(QUANTILES - 1)]
    if noise_kind == 0:
        return size, -math.log(random.as_uniform(bits))
    if noise_kind == 1:
        return size, math.log(1 / random.as_uniform(bits) - 1)
    return size, 1.702 * random.normal(key, -2 - index)


@inner
def draw_sweep(key: float, sizes: np.ndarray, noise_kind: int, drawn_sizes: np.ndarray, noise: np.ndarray) -> None:
    """Fills the last two, whose length is whole lanes, with what `drawn` gives."""
    for index in range(len(noise)):
        if noise_kind:
            drawn_sizes[index], noise[index] = drawn(key, index, sizes, noise_kind)
        else:
            bits = random.bits(key, index)
            drawn_sizes[index], noise[index] = sizes[bits & np.uint64(QUANTILES - 1)], random.as_uniform(bits)
    for lane in range(0, 0 if noise_kind else len(noise), LANES):
        store(noise, lane, 0.0 - curves.log(load(noise, lane)))


@inner
def on_levels(size: float, level: float) -> float:
    """A weight with few bits moves by whole levels, and by at least one."""
    return level * max(1.0, math.floor(size / level + 0.5)) if level else size


class Script(NamedTuple):
    """Recorded proposals, by circuit and then by time. The engine writes its own `decisions`."""

    cursor: np.ndarray  # per circuit: its next proposal. Empty when there is no script
    entries: np.ndarray  # per proposal: circuit, row, sweep, size, noise, decision


CIRCUIT, ROW, SWEEP, SIZE, NOISE, DECISION = range(6)
NO_SCRIPT = Script(np.zeros(0, dtype=np.int64), np.zeros((0, 6)))


def script_from(proposals: Table, sizes: np.ndarray) -> tuple[Script, np.ndarray]:
    """Also returns the order in which the script holds the proposals."""
    order = np.argsort(proposals["circuit"], kind="stable")
    columns = [
        proposals["circuit"],
        proposals["row"],
        proposals["sweep"],
        sizes,
        proposals["noise"],
        0 * sizes - 1,
    ]
    entries = np.vstack([np.column_stack(columns)[order], np.full(6, np.inf)])
    return Script(np.searchsorted(entries[:, CIRCUIT], np.arange(proposals["circuit"].max() + 1)), entries), order


@inner
def scripted_count(script: Script, circuit: int, row: float, sweep: int) -> int:
    count = 0
    while circuit < len(script.cursor):
        entry = script.entries[script.cursor[circuit] + count]
        if entry[CIRCUIT] != circuit or entry[ROW] != row or entry[SWEEP] != sweep:
            break
        count += 1
    return count
