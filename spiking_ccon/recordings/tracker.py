"""What a tracker writes that is no plain value: lost frames, counters, and angles that wrap.

Every rule here compares a variable with itself, so none depends on its unit.
"""

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.recordings.series import Series

_FEWEST_LEVELS = 10  # A variable with fewer values may jump between any two.
_MOST_LOST = 0.45


def lost_values(values: np.ndarray) -> list[float]:
    """Finds the repeated values, beyond all the others, that the variable jumps both to and from."""
    lost: list[float] = []
    while len(values) and (found := [each for each in (values.max(), values.min()) if _marks_lost(values, each)]):
        lost += map(float, found)
        values = values[~np.isin(values, found)]
    return lost


def _marks_lost(values: np.ndarray, mark: float) -> bool:
    is_mark = values == mark
    inner = values[(values > values.min()) & (values < values.max())]
    if is_mark.mean() > _MOST_LOST or len(np.unique(inner)) < _FEWEST_LEVELS:
        return False
    if np.abs(values[~is_mark] - mark).min() > 2 * np.ptp(inner):
        return True
    steps = np.abs(np.diff(inner))
    jump = max(3 * np.quantile(steps[steps > 0], 0.9), 0.05 * np.ptp(inner))
    before, after = values[:-1][is_mark[1:] & ~is_mark[:-1]], values[1:][is_mark[:-1] & ~is_mark[1:]]
    sides = [np.abs(each - mark) for each in (before, after) if len(each)]
    return bool(is_mark.sum() > 1 and all(np.median(each) > jump for each in sides))


def is_counter(series: Series) -> bool:
    """Says whether it only counts frames or time, though perhaps with frames dropped."""
    steps = np.diff(series.values)
    if len(steps) < _FEWEST_LEVELS or (steps <= 0).any():
        return False
    return bool(np.median(steps) == 1 or np.corrcoef(series.times, series.values)[0, 1] > 0.9999)


def wraps(values: np.ndarray) -> bool:
    """Says whether it jumps from one end of its range to the other, and otherwise moves by small steps."""
    if len(np.unique(values)) < 2 * _FEWEST_LEVELS:
        return False
    steps = np.abs(np.diff(values)) / np.ptp(values)
    return bool((steps > 0.8).sum() > 1 + ((steps > 0.3) & (steps < 0.7)).sum() / 2)


def check_period(name: str, values: np.ndarray, period: float) -> None:
    """An angle may fill its period, use a part of it, or be unwrapped and run on smoothly over many turns."""
    turns = np.ptp(values) / period
    is_smooth = np.quantile(np.abs(np.diff(values)), 0.99) < period / 4 and not wraps(values)
    could_be_degrees = period < 7 and np.ptp(values) > 90 and values.min() >= -180 and values.max() <= 360
    too_short = turns > 1.05 and (could_be_degrees or not is_smooth)
    too_long = turns < 0.05 or (turns < 0.9 and wraps(values))
    if too_short or too_long:
        raise UserError(
            f"{name} runs from {values.min():.4g} to {values.max():.4g}, which is {turns:.2g} periods of {period:g}. "
            "Give the period in the unit of the values: 360 for degrees, or 6.283185 for radians."
        )
