"""Pictures for the cortical columns."""

import numpy as np

from spiking_ccon.streams.built_in import Data

SIDE = 8
BARS = np.concatenate([np.eye(SIDE).repeat(SIDE, axis=1), np.tile(np.eye(SIDE), SIDE)])


def bar_pictures(count: int, generator: np.random.Generator | np.random.RandomState) -> np.ndarray:
    """Each of Földiák's 16 bars is present with probability 1/8."""
    return ((generator.random((count, len(BARS))) < 1 / SIDE) @ BARS > 0).astype(float)


def _four_patterns() -> np.ndarray:
    row, column = np.indices((SIDE, SIDE))
    middle = (SIDE - 1) / 2
    ring = np.abs(np.hypot(row - middle, column - middle) - 3) < 0.75
    plus = (np.abs(row - middle) < 1) | (np.abs(column - middle) < 1)
    cross = (row == column) | (row + column == SIDE - 1)
    return np.array([ring, plus, cross, row % 4 < 2], dtype=float).reshape(4, -1)


def _pictures(values: np.ndarray) -> Data:
    return Data([f"pixel_{n // SIDE}_{n % SIDE}" for n in range(SIDE**2)], values, np.zeros(len(values)))


PATTERNS = {
    "four-patterns": lambda: _pictures(_four_patterns()),
    "bars": lambda: _pictures(bar_pictures(500, np.random.RandomState(2013))),
}


def bars_found(fields: np.ndarray) -> int:
    """A bar is found if its eight pixels are the eight largest weights of some field."""
    largest = np.argsort(-fields, axis=1)[:, :SIDE]
    return int((BARS[:, largest].sum(axis=2) == SIDE).any(axis=1).sum())


def one_to_one(responses: np.ndarray) -> bool:
    """Says whether each column fires for exactly one pattern, and each pattern fires exactly one column."""
    return bool((responses.sum(axis=0) == 1).all() and (responses.sum(axis=1) == 1).all())
