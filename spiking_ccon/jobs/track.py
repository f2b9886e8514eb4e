"""`track`: many trials of the two-neuron circuit, on a target whose inputs change in time."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spiking_ccon._system.progress import Progress, default_progress
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.errors import UserError, checked_seed, shown_span, whole_number
from spiking_ccon.jobs.commands import as_file, repeat_command
from spiking_ccon.jobs.sample import MAX_CHAINS, check_size, target_options
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.recordings.series import Series, SeriesTable
from spiking_ccon.records.activity import READING_S, WINDOW_READINGS, Recorder, Recording, recorded_chains, segments
from spiking_ccon.runs import TrackRun
from spiking_ccon.sampling.lesions import Lesion, read_lesions
from spiking_ccon.sampling.pairs.checks import check_defined
from spiking_ccon.sampling.pairs.following import doubts_about, prepare_trials
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.spiking.pairs.timed import TimedChains
from spiking_ccon.tables.options import Reading
from spiking_ccon.targets.resolve import resolve_target

_FINE_STEP_S = 0.001


def track(
    target: str,
    *,
    inputs: Any,
    duration: float | None = None,
    trials: int = 100,
    circuit: CircuitLike = "guided",
    seed: int = 0,
    start: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    integers: Sequence[str] | None = None,
    lesions: Sequence[Any] = (),
    recording: Recording = Recording(),
    progress: Progress = default_progress,
    **options: Any,
) -> TrackRun:
    """Follows `target`, a log density as text, for `duration` seconds. `run.states` has each trial's state over time.

    `inputs` is a table with a column `time`, or maps names to (times, values); each value holds until the next.
    The trials start from the posterior of the first inputs, or at `start`. A lesion is text such as
    "proposer=0.5@2:4". Other keywords say how to read the table, or set parameters of the circuit.
    """
    reading = Reading.taken_from(options)
    chosen = sampler_circuit(circuit, **options)
    check_readable_over_time(chosen, "track")
    table = SeriesTable(inputs, reading, "inputs")
    if not isinstance(target, str):
        raise UserError("`track` takes its target as an expression, in which some names are inputs.")
    names = resolve_target(target, inputs=dict.fromkeys(table.names, 0.0)).density.inputs
    if not names:
        raise UserError(f"The target names none of the inputs, which are: {', '.join(table.names[:20]) or 'none'}.")
    series = _complete(table.read(names))
    first = {name: float(each.held_at(np.zeros(1))[0]) for name, each in series.items()}
    resolved = resolve_target(target, bounds, None, None, integers, first)
    readings = _readings(duration, series)
    changes = np.concatenate([each.times for each in series.values()]) / READING_S
    setup = SamplerSetup(
        resolved,
        chosen,
        checked_seed(seed),
        whole_number("trials", trials, 1, MAX_CHAINS),
        longest_step=READING_S if np.allclose(changes, np.rint(changes), rtol=0, atol=1e-4) else _FINE_STEP_S,
        watched=recording.watched,
    )
    check_size(setup, readings + 1)
    silenced = read_lesions(lesions, ("proposer", "evaluator"))
    starts = setup.starts(start or {})

    progress("Building the network", 0, None)
    ready = prepare_trials(TimedChains(setup, starts, list(series.values())), series, readings, start or {}, progress)
    states, found = run_trials(ready.chains, readings, silenced, recording, progress)
    times = np.arange(readings + 1) * READING_S
    notices = [*table.notices, *ready.notices]
    if "t" in resolved.variables:
        notices.append("t is a variable here, and not the time. To use the time, make it an input.")
    if unused := [name for name in table.names if name not in names]:
        notices.append(f"The target does not use the input(s) {', '.join(map(repr, unused[:8]))}.")
    run = TrackRun(
        source=resolved.name,
        circuit=chosen.name,
        parameters=chosen.settings(),
        engine="spiking",
        seed=setup.seed,
        notices=notices,
        command=repeat_command(
            [target],
            chosen,
            seed,
            "track",
            inputs=as_file(inputs),
            duration=f"{times[-1]:.10g}",
            trials=trials,
            **target_options(resolved, start, bounds),
            integer=sorted(resolved.integers),
            lesion=list(map(str, silenced)),
            **reading.as_options(),
        ),
        times=times,
        states=dict(zip(resolved.variables, states, strict=True)),
        inputs={name: each.held_at(times) for name, each in series.items()},
        formula=resolved.formula,
        doubts=doubts_about(ready, states),
        lesions=list(map(str, silenced)),
        **found,
    )
    return run.warned()


def check_readable_over_time(circuit: SamplerCircuit, job: str) -> None:
    if circuit.proposal == "wave" and job == "track":
        raise UserError(
            "The spikes-only circuit holds its target in fixed weights, so it takes no inputs. `decode` works."
        )
    if circuit.proposal not in ("guided", "wave"):
        raise UserError(
            f"The `{circuit.proposal}` circuit stays longer at large values, so read over time its state is biased. "
            f"`{job}` needs intervals that do not depend on the state: use the guided circuit."
        )


def _complete(series: dict[str, Series]) -> dict[str, Series]:
    """An empty cell leaves an input as it was."""
    found = {name: each.without_gaps() for name, each in series.items()}
    for name, each in found.items():
        if not len(each.times) or each.times[0] > 1e-9:
            raise UserError(f"The input {name!r} has no value at time 0, where the trials start.")
    return found


def _readings(duration: Any, series: dict[str, Series]) -> int:
    if duration is None:  # the last values hold for as long as the ones before them did
        times = np.unique(np.concatenate([each.times for each in series.values()]))
        if len(times) < 2:
            raise UserError("The inputs never change, so they do not say how long to run. Give a duration.")
        duration = 2 * times[-1] - times[-2]
    if isinstance(duration, str | bool) or not READING_S <= float(duration) < math.inf:
        raise UserError(f"The duration must be a number of seconds, at least {READING_S}: {duration!r}.")
    return round(float(duration) / READING_S)


def run_trials(
    chains: TimedChains,
    readings: int,
    lesions: list[Lesion],
    recording: Recording,
    progress: Progress,
    origin: float = 0,
) -> tuple[np.ndarray, dict[str, Any]]:
    """The states, shape (variables, trials, readings + 1), and the record's fields that say what the neurons did.

    `origin` is the time of the first reading.
    """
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
    return states, {
        "proposals": int(chains.counted("proposals").sum()),
        "accepted": int(chains.counted("moves").sum()),
        "activity": recorder.activity(chains.neurons(), setup.loop.dt, readings * READING_S, units=chains.units),
        "axes": chains.axes,
    }
