"""Runs many trials side by side through lesions, and reads their states at regular times."""

import itertools

import numpy as np

from spiking_ccon.errors import UserError, shown_span
from spiking_ccon.records.activity import READING_S, WINDOW_READINGS, Recorder, recorded_chains, segments
from spiking_ccon.sampling.lesions import Lesion
from spiking_ccon.sampling.pairs.checks import check_defined
from spiking_ccon.sampling.requests import Request
from spiking_ccon.sampling.results import Trajectories
from spiking_ccon.spiking.pairs.timed import TimedChains


def run_trials(
    chains: TimedChains, readings: int, lesions: list[Lesion], request: Request, origin: float = 0
) -> Trajectories:
    """The states have one more time than `readings`. The first is at `origin`."""
    recording, progress = request.recording, request.progress
    setup = chains.setup
    recorded, steps = recorded_chains(recording, setup.chains), READING_S / setup.loop.dt
    proposals = steps / setup.loop.steps_per_proposal * len(recorded)
    recorder = Recorder(
        recording, recording.spans(readings, WINDOW_READINGS, proposals, steps * setup.pairs * len(recorded)), recorded
    )
    spans = [
        np.clip(np.rint((np.array([each.start, each.stop]) - origin) / READING_S), 0, readings).astype(int)
        for each in lesions
    ]
    for lesion, (first, last) in zip(lesions, spans, strict=True):
        if first == last:
            raise UserError(
                f"The lesion {lesion} lies outside the run, from {shown_span(origin, origin + readings * READING_S)}."
            )
    states = np.empty((setup.size, setup.chains, readings + 1))
    states[:, :, 0] = setup.scaled.values(chains.positions).T
    chains.start_counting()
    for begin, end in itertools.pairwise(sorted({0, readings, *(int(edge) for span in spans for edge in span)})):
        silent = {name: np.zeros((setup.chains, setup.pairs), dtype=bool) for name in ("proposer", "evaluator")}
        for lesion, (first, last) in zip(lesions, spans, strict=True):
            if lesion.population in silent and first <= begin < last:
                silent[lesion.population] |= lesion.chosen(setup.seed, (setup.chains, setup.pairs))
        chains.silence(silent)
        for first, last, window in segments(begin, end, recorder.spans):
            for done, tables in chains.blocks(
                states[:, :, first + 1 : last + 1], recorded if window is not None else ()
            ):
                check_defined(chains)
                recorder.add(
                    {name: each | {"time_s": each["time_s"] + origin} for name, each in tables.items()}, window or 0
                )
                progress("Simulating", first + done, readings)
    return Trajectories(
        states=states,
        proposals=int(chains.counted("proposals").sum()),
        accepted=int(chains.counted("moves").sum()),
        activity=recorder.activity(chains.neurons(), setup.loop.dt, readings * READING_S, units=chains.units),
        axes=chains.axes,
    )
