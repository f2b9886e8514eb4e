"""A decoder's fitted state, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np

from spiking_ccon._system.files import staged_file
from spiking_ccon.model.archive import check_replaceable, opened_model, write_model
from spiking_ccon.targets.tuning import Tuning

_KIND = "Decoder"


@dataclass(frozen=True, eq=False)
class Fitted:
    tuning: Tuning
    units: tuple[str, ...]  # The names of those that fired in the training span, in the order of the tuning curves.
    steps: np.ndarray  # By variable, the mean step.

    @property
    def circles(self) -> dict[str, list[float]]:
        """Gives, for each circular variable, where its turn starts and how long it is."""
        lines = zip(self.tuning.variables, self.tuning.grid, self.tuning.circular, strict=True)
        return {name: [float(line[0]), float(line[-1] - line[0])] for name, line, circular in lines if circular}

    def numbers_of(self, units: tuple[str, ...]) -> np.ndarray:
        """Gives each of these units its number among the tuning curves, by its name, or -1 if it has none."""
        numbers = {name: number for number, name in enumerate(self.units)}
        return np.array([numbers.get(name, -1) for name in units])

    def save(self, path: Path) -> None:
        tuning = self.tuning
        check_replaceable(path, {"description", "rates"}, "a decoder")
        description = {"kind": _KIND, "variables": tuning.variables, "circular": tuning.circular, "units": self.units}
        arrays = {"rates": tuning.rates, "visited": tuning.visited, "grid": np.concatenate(tuning.grid)}
        arrays |= {"shape": np.array(tuning.shape), "fading_s": np.array(tuning.fading_s), "steps": self.steps}
        with staged_file(path) as staged:
            write_model(staged, description, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with opened_model(path, _KIND) as (description, arrays):
            variables, units = (tuple(map(str, cast(list[object], description[key]))) for key in ("variables", "units"))
            grid = tuple(np.split(arrays["grid"], np.cumsum(arrays["shape"])[:-1]))
            rates = arrays["rates"].reshape(len(units), arrays["shape"].prod())
            circular = tuple(map(bool, cast(list[object], description["circular"])))
            visited = arrays["visited"].reshape(rates.shape[1])
            tuning = Tuning(variables, grid, circular, rates, visited, float(arrays["fading_s"]))
            return cls(tuning, units, arrays["steps"].reshape(len(variables)))
