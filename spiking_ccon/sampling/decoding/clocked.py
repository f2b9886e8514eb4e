"""`decode` on the spikes-only circuit."""

from typing import Any

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.model import random
from spiking_ccon.records.activity import (
    READING_S,
    WINDOW_READINGS,
    Activity,
    Table,
    joined,
)
from spiking_ccon.sampling.decoding.pairs import Decoding
from spiking_ccon.sampling.wired import clocked_table
from spiking_ccon.sampling.wired.readout import chain_keys, copy_of, recorded_activity, trouble, verdict
from spiking_ccon.spiking.wired.engine import SpikesOnlyEngine


def decode_in_spikes(job: Decoding) -> tuple[np.ndarray, dict[str, Any]]:
    circuit, times, trials = job.circuit, job.times, job.trials
    tuning, keys = job.fitted.tuning, chain_keys(job.seed, trials)
    if len(tuning.variables) > 1:
        raise UserError("The spikes-only circuit decodes one variable. Choose it with --variable.")
    count = len(tuning.grid[0]) - tuning.circular[0]
    if (synapses := len(tuning.rates) * count**2) > 5_000_000:
        raise UserError(f"An evaluator per move needs {synapses:,} synapses; the limit is 5,000,000. Use fewer places.")
    values, spacing = tuning.grid[0][:count], tuning.grid[0][1] - tuning.grid[0][0]
    distance = float(np.clip((circuit.step or job.fitted.steps[0]) / spacing, 1.5, count / 2))
    evidence = np.log(tuning.rates[:, :count]), tuning.baseline[:count], tuning.circular[0], 1000 * tuning.fading_s
    wiring = clocked_table.decoding_table(values, *evidence, distance, circuit)
    dt = wiring.dt_ms / 1000
    job.progress("Building the network", 0, None)
    firsts = (random.uniform(keys, -1) * 2 * count).astype(int)
    copies = [copy_of(wiring, circuit, key, int(first)) for key, first in zip(keys, firsts, strict=True)]
    engine = SpikesOnlyEngine(copies[0], job.recording.watched, *_on_steps(job.unit, job.spike_times / dt))
    readings = np.floor(np.arange(len(times)) * READING_S / dt + 1e-6)
    states, troubles, found = np.empty((1, trials, len(times))), [], []
    for number, copy in enumerate(engine.each(lambda n: engine.run(copies[n], keys[n], readings[-1]), range(trials))):
        cells = np.append(firsts[number], copy.state_cells)
        states[0, number] = values[cells[np.searchsorted(copy.state_steps, readings, "right")] % count]
        troubles.append(trouble(copy, number, circuit, wiring))
        found.append(copy._replace(state_cells=cells[:0], state_steps=cells[:0]))
        job.progress("Simulating", number + 1, trials)

    span = len(times) - 1, WINDOW_READINGS, READING_S / dt
    activity = recorded_activity(
        engine, copies, keys, found, job.recording, span, lambda _, reading: int(readings[reading]), times[0]
    )
    if "input" in job.recording.populations and (heard := _input_spikes(job, activity)):
        activity.spikes = {"input": heard} | activity.spikes
    tested, moves = (int(activity.neurons[name]["spikes"].sum()) for name in ("proposer", "move"))
    notices, doubts = verdict(troubles, found, tested)
    fields = {
        "activity": activity,
        "axes": np.array([[distance * spacing]]),
        "places": values,
        "notices": notices + doubts,
    }
    return states, fields | {"proposals": tested, "accepted": moves}


def _on_steps(unit: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each spike in the step after it, or later if its unit fires there already."""
    order = np.lexsort((steps, unit))
    unit, rank = unit[order], np.arange(len(unit))
    apart = unit.astype(np.int64) * 2**33  # so that one running maximum serves all units
    moved = np.maximum.accumulate(np.ceil(steps[order]).astype(np.int64) + apart - rank) + rank - apart
    order = np.argsort(moved, kind="stable")
    return unit[order], moved[order]


def _input_spikes(job: Decoding, activity: Activity) -> Table:
    tables = []
    for window, (first, last) in enumerate(zip(*activity.windows.values(), strict=True)):
        shown = (job.spike_times >= first * READING_S) & (job.spike_times < last * READING_S)
        unit, time_s = job.unit[shown], job.times[0] + job.spike_times[shown]
        tables.append({"circuit": 0 * unit, "neuron": unit, "time_s": time_s, "window": np.full(len(unit), window)})
    return joined(tables)
