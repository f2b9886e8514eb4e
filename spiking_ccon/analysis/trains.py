"""What a run recorded, as one train or trace per neuron and window."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.records.activity import where
from spiking_ccon.records.results import Record

if TYPE_CHECKING:
    import neo


@dataclass(frozen=True)
class Train:
    role: str
    circuit: int
    circuit_name: str
    neuron: int
    window: int
    times_s: np.ndarray  # in order
    start_s: float
    stop_s: float

    @property
    def name(self) -> str:
        return f"{self.role} {self.neuron} of circuit {self.circuit}"

    def annotations(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("role", "circuit", "circuit_name", "neuron", "window")}

    def to_neo(self) -> "neo.core.BaseNeo":
        import neo

        return neo.SpikeTrain(
            self.times_s, self.stop_s, "s", t_start=self.start_s, name=self.name, **self.annotations()
        )


@dataclass(frozen=True)
class Trace:
    """One neuron's recorded variable in one window."""

    name: str
    annotations: dict[str, object]
    unit: str
    times_s: np.ndarray
    values: np.ndarray

    @property
    def rate_hz(self) -> float | None:
        """None unless the readings are evenly spaced."""
        steps = np.diff(self.times_s)
        return float(1 / steps.mean()) if len(steps) and np.ptp(steps) < 1e-6 * steps.mean() else None

    def to_neo(self) -> "neo.core.BaseNeo":
        import neo
        import quantities

        shared = {"units": self.unit or "dimensionless", "name": self.name, **self.annotations}
        if self.rate_hz is None:
            return neo.IrregularlySampledSignal(self.times_s, self.values, time_units="s", **shared)
        timing = {"sampling_rate": self.rate_hz * quantities.Hz, "t_start": self.times_s[0] * quantities.s}
        return neo.AnalogSignal(self.values, **timing, **shared)


def trains(run: Record) -> list[Train]:
    """Silent neurons of a recorded circuit get an empty train."""
    found = []
    for window in range(len(run.activity.windows.get("start", ()))):
        tables = {role: where(table, table["window"] == window) for role, table in run.activity.spikes.items()}
        for circuit in sorted({each for table in tables.values() for each in np.unique(table["circuit"]).tolist()}):
            own = {role: where(table, table["circuit"] == circuit) for role, table in tables.items()}
            times = np.concatenate([each["time_s"] for each in (tables if run.shared_clock else own).values()])
            span, name = (float(times.min()), float(times.max())), run.circuit_name(circuit)
            for role, table in own.items():
                order, size = np.lexsort((table["time_s"], table["neuron"])), run.activity.size(role, circuit)
                pieces = np.split(table["time_s"][order], np.searchsorted(table["neuron"][order], np.arange(1, size)))
                found += [
                    Train(role, circuit, name, neuron, window, piece, *span)
                    for neuron, piece in enumerate(pieces[:size])
                ]
    return found


def traces(run: Record) -> list[Trace]:
    found = []
    for role, table in run.activity.variables.items():
        keys = np.column_stack([table[name] for name in ("window", "circuit", "neuron")])
        order = np.lexsort((table["time_s"], *keys.T[::-1]))
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1) if len(order) else ():
            window, circuit, neuron = keys[rows[0]].tolist()
            for variable, unit in run.activity.units[role].items():
                about = {"role": role, "circuit": circuit, "neuron": neuron, "window": window, "variable": variable}
                name = f"{variable} of {role} {neuron} of circuit {circuit}"
                found.append(Trace(name, about, unit, table["time_s"][rows], table[variable][rows]))
    return found


def neo_block(run: Record) -> "neo.Block":
    import neo

    block = neo.Block(name=run.job, source=run.source, circuit=run.circuit, seed=str(run.seed))
    members: dict[int, list[neo.SpikeTrain]] = {}
    for each in (each.to_neo() for each in (*trains(run), *traces(run))):  # type: ignore[attr-defined]
        members.setdefault(each.annotations["window"], []).append(each)
    for window, own in sorted(members.items()):
        block.segments.append(segment := neo.Segment(name=f"window {window}"))
        segment.add(*own)
    return block
