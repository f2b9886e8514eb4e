"""All that `decode` takes from the training span: tuning curves, the fading time and the step. It is ordinary code."""

import dataclasses

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.clock import rounding_error
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.records.results import wrapped
from spiking_ccon.sampling.decoding.fitted import Fitted
from spiking_ccon.targets.tuning import FADING_TIMES_S, PLACES, Tuning

MAX_TRAINING_S = 100_000
_BIN_S = 0.01
_FOLDS, _STRETCHES = 3, 12
_MOST_MOMENTS = 3000
_SETTLING_S = 0.5
_STEP_PER_SPREAD = 1.2  # of the posterior's mean distance from its median, which a few wide moments inflate


def fit(spikes: Spikes, behaviour: Behaviour, min_speed: float, places: int | None = None) -> Fitted:
    """`behaviour` is that of the training span alone."""
    circles = {name: behaviour.circle(name) for name in behaviour.periods}
    if (length := behaviour.stop - behaviour.start) > MAX_TRAINING_S:
        raise UserError(
            f"The training span lasts {length:,.0f} s; the limit is {MAX_TRAINING_S:,}. Are the times in seconds?"
        )
    times = behaviour.start + _BIN_S * (np.arange(round(length / _BIN_S)) + 0.5)
    if len(times) < 100 or (usable := behaviour.usable(times, min_speed) & spikes.all_recorded(times)).sum() < 100:
        raise UserError(
            "The training span has less than a second in which the units were recorded, and the variable is known "
            "and moves fast enough."
        )
    values = np.nan_to_num(behaviour.at(times, circles))
    blank = _grid(behaviour, values[:, usable], circles, places or PLACES[len(values)])
    # The edges come a little early, so that a spike right on one falls on the same side however it was rounded.
    origin = behaviour.start - rounding_error(times)
    chosen = spikes.between(origin, origin + len(times) * _BIN_S)
    units, unit = np.unique(spikes.unit[chosen], return_inverse=True)
    if not units.size:
        raise UserError("No spike lies in the training span.")
    spike_times = spikes.times[chosen]
    spike_bin = np.minimum(((spike_times - origin) / _BIN_S).astype(int), len(times) - 1)

    size, place = np.prod(blank.shape), blank.nearest(values)
    fold = np.where(usable, (np.cumsum(usable) - 1) * _STRETCHES // usable.sum() % _FOLDS, _FOLDS)
    seconds = _BIN_S * np.bincount(fold * size + place, minlength=(_FOLDS + 1) * size).reshape(-1, size)[:_FOLDS]
    cells = (fold[spike_bin] * len(units) + unit) * size + place[spike_bin]
    counts = np.bincount(cells, minlength=(_FOLDS + 1) * len(units) * size).reshape(-1, len(units), size)[:_FOLDS]
    others = [blank.fitted(seconds.sum(axis=0) - seconds[n], counts.sum(axis=0) - counts[n]) for n in range(_FOLDS)]

    # Each fading time is tried on stretches that the curves were not fitted to.
    # Just after a pause of the recording the traces are still empty, which would speak for too short a time.
    settled = usable & spikes.all_recorded(times - _SETTLING_S)
    moments = np.flatnonzero(settled if 2 * settled.sum() > usable.sum() else usable)
    moments = moments[:: max(len(moments) // _MOST_MOMENTS, 1)]
    next_moment = np.searchsorted(times[moments], spike_times, "right")
    scores, widths = [], []
    for fading_s in FADING_TIMES_S:
        traces = _traces(times[moments], spike_times, next_moment, unit, len(units), fading_s)
        posterior = np.empty((len(moments), *blank.shape))
        for n, tuning in enumerate(others):
            own = fold[moments] == n
            posterior[own] = dataclasses.replace(tuning, fading_s=fading_s).posterior(traces[own])
        scores.append(_score(blank, posterior, values[:, moments]))
        widths.append(blank.spreads(posterior, blank.medians(posterior)).mean(axis=1))
    best = int(np.argmin(scores))
    tuning = dataclasses.replace(blank.fitted(seconds.sum(axis=0), counts.sum(axis=0)), fading_s=FADING_TIMES_S[best])
    steps = np.maximum(_STEP_PER_SPREAD * widths[best], [(line[1] - line[0]) / 2 for line in blank.grid])
    return Fitted(tuning, tuple(spikes.units[each] for each in units), steps)


def _grid(behaviour: Behaviour, values: np.ndarray, circles: dict[str, list[float]], places: int) -> Tuning:
    lines = []
    for name, each in zip(behaviour.series, values, strict=True):
        # The range of the bulk, so that a tracking glitch does not stretch it.
        low, high = np.quantile(each, [0.005, 0.995])
        low, high = max(each.min(), low - 0.1 * (high - low)), min(each.max(), high + 0.1 * (high - low))
        if name in circles:
            lines.append(np.linspace(circles[name][0], sum(circles[name]), places + 1))
        elif high > low:
            lines.append(np.linspace(low, high, places))
        else:
            raise UserError(f"{name} does not change within the training span.")
    return Tuning(tuple(behaviour.series), tuple(lines), tuple(name in circles for name in behaviour.series))


def _traces(
    moments: np.ndarray, times: np.ndarray, next_moment: np.ndarray, unit: np.ndarray, units: int, fading_s: float
) -> np.ndarray:
    """Has a row per moment, with each unit's earlier spikes, faded."""
    left = np.exp((times - np.append(moments, np.inf)[next_moment]) / fading_s)
    traces = np.bincount(next_moment * units + unit, left, (len(moments) + 1) * units).reshape(-1, units)[:-1]
    for row, kept in enumerate(np.exp(-np.diff(moments) / fading_s), 1):
        traces[row] += kept * traces[row - 1]
    return traces


def _score(grid: Tuning, posterior: np.ndarray, truth: np.ndarray) -> float:
    """Averages the logarithm of the median's error. That rewards near misses, and a far one counts little."""
    medians, errors = grid.medians(posterior), []
    for line, circular, found, true in zip(grid.grid, grid.circular, medians, truth, strict=True):
        offsets = wrapped(found - true, np.ptp(line)) if circular else found - true
        errors.append(offsets / (line[1] - line[0]))
    return float(np.log(1 + np.linalg.norm(errors, axis=0)).mean())
