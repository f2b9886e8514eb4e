"""What every view offers."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from spiking_ccon.output.figures import proposal_panels
from spiking_ccon.output.figures.diagram import Diagram
from spiking_ccon.output.figures.panel import Panel
from spiking_ccon.output.figures.stretch import Stretch, has_spikes, whole_window
from spiking_ccon.records.activity import Table

_DETAILS = {"proposer": "proposer", "value": "proposed value", "log_ratio": "log ratio", "noise": "noise"}


class View:
    source_is: ClassVar[str] = "Source"
    circuit_is: ClassVar[str]
    window_counts: ClassVar[str] = "sweeps"
    raster_proposals: ClassVar[int]  # as many as can be told apart across a page
    report_proposals: ClassVar[int]
    usual_window: ClassVar[int] = -1

    def __init__(self, run: Any) -> None:
        self.run = run

    def lines(self) -> list[tuple[str, str]]:
        """Of the summary."""
        raise NotImplementedError

    def json(self) -> dict[str, Any]:
        raise NotImplementedError

    def warnings(self) -> list[str]:
        return []

    def write_tables(self, folder: Path) -> None:
        """The job's CSV files."""

    def diagram(self) -> Diagram:
        raise NotImplementedError

    def name_of(self, circuit: int) -> str:
        return f"{self.circuit_is} {circuit}"

    def window_name(self, start: int, stop: int) -> str:
        return f"{self.window_counts} {start + 1:,} to {stop:,}"

    def in_order(self, circuits: list[int]) -> list[int]:
        return circuits

    def stretch(self, window: int, circuits: list[int] | None, proposals: int | None) -> Stretch:
        """The part of a window that is worth showing, with about that many proposals of a circuit."""
        return whole_window(self.run, window, circuits).holding(self.run, proposals)

    def raster(self, stretch: Stretch) -> Panel:
        raise NotImplementedError

    def path(self, stretch: Stretch, coordinate: int = 0) -> Panel:
        """The proposals for one variable or weight."""
        raise NotImplementedError

    def subjects(self, proposals: Table) -> dict[str, np.ndarray]:
        """What each proposal was for."""
        raise NotImplementedError

    def details(self, stretch: Stretch) -> dict[str, np.ndarray]:
        """Per proposal, what pointing at it says."""
        proposals = stretch.of(self.run.activity.proposals)
        found = self.subjects(proposals) | {"interval (ms)": 1000 * proposals["interval_s"]}
        found |= {name: proposals[key] for key, name in _DETAILS.items() if key in proposals and name not in found}
        return found | {"outcome": np.where(proposals["accepted"], "accepted", "rejected")}

    def linked_panels(self, stretch: Stretch) -> list[Panel]:
        """They share a time axis."""
        run, name = self.run, self.name_of(stretch.circuits[0])
        panels = [self.raster(stretch)]
        panels += [proposal_panels.evaluator(run, stretch, name)] if "log_ratio" in run.activity.proposals else []
        panels += [self.path(stretch, each) for each in range(self.paths)]
        recorded = [(population, each) for population, units in run.activity.units.items() for each in units]
        return panels + [proposal_panels.membrane(run, stretch, name, *each) for each in recorded]

    @property
    def paths(self) -> int:
        return 1

    def raster_figure(self) -> list[Panel]:
        """`raster.png`."""
        if not has_spikes(self.run):
            return [Panel("No spikes were recorded", "Time (s)", "")]
        return [self.raster(self.stretch(self.usual_window, None, self.raster_proposals))]

    def samples_figure(self) -> list[Panel]:
        """`samples.png`."""
        raise NotImplementedError

    def results(self) -> list[Panel]:
        """Of the report."""
        raise NotImplementedError
