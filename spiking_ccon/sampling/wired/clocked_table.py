"""The guided walk as a wiring table.

The state is the one `state` cell that fired last. It starts a wave, which moves a place per step until the proposer
fires, so the interval becomes a distance. In steps after that spike:

1. `trial` marks where the wave had got to, `recall` where the state is, and `noise` cells draw a number.
2. The evaluator sums log p(trial) - log p(state) + noise, and fires if that is above zero.
3. `move` or `stay` fires.
4. `state` fires: at the new place, or at the old one with its direction reversed.
"""

import numpy as np

from spiking_ccon.config.samplers import ClockedCircuit
from spiking_ccon.records.wiring import Connection, Pattern, Population, Wiring

LOOP_STEPS = 4
# A cell's threshold is 1. It fires on a FULL input, or on two HALF ones in the same step, unless a VETO comes too.
FULL, HALF, VETO = 1.4, 0.65, -1.5
# The binary digits of an exponential number are independent, so a cell per digit gives exactly that noise.
NOISE_WEIGHTS = 2.0 ** np.arange(-6, 4)
LEAST_LOG_SHARE = -20.0  # a place less likely than this, against the likeliest, is never accepted
_DRIVE_SOURCES = 16
_FORGETFUL = 1 / 8  # a time constant, in steps, that leaves nothing of the last step
_TRIAL_GATE = 40.0  # more than the noise and the largest -log p together
_MOVE_GATE = 1000.0  # more than any log ratio of recorded spikes


def _loop(
    places: int, mean_distance: float, circuit: ClockedCircuit, centre: int, onward: Pattern
) -> tuple[list[Population], list[Connection]]:
    """Makes all but the evaluator. A lost chain starts again at the place `centre`."""
    count, cells = max(round(circuit.shape), 1), 2 * places
    set_chance = 1 / (1 + np.exp(NOISE_WEIGHTS))
    # A source fires once per step at most in Brian2, and any number of times elsewhere. With many, it hardly matters.
    drive = count / max(mean_distance - 0.5, 0.5) / _DRIVE_SOURCES
    populations = [
        Population("drive", _DRIVE_SOURCES, "Poisson input to the proposer", "poisson", rate=drive),
        Population(
            "background",
            len(set_chance),
            "Poisson input to the noise cells",
            "poisson",
            rate=(-np.log1p(-set_chance)).tolist(),
        ),
        Population(
            "proposer",
            1,
            "counts its inputs, so its intervals are Gamma",
            threshold=count - 0.5,
            membrane_steps=1e6,
            refractory_steps=LOOP_STEPS,
        ),
        Population(
            "noise",
            len(set_chance),
            "each fires with the proposer if its source just did: a digit of the noise",
            membrane_steps=_FORGETFUL,
        ),
        Population("sweep", cells, "the wave, which runs away from the state"),
        Population("hold", cells, "keeps the state, by exciting itself"),
        Population("trial", cells, "where the wave was when the proposer fired"),
        Population("recall", cells, "where the state was then"),
        Population("move", cells, "an accepted trial"),
        Population("stay", cells, "the old state, unless the evaluator fired"),
        Population("state", cells, "its spike is the sample"),
    ]
    connections = [
        Connection("drive", "proposer", "all", 1.0),
        Connection("background", "noise", "same", 0.1),
        Connection("proposer", "noise", "all", 0.95),
        Connection("state", "sweep", onward, FULL),
        Connection("sweep", "sweep", onward, FULL),
        Connection("state", "hold", "same", FULL),
        Connection("hold", "hold", "same", FULL),
        *(Connection("proposer", name, "all", VETO) for name in ("sweep", "hold")),
        *(Connection("proposer", name, "all", HALF) for name in ("trial", "recall")),
        Connection("sweep", "trial", "same", HALF),
        Connection("hold", "recall", "same", HALF),
        Connection("recall", "stay", "same", FULL, delay_steps=2),
        Connection("move", "state", "same", FULL),
        Connection("stay", "state", "reversed", FULL),
    ]
    if circuit.restart:
        populations.append(Population("restart", 1, "fires if a proposal ends in neither a move nor a stay"))
        connections += [
            Connection("proposer", "restart", "all", FULL, delay_steps=LOOP_STEPS),
            *(Connection(name, "restart", "all", VETO) for name in ("move", "stay")),
            Connection("restart", "hold", centre, FULL),
        ]
    return populations, connections


def sampling_table(values: np.ndarray, log_shares: np.ndarray, mean_distance: float, circuit: ClockedCircuit) -> Wiring:
    """Makes the circuit for places with these values and log probabilities."""
    populations, connections = _loop(len(values), mean_distance, circuit, int(log_shares.argmax()), "onward")
    relative = np.tile(log_shares - log_shares.max(), 2)
    weights = _on_levels(np.maximum(relative, LEAST_LOG_SHARE), circuit.weight_bits)
    threshold = _TRIAL_GATE - NOISE_WEIGHTS[0] / 2  # the digits that are left out come to half of the last on average
    populations.append(Population("evaluator", 1, "fires to accept", threshold=threshold))
    possible = relative > LEAST_LOG_SHARE
    connections += [
        Connection("trial", "evaluator", "all", _TRIAL_GATE if possible.all() else (_TRIAL_GATE * possible).tolist()),
        Connection("trial", "evaluator", "all", weights.tolist()),
        Connection("recall", "evaluator", "all", (0 - weights).tolist()),
        Connection("noise", "evaluator", "all", _noise_weights(circuit)),
        Connection("trial", "move", "same", HALF, delay_steps=2),
    ]
    if circuit.feedback:
        connections += [Connection("evaluator", "move", "all", HALF), Connection("evaluator", "stay", "all", VETO)]
    return Wiring(circuit.dt_ms or 4.0, values.tolist(), populations, connections, circuit.release)


def decoding_table(
    values: np.ndarray,
    log_rates: np.ndarray,
    baseline: np.ndarray,
    circular: bool,
    fading_ms: float,
    mean_distance: float,
    circuit: ClockedCircuit,
) -> Wiring:
    """Each move has an evaluator whose slow current sums the recorded spikes, so its potential is the log ratio."""
    places, dt_ms = len(values), circuit.dt_ms or float(np.ceil(2 * 21 / (LOOP_STEPS + mean_distance)) / 2)
    cell = np.arange(2 * places).reshape(2, -1)
    onward: Pattern = "onward"
    if circular:
        onward = np.column_stack([cell.ravel(), np.concatenate([np.roll(cell[0], -1), np.roll(cell[1], 1)])]).tolist()
    populations, connections = _loop(places, mean_distance, circuit, int(baseline.argmax()), onward)
    # On a circle a move can be made in either direction; on a line, in one.
    down, origin, goal = np.nonzero(
        ~np.eye(places, dtype=bool) & (circular | np.array([np.tri(places).T, np.tri(places)], dtype=bool))
    )
    moves = np.arange(len(goal))
    evidence = _on_levels((log_rates[:, goal] - log_rates[:, origin]).ravel(), circuit.weight_bits)
    populations += [
        Population("input", len(log_rates), "the recorded units", "recorded"),
        Population(
            "evaluator",
            len(moves),
            "one per move; it fires to accept",
            threshold=2 * _MOVE_GATE - NOISE_WEIGHTS[0] / 2,
            membrane_steps=2 * _FORGETFUL,
            bias=(baseline[goal] - baseline[origin]).tolist(),
            current_steps=fading_ms / dt_ms,
        ),
    ]

    def joining(sources: np.ndarray, targets: np.ndarray) -> list[list[int]]:
        return np.column_stack([sources, targets]).tolist()

    connections += [
        Connection(
            "input",
            "evaluator",
            joining(*np.indices((len(log_rates), len(moves))).reshape(2, -1)),
            evidence.tolist(),
            slow=True,
        ),
        Connection("recall", "evaluator", joining(cell[down, origin], moves), _MOVE_GATE),
        Connection("trial", "evaluator", joining(cell[down, goal], moves), _MOVE_GATE),
        Connection("noise", "evaluator", "all", _noise_weights(circuit)),
    ]
    if circuit.feedback:
        connections.append(Connection("evaluator", "move", joining(moves, cell[down, goal]), FULL))
        connections.append(Connection("evaluator", "stay", joining(moves, cell[down, origin]), VETO))
    return Wiring(dt_ms, values.tolist(), populations, connections, circuit.release)


def _on_levels(weights: np.ndarray, bits: int) -> np.ndarray:
    """A connection's weights share one scale, as on a chip. Those that are all alike need no bits."""
    if not bits:
        return weights
    signed = weights.min() < 0 < weights.max()
    level = np.abs(weights).max() / max(2 ** (bits - signed) - 1, 1) or 1.0
    return np.rint(weights / level) * level


def _noise_weights(circuit: ClockedCircuit) -> list[float]:
    """They are powers of two, so with few bits the smallest drop out."""
    return (NOISE_WEIGHTS * (NOISE_WEIGHTS[-1] / NOISE_WEIGHTS < 2.0 ** (circuit.weight_bits or 64))).tolist()
