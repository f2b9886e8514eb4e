"""`sample` on the spikes-only circuit."""

from typing import Any

import numpy as np

from spiking_ccon._system.progress import Progress
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.records.activity import (
    Recording,
)
from spiking_ccon.sampling.wired import clocked_table
from spiking_ccon.sampling.wired.clocked_table import LOOP_STEPS
from spiking_ccon.sampling.wired.places import places_for
from spiking_ccon.sampling.wired.readout import chain_keys, copy_of, recorded_activity, trouble, verdict
from spiking_ccon.spiking.wired.engine import SpikesOnlyEngine

MAX_PROPOSALS = 20_000_000  # per chain
_WINDOW_PROPOSALS = 1000


def sample_in_spikes(
    warm: dict[str, Any],
    whole: bool,
    circuit: SamplerCircuit,
    seed: int,
    proposals: int,
    recording: Recording,
    progress: Progress,
) -> dict[str, Any]:
    """`warm` is the record of a warm-up on the guided circuit, with a chain for each of ours."""
    ((name, draws),) = warm["samples"].items()
    places = places_for(warm["cumulative"], circuit.places, whole)
    count, keys = len(places.values), chain_keys(seed, len(draws))
    with np.errstate(divide="ignore"):
        wiring = clocked_table.sampling_table(places.values, np.log(places.shares), places.mean_distance, 0, circuit)
    firsts = np.abs(places.values - draws[:, -1:]).argmin(axis=1)
    copies = [copy_of(wiring, circuit, key, int(first)) for key, first in zip(keys, firsts, strict=True)]
    engine = SpikesOnlyEngine(copies[0], recording.watched)
    cycle = LOOP_STEPS + places.mean_distance
    samples, troubles, found, moves = np.empty((len(draws), proposals)), [], [], 0
    for number, copy in enumerate(
        engine.each(lambda n: engine.run(copies[n], keys[n], 3 * cycle * proposals + 100, proposals), range(len(draws)))
    ):
        # Two cells fire in one step only where a spike was lost. The first cell's spike is the start, and no sample.
        steps, once = np.unique(copy.state_steps, return_index=True)
        visited = np.append(firsts[number], copy.state_cells[once][steps > 0] % count)
        samples[number] = places.values[
            visited[np.linspace(min(1, len(visited) - 1), len(visited) - 1, proposals).round().astype(int)]
        ]
        troubles.append(trouble(copy, number, circuit, wiring))
        moves += int(np.count_nonzero(np.diff(visited)))
        found.append(copy)
        progress("Sampling", number + 1, len(draws))

    def steps_of(number: int, sample: int) -> int:
        steps = found[number].state_steps
        return int(steps[sample]) if sample < len(steps) else min(found[number].steps, int(3 * cycle * sample) + 100)

    activity = recorded_activity(
        engine, copies, keys, found, recording, (proposals, _WINDOW_PROPOSALS, cycle), steps_of
    )
    tested = min(int(activity.neurons["proposer"]["spikes"].sum()), samples.size)
    notices, doubts = verdict(troubles, found, tested)
    return warm | {
        "proposals": tested,
        "accepted": moves,
        "activity": activity,
        "notices": [places.notice, *notices],
        "doubts": [*warm["doubts"], *doubts],
        "samples": {name: samples},
        "axes": np.array([[places.mean_distance * np.diff(places.values).mean()]]),
        "cumulative": np.column_stack([places.values, np.cumsum(places.shares)]),
        "places": places.values,
        "places_distance": places.distance,
        "wiring": copies[0].as_dict(),
    }
