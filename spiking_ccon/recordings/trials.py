"""Recorded trials as a stream: a row is each unit's spikes within a window of the trial's start."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from spiking_ccon.aliases import Label, SpikesLike
from spiking_ccon.errors import UserError, shown_time, whole_number
from spiking_ccon.recordings.clock import UNIT_HINT, SpikeClock, rounding_error, start_and_stop
from spiking_ccon.recordings.nwb_files import is_nwb, nwb_trials
from spiking_ccon.recordings.reader import read_spikes
from spiking_ccon.recordings.segments import segments_in, spikes_and_trials
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.streams.from_table import table_stream
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables import naming
from spiking_ccon.tables.limits import MAX_INPUTS
from spiking_ccon.tables.numeric import SECONDS_PER, NumericTable, unit_in_name
from spiking_ccon.tables.options import Known, Reading

_CHUNK_CELLS = 1_000_000
_MOST_TRIALS = 10**8


@dataclass(frozen=True)
class Binning:
    """It holds what a user says of the spikes. A model remembers its `window` and `bins`."""

    spikes: "SpikesLike | None" = None
    clock: SpikeClock = SpikeClock()
    window: tuple[float, float] | None = None
    bins: int | None = None

    def applies_to(self, source: object) -> bool:
        if self.spikes is not None or is_nwb(source) or segments_in(source) is not None:
            return True
        if self != Binning():
            raise UserError(
                "--window, --bins, --spike-unit and --sample-rate go with --spikes, an NWB file or Neo segments."
            )
        return False


@dataclass
class TrialStream(Stream):
    spikes: Spikes | None = None
    starts: np.ndarray | None = None
    window: tuple[float, float] = (0, 0)
    bins: int = 1

    def within(self, trial: int) -> tuple[np.ndarray, np.ndarray]:
        """Gives the units that fired in a trial's window, and when, as a share of it."""
        assert self.spikes is not None and self.starts is not None
        return _within(self.spikes, self.starts[trial], self.window)


def _within(spikes: Spikes, start: float, window: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    # The edges come a little early, so that a spike right on one falls on the same side however it was rounded.
    early = rounding_error(start)
    first, last = start + window[0] - early, start + window[1] - early
    chosen = spikes.between(first, last)
    return spikes.unit[chosen], (spikes.times[chosen] - first) / (last - first)


def trial_stream(
    source: object, binning: Binning, reading: Reading, known: Known, labelled: bool = True
) -> TrialStream:
    """To learn from, it keeps only trials and units that were recorded together. To predict, it keeps every trial."""
    spikes, table, name = _spikes_and_trials(source, binning, reading)
    trials = NumericTable(table, reading, "trials")
    start = trials.find("start[ _]?times?", "start|onset")
    stop = trials.find("(stop|end)[ _]?times?", "stop|end|offset")
    if start is None:
        raise UserError(f"{trials.name} needs a column start_time; it has: {', '.join(trials.names[:12])}.")
    starts = trials.complete([start], _MOST_TRIALS)[start] * SECONDS_PER[unit_in_name(start) or "s"]
    window, bins = _window(binning, known, trials, starts, stop), _bins(binning, known)
    _check_clock(spikes, starts, window)
    notices = spikes.notices + trials.notices

    labels = _labels(trials, start, [start, stop] if stop else [start], reading, known) if labelled else None
    every_label = [each for rows in labels.chunks() for each in rows.labels] if labels else [None] * len(starts)
    spans = starts + window[0], starts + window[1]
    if labelled:
        units, recorded = spikes.coverage(*spans)
        starts, every_label = starts[recorded], _labels_kept(every_label, recorded)
        notices += spikes.left_out_notice(units)
    else:
        units, recorded = np.ones(len(spikes.units), dtype=bool), spikes.recorded(*spans)
    if not recorded.all():
        fate = "are left out" if labelled else "are predicted from no evidence"
        notices.append(f"{(~recorded).sum():,} trial(s) lie in time that was not recorded, and {fate}.")

    # A unit that is left out, but that the model knows, must be missing rather than silent.
    names = np.array([[f"unit {unit}{_bin_name(n, bins)}" for n in range(bins)] for unit in spikes.units], dtype=object)
    listed = np.repeat(units | [each[0] in known.is_text for each in names], bins)
    columns = tuple(names.ravel()[listed])
    if len(columns) > MAX_INPUTS:
        raise UserError(f"{len(spikes.units):,} units in {bins} bins are more than the limit of {MAX_INPUTS:,} inputs.")
    notices += _odd_trials(spikes, starts[recorded] if not labelled else starts, window) + _matched(columns, known)

    def chunks() -> Iterator[Rows]:
        # A unit counts from its first spike on, so that what is learned does not depend on the units still to come.
        heard = np.array([column in known.is_text for column in columns])
        step = max(_CHUNK_CELLS // names.size, 1)
        for first in range(0, len(starts), step):
            counts = _counts(spikes, units, starts[first : first + step], window, bins)[:, listed]
            so_far = heard | np.logical_or.accumulate(counts > 0)
            heard = so_far[-1]
            yield Rows(columns, np.where(so_far, counts, np.nan), every_label[first : first + step], absent=0.0)

    return TrialStream(
        name,
        columns,
        labels.label_column if labels else "",
        len(starts),
        chunks,
        notices,
        labelled=sum(each is not None for each in every_label),
        classes=[each for each in dict.fromkeys(every_label) if each is not None],
        input_count=len({*columns, *known.is_text}),
        absent_is_zero=True,
        spikes=spikes.only(units),
        starts=starts,
        window=window,
        bins=bins,
    )


def _labels(trials: NumericTable, start: str, times: list[str], reading: Reading, known: Known) -> Stream:
    """Reads the label column, which is none of the `times`."""
    others = [name for name in trials.names if name not in times and not name.startswith("column ")]
    if not others:
        raise UserError(f"{trials.name} has no column for the label.")
    target = trials.named(reading.target or (known.label_column if known.label_column in others else others[-1]))
    source = trials.source_of([start, target])
    unused = [name for name in naming.column_names(source, Known()) if name not in (start, target)]
    chosen = dataclasses.replace(reading, target=target, drop=unused, keep=[start])
    stream = table_stream(source, chosen, Known(classes=known.classes), labelled=True)
    stream.check_labels_repeat()
    return stream


def _bin_name(number: int, bins: int) -> str:
    return f" bin {number + 1}" if bins > 1 else ""


def _counts(spikes: Spikes, used: np.ndarray, starts: np.ndarray, window: tuple[float, float], bins: int) -> np.ndarray:
    """Has a row per trial and a column per unit and bin, with NaN where the unit was not recorded or is not `used`."""
    counts = np.empty((len(starts), len(spikes.units) * bins))
    for row, start in enumerate(starts):
        units, shares = _within(spikes, start, window)
        cells = units * bins + np.minimum(shares * bins, bins - 1).astype(int)
        counts[row] = np.bincount(cells, minlength=counts.shape[1])
    spans = starts + window[0], starts + window[1]
    known = spikes.recorded(*spans)[:, None] & used
    if spikes.observed:
        covered = {each: each.cover(*spans) for each in set(spikes.observed)}
        known &= np.column_stack([covered[each] for each in spikes.observed])
    return np.where(known.repeat(bins, axis=1), counts, np.nan)


def _labels_kept(labels: Sequence[Label], kept: np.ndarray) -> list[Label]:
    left = [label for label, is_kept in zip(labels, kept, strict=True) if is_kept]
    if len(set(left) - {None}) < min(len(set(labels) - {None}), 2):
        raise UserError(
            f"Only {len(left):,} of the {len(labels):,} trials lie in time that was recorded, and they do not have two "
            "classes to tell apart."
        )
    return left


def _spikes_and_trials(source: object, binning: Binning, reading: Reading) -> tuple[Spikes, object, str]:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the trials"
    if (segments := segments_in(source)) is not None:
        if binning.spikes is not None:
            raise UserError("Neo segments hold their own spikes. Leave out `spikes`.")
        has_labels = isinstance(source, tuple) and not hasattr(source[0], "spiketrains")
        return *spikes_and_trials(segments, source[1] if has_labels else None), "Neo segments"  # type: ignore[index]
    given = source if binning.spikes is None else binning.spikes
    spikes = read_spikes(given, binning.clock, Reading(encoding=reading.encoding))
    return spikes, nwb_trials(source) if is_nwb(source) else source, name


def _window(
    binning: Binning, known: Known, trials: NumericTable, starts: np.ndarray, stop: str | None
) -> tuple[float, float]:
    saved = known.choices.get("window")
    given = saved if binning.window is None else binning.window
    if given is None:
        stops = trials.columns([stop], _MOST_TRIALS)[stop] * SECONDS_PER[unit_in_name(stop) or "s"] if stop else np.nan
        lengths = stops - starts
        if not np.ptp(lengths) <= 0.05 * np.median(lengths):
            raise UserError("The trials lack a stop_time, or differ in length. Name the window, as in --window 0:0.5.")
        given = 0, round(float(lengths[0]), -int(np.ceil(np.log10(2 * rounding_error(starts)) - 1e-6)))
    first, last = start_and_stop(given, "The window, which counts from each trial's start,")
    if not np.isfinite(last - first):
        raise UserError(f"The window must have an end: {given!r}.")
    if saved and list(saved) != [first, last]:
        raise UserError(f"The model learned from the window {saved[0]:g}:{saved[1]:g}. Leave out --window.")
    return first, last


def _bins(binning: Binning, known: Known) -> int:
    saved = known.choices.get("bins")
    if saved and binning.bins not in (None, saved):
        raise UserError(f"The model learned from {saved} bin(s) per unit. Leave out --bins.")
    return whole_number("bins", (saved or 1) if binning.bins is None else binning.bins, 1, MAX_INPUTS)


def _spike_counts(spikes: Spikes, starts: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    return np.diff(np.searchsorted(spikes.times, starts[:, None] + window))[:, 0]


def _check_clock(spikes: Spikes, starts: np.ndarray, window: tuple[float, float]) -> None:
    first, last = starts.min() + window[0], starts.max() + window[1]
    recorded = spikes.recorded(starts + window[0], starts + window[1])
    if spikes.observed and not recorded.any():
        raise UserError(
            f"No unit was recorded for all of the window {window[0]:g}:{window[1]:g} of any trial. Shorten it."
        )
    counts = _spike_counts(spikes, starts[recorded] if spikes.observed else starts, window)
    if 2 * np.count_nonzero(counts) < len(counts):
        raise UserError(
            f"{np.count_nonzero(counts == 0):,} of {len(counts):,} trials hold no spike. The spikes run from "
            f"{shown_time(spikes.times[0])} to {shown_time(spikes.times[-1])} s, and the trials from "
            f"{shown_time(first)} to {shown_time(last)} s. {UNIT_HINT} --window and the trials are in seconds."
        )
    # A few trials say little about the clock, so they count as a minute.
    spikes.check_clock(first, last, "the trials", least_s=60)


def _odd_trials(spikes: Spikes, starts: np.ndarray, window: tuple[float, float]) -> list[str]:
    notices = []
    if empty := int((_spike_counts(spikes, starts, window) == 0).sum()):
        notices.append(f"{empty:,} trial(s) hold no spike, and count as silent.")
    if overlapping := int((np.diff(np.sort(starts)) < window[1] - window[0] - 2 * rounding_error(starts)).sum()):
        if overlapping > len(starts) / 2 and window[1] - window[0] > 10 * np.median(np.diff(np.sort(starts))):
            raise UserError(f"A window of {window[1] - window[0]:g} s covers many trials. --window is in seconds.")
        notices.append(
            f"{overlapping:,} window(s) overlap the next, so some spikes count in two trials, "
            "which may flatter the accuracy."
        )
    return notices


def _matched(columns: tuple[str, ...], known: Known) -> list[str]:
    silent = sorted(set(known.is_text) - set(columns))
    if known.is_text and len(silent) == len(known.is_text):
        raise UserError(
            f"The spikes have none of the model's inputs, such as {silent[0]!r}. Units are matched by name."
        )
    return (
        [f"{len(silent):,} of the model's inputs, such as {silent[0]!r}, have no spike here, and count as silent."]
        if silent
        else []
    )
