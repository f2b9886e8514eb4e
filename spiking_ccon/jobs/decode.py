"""`decode`: recorded spikes are the evidence, and the trials' states are the posterior over time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from spiking_ccon._system.progress import Progress, default_progress
from spiking_ccon.aliases import LesionLike, SpikesLike, TableLike
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.errors import UserError, checked_seed, shown_time, whole_number
from spiking_ccon.jobs.commands import repeat_command
from spiking_ccon.jobs.keywords import check_keywords
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.clock import SpikeClock, start_and_stop
from spiking_ccon.recordings.reader import read_spikes
from spiking_ccon.recordings.series import SeriesTable
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.records.activity import READING_S, Recording
from spiking_ccon.runs import DecodeRun, warned
from spiking_ccon.sampling.lesions import Lesion, read_lesions
from spiking_ccon.sampling.registry import circuit_of
from spiking_ccon.sampling.requests import (
    MAX_CHAINS,
    DecodeRequest,
    check_values,
)
from spiking_ccon.tables.options import Reading

_LEAD_FADINGS = 6  # The traces start this many fading times early, where there are spikes from then.
_SURVEYED_MOMENTS = 100_000


def decode(
    spikes: SpikesLike,
    behaviour: TableLike,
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
    lesions: Sequence[LesionLike] = (),
    recording: Recording = Recording(),
    progress: Progress = default_progress,
    **options: object,
) -> DecodeRun:
    """Fits tuning curves to one span of a recording, and decodes the rest. It warns if a constant guess does as well.

    Args:
        spikes: A table of unit and time, an NWB file, Neo trains, (ids, times), or a list with an array per unit.
        behaviour: A table with a column `time`, and the variables.
        train: The start and the stop of the training span, in seconds.
        variables: One or two columns of the behaviour. By default, all but the time and any frame counter.
        periods: By circular variable, the length of one turn.
        min_speed: Only the times at which the variables move this fast are fitted and scored.
        trials: The copies of the circuit that run side by side.
        spike_unit: The unit of plain spike times: "s", "ms" or "us".
        sample_rate: In Hz, for spike times that are sample numbers.
        circuit: The name of a ready circuit, or the path of a circuit file.
        lesions: Each silences a share of a population between two times, as in "input=0.5@70:80".
        seed: It decides all random numbers.
        recording: Which spikes and variables to keep.
        progress: It is called with the stage, the amount done, and the total or None.
        options: How to read tables (`header`, `separator`, `decimal`, `encoding`), and parameters of the circuit.

    Returns:
        A run whose `states[name]` has a row for each trial and a column for each of `times`.
    """
    check_keywords(decode, options, SamplerCircuit)
    reading, clock = Reading.taken_from(options), SpikeClock(spike_unit, sample_rate)
    parameters = sampler_circuit(circuit, **options)
    sampler = circuit_of(parameters)
    decoder, (first, last) = sampler.decoder(), start_and_stop(train, "train")
    if isinstance(min_speed, str) or not 0 <= min_speed < math.inf:
        raise UserError(f"min_speed must be a number from 0 up, not {min_speed!r}.")
    seed, trials = checked_seed(seed), whole_number("trials", trials, 1, MAX_CHAINS)
    silenced = read_lesions(lesions, ["input", *sampler.silenceable])
    progress("Reading", 0, None)
    actual = Behaviour.read(SeriesTable(behaviour, reading, "behaviour"), variables, periods)
    recorded, notices = _matching(read_spikes(spikes, clock, reading), actual, clock)

    progress("Fitting the tuning curves", 0, None)
    fitted = decoder.fit(recorded, actual.within(first, last), min_speed)
    times, outside = _times(actual, recorded, first, last, fitted.tuning.fading_s, trials)
    decoded = outside & recorded.all_recorded(times)
    if not decoded.any():
        raise UserError("The units were not recorded at any time outside --train, so there is nothing to decode.")
    notices += _unrecorded_notices(recorded, actual, outside & ~decoded)
    if unheard := len(recorded.units) - len(fitted.units):
        notices.append(f"{unheard} unit(s) did not fire in the training span, and are left out.")
    heard = recorded.between(times[0], times[-1])
    numbers = fitted.numbers_of(recorded.units)[recorded.unit[heard]]
    unit, when = _unsilenced(numbers, recorded.times[heard], silenced, len(fitted.units), seed)
    request = DecodeRequest(
        unit=unit,
        spike_times=when - times[0],
        times=times,
        chains=trials,
        seed=seed,
        lesions=silenced,
        recording=recording,
        progress=progress,
    )
    found = decoder.decode(fitted, request)

    command = repeat_command(
        "decode",
        [spikes, behaviour],
        parameters,
        seed,
        train=f"{first:.15g}:{last:.15g}",
        variable=list(actual.series),
        period=[f"{name}={period!r}" for name, period in actual.periods.items()],
        min_speed=f"{min_speed:.15g}",
        trials=trials,
        **clock.as_options(),
        lesion=list(map(str, silenced)),
        **reading.as_options(),
    )
    run = DecodeRun(
        **found.run_fields(parameters, request.seed),
        source=recorded.name,
        notices=notices + found.notices,
        command=command,
        lesions=list(map(str, silenced)),
        times=times[decoded],
        states={name: each[:, decoded] for name, each in zip(actual.series, found.states, strict=True)},
        inputs=dict(zip(actual.series, actual.at(times[decoded], fitted.circles), strict=True)),
        scored=actual.usable(times, min_speed)[decoded],
        train=[first, last],
        fading_s=fitted.tuning.fading_s,
        units=list(fitted.units),
        grid=[line.tolist() for line in fitted.tuning.grid],
        tuning=fitted.tuning.rates,
        periods=fitted.circles,
    )
    return warned(run)


def _matching(spikes: Spikes, actual: Behaviour, clock: SpikeClock) -> tuple[Spikes, list[str]]:
    """Keeps the units that were recorded together with the behaviour, and gathers what there is to say of both."""
    spikes.check_clock(actual.start, actual.stop, "the behaviour")
    _check_length(spikes, actual, clock)
    moments = np.linspace(actual.start, actual.stop, _SURVEYED_MOMENTS)
    kept = spikes.coverage(moments, moments).units
    return spikes.only(kept), [*spikes.notices, *actual.notices, *spikes.left_out_notice(kept)]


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
    check_values(trials, edges[1] - edges[0], len(actual.series), " Are the times in seconds?")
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
