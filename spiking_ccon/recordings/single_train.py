"""One recorded unit's intervals, which can drive the sampler."""

import dataclasses
import itertools
import os
import re
from pathlib import Path

import numpy as np

from spiking_ccon.aliases import SpikesLike
from spiking_ccon.errors import UserError
from spiking_ccon.recordings.clock import UNIT_HINT, SpikeClock
from spiking_ccon.recordings.nwb_files import is_nwb
from spiking_ccon.recordings.reader import read_spikes
from spiking_ccon.tables.options import Reading
from spiking_ccon.tables.table_file import TableFile

FEWEST_SPIKES, MOST_SPIKES = 20, 5_000_000


def spike_intervals(
    source: SpikesLike, clock: SpikeClock, reading: Reading = Reading()
) -> tuple[np.ndarray, list[str]]:
    """Returns the intervals in seconds, and the reader's notices."""
    if isinstance(source, str | os.PathLike) and not is_nwb(source) and _is_one_column(source, reading):
        reading = dataclasses.replace(reading, separator=";")
    spikes = read_spikes(source, clock, reading)
    if len(spikes.units) > 1:
        raise UserError(f"{spikes.name} has {len(spikes.units):,} units. Give the times of one, with one per line.")
    if not spikes.came_in_order:
        raise UserError(
            "The spike times go backwards. Give the times of one neuron in one trial, in order, and not its intervals."
        )
    times = np.unique(spikes.times)
    if not FEWEST_SPIKES <= len(times) <= MOST_SPIKES:
        raise UserError(f"The train has {len(times):,} distinct spikes; it needs {FEWEST_SPIKES} to {MOST_SPIKES:,}.")
    # An interval across time that was not recorded is not one of the neuron's.
    intervals = np.diff(times)[spikes.recorded(times[:-1], times[1:]) & spikes.heard.cover(times[:-1], times[1:])]
    if len(intervals) + 1 < FEWEST_SPIKES:
        raise UserError(f"Only {len(intervals):,} of the train's intervals lie within the time that was recorded.")
    low, high = (1e-4, 100) if clock.is_named else (1e-3, 5)
    if not low <= intervals.mean() <= high:
        raise UserError(f"As they were read, these spikes are {intervals.mean():.3g} s apart on average. {UNIT_HINT}")
    return intervals, spikes.notices


def _is_one_column(path: str | os.PathLike[str], reading: Reading) -> bool:
    """In one unit's file 11,5 is one time, unless a header has two names or 11 numbers the unit or the row."""
    if reading.separator or not Path(path).expanduser().is_file():
        return False
    lines = itertools.islice(TableFile(os.fspath(path), reading.encoding, "\x1f").lines(), 300)
    texts = [text for _, row in lines if (text := "\t".join(map(str, row)).strip()) and not text.startswith("#")]
    titles = list(itertools.takewhile(lambda text: not re.match(r"[-+.\d]", text), texts))
    if not all(re.fullmatch(r"[-+.\deE]+|-?\d+,\d+", text) for text in texts[len(titles) :]):
        return False
    steps = set(np.diff([int(text.partition(",")[0]) for text in texts[len(titles) :] if "," in text]))
    has_two_names = any(re.fullmatch(r"[^,]*,[^ ,][^,]*", text) for text in titles[-1:])
    return not steps or not (has_two_names or steps in ({0}, {1}))
