"""One level of the stack: columns that compete, or a lone column that learns a whole."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spiking_ccon.config import ColumnsCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model.columns_rule import ColumnsEngine, Level, Training, first_level
from spiking_ccon.records.activity import Recording

SHOWN_PATTERNS = 16


def first_distinct(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])[:most]


def engine_for(name: str, circuit: ColumnsCircuit, seed: int, recording: Recording = Recording()) -> ColumnsEngine:
    if name == "reference":
        if recording != Recording():
            raise UserError("The reference engine has no spikes to record.")
        from spiking_ccon.reference.columns_engine import ReferenceColumns

        return ReferenceColumns(circuit, seed)
    from spiking_ccon.spiking.columns.engine import SpikingColumns

    return SpikingColumns(circuit, seed, recording)


class Scale(NamedTuple):
    origin: np.ndarray
    span: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.origin) / self.span


@dataclass
class CompetingLevel:
    engine: ColumnsEngine
    scale: Scale
    units: Level
    thresholds: np.ndarray  # of the rate, above which a column fires

    @property
    def fields(self) -> np.ndarray:
        return self.units.weights / np.linalg.norm(self.units.weights, axis=1, keepdims=True)

    def rates(self, rows: np.ndarray) -> np.ndarray:
        return self.engine.rates(self.units, self.scale(rows))


def train_level(
    rows: np.ndarray, columns: int, circuit: ColumnsCircuit, engine: ColumnsEngine, seed: int
) -> tuple[CompetingLevel, Training]:
    centre = rows.mean(axis=0)
    # The spread along the first principal axis, so that no setting depends on the number of inputs.
    spread = float(np.format_float_scientific(np.linalg.norm(rows - centre, 2) / np.sqrt(len(rows)), 6))
    if not spread > 1e-9:
        raise UserError("The columns need rows that differ, and these are all the same.")
    scale, shown = Scale(centre, np.array(spread)), first_distinct(rows, SHOWN_PATTERNS)
    ordered = np.concatenate([rows[shown], np.delete(rows, shown, axis=0)])
    training = engine.train(first_level(circuit, seed, columns, rows.shape[1]), scale(ordered), len(shown))
    rates = engine.rates(training.level, scale(rows))
    thresholds = (rates.max(axis=0) + rates.min(axis=0)) / 2
    for _ in range(20):  # to midway between the mean rates above and below
        above = rates > thresholds
        means = [(rates * side).sum(axis=0) / np.maximum(side.sum(axis=0), 1) for side in (above, ~above)]
        thresholds = np.where(above.any(axis=0), (means[0] + means[1]) / 2, thresholds)
    if circuit.threshold == "shared":
        thresholds[:] = thresholds.mean()
    return CompetingLevel(engine, scale, training.level, thresholds), training


class LoneLevel:
    """With no other column to be predicted from, it takes the Hebbian mean of what it sees."""

    def __init__(self, fields: np.ndarray, typical: float) -> None:
        self.fields, self.typical = fields, typical
        self.thresholds = np.array([0.5])  # midway between the learned whole and an unrelated one

    @classmethod
    def seeing(cls, rows: np.ndarray) -> "LoneLevel":
        fields = rows.mean(axis=0, keepdims=True) - rows.mean()
        return cls(fields, float((rows @ fields.T).mean()) or 1.0)

    def rates(self, rows: np.ndarray) -> np.ndarray:
        return (rows @ self.fields.T / self.typical).clip(0, 1)
