"""A run of `track`. The view of `decode` builds on it."""

from typing import TypeVar

import numpy as np

from spiking_ccon.aliases import JsonObject
from spiking_ccon.analysis.operations import Work, formula_costs
from spiking_ccon.errors import shown_span, unknown
from spiking_ccon.output.figures.panel import BLACK, VERMILION, Image, Panel, Series, colours
from spiking_ccon.output.figures.stretch import Stretch, has_spikes
from spiking_ccon.output.text.wording import MOST_LISTED, counted, distinct, listed, printable, shown_of
from spiking_ccon.output.views.chains import ChainsView
from spiking_ccon.records.activity import READING_S
from spiking_ccon.records.results import TrackRecord

_CLOUD_TIMES, _CLOUD_LEVELS = 900, 60
_MOST_VARIABLES = 4


TimedRecord = TypeVar("TimedRecord", bound=TrackRecord)


class TrackView(ChainsView[TimedRecord]):
    circuit_is, hears = "trial", "inputs"

    @property
    def states(self) -> dict[str, np.ndarray]:
        return self.run.states

    def json(self) -> JsonObject:
        run = self.run
        last = {name: {"mean": each[:, -1].mean(), "sd": each[:, -1].std()} for name, each in run.states.items()}
        found: JsonObject = {
            "trials": self.chains,
            "duration": float(run.activity.duration_s),
            "inputs": list(run.inputs),
        }
        return found | {
            "variables": last,
            "step": np.diag(run.axes).tolist(),
            "lesions": run.lesions,
            "warnings": self.warnings(),
        }

    def warnings(self) -> list[str]:
        return self.run.doubts

    def work_as_equations(self) -> Work:
        multiplications, exponentials = formula_costs(self.run.formula)  # The state's density is computed again too.
        inputs = "The inputs reach the density as exact numbers."
        return self._per_trial_second(2 * multiplications, 2 * exponentials, inputs)

    def _per_trial_second(self, multiplications: float, exponentials: float, not_by_neurons: str) -> Work:
        seconds = self.run.activity.duration_s * self.chains
        return Work("second of one trial", seconds, multiplications, exponentials, [not_by_neurons])

    def window_name(self, start: int, stop: int) -> str:
        return f"{start * READING_S:g} to {stop * READING_S:g} s into the run"

    def _trials(self) -> list[tuple[str, str]]:
        run, steps = self.run, ", ".join(f"{each:.3g}" for each in np.diag(self.run.axes)[:MOST_LISTED])
        text = f"{self.chains:,}, from {shown_span(*run.times[[0, -1]])}, with a mean step of {steps}"
        return [("Trials", text), ("Lesions", listed(run.lesions))] if run.lesions else [("Trials", text)]

    def lines(self) -> list[tuple[str, str]]:
        ends = [
            (
                printable(name)[:40],
                f"at the end, mean {each[:, -1].mean():.4g} and sd {each[:, -1].std():.3g} over trials",
            )
            for name, each in list(self.states.items())[:MOST_LISTED]
        ]
        return [("Inputs", listed(list(self.run.inputs))), *self._trials(), *ends]

    def _overlaid(self, variable: str, low: float, high: float) -> dict[str, np.ndarray]:
        """Gives the inputs that move within the variable's range, since they are likely to be what it follows."""
        inputs = {
            f"input {name}": each
            for name, each in zip(distinct(list(self.run.inputs)), self.run.inputs.values(), strict=True)
        }
        return {name: each for name, each in inputs.items() if low <= each.min() and each.max() <= high}

    def cloud(self, variable: str | None = None, times: tuple[float, float] | None = None) -> Panel:
        run = self.run
        variable = variable or next(iter(run.states))
        if variable not in run.states:
            raise unknown("variable", variable, run.states)
        first, last = times or run.times[[0, -1]]
        within: np.ndarray = np.arange(
            max(np.searchsorted(run.times, first) - 1, 0), min(np.searchsorted(run.times, last) + 1, len(run.times))
        )
        shown = within[:: len(within) // _CLOUD_TIMES + 1]
        x, states = run.times[shown], run.states[variable][:, shown]
        low, high = np.quantile(run.states[variable][:, :: len(run.times) // _CLOUD_TIMES + 1], [0.0005, 0.9995])
        levels = _CLOUD_LEVELS
        if (values := self.circuit.levels()) is not None:
            low, high, levels = values[0], values[-1], len(values)
        elif high == low:
            low, high = low - 1, low + 1
        level = np.rint((states - low) / (high - low) * (levels - 1)).clip(0, levels - 1).astype(int)
        shares = np.bincount((level * len(x) + np.arange(len(x))).ravel(), minlength=levels * len(x)) / len(states)
        shares = shares.reshape(levels, -1).clip(0, np.quantile(shares[shares > 0], 0.98))
        gaps = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) if len(x) > 2 else np.zeros(0, dtype=int)
        shares[:, [*gaps, *gaps + 1]] = 0  # the training span
        name = self.names[list(run.states).index(variable)]
        series = []
        if len(within) <= 3 * _CLOUD_TIMES:
            series.append(Series("dashed", x, run.bands[variable][0][shown], "median", BLACK))
        overlaid = list(self._overlaid(variable, low, high).items())[:3]
        for (label, values), colour in zip(overlaid, (VERMILION, *colours(3)[1:]), strict=False):
            series.append(
                Series("line", x, np.where(np.isin(np.arange(len(x)), gaps), np.nan, values[shown]), label, colour)
            )
        image = Image(x, np.linspace(low, high, levels), shares, "Share of the trials", bar=False)
        title = f"The states of {counted(len(states), 'trial')}: the darker, the more"
        return Panel(title, "Time (s)", name, series, image, x_range=(float(first), float(last)))

    def _clouds(self, times: tuple[float, float] | None = None) -> list[Panel]:
        panels = [self.cloud(name, times) for name in list(self.states)[:_MOST_VARIABLES]]
        panels[-1].note = shown_of(len(panels), len(self.states), "variables")
        return panels

    def linked_panels(self, stretch: Stretch) -> list[Panel]:
        raster, *others = super().linked_panels(stretch)
        return [raster, *self._clouds(stretch.times), *others]

    def raster_figure(self) -> list[Panel]:
        if not has_spikes(self.run):
            return self._clouds()
        stretch = self.stretch(0, None, None if self.circuit.shows_whole_windows else self.raster_proposals)
        stretch = stretch.showing(stretch.circuits[: 1 if int(self.run.parameters.get("proposers", 1)) > 1 else 4])
        return [self.raster(stretch), *self._clouds(stretch.times)]

    def samples_figure(self) -> list[Panel]:
        return self._clouds() + ([self.path(self.stretch(0, None, 120))] if has_spikes(self.run) else [])

    def results(self) -> list[Panel]:
        shown = slice(None, None, len(self.run.times) // 2000 + 1)
        inputs = list(self.run.inputs.items())[:8]
        series = [
            Series("steps", self.run.times[shown], values[shown], name, colour)
            for name, (_, values), colour in zip(
                distinct([each for each, _ in inputs]), inputs, colours(len(inputs)), strict=True
            )
        ]
        note = shown_of(len(inputs), len(self.run.inputs), "inputs")
        return [*self._clouds(), Panel("The inputs", "Time (s)", "Value", series, note=note)]
