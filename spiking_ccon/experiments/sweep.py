"""Runs a sweep, keeps each finished point, and writes the table and the plot."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spiking_ccon._system.files import staged_file
from spiking_ccon._system.progress import Progress, silent
from spiking_ccon.errors import SimulationError, UserError
from spiking_ccon.experiments.sweep_plan import Point, measure, read_plan
from spiking_ccon.experiments.workers import completed
from spiking_ccon.output.figures.panel import COLOURS, Panel, Series
from spiking_ccon.output.files.folder import check_job_folder, replacing
from spiking_ccon.output.files.pictures import save_panels
from spiking_ccon.output.text.csv_files import write_table
from spiking_ccon.output.text.wording import printable, short

Measured = Mapping[str, float | str]
_PLOTTED = {
    "bias": ("Bias (dashed: sampling noise; crosses: not converged)", "Kolmogorov-Smirnov distance"),
    "ess_per_spike": ("Efficiency", "Effective samples per spike"),
    "accuracy": ("Accuracy", "Share of rows"),
    "log_loss": ("Log loss", "Nats per row"),
}


@dataclass
class Sweep:
    points: list[Point]
    results: list[Measured]  # per point: its measurements, or its "error"

    @property
    def rows(self) -> list[dict[str, object]]:
        return [
            {**point.coordinates, "seed": point.seed, **result}
            for point, result in zip(self.points, self.results, strict=True)
        ]

    @property
    def errors(self) -> list[str]:
        return [str(result["error"]) for result in self.results if "error" in result]

    def over_seeds(self) -> list[tuple[dict[str, object], dict[str, tuple[float, float]]]]:
        """Per place in the grid: the mean of each measurement, and its standard error."""
        places: dict[str, tuple[dict[str, object], list[Measured]]] = {}
        for point, result in zip(self.points, self.results, strict=True):
            if "error" not in result:
                places.setdefault(repr(point.coordinates), (point.coordinates, []))[1].append(result)
        return [
            (place, {name: _mean_and_error([float(each[name]) for each in found if name in each]) for name in found[0]})
            for place, found in places.values()
        ]

    def table(self) -> tuple[str, list[str], list[list[str]]]:
        means = self.over_seeds()
        names = list(dict.fromkeys(name for _, found in means for name in found))
        rows = [
            [
                *map(printable, place.values()),
                *(_cell(name, *found[name]) if name in found else "" for name in names),
            ]
            for place, found in means
        ]
        return (
            "Mean ± standard error over the seeds",
            [*map(printable, self.points[0].coordinates), *names],
            rows,
        )


def _cell(name: str, mean: float, error: float) -> str:
    if name == "converged":
        return {0.0: "no", 1.0: "yes"}.get(mean, f"{mean:.0%} of the seeds")
    return f"{mean:.3g} ± {error:.1g}"


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    return float(np.mean(values)), float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0


def run_sweep(
    file: Path, out: Path, scheduler: str | None = None, overwrite: bool = False, progress: Progress = silent
) -> Sweep:
    points = read_plan(file)
    kept = {point.key: out / "points" / f"{point.key}.json" for point in points}
    results = {key: result for key, path in kept.items() if (result := _kept_result(path))}
    check_job_folder(out, overwrite or bool(results), "sweep")
    waiting = list({point.key: point for point in points if point.key not in results}.values())
    progress("Sweeping", len(results), len(kept))
    for point, future in completed(measure, waiting, scheduler):
        try:
            results[point.key] = future.result()
        except Exception as error:  # one point must not end the sweep
            results[point.key] = {
                "error": str(error) if isinstance(error, UserError | SimulationError) else repr(error)
            }
        else:
            with staged_file(kept[point.key]) as staged:
                staged.write_text(json.dumps(results[point.key]))
        progress("Sweeping", len(results), len(kept))

    sweep = Sweep(points, [results[point.key] for point in points])
    with replacing(out, "points") as staged:
        write_table(staged / "results.csv", sweep.rows)
        panels = _panels(sweep) or [Panel("No point finished", "", "")]
        save_panels(panels, staged / "sweep.png", (7, 3.4 * len(panels)))
    return sweep


def _kept_result(path: Path) -> Measured | None:
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError, TypeError):
        return None


def _panels(sweep: Sweep) -> list[Panel]:
    """The grid's first key runs along the x axis, and each combination of the others is a line."""
    means = sweep.over_seeds()
    along, *others = list(sweep.points[0].coordinates) or [""]
    ticks = list(dict.fromkeys(str(point.coordinates.get(along, "")) for point in sweep.points))
    panels = []
    for name, (title, unit) in _PLOTTED.items():
        lines: dict[str, list[tuple[float, ...]]] = {}
        for place, found in means:
            if name in found:
                label = ", ".join(f"{key}={short(place[key])}" for key in others)
                noise = found["sampling_noise"][0] if name == "bias" else np.nan
                lines.setdefault(label, []).append(
                    (ticks.index(str(place.get(along, ""))), *found[name], noise, found.get("converged", (1,))[0])
                )
        panel = Panel(title, short(along), unit, x_ticks=list(enumerate(map(short, ticks))), y_log=name == "bias")
        for number, (label, line) in enumerate(lines.items()):
            x, mean, error, noise, converged = np.array(line).T
            sound = converged == 1
            colour = COLOURS[number % len(COLOURS)]
            panel.series += [
                Series("line", x, mean, label, colour),
                Series("dots", x[sound], mean[sound], "", colour, error=error[sound]),
                Series("crosses", x[~sound], mean[~sound], "", colour),
            ]
            # Chains that are stuck or disagree have a large error, which is no sampling noise.
            panel.series.append(Series("dashed", x, np.where(sound | (mean > 3 * noise), noise, np.nan), colour=colour))
        panels += [panel] if lines else []
    return panels
