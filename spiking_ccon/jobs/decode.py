"""`decode`: recorded spikes are the evidence, and the trials' states are the posterior over time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spiking_ccon._system.progress import Progress, default_progress
from spiking_ccon.errors import UserError, checked_seed, shown_time, whole_number
from spiking_ccon.jobs.commands import repeat_command
from spiking_ccon.jobs.sample import MAX_CHAINS, MAX_VALUES
from spiking_ccon.jobs.track import check_readable_over_time
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.clock import SpikeClock, start_and_stop
from spiking_ccon.recordings.reader import read_spikes
from spiking_ccon.recordings.series import SeriesTable
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.records.activity import READING_S, Recording
from spiking_ccon.runs import DecodeRun
from spiking_ccon.sampling.decoding.clocked import decode_in_spikes
from spiking_ccon.sampling.decoding.fitting import fit
from spiking_ccon.sampling.decoding.pairs import Decoding, decode_with_pairs
from spiking_ccon.sampling.lesions import Lesion, read_lesions
from spiking_ccon.tables.options import Reading

_LEAD_FADINGS = 6  # the traces start this many fading times early, where there are spikes from then
_SURVEYED_MOMENTS = 100_000


def decode(
    spikes: Any,
    behaviour: Any,
    *,
    train: tuple[float, float],
    variables: Sequence[str] | None = None,
    periods: Mapping[str, float] | None = None,
    min_speed: float = 0,
    trials: int = 100,
    spike_unit: str | None = None,
    sample_rate: float | None = None,
    circuit: CircuitLike = "decoder",
    seed: int = 0,
    lesions: Sequence[Any] = (),
    recording: Recording = Recording(),
    progress: Progress = default_progress,
    **options: Any,
) -> DecodeRun:
    """Fits tuning curves within `train`, in seconds, and decodes the rest of the behaviour's span.

    `spikes` is a table of unit and time, an NWB file, Neo trains, or a list with an array of times per unit.
    `behaviour` is a table with `time` and one or two `variables`; `periods` marks those that are circular.
    `min_speed` limits fitting and scoring to times when the variables move that fast. Other keywords say how to
    read the tables, or set parameters of the circuit.
    """
    reading = Reading.taken_from(options)
    chosen = sampler_circuit(circuit, **options)
    check_readable_over_time(chosen, "decode")
    first, last = start_and_stop(train, "train")
    if isinstance(min_speed, str) or not 0 <= min_speed < math.inf:
        raise UserError(f"min_speed must be a number from 0 up, not {min_speed!r}.")
    seed, trials = checked_seed(seed), whole_number("trials", trials, 1, MAX_CHAINS)
    in_spikes = chosen.proposal == "wave"
    silenced = read_lesions(lesions, ["input", *["proposer", "evaluator"] * (not in_spikes)])
    progress("Reading", 0, None)
    table = SeriesTable(behaviour, reading, "behaviour")
    actual = Behaviour.read(table, variables, periods)
    clock = SpikeClock(spike_unit, sample_rate)
    recorded = read_spikes(spikes, clock, reading)
    recorded.check_clock(actual.start, actual.stop, "the behaviour")
    _check_length(recorded, actual, clock)
    moments = np.linspace(actual.start, actual.stop, _SURVEYED_MOMENTS)
    coverage = recorded.coverage(moments, moments)
    notices = [*recorded.notices, *actual.notices, *recorded.left_out_notice(coverage.units)]
    recorded = recorded.only(coverage.units)

    progress("Fitting the tuning curves", 0, None)
    training = actual.within(first, last)
    fitted = fit(recorded, training, min_speed, chosen.places if in_spikes else None)
    times, outside = _times(actual, recorded, first, last, fitted.tuning.fading_s, trials)
    unrecorded = outside & ~recorded.all_recorded(times)
    outside &= ~unrecorded
    if not outside.any():
        raise UserError("The units were not recorded at any time outside --train, so there is nothing to decode.")
    notices += _unrecorded_notices(recorded, actual, unrecorded)
    number = np.full(len(recorded.units), -1)
    number[fitted.units] = np.arange(len(fitted.units))
    heard = recorded.between(times[0], times[-1])
    unit, when = _unsilenced(number[recorded.unit[heard]], recorded.times[heard], silenced, len(fitted.units), seed)
    job = Decoding(fitted, unit, when - times[0], times, chosen, trials, seed, silenced, recording, progress)
    states, found = decode_in_spikes(job) if in_spikes else decode_with_pairs(job)

    circles = {name: training.circle(name) for name in actual.periods}
    notices += found.pop("notices", ())
    if unheard := len(recorded.units) - len(fitted.units):
        notices.append(f"{unheard} unit(s) did not fire in the training span, and are left out.")
    run = DecodeRun(
        source=recorded.name,
        circuit=chosen.name,
        parameters=chosen.settings(),
        engine="spiking",
        seed=seed,
        notices=notices,
        command=repeat_command(
            [spikes, behaviour],
            chosen,
            seed,
            "decode",
            train=f"{first!r}:{last!r}",
            variable=list(actual.series),
            period=[f"{name}={period!r}" for name, period in actual.periods.items()],
            min_speed=repr(min_speed),
            trials=trials,
            **clock.as_options(),
            lesion=list(map(str, silenced)),
            **reading.as_options(),
        ),
        times=times[outside],
        states={name: each[:, outside] for name, each in zip(actual.series, states, strict=True)},
        inputs=dict(zip(actual.series, actual.at(times[outside], circles), strict=True)),
        scored=actual.usable(times, min_speed)[outside],
        train=[first, last],
        fading_s=fitted.tuning.fading_s,
        units=[recorded.units[n] for n in fitted.units],
        grid=[line.tolist() for line in fitted.tuning.grid],
        tuning=fitted.tuning.rates,
        periods=circles,
        lesions=list(map(str, silenced)),
        **found,
    )
    return run.warned()


def _check_length(spikes: Spikes, actual: Behaviour, clock: SpikeClock) -> None:
    """Spikes and behaviour that are both in milliseconds agree with each other, but the units hardly seem to fire."""
    if actual.stop - actual.start > 10_000 and spikes.mean_rate_hz < 0.05 and not clock.is_named:
        raise UserError(
            f"The recording lasts {actual.stop - actual.start:,.0f} s, in which a unit fires at "
            f"{spikes.mean_rate_hz:.2g} Hz. Are the times in seconds? If so, say --spike-unit s. If not, also put the "
            "unit into the name of the behaviour's column, as in time_ms, and give --train in seconds."
        )


def _times(
    actual: Behaviour, spikes: Spikes, first: float, last: float, fading_s: float, trials: int
) -> tuple[np.ndarray, np.ndarray]:
    """Gives the times to simulate, and which of them lie outside the training span."""
    begin, end = max(actual.start, spikes.times[0]), min(actual.stop, spikes.times[-1])
    before, after = first - begin > 2 * fading_s, end - last > READING_S
    if not (before or after):
        raise UserError(
            f"--train {shown_time(first)}:{shown_time(last)} leaves nothing to decode: there are both spikes and "
            f"behaviour from {shown_time(begin)} to {shown_time(end)} s."
        )
    start = begin if before else max(last - _LEAD_FADINGS * fading_s, begin)
    edges = math.ceil(start / READING_S - 1e-4), math.floor((end if after else first) / READING_S + 1e-4)
    if (values := (edges[1] - edges[0]) * trials * len(actual.series)) > MAX_VALUES:
        raise UserError(
            f"trials x times x variables is {values:,}; the limit is {MAX_VALUES:,}. Are the times in seconds?"
        )
    times = np.arange(edges[0], edges[1] + 1) / round(1 / READING_S)
    return times, (times >= last) | ((times < first) & before)


def _unrecorded_notices(spikes: Spikes, actual: Behaviour, unrecorded: np.ndarray) -> list[str]:
    notices = []
    if spikes.times[0] > actual.start + 1:
        notices.append(f"The spikes begin at {shown_time(spikes.times[0])} s, so nothing earlier is decoded.")
    if spikes.times[-1] < actual.stop - 1:
        notices.append(f"The spikes end at {shown_time(spikes.times[-1])} s, so nothing later is decoded.")
    if unrecorded.any():
        notices.append(f"{unrecorded.sum() * READING_S:,.1f} s were not recorded, and are not decoded.")
    return notices


def _unsilenced(
    unit: np.ndarray, times: np.ndarray, lesions: list[Lesion], units: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    kept = unit >= 0
    for each in lesions:
        if each.population == "input":
            kept &= ~(each.chosen(seed, (units,))[unit] & (times >= each.start) & (times < each.stop))
    return unit[kept], times[kept]
