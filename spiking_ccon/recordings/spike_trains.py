"""Spikes from Python's containers that hold a train of times per unit, Neo's among them."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.recordings.clock import SpikeClock, are_whole, in_seconds, own_seconds
from spiking_ccon.recordings.epochs import Epochs
from spiking_ccon.recordings.spikes import Spikes, ordered
from spiking_ccon.tables import cells

NamedTrain = tuple[object, object]


def spikes_of_trains(
    name: str, trains: Sequence[NamedTrain], clock: SpikeClock, observed: Sequence[Epochs] = ()
) -> Spikes:
    names = [str(cells.spelling(cells.typed_cell(each))) for each, _ in trains]
    if len(set(names)) < len(names):
        raise UserError(f"Two units of {name} have the same name.")
    times, may_count_samples = [], not clock.sample_rate
    for _, train in trains:
        own = own_seconds(train)
        ticks = _one_list(train if own is None else own)
        times.append(clock.seconds(ticks) if own is None else ticks)
        may_count_samples = may_count_samples and own is None and are_whole(ticks)
    if not observed and all(hasattr(train, "t_start") for _, train in trains):
        observed = shared([[observed_span(train)] for _, train in trains])
    unit = np.repeat(np.arange(len(names)), list(map(len, times)))
    spikes = ordered(name, names, unit, np.concatenate([[], *times]), observed)
    return dataclasses.replace(spikes, may_count_samples=may_count_samples)


def _one_list(train: object) -> np.ndarray:
    try:
        ticks = np.asarray(train.compressed() if isinstance(train, np.ma.MaskedArray) else train, dtype=float)
    except (TypeError, ValueError):
        raise UserError("Spike times must be numbers.") from None
    if ticks.ndim != 1:
        raise UserError("Each unit's spike times must be one list of numbers.")
    return ticks


def span_of(train: object) -> tuple[float, float]:
    """Gives the seconds for which a Neo train was recorded."""
    start, stop = (float(in_seconds(getattr(train, end))) for end in ("t_start", "t_stop"))
    return start, stop


def observed_span(train: object) -> tuple[float, float]:
    """Neo demands a stop, so people give the last spike's time. Such a stop says nothing of when recording ended."""
    start, stop = span_of(train)
    return start, np.inf if stop in in_seconds(train) else stop


def shared(spans: Sequence[Sequence[tuple[float, float]] | np.ndarray]) -> list[Epochs]:
    """Makes each unit's spans into epochs. Units with the same spans share one object, which is looked at once."""
    known: dict[bytes, Epochs] = {}
    found = []
    for each in spans:
        key = np.asarray(each, dtype=float).tobytes()
        if key not in known:
            known[key] = Epochs.of(each)
        found.append(known[key])
    return found


def train_names(groups: Sequence[Sequence[object]]) -> list[list[object]] | None:
    """Gives Neo's ids or names, if one kind of them tells the trains of every group apart."""
    notes = [
        [{"name": getattr(train, "name", None), **getattr(train, "annotations", {})} for train in group]
        for group in groups
    ]
    for key in ("unit_id", "name", "id", "unit"):
        names = [[each.get(key) for each in group] for group in notes]
        if all(None not in group and len(set(map(str, group))) == len(group) for group in names):
            return names
    return None
