"""What the views of the sampler's jobs share."""

from functools import cached_property
from typing import ClassVar, TypeVar

import numpy as np

from spiking_ccon.analysis.operations import Constraints, Work
from spiking_ccon.errors import UserError
from spiking_ccon.output.figures import proposal_panels
from spiking_ccon.output.figures.diagram import Diagram
from spiking_ccon.output.figures.panel import Panel
from spiking_ccon.output.figures.stretch import Stretch
from spiking_ccon.output.text.wording import distinct, shown_of
from spiking_ccon.output.views.base import View
from spiking_ccon.output.views.circuits import CircuitView, circuit_view_of
from spiking_ccon.records.activity import Table
from spiking_ccon.records.results import SampleRecord, TrackRecord

_MOST_PATHS = 3


ChainsRecord = TypeVar("ChainsRecord", bound=SampleRecord | TrackRecord)


class ChainsView(View[ChainsRecord]):
    source_is = "Target"
    raster_proposals, report_proposals, usual_window = 80, 400, 0
    hears: ClassVar[str] = ""  # what reaches the target from outside

    @property
    def states(self) -> dict[str, np.ndarray]:
        """Gives each variable's states, with a row per chain."""
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        return distinct(list(self.states))

    @property
    def chains(self) -> int:
        return len(next(iter(self.states.values())))

    @property
    def paths(self) -> int:
        recorded = sum(name.startswith("state") for name in self.run.activity.proposals)
        return min(recorded, _MOST_PATHS)

    @cached_property
    def circuit(self) -> CircuitView:
        return circuit_view_of(self.run)

    def diagram(self) -> Diagram:
        return self.circuit.diagram(len(self.states), self.hears)

    def stretch(self, window: int, circuits: list[int] | None, proposals: int | None) -> Stretch:
        if proposals is not None and proposals in (self.raster_proposals, self.report_proposals):
            proposals = round(proposals * self.circuit.raster_share)
        return super().stretch(window, circuits, proposals)

    def raster(self, stretch: Stretch) -> Panel:
        return self.circuit.raster(stretch, self.names, self.name_of, self.chains)

    def intervals(self) -> Panel:
        return self.circuit.intervals()

    def script(self) -> str:
        return self.circuit.script()

    def constraints(self) -> Constraints:
        return self.circuit.constraints()

    def work(self) -> Work:
        own = self.work_as_equations()
        reading = "Reading the states, and all diagnostics: ordinary code."
        return self.circuit.work(own._replace(not_by_neurons=[*own.not_by_neurons, reading]))

    def work_as_equations(self) -> Work:
        """Counts the job's work for a circuit whose target is an equation."""
        raise NotImplementedError

    def path(self, stretch: Stretch, coordinate: int = 0) -> Panel:
        proposals, suffix = stretch.of(self.run.activity.proposals), str(coordinate or "")
        if f"state{suffix}" not in proposals:
            raise UserError("The proposals are recorded for the first few variables only.")
        own = (
            self.run.axes[proposals["coordinate"], coordinate] != 0
            if len(self.states) > 1
            else proposals["time_s"] > -np.inf
        )
        title = f"Proposals of {self.name_of(stretch.circuits[0])}. The accepted ones alone are not the posterior"
        panel = proposal_panels.path(stretch, proposals, own, title, self.names[coordinate], suffix)
        if coordinate == self.paths - 1:
            panel.note = shown_of(self.paths, len(self.states), "variables")
        return panel

    def subjects(self, proposals: Table) -> dict[str, np.ndarray]:
        """A pair of neurons moves its own variable, and later ones as far as they go with it."""
        own = np.array([*self.names, "a jump between modes"])[np.minimum(proposals["coordinate"], len(self.names))]
        shown = min(self.paths, len(self.names))
        values = {f"proposed {self.names[n]}": proposals[f"value{n or ''}"] for n in range(shown)}
        return {"for": own} | values

    def details(self, stretch: Stretch) -> dict[str, np.ndarray]:
        return {name: each for name, each in super().details(stretch).items() if name != "proposed value"}
