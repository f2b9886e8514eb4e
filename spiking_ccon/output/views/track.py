"""A run of `track` or `decode`."""

from pathlib import Path
from typing import Any

import numpy as np

from spiking_ccon.errors import shown_span, unknown
from spiking_ccon.output.figures.panel import BLACK, VERMILION, Image, Panel, Series, colours
from spiking_ccon.output.figures.stretch import Stretch, has_spikes, whole_window
from spiking_ccon.output.text.csv_files import DECODED_FILE, write_columns
from spiking_ccon.output.text.wording import MOST_LISTED, counted, distinct, listed, printable, shown_of
from spiking_ccon.output.views.chains import ChainsView
from spiking_ccon.records.activity import READING_S
from spiking_ccon.records.results import DecodeRecord, TrackRecord

_CLOUD_TIMES, _CLOUD_LEVELS = 900, 60
_MOST_VARIABLES, _MOST_UNITS = 4, 100
_DECODED = (
    *("median_error", "median_errors", "median_error_at_all_speeds", "baseline_error", "baseline_errors"),
    *("beats_baseline", "coverage", "train", "fading_s", "lesions"),
)


class TrackView(ChainsView):
    run: TrackRecord
    circuit_is, hears = "trial", "inputs"

    @property
    def states(self) -> dict[str, np.ndarray]:
        return self.run.states

    def json(self) -> dict[str, Any]:
        run = self.run
        last = {name: {"mean": each[:, -1].mean(), "sd": each[:, -1].std()} for name, each in run.states.items()}
        found = {"trials": self.chains, "duration": float(run.activity.duration_s), "inputs": list(run.inputs)}
        return found | {
            "variables": last,
            "step": np.diag(run.axes).tolist(),
            "lesions": run.lesions,
            "warnings": self.warnings(),
        }

    def warnings(self) -> list[str]:
        return self.run.doubts

    def window_name(self, start: int, stop: int) -> str:
        return f"{start * READING_S:g} to {stop * READING_S:g} s into the run"

    def _trials(self) -> list[tuple[str, str]]:
        run, steps = self.run, ", ".join(f"{each:.3g}" for each in np.diag(self.run.axes)[:MOST_LISTED])
        text = f"{self.chains:,}, from {shown_span(*run.times[[0, -1]])}, with a mean step of {steps}"
        return [("Trials", text)] + [("Lesions", listed(run.lesions))] * bool(run.lesions)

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
        """The inputs that move within the variable's range, since they are likely to be what it follows."""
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
        levels = len(run.places) or _CLOUD_LEVELS
        low, high = run.places[[0, -1]] if len(run.places) else (low, high) if high > low else (low - 1, low + 1)
        level = np.rint((states - low) / (high - low) * (levels - 1)).clip(0, levels - 1).astype(int)
        shares = np.bincount((level * len(x) + np.arange(len(x))).ravel(), minlength=levels * len(x)) / len(states)
        shares = shares.reshape(levels, -1).clip(0, np.quantile(shares[shares > 0], 0.98))
        gaps = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) if len(x) > 2 else np.zeros(0, dtype=int)
        shares[:, [*gaps, *gaps + 1]] = 0  # the training span
        name = self.names[list(run.states).index(variable)]
        series = [Series("dashed", x, run.bands[variable][0][shown], "median", BLACK)] * (
            len(within) <= 3 * _CLOUD_TIMES
        )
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
        stretch = self.stretch(0, None, self.raster_proposals) if len(self.run.places) else whole_window(self.run, 0)
        stretch = stretch.showing(stretch.circuits[: 1 if self.run.parameters.get("proposers", 1) > 1 else 4])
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


class DecodeView(TrackView):
    run: DecodeRecord
    source_is, hears = "Source", "recorded spikes"

    def json(self) -> dict[str, Any]:
        found = {name: getattr(self.run, name) for name in _DECODED} | {"warnings": self.warnings()}
        found |= {"trials": self.chains, "units": len(self.run.units), "variables": list(self.states)}
        return found | {"step": np.diag(self.run.axes).tolist(), "scored_times": int(self.run.scored.sum())}

    def lines(self) -> list[tuple[str, str]]:
        run = self.run
        fitted = f"{counted(len(run.units), 'unit')}, fitted from {shown_span(*run.train)}"
        return [
            ("Decoded", listed(list(self.states))),
            ("Evidence", f"{fitted}; a spike fades in {run.fading_s:g} s"),
            *self._trials(),
            *self._scores(),
        ]

    def _scores(self) -> list[tuple[str, str]]:
        run = self.run
        if not run.scored.any():
            return [("Error", "not known: no time outside the training span can be scored")]
        share = f"over the {run.scored.mean():.0%} of the decoded time that is scored"
        found = [
            ("Error", f"{run.median_error:.4g} at the median, {share}; a constant guess has {run.baseline_error:.4g}")
        ]
        if len(self.states) > 1:
            for name, shown in zip(self.states, self.names, strict=True):
                text = f"{run.median_errors[name]:.4g}; a constant guess has {run.baseline_errors[name]:.4g}"
                found.append((f"Error of {shown}", text))
        if run.median_error_at_all_speeds != run.median_error:
            found.append(("At all speeds", f"{run.median_error_at_all_speeds:.4g} at the median"))
        return [*found, ("Coverage", f"{run.coverage:.1%} of the 90% intervals hold the true value")]

    def warnings(self) -> list[str]:
        if not (failed := self.run.no_better_than_a_guess):
            return self.run.doubts
        return [*self.run.doubts, f"A constant guess of {listed(failed)} does about as well as the decoder, or better."]

    def write_tables(self, folder: Path) -> None:
        columns = {"time": self.run.times}
        for name, band in self.run.bands.items():
            prefix = f"{name}_" * (len(self.states) > 1)
            columns |= {prefix + part: each for part, each in zip(("median", "low", "high"), band, strict=True)}
        write_columns(folder / DECODED_FILE, columns)

    def _overlaid(self, variable: str, low: float, high: float) -> dict[str, np.ndarray]:
        values, period = self.run.inputs[variable], self.run.periods.get(variable, (0, np.inf))[1]
        return {"true value": np.where(np.abs(np.diff(values, prepend=values[0])) > period / 2, np.nan, values)}

    def tuning(self) -> Panel:
        """With two variables, along the first."""
        run = self.run
        rates = run.tuning.reshape(len(run.units), len(run.grid[0]), -1).mean(axis=2)
        deepest = np.argsort(-np.ptp(rates, axis=1))[:_MOST_UNITS]
        order = deepest[np.argsort(rates[deepest].argmax(axis=1), kind="stable")]
        image = Image(
            np.array(run.grid[0]),
            np.arange(len(order)),
            rates[order] / rates[order].max(axis=1, keepdims=True),
            "Share of its peak rate",
        )
        ticks = list(enumerate(distinct([run.units[each] for each in order])))[:: len(order) // 15 + 1]
        note = shown_of(len(order), len(rates), "units")
        return Panel(
            "Tuning curves, in order of their peaks", self.names[0], "Unit", image=image, y_ticks=ticks, note=note
        )

    def results(self) -> list[Panel]:
        errors = np.sort(self.run.errors)[:: len(self.run.errors) // 1000 + 1]
        below = Series("line", errors, np.arange(1, len(errors) + 1) / max(len(errors), 1))
        return [
            *self._clouds(),
            self.tuning(),
            Panel("The median's errors", "Error", "Share of times below it", [below]),
        ]
