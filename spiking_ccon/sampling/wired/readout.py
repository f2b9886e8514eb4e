"""Reads the spikes of the spikes-only circuit, for `sample` and `decode` alike. This is ordinary code."""

from collections.abc import Callable

import numpy as np

from spiking_ccon.errors import UserError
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
from spiking_ccon.sampling.wired.clocked_table import LOOP_STEPS
from spiking_ccon.sampling.wired.copies import Copies
from spiking_ccon.spiking.wired.engine import Outcome, WiredEngine

_MOST_RESTARTS = 0.001  # per proposal, before the samples are doubted


def trouble(outcome: Outcome, number: int, copies: Copies) -> str:
    """Says when and why a chain ended, if it did."""
    circuit, proposals = copies.circuit, int(outcome.neurons["proposer"]["spikes"].sum())
    last = outcome.state_steps[-1] if len(outcome.state_steps) else 0
    if proposals and (outcome.steps - last) * proposals / outcome.steps < 20:
        return ""
    causes = {
        "a synapse failed": circuit.release < 1,
        "a cell is dead": circuit.dead_fraction,
        "a threshold is off": circuit.mismatch,
        "a weight is off": circuit.weight_mismatch,
    }
    why = "no state cell fired after a proposal" if proposals else "its proposer never fired"
    if cause := " or ".join(text for text, possible in causes.items() if possible):
        why += f", since {cause}"
    way = "" if circuit.restart else " restart = true starts it again."
    return f"Chain {number} ended after {last * copies.wiring.dt_ms / 1000:.3f} s: {why}.{way}"


def verdict(troubles: list[str], outcomes: list[Outcome], proposals: int) -> tuple[list[str], list[str]]:
    """Gives the run's notices, and its doubts."""
    ended = list(filter(None, troubles))
    doubts = [f"{ended[0]} So did {len(ended) - 1} more."] if len(ended) > 1 else ended
    restarts = sum(int(each.neurons["restart"]["spikes"].sum()) for each in outcomes if "restart" in each.neurons)
    text = f"The state's spike was lost {restarts:,} times in {proposals:,} proposals, and the restart cell fired."
    if restarts > _MOST_RESTARTS * proposals:
        return [], [*doubts, f"{text} That draws the samples towards the likeliest place."]
    return [text] if restarts else [], doubts


def recorded_activity(
    engine: WiredEngine,
    copies: Copies,
    outcomes: list[Outcome],
    recording: Recording,
    span: tuple[int, int, float],
    steps_of: Callable[[int, int], int],
    origin: float = 0,
) -> Activity:
    """`span` is the run's length in samples, a window's usual length, and the steps per sample."""
    length, width, steps = span
    recorded, dt = recorded_chains(recording, len(outcomes)), copies.wiring.dt_ms / 1000
    cells = max((copies.wiring.population(name).size for name, _ in recording.watched), default=0)
    spans = recording.spans(length, width, len(recorded), steps * cells * len(recorded))
    spans = [(0, min(spans[0][1], width))] if recording.windows is None else spans
    if spans and spans[-1][1] * steps > MAX_RECORDED_PROPOSALS:
        raise UserError(
            f"This circuit is recorded from its start, for {MAX_RECORDED_PROPOSALS:,} steps at most. "
            "Choose an earlier window."
        )
    recorder = Recorder(recording, spans, recorded)
    for number in recorded if spans else ():
        tables = engine.record(copies[number], copies.keys[number], steps_of(number, spans[-1][1]))
        tables["proposals"] = proposals_in(tables, copies.wiring)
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
            [each.neurons[name] | {"circuit": each.neurons[name]["circuit"] + n} for n, each in enumerate(outcomes)]
        )
        for name in outcomes[0].neurons
    }
    return recorder.activity(
        neurons, dt, float(np.mean([each.steps for each in outcomes])) * dt, units=engine.runner.units
    )


def proposals_in(spikes: dict[str, Table], wiring: Wiring) -> Table:
    """Reads what each of the proposer's spikes proposed, and what became of it, from the other cells' spikes."""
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
