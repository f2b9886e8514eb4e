"""Neo segments as trials. They are laid end to end, far apart, since each may have a clock of its own."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.recordings.clock import in_seconds
from spiking_ccon.recordings.spike_trains import observed_span, shared, span_of, train_names
from spiking_ccon.recordings.spikes import Spikes, ordered

if TYPE_CHECKING:
    import neo


def segments_in(source: object) -> "list[neo.Segment] | None":
    """Finds the segments of a block, of a list, or of a pair of either with its labels."""
    if isinstance(source, tuple) and len(source) == 2 and not hasattr(source[0], "spiketrains"):
        source = source[0]
    if hasattr(source, "segments"):
        source = list(source.segments)
    elif type(source).__name__ == "ObjectList":
        source = list(source)  # type: ignore[call-overload]
    is_list = isinstance(source, Sequence) and len(source) and hasattr(source[0], "spiketrains")
    return list(source) if is_list else None  # type: ignore[call-overload]


def spikes_and_trials(segments: "list[neo.Segment]", labels: object) -> tuple[Spikes, dict[str, object]]:
    """A trial starts with its trains. If all start before zero, they are aligned to zero, so that is the start."""
    trains = [list(each.spiketrains) for each in segments]
    spans = [np.reshape([span_of(train) for train in each], (-1, 2)) for each in trains]
    filled = [each for each in spans if len(each)]
    is_aligned = all(each.min() < 0 < each.max() for each in filled)
    origins = np.array([0 if is_aligned or not len(each) else each.min() for each in spans])
    gap = 2.0 ** np.ceil(np.log2(4 * max(map(np.ptp, filled), default=0) + 1))
    starts = gap * np.arange(len(segments))

    numbers: dict[str, int] = {}
    observed: dict[int, list[tuple[float, float]]] = {}
    units, times = [], []
    for trial, names in enumerate(_names(trains)):
        for name, train in zip(names, trains[trial], strict=True):
            number = numbers.setdefault(str(name), len(numbers))
            span = np.minimum(np.subtract(observed_span(train), origins[trial]), gap / 2)
            observed.setdefault(number, []).append(span + starts[trial])
            times.append(np.sort(in_seconds(train)) - origins[trial] + starts[trial])
            units.append(np.full(len(train), number))
    unit, epochs = np.concatenate([[], *units]).astype(int), shared(list(observed.values()))
    spikes = ordered("the segments", list(numbers), unit, np.concatenate([[], *times]), epochs)

    notices = []
    if is_aligned:
        notices.append("The segments start before time 0, so the window counts from time 0.")
    if any(len(each) < len(numbers) for each in trains):
        notices.append("A unit without a train in a segment was not recorded there. An empty train says it was silent.")
    lengths = np.array([each.max() if len(each) else np.nan for each in spans]) - origins
    table: dict[str, object] = {
        "start_time": starts,
        "stop_time": starts + np.nan_to_num(lengths, nan=np.nanmax(lengths)),
    }
    if labels is None:
        keys = dict.fromkeys(key for each in segments for key in each.annotations if key not in table)
        table |= {key: [each.annotations.get(key) for each in segments] for key in keys}
    else:
        table["y"] = labels
    return dataclasses.replace(spikes, notices=notices), table


def _names(trains: list[list[object]]) -> Sequence[Sequence[object]]:
    if names := train_names(trains):
        return names
    if len(counts := {len(each) for each in trains if each}) > 1:
        raise UserError(
            f"The segments have from {min(counts)} to {max(counts)} trains without names, so it is not clear which is "
            "missing. Give each train its unit's name, or add an empty train where a unit was silent."
        )
    return [range(len(each)) for each in trains]
