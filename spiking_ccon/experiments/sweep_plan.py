"""A sweep file as a list of points, and the measurements at one point."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from spiking_ccon._system.cache_folder import digest
from spiking_ccon.aliases import BoundsLike
from spiking_ccon.analysis.diagnostics import diagnose
from spiking_ccon.analysis.operations import event_counts
from spiking_ccon.config import KINDS, Circuit
from spiking_ccon.errors import UserError, checked_seed, unknown, whole_number
from spiking_ccon.jobs.learn import learn
from spiking_ccon.jobs.sample import sample
from spiking_ccon.presets import load_circuit, presets, read_toml
from spiking_ccon.targets.resolve import resolve_target
from spiking_ccon.version import __version__

MAX_POINTS = 100_000
_Result = TypeVar("_Result")
_OPTIONS = {
    "sample": ("target", "circuit", "chains", "proposals", "start", "bounds"),
    "learn": ("source", "circuit", "engine", "target", "drop", "keep", "label_case"),
}


@dataclass(frozen=True)
class Point:
    coordinates: dict[str, object]  # its place in the grid
    seed: int
    circuit: Circuit
    options: dict[str, object]
    source_stamp: object = None  # changes when the source's file does

    @property
    def key(self) -> str:
        """A point that another release measured is measured again, since its figures may have another meaning."""
        return digest(
            repr((__version__, self.seed, self.circuit.settings(), sorted(self.options.items()), self.source_stamp))
        )


def read_plan(file: Path) -> list[Point]:
    content = read_toml(file)
    try:
        return _points(content, file.parent)
    except UserError as error:
        raise UserError(f"{file}: {error}") from None


def _points(content: dict[str, object], folder: Path) -> list[Point]:
    job = str(content.pop("command", "")).lower()
    if job not in _OPTIONS:
        raise UserError('A sweep needs command = "sample" or command = "learn".')
    seeds, fixed, grid = content.pop("seeds", 3), content.pop("set", {}), content.pop("grid", {})
    seeds = (
        [checked_seed(each) for each in seeds]
        if isinstance(seeds, list)
        else range(whole_number("seeds", seeds, 1, MAX_POINTS))
    )
    for key in content:
        if key not in _OPTIONS[job]:
            raise unknown("key", key, [*_OPTIONS[job], "command", "seeds", "set", "grid"])
    if (
        not isinstance(fixed, dict)
        or not isinstance(grid, dict)
        or not all(isinstance(each, list) and each for each in grid.values())
    ):
        raise UserError("[set] gives a parameter one value, and [grid] a list of values, as in jitter_ms = [0, 1].")
    if not 0 < (count := math.prod(map(len, grid.values())) * len(seeds)) <= MAX_POINTS:
        raise UserError(f"The sweep has {count:,} points; it must have from 1 to {MAX_POINTS:,}.")

    points = []
    for values in itertools.product(*grid.values()):
        coordinates = dict(zip(grid, values, strict=True))
        options = content | {key: value for key, value in coordinates.items() if key in _OPTIONS[job]}
        changes = fixed | {key: value for key, value in coordinates.items() if key not in _OPTIONS[job]}
        name = str(options.pop("circuit", "default"))
        circuit = load_circuit(
            KINDS[job],
            name if name.lower() in presets() or not (folder / name).is_file() else folder / name,
            changes,
        )
        if not isinstance(subject := options.get(_OPTIONS[job][0]), str):
            raise UserError(f'A sweep of `{job}` needs {_OPTIONS[job][0]} = "...".')
        stamp = None
        if job == "sample":
            resolve_target(subject, cast(BoundsLike | None, options.get("bounds")))
        elif (path := folder / subject).is_file():
            options["source"], stamp = str(path.resolve()), (path.stat().st_size, path.stat().st_mtime)
        points += [Point(coordinates, seed, circuit, options, stamp) for seed in dict.fromkeys(seeds)]
    return points


def _run(job: Callable[..., _Result], point: Point) -> _Result:
    """The job checks the options, which came from a file."""
    return job(circuit=point.circuit, seed=point.seed, **point.options)


def measure(point: Point) -> dict[str, float]:
    if point.circuit.job == "learn":
        learned = _run(learn, point)
        timing = (
            {"seconds_per_row": learned.activity.duration_s / len(learned.scored)} if learned.activity.neurons else {}
        )
        return {
            "accuracy": learned.accuracy,
            "log_loss": learned.log_loss,
            "acceptance": learned.acceptance,
        } | timing
    run = _run(sample, point)
    checked = diagnose(run)
    found: dict[str, float] = {"converged": checked.converged}
    if checked.distance is not None:
        found |= {"bias": checked.distance, "sampling_noise": checked.sampling_noise or 0}
    ess = min(each.ess for each in checked.variables.values())
    return found | {
        "ess_per_spike": ess / max(event_counts(run)["spikes"], 1),
        "ess_per_second": ess / float(run.activity.duration_s * len(next(iter(run.draws.values())))),
        "acceptance": run.acceptance,
    }
