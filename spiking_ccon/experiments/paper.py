"""The CCON paper's evaluation, on the reference engine."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from spiking_ccon._system.progress import Progress, silent
from spiking_ccon.config import CconCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.experiments import peers
from spiking_ccon.experiments.paper_streams import DRIFTING, NAMES, paper_stream
from spiking_ccon.experiments.workers import completed
from spiking_ccon.jobs.classifier import CCON
from spiking_ccon.jobs.feeding import Feeder
from spiking_ccon.model.ccon.paper import recognition
from spiking_ccon.model.ccon.scaling import range_scaling
from spiking_ccon.model.ccon.state import WEIGHT
from spiking_ccon.presets import load_circuit
from spiking_ccon.records.results import predicted_classes
from spiking_ccon.reference.particle_filter import RESAMPLING, ParticleFilter
from spiking_ccon.streams.any_source import array_stream
from spiking_ccon.streams.rows import Rows

if TYPE_CHECKING:
    from river.base import Classifier

IMH: dict[str, dict[str, int]] = {
    f"IMH, {hidden} hidden, {rows} per class": {"hidden": hidden, "rows_per_class": rows}
    for hidden in (3, 7)
    for rows in (1, 7)
}
PRESET = "IMH, 7 hidden, 7 per class"
LITERAL = "IMH as printed"
DEFAULT = "Our default circuit"
# The paper tried six of these eight. We leave out the two dearest, with 500 particles and 50 moves.
FILTERS = {
    f"Filter, {particles} particles, {resampling}, {moves} per row": (particles, resampling, moves)
    for particles, moves in ((50, 1), (500, 1), (50, 50))
    for resampling in RESAMPLING
}
_QUICK_ROWS = 400
_LOGGED_ROWS = 11


# It has a row of the stream, and each circuit's match with it before and after learning.
LogEntry = TypedDict(
    "LogEntry", {"row": int, "class": str, "new": bool, "before": dict[str, float], "after": dict[str, float]}
)


@dataclass
class PaperResults:
    seeds: int
    quick: bool
    peers: list[str]
    hits: dict[str, dict[str, np.ndarray]]  # by method and stream: (seeds, rows)
    wine_log: list[LogEntry]


def run_paper(folder: Path | None = None, quick: bool = False, progress: Progress = silent) -> PaperResults:
    if folder is not None and not folder.is_dir():
        raise UserError(f"There is no folder {folder}.")
    rivals = peers.paper_peers()
    progress("Reading the streams", 0, None)
    streams = {name: paper_stream(name, folder) for name in NAMES}
    streams = {name: rows[:_QUICK_ROWS] if quick and name not in DRIFTING else rows for name, rows in streams.items()}
    methods: dict[str, Callable[[Rows, int], np.ndarray]] = {
        **{name: functools.partial(_ccon, "paper", changes) for name, changes in IMH.items()},
        LITERAL: functools.partial(_ccon, "paper", {"bandwidth_floor": 0}),
        **{name: functools.partial(_ccon, "paper", {}, filtering=settings) for name, settings in FILTERS.items()},
        **{name: functools.partial(_peer, build) for name, build in rivals.items()},
        DEFAULT: functools.partial(_ccon, "default", {}),
    }
    seeds = 3 if quick else 10
    # Methods alternate, so that River's Python and our compiled code share the cores.
    tasks = list(itertools.product(range(seeds), streams, methods))
    hits = {
        method: {name: np.zeros((seeds, len(rows)), dtype=bool) for name, rows in streams.items()} for method in methods
    }
    for done, ((seed, name, method), future) in enumerate(
        completed(lambda task: methods[task[2]](streams[task[1]], task[0]), tasks), 1
    ):
        hits[method][name][seed] = future.result()
        progress("Running", done, len(tasks))
    return PaperResults(seeds, quick, list(rivals), hits, wine_log(streams["wine"]))


def _ccon(
    preset: str, changes: dict[str, int], rows: Rows, seed: int, filtering: tuple[int, str, int] | None = None
) -> np.ndarray:
    model = CCON(load_circuit(CconCircuit, preset, changes), "reference", seed)
    if filtering:
        model.backend = ParticleFilter(model.learner.circuit, seed, *filtering)
    feeder = Feeder(model)
    steps = feeder.steps(array_stream(rows.values, rows.labels, feeder.known()))
    return np.concatenate([predicted_classes(record.rates) == labels for _, labels, record, _ in steps])


def _peer(build: "Callable[[int], Classifier]", rows: Rows, seed: int) -> np.ndarray:
    return peers.prequential(build(seed), rows)[0]


def wine_log(rows: Rows) -> list[LogEntry]:
    """Section 3.1: how each circuit recognises each of the first rows, before and after learning it."""
    model = CCON("paper", "reference")
    learner = model.learner.with_ranges([rows])
    mean, gain, _ = range_scaling(rows.values.min(axis=0), rows.values.max(axis=0), 0)
    scaled = (rows.values - mean) * gain
    layout = learner.rule.layout(len(rows.columns))
    log: list[LogEntry] = []
    for number in range(_LOGGED_ROWS):
        row = rows[number : number + 1]
        known = len(learner.classes)
        learner, block = learner.prepared(row, next(learner.plan(row, known))[2])
        start = learner.state
        learner.state, _ = model.backend.learn(start, block)
        before, after = (
            {
                str(name): recognition(weights, layout, scaled[number])
                for name, weights in zip(learner.classes, synapses[WEIGHT], strict=True)
            }
            for synapses in (start.synapses, learner.state.synapses)
        )
        log.append(
            {
                "row": number + 1,
                "class": str(row.labels[0]),
                "new": len(learner.classes) > known,
                "before": before,
                "after": after,
            }
        )
    return log
