"""What the views of circuits that learn weights share."""

from typing import TypeVar

import numpy as np

from spiking_ccon.output.figures import proposal_panels
from spiking_ccon.output.figures.panel import Panel, Span
from spiking_ccon.output.figures.raster import pool_raster
from spiking_ccon.output.figures.stretch import Stretch, whole_window
from spiking_ccon.output.views.base import View
from spiking_ccon.records.activity import Table
from spiking_ccon.records.results import ColumnsRecord, LearnRecord

MOST_ROWS = 8  # whose labels fit across a page


WeightsRecord = TypeVar("WeightsRecord", bound=LearnRecord | ColumnsRecord)


class WeightsView(View[WeightsRecord]):
    @property
    def circuits(self) -> int:
        raise NotImplementedError

    def caption(self, row: int) -> str:
        raise NotImplementedError

    def rows_in(self, stretch: Stretch) -> np.ndarray:
        """Gives the rows of `row_times` that lie in a stretch."""
        _, start, stop = self.run.row_times.T
        return self.run.row_times[(stop > stretch.start_s + 1e-9) & (start < stretch.stop_s - 1e-9) & (stop > start)]

    def first_row(self, rows: np.ndarray, count: int) -> int:
        """Says where among `rows` a stretch of `count` of them starts."""
        return 0

    def stretch(self, window: int, circuits: list[int] | None, proposals: int | None) -> Stretch:
        """Chooses whole rows, and at least two."""
        whole = whole_window(self.run, window, circuits)
        if proposals is None or not len(rows := self.rows_in(whole)):
            return whole
        each = max(len(whole.of(self.run.activity.proposals)["time_s"]) / len(rows), 1)
        count = int(np.clip(round(proposals / each), 2, MOST_ROWS))
        shown = rows[self.first_row(rows, count) :][:count]
        return whole.between(shown[0, 1], shown[-1, 2]).holding(self.run, 4 * proposals)

    def raster(self, stretch: Stretch) -> Panel:
        outputs = self.in_order(list(range(self.circuits)))
        ordered = stretch.showing(self.in_order(stretch.circuits))
        panel = pool_raster(self.run, ordered, self.name_of, outputs, self.circuits)
        panel.spans = [Span(start, stop, self.caption(int(row))) for row, start, stop in self.rows_in(stretch)]
        return panel

    def path(self, stretch: Stretch, coordinate: int = 0) -> Panel:
        proposals = stretch.of(self.run.activity.proposals)
        title = f"Proposals for one weight of {self.name_of(stretch.circuits[0])}"
        return proposal_panels.path(
            stretch, proposals, proposals["coordinate"] == coordinate, title, f"Weight {coordinate}"
        )

    def subjects(self, proposals: Table) -> dict[str, np.ndarray]:
        return {"for weight": proposals["coordinate"], "step": proposals["step"]}
