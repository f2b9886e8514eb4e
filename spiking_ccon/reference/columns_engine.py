"""Cortical columns without spikes. `spiking/columns/network.py` is the twin."""

import math

import numpy as np

from spiking_ccon.config import ColumnsCircuit
from spiking_ccon.model import columns_rule as rule
from spiking_ccon.model.columns_rule import Level, Training
from spiking_ccon.model.random import Purpose, root_key
from spiking_ccon.reference import curves, proposals, random
from spiking_ccon.reference.ccon_engine import refuse_constraints
from spiking_ccon.reference.jit import allocating, inner
from spiking_ccon.reference.lanes import LANES, Lanes, load, padded, store, total, zeros


class ReferenceColumns:
    def __init__(self, circuit: ColumnsCircuit, seed: int) -> None:
        refuse_constraints(circuit)
        self._circuit = circuit
        self._key = root_key(seed, Purpose.PROPOSERS)

    def train(self, level: Level, rows: np.ndarray, shown: int) -> Training:
        circuit = self._circuit
        weights, thresholds = level.weights.copy(), level.thresholds.copy()
        draws = (self._key, proposals.step_sizes(circuit.shape, False), proposals.NOISES.index(circuit.noise))
        lattice = (circuit.weight_level, circuit.weight_range)
        shares = np.pad(np.full(len(rows), 1 / len(rows)), (0, padded(len(rows)) - len(rows)))
        accepted = _train(
            weights, thresholds, _by_input(rows), shares, tuple(rule.schedule(circuit.sweeps)), draws, lattice
        )
        return Training(Level(weights, thresholds), weights.size * circuit.sweeps, accepted)

    def rates(self, level: Level, rows: np.ndarray) -> np.ndarray:
        return _present(level.weights, level.thresholds, _by_input(rows), rule.FINAL_GAIN)[1].T[: len(rows)]


def _by_input(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.pad(rows, [(0, padded(len(rows)) - len(rows)), (0, 0)]).T)


@inner
def _code(potential: np.ndarray, scale: float, threshold: float) -> Lanes:
    return 0.5 + 0.5 * curves.tanh(0.5 * (scale * potential - threshold))


@inner
def _dot(first: np.ndarray, second: np.ndarray, shares: np.ndarray) -> float:
    summed = zeros()
    for lane in range(0, len(shares), LANES):
        summed += load(first, lane) * load(second, lane) * load(shares, lane)
    return total(summed)


@inner
def _add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for lane in range(0, len(target), LANES):
        store(target, lane, load(target, lane) + factor * load(source, lane))


@allocating
def _present(
    weights: np.ndarray, thresholds: np.ndarray, senses: np.ndarray, gain: float
) -> tuple[np.ndarray, np.ndarray]:
    potentials, rates = np.zeros((len(weights), senses.shape[1])), np.empty((len(weights), senses.shape[1]))
    for column in range(len(weights)):
        norm = 1e-12
        for place, weight in enumerate(weights[column]):
            _add_scaled(potentials[column], weight, senses[place])
            norm += weight * weight
        for lane in range(0, senses.shape[1], LANES):
            store(
                rates[column],
                lane,
                _code(load(potentials[column], lane), gain / math.sqrt(norm), thresholds[column]),
            )
    return potentials, rates


@allocating
def _train(
    weights: np.ndarray,
    thresholds: np.ndarray,
    senses: np.ndarray,
    shares: np.ndarray,
    schedule: np.ndarray,
    draws: np.ndarray,
    lattice: np.ndarray,
) -> int:
    columns = len(weights)
    directions, predictor, ones = np.ones(weights.shape), np.zeros((columns, columns)), np.ones(len(shares))
    variances, shifts = np.zeros(columns), np.zeros(columns)
    accepted = 0
    for sweep in range(len(schedule[0])):
        gain = schedule[0][sweep]
        potentials, deviations = _present(weights, thresholds, senses, gain)
        for column in range(columns):
            mean = _dot(deviations[column], ones, shares)
            square = _dot(deviations[column], deviations[column], shares)
            variances[column] = square - mean * mean + 1e-6
            shifts[column] = min(max((mean - 1 / columns) / (mean - square + 1e-3), -1.0), 1.0)
            _add_scaled(deviations[column], -mean, ones)
        for column in range(columns):
            guess = np.zeros(len(shares))
            for other in range(columns):
                _add_scaled(guess, predictor[column, other], deviations[other])
            error = deviations[column] - guess
            for other in range(columns):
                if other != column:
                    change = (
                        rule.PREDICTOR_RATE
                        * _dot(error, deviations[other], shares)
                        / (variances[column] + variances[other])
                    )
                    predictor[column, other] = max(predictor[column, other] + change, schedule[2][sweep])
            thresholds[column] += shifts[column]
            key = random.subkey(random.subkey(draws[0], sweep), column)
            given = (
                gain,
                thresholds[column],
                rule.POWER * len(senses) / variances[column],
                schedule[1][sweep],
            )
            expected = 1 / columns + rule.PREDICTOR_WEIGHT * guess
            accepted += _sweep(
                weights[column],
                directions[column],
                potentials[column],
                expected,
                senses,
                shares,
                given,
                (key, draws[1], draws[2]),
                lattice,
            )
    return accepted


@inner
def _surprise(
    potential: np.ndarray,
    step: float,
    sense: np.ndarray,
    expected: np.ndarray,
    shares: np.ndarray,
    scale: float,
    threshold: float,
) -> float:
    summed = zeros()
    for lane in range(0, len(shares), LANES):
        error = _code(load(potential, lane) + step * load(sense, lane), scale, threshold) - load(expected, lane)
        summed += load(shares, lane) * error * error
    return total(summed)


@inner
def _sweep(
    weights: np.ndarray,
    directions: np.ndarray,
    potential: np.ndarray,
    expected: np.ndarray,
    senses: np.ndarray,
    shares: np.ndarray,
    given: np.ndarray,
    draws: np.ndarray,
    lattice: np.ndarray,
) -> int:
    gain, threshold, power, mean_step = given
    level, weight_range = lattice
    norm, accepted = 1e-12, 0
    for weight in weights:
        norm += weight * weight
    surprise = _surprise(potential, 0.0, potential, expected, shares, gain / math.sqrt(norm), threshold)
    for place in range(len(weights)):
        size, noise = proposals.drawn(draws[0], place, draws[1], draws[2])
        step = directions[place] * proposals.on_levels(size * mean_step, level)
        trial = weights[place] + step
        trial_norm = max(norm + step * (trial + weights[place]), 1e-12)
        trial_surprise = _surprise(
            potential, step, senses[place], expected, shares, gain / math.sqrt(trial_norm), threshold
        )
        log_ratio = power * (trial_surprise - surprise) - (trial_norm - norm) / (2 * rule.WEIGHT_SD**2)
        if log_ratio + noise > 0 and not (level and abs(trial) > weight_range + level / 2):
            _add_scaled(potential, step, senses[place])
            weights[place], norm, surprise = trial, trial_norm, trial_surprise
            accepted += 1
        else:
            directions[place] = -directions[place]
    return accepted
