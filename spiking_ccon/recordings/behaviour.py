"""What the animal did, at any time."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from spiking_ccon.errors import UserError, shown_time, unknown
from spiking_ccon.recordings import tracker
from spiking_ccon.recordings.series import Series, SeriesTable
from spiking_ccon.records.results import wrapped

_SMOOTHING_S = 0.25
_LONGEST_GAP = 5  # Across a gap of more than this many usual rows, and more than half a second, a value is unknown.
_FEWEST_ROWS = 10
_MOST_SURVEYED = 4  # A table with more columns than this needs a choice, whatever they hold.
_SLACK_S = 1e-6


class Behaviour:
    """`series` has each variable's rows, without the empty ones and without a tracker's lost frames."""

    def __init__(self, rows: Mapping[str, Series], periods: Mapping[str, float]) -> None:
        self._rows, self.periods = rows, periods
        self.series: dict[str, Series] = {}
        self.notices: list[str] = []
        for name, each in rows.items():
            lost = tracker.lost_values(each.values)
            is_lost = np.isin(each.values, lost)
            self.series[name] = Series(each.times[~is_lost], each.values[~is_lost])
            if lost:
                marks = " or ".join(f"{mark:g}" for mark in lost)
                self.notices.append(
                    f"{name} jumps to {marks} in {is_lost.sum():,} row(s), which count as a tracker's lost frames."
                )
        self.start = max(float(each.times[0]) for each in self.series.values())
        self.stop = min(float(each.times[-1]) for each in self.series.values())

    @classmethod
    def read(
        cls, table: SeriesTable, variables: Sequence[str] | str | None, periods: Mapping[str, float | str] | None
    ) -> Self:
        lengths = {_named(table, name): _period(name, each) for name, each in (periods or {}).items()}
        given = [variables] if isinstance(variables, str) else variables or ()
        chosen = list(dict.fromkeys(_named(table, name) for name in given))
        rows, notices = _rows(table, chosen) if chosen else _rows_without_counters(table, lengths)
        if min(len(np.unique(each.times)) for each in rows.values()) < _FEWEST_ROWS:
            raise UserError(f"The behaviour has fewer than {_FEWEST_ROWS} rows with a value.")
        if undecoded := [name for name in lengths if name not in rows]:
            raise UserError(f"--period takes a variable that is decoded, and {undecoded[0]} is not.")
        behaviour = cls(rows, lengths)
        behaviour.notices = notices + behaviour.notices
        for name, (_, values) in behaviour.series.items():
            if name in lengths:
                tracker.check_period(name, values, lengths[name])
            elif tracker.wraps(values):
                behaviour.notices.append(
                    f"{name} jumps between its two ends, {values.min():.4g} and {values.max():.4g}, and has no period. "
                    f"If it is circular, give --period {name}=LENGTH."
                )
        return behaviour

    def within(self, start: float, stop: float) -> Self:
        """Gives that part, which knows nothing of the other times."""
        chosen = {name: (each.times >= start) & (each.times <= stop) for name, each in self._rows.items()}
        if min(each.sum() for each in chosen.values()) < _FEWEST_ROWS:
            raise UserError(
                f"--train {shown_time(start)}:{shown_time(stop)} holds hardly any of the behaviour, "
                f"which runs from {shown_time(self.start)} to {shown_time(self.stop)} s."
            )
        rows = {name: Series(*(part[chosen[name]] for part in each)) for name, each in self._rows.items()}
        return type(self)(rows, self.periods)

    def circle(self, name: str) -> list[float]:
        """Gives where a circular variable's turn starts, and its length. It starts at zero, unless it goes below."""
        period = self.periods[name]
        return [-period / 2 if self.series[name].values.min() < 0 else 0.0, period]

    def _unwrapped(self, name: str, times: np.ndarray) -> np.ndarray:
        own, values = self.series[name]
        return np.interp(times, own, np.unwrap(values, period=self.periods[name]) if name in self.periods else values)

    def at(self, times: np.ndarray, circles: Mapping[str, list[float]]) -> np.ndarray:
        """Returns the shape (variables, times), with NaN where a value is not known."""
        found = []
        for name, (own, _) in self.series.items():
            values, gaps = self._unwrapped(name, times), np.diff(own)
            if name in circles:
                middle = circles[name][0] + circles[name][1] / 2
                values = middle + wrapped(values - middle, circles[name][1])
            gap = gaps[np.clip(np.searchsorted(own, times, "right") - 1, 0, len(gaps) - 1)]
            inside = (times >= own[0] - _SLACK_S) & (times <= own[-1] + _SLACK_S)
            found.append(np.where(inside & (gap <= max(_LONGEST_GAP * np.median(gaps), 0.5)), values, np.nan))
        return np.array(found)

    def usable(self, times: np.ndarray, min_speed: float) -> np.ndarray:
        """Says of evenly spaced `times` whether the value is known, and moves at least that fast."""
        known = ~np.isnan(self.at(times, {})).any(axis=0)
        if not min_speed:
            return known
        from scipy.ndimage import gaussian_filter1d

        step = (times[-1] - times[0]) / (len(times) - 1)
        paths = gaussian_filter1d(
            [self._unwrapped(name, times) for name in self.series], _SMOOTHING_S / step, mode="nearest"
        )
        return known & (np.linalg.norm(np.gradient(paths, step, axis=1), axis=0) >= min_speed)


def _named(table: SeriesTable, name: str) -> str:
    by_case = {each.casefold(): each for each in table.names}
    if name not in table.names and str(name).casefold() not in by_case:
        raise unknown("column of the behaviour", name, table.names)
    return name if name in table.names else by_case[name.casefold()]


def _period(name: str, given: float | str) -> float:
    try:
        length = float(given)
    except (TypeError, ValueError):
        length = np.nan
    if not 0 < length < np.inf:
        raise UserError(f"The period of {name} must be a positive number, not {given!r}.")
    return length


def _choice_needed(table: SeriesTable) -> UserError:
    return UserError(
        f"One or two variables can be decoded. Choose with --variable from: {', '.join(table.names[:12])}."
    )


def _rows(table: SeriesTable, names: Sequence[str], most: int = 2) -> tuple[dict[str, Series], list[str]]:
    if not 1 <= len(names) <= most:
        raise _choice_needed(table)
    rows = {name: each.without_gaps() for name, each in table.read(names).items()}
    return rows, list(table.notices)


def _rows_without_counters(table: SeriesTable, periods: Mapping[str, float]) -> tuple[dict[str, Series], list[str]]:
    try:
        rows, notices = _rows(table, table.names, _MOST_SURVEYED)
    except UserError as error:
        if 1 < len(table.names) <= _MOST_SURVEYED:
            raise UserError(f"{error} --variable chooses the columns.") from None
        raise
    for name in [name for name, each in rows.items() if name not in periods and tracker.is_counter(each)]:
        notices.append(f"Left out column {name!r}, which counts frames or time. --variable {name!r} decodes it.")
        del rows[name]
    if not 1 <= len(rows) <= 2:
        raise UserError(" ".join([str(_choice_needed(table)), *notices]))
    return rows, notices
