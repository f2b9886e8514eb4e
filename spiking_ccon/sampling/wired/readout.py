"""What `sample` and `decode` share on the spikes-only circuit. Ordinary code sets its weights and reads its spikes."""

import dataclasses
from collections.abc import Callable

import numpy as np

from spiking_ccon.config import SamplerCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model import random
from spiking_ccon.records.activity import (
    MAX_RECORDED_PROPOSALS,
    Activity,
    Recorder,
    Recording,
    Table,
    joined,
    recorded_chains,
    where,
)
from spiking_ccon.records.wiring import Wiring
from spiking_ccon.sampling.wired import clocked_table
from spiking_ccon.sampling.wired.clocked_table import LOOP_STEPS
from spiking_ccon.spiking.wired.engine import Copy, SpikesOnlyEngine

_MOST_RESTARTS = 0.001  # per proposal, before the samples are doubted


def chain_keys(seed: int, count: int) -> np.ndarray:
    return random.subkey(random.root_key(seed, random.Purpose.CHAINS), np.arange(count))


def copy_of(wiring: Wiring, circuit: SamplerCircuit, key: float, cell: int) -> Wiring:
    """With its own constraints, starting at that cell of `state`."""
    populations = [
        dataclasses.replace(each, first_to_fire=cell) if each.name == "state" else each for each in wiring.populations
    ]
    return clocked_table.as_built(dataclasses.replace(wiring, populations=populations), circuit, key)


def trouble(copy: Copy, number: int, circuit: SamplerCircuit, wiring: Wiring) -> str:
    """When and why a chain ended, if it did."""
    proposals = int(copy.neurons["proposer"]["spikes"].sum())
    last = copy.state_steps[-1] if len(copy.state_steps) else 0
    if proposals and (copy.steps - last) * proposals / copy.steps < 20:
        return ""
    causes = {
        "a synapse failed": circuit.release < 1,
        "a cell is dead": circuit.dead_fraction,
        "a threshold is off": circuit.mismatch,
        "a weight is off": circuit.weight_mismatch,
    }
    why = "its proposer never fired" if not proposals else "no state cell fired after a proposal"
    cause = " or ".join(text for text, possible in causes.items() if possible)
    way = "" if circuit.restart else " restart = true starts it again."
    return (
        f"Chain {number} ended after {last * wiring.dt_ms / 1000:.3f} s: {why}{f', since {cause}' * bool(cause)}.{way}"
    )


def verdict(troubles: list[str], copies: list[Copy], proposals: int) -> tuple[list[str], list[str]]:
    """Notices, and doubts."""
    ended = list(filter(None, troubles))
    doubts = [ended[0] + f" So did {len(ended) - 1} more." * (len(ended) > 1)] if ended else []
    restarts = sum(int(each.neurons["restart"]["spikes"].sum()) for each in copies if "restart" in each.neurons)
    text = f"The state's spike was lost {restarts:,} times in {proposals:,} proposals, and the restart cell fired."
    if restarts > _MOST_RESTARTS * proposals:
        return [], [*doubts, f"{text} That draws the samples towards the likeliest place."]
    return [text] * bool(restarts), doubts


def recorded_activity(
    engine: SpikesOnlyEngine,
    wirings: list[Wiring],
    keys: np.ndarray,
    copies: list[Copy],
    recording: Recording,
    span: tuple[int, int, float],
    steps_of: Callable[[int, int], int],
    origin: float = 0,
) -> Activity:
    """`span` is the run's length in samples, a window's usual length, and the steps per sample."""
    length, width, steps = span
    recorded, dt = recorded_chains(recording, len(copies)), wirings[0].dt_ms / 1000
    cells = max((wirings[0].population(name).size for name, _ in recording.watched), default=0)
    spans = recording.spans(length, width, len(recorded), steps * cells * len(recorded))
    spans = [(0, min(spans[0][1], width))] if recording.windows is None else spans
    if spans and spans[-1][1] * steps > MAX_RECORDED_PROPOSALS:
        raise UserError(
            f"This circuit is recorded from its start, for {MAX_RECORDED_PROPOSALS:,} steps at most. "
            "Choose an earlier window."
        )
    recorder = Recorder(recording, spans, recorded)
    for number in recorded if spans else ():
        tables = engine.record(wirings[number], keys[number], steps_of(number, spans[-1][1]))
        tables["proposals"] = _proposals(tables, wirings[number])
        for window, edges in enumerate(spans):
            first, last = ((steps_of(number, each) + 0.5) * dt for each in edges)
            shown = {
                name: where(each, (each["time_s"] > first - dt * (edges[0] == 0)) & (each["time_s"] < last))
                for name, each in tables.items()
            }
            recorder.add(
                {
                    name: each | {"circuit": each["circuit"] + number, "time_s": each["time_s"] + origin}
                    for name, each in shown.items()
                },
                window,
            )
    neurons = {
        name: joined(
            [each.neurons[name] | {"circuit": each.neurons[name]["circuit"] + n} for n, each in enumerate(copies)]
        )
        for name in copies[0].neurons
    }
    return recorder.activity(
        neurons, dt, float(np.mean([each.steps for each in copies])) * dt, units=engine.runner.units
    )


def _proposals(spikes: dict[str, Table], wiring: Wiring) -> Table:
    """What each of the proposer's spikes proposed, and what became of it, read from the other cells' spikes."""
    dt, values = wiring.dt_ms / 1000, np.append(np.tile(wiring.values, 2), np.nan)
    times = spikes["proposer"]["time_s"]

    def cell(name: str, later: int) -> np.ndarray:
        fired = dict(zip(np.rint(spikes[name]["time_s"] / dt).tolist(), spikes[name]["neuron"].tolist(), strict=True))
        return np.array([fired.get(step + later, -1) for step in np.rint(times / dt).tolist()], dtype=int)

    trial, before = values[cell("trial", 1)], values[cell("recall", 1)]
    zeros = np.zeros(len(times), dtype=np.int32)
    return {
        "circuit": zeros,
        "proposer": zeros,
        "coordinate": zeros,
        "time_s": times,
        "interval_s": np.diff(times, prepend=-LOOP_STEPS * dt),
        "step": trial - before,
        "value": trial,  # NaN where the wave ran off the end
        "accepted": cell("move", 3) >= 0,
        "state": values[cell("state", LOOP_STEPS)],
    }
