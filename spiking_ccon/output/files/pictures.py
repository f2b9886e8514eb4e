"""The figure files of a run: `raster.png` and `samples.png`."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from spiking_ccon.output.figures.drawing import draw
from spiking_ccon.output.figures.panel import Panel
from spiking_ccon.output.views import view_of
from spiking_ccon.records.results import Record

FIGURE_FILES = ("raster.png", "samples.png")


def write_figures(run: Record, folder: Path) -> None:
    view = view_of(run)
    for name, panels, width in zip(FIGURE_FILES, (view.raster_figure(), view.samples_figure()), (12, 10), strict=True):
        save_panels(panels, folder / name, (width, min(sum(0.9 + 2.4 * each.height for each in panels), 40)))


def save_panels(panels: list[Panel], path: Path, inches: tuple[float, float]) -> None:
    figure = Figure(figsize=inches, layout="constrained")
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=[each.height for each in panels])[:, 0]
    for panel, ax in zip(panels, axes, strict=True):
        draw(panel, ax)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=130)
