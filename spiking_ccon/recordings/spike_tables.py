"""Spikes from a table with a row per spike: which column is the time, and which columns name the unit."""

import dataclasses
import re

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.recordings.clock import SpikeClock, are_whole
from spiking_ccon.recordings.spikes import MAX_SPIKES, Spikes, ordered
from spiking_ccon.tables import cells
from spiking_ccon.tables.numeric import NumericTable, unit_in_name

_SAMPLE_NAMES = r"(spike[ _]?)?sample(s|[ _]?(index|indices|numbers?))?"
TIME_NAMES = ("(spike[ _]?)?time(stamp)?s?", "t", _SAMPLE_NAMES)
_SUFFIX = "s?([ _]?(id|name|index|number|num|no))?s?"
# The first kind that a table has gives the units their names. The others count where they tell two units apart.
_UNIT_NAMES = (
    f"(spike[ _]?)?(unit|neuron|cell|cluster|clu|sender|sua){_SUFFIX}",
    "gid|ids?|i",
    f"(channel|chan|ch|tetrode|tt|electrode|shank|probe|group|area|region){_SUFFIX}",
)
_MOST_GROUPS = 256  # A column with more values than this is a measurement, and names no tetrode or probe.


def spikes_of_table(table: NumericTable, clock: SpikeClock) -> Spikes:
    found, words = table.mixed(table.names, 2 * MAX_SPIKES, optional=_not_understood(table))
    filled = [name for name in found if not np.isnan(found[name]).all()]
    time = table.find(*TIME_NAMES) or _unnamed_time(table, {name: found[name] for name in filled}, words)
    if time in words:
        raise UserError(f"Column {time!r} of {table.name} must hold times, and holds text.")
    candidates = [name for name in filled if name != time and not _is_row_index(table, name, found[name])]
    naming = _naming_columns(table, candidates, found)
    used, names, unit = _units(table, naming, found, words)
    others = [name for name in candidates if name not in naming]
    for name in others:
        _check_names_no_unit(table, name, found[name], unit, found[time])

    spikes = ordered(table.name, names, unit, _clock_of(table, time, clock).seconds(found[time]))
    notices = list(table.notices)
    if len(used) > 1:
        notices.append(f"A unit is known by its {' and its '.join(used)}, as in {spikes.units[0]!r}.")
    unused = [name for name in table.names if name not in (time, *used) and not name.startswith("column ")]
    if unused := [name for name in unused if table.has_header or name in filled]:
        notices.append(f"The spikes' column(s) {', '.join(map(repr, unused[:12]))} are not used.")
    is_plain = not (unit_in_name(time) or clock.sample_rate)
    return dataclasses.replace(spikes, notices=notices, may_count_samples=is_plain and are_whole(found[time]))


def _not_understood(table: NumericTable) -> list[str]:
    """Lists the columns that the spikes can be read without, so that a fault in one of them stops nothing."""
    known = [name for name in table.names if any(_is_named(name, each) for each in _UNIT_NAMES)]
    time = table.find(*TIME_NAMES)
    return [name for name in table.names if name not in (time, *known)] if time and known else []


def _is_named(name: str, spelling: str) -> bool:
    return bool(re.fullmatch(spelling, name, re.IGNORECASE))


def _is_row_index(table: NumericTable, name: str, values: np.ndarray) -> bool:
    """An index may have been sorted or filtered with its rows, but it never repeats."""
    if table.has_header and name.startswith("column "):
        return len(table.names) > 2 or len(np.unique(values)) == len(values)
    return len(values) >= 10 and are_whole(values) and len(np.unique(values)) == len(values)


def _unnamed_time(table: NumericTable, found: dict[str, np.ndarray], words: dict[str, list[str]]) -> str:
    shown = [name for name in found if not (table.has_header and name.startswith("column "))]
    if len(shown) > 2:
        raise UserError(
            f"{table.name} must have a row per spike, and two columns or two named unit and time. "
            f"It has: {', '.join(table.names[:12])}."
        )
    numeric = [name for name in shown if name not in words and name != table.find(*_UNIT_NAMES)]
    fractional = [name for name in numeric if not are_whole(found[name])]
    if len(candidates := fractional or numeric) != 1:
        raise UserError(
            f"It is not clear which column of {table.name} is the time: both hold "
            f"{'fractions' if fractional else 'whole numbers' if candidates else 'text'}. "
            "Add a header: unit,time or time,unit."
        )
    return candidates[0]


def _naming_columns(table: NumericTable, candidates: list[str], found: dict[str, np.ndarray]) -> list[str]:
    # Their order in the file must not matter, since a model finds its units by name.
    naming = [name for kind in _UNIT_NAMES for name in sorted(candidates, key=str.lower) if _is_named(name, kind)]
    if naming or not candidates:
        return naming
    if len(candidates) > 1 or (not are_whole(found[candidates[0]]) and len(np.unique(found[candidates[0]])) > 1000):
        raise UserError(
            f"It is not clear which column of {table.name} names the unit: {', '.join(candidates[:12])}. "
            "Call it unit, or delete these columns if all the spikes are one unit's."
        )
    return candidates


def _units(
    table: NumericTable, naming: list[str], found: dict[str, np.ndarray], words: dict[str, list[str]]
) -> tuple[list[str], list[str], np.ndarray]:
    """Returns the columns that tell units apart, the units' names, and each spike's index into those."""
    used: list[str] = []
    unit, firsts = np.zeros(len(next(iter(found.values()))), dtype=np.int64), np.zeros(1, dtype=int)
    for name in naming:
        if (missing := np.isnan(found[name])).any():
            raise UserError(f"{table.name} has a spike without a {name}, in row {missing.argmax() + 1} of the data.")
        values, index = np.unique(found[name], return_inverse=True)
        _, finer_firsts, finer = np.unique(unit * len(values) + index, return_index=True, return_inverse=True)
        if not used or len(finer_firsts) > len(firsts):
            used, unit, firsts = [*used, name], finer, finer_firsts
    used.reverse()  # A name then goes from the larger group to the unit, as in tetrode/cluster.

    def spelled(name: str, row: int) -> str:
        value = float(found[name][row])
        return words[name][int(value)] if name in words else str(cells.spelling(value))

    return used, ["/".join(spelled(name, row) for name in used) or "0" for row in firsts], unit


def _check_names_no_unit(
    table: NumericTable, name: str, values: np.ndarray, unit: np.ndarray, times: np.ndarray
) -> None:
    """A condition holds for a while. A few values between which a unit's spikes keep changing may be several units."""
    if not are_whole(values) or np.isnan(values).any() or not 1 < len(np.unique(values)) <= _MOST_GROUPS:
        return
    by_time = np.argsort(times, kind="stable")
    by_unit = by_time[np.argsort(unit[by_time], kind="stable")]
    if min(_lone_values(values[order]) for order in (by_time, by_unit)) > 0.01 * len(values) + 5:
        raise UserError(
            f"Column {name!r} of {table.name} is not understood, and it may tell units apart. Call it group if it "
            "does, and else delete it. If it numbers trials, put all spikes on one clock."
        )


def _lone_values(values: np.ndarray) -> int:
    """Counts the values that differ from both of their neighbours."""
    changes = np.diff(values) != 0
    return int((changes[1:] & changes[:-1]).sum())


def _clock_of(table: NumericTable, time: str, clock: SpikeClock) -> SpikeClock:
    if _is_named(time, _SAMPLE_NAMES) and not clock.sample_rate:
        raise UserError(f"Column {time!r} of {table.name} holds sample numbers. Give --sample-rate HZ.")
    if not (own := unit_in_name(time)):
        return clock
    if clock not in (SpikeClock(), SpikeClock(own)):
        raise UserError(f"Column {time!r} of {table.name} names its unit. Leave out --spike-unit and --sample-rate.")
    return SpikeClock(own)
