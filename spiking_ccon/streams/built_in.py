"""The built-in streams. Each is one fixed sequence of rows, whatever the seed of a run."""

import importlib.util
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Data(NamedTuple):
    names: list[str]
    values: np.ndarray
    labels: np.ndarray


_IRIS = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
_WINE = (
    "alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids nonflavanoid_phenols "
    "proanthocyanins color_intensity hue od280/od315_of_diluted_wines proline"
)
DRIFT_EVERY = 200


def _generator() -> np.random.RandomState:
    """NumPy promises never to change this generator's streams."""
    return np.random.RandomState(2013)


def _numbered(values: np.ndarray, labels: np.ndarray) -> Data:
    return Data([f"x{n + 1}" for n in range(values.shape[1])], values, labels)


def shuffled(data: Data) -> Data:
    order = _generator().permutation(len(data.labels))
    return Data(data.names, data.values[order], data.labels[order])


def _shipped(file: str, names: list[str], classes: list[str], header_lines: int = 1) -> Data:
    """Reads scikit-learn's own files, since importing it would take longer than learning them."""
    package = importlib.util.find_spec("sklearn")
    assert package is not None and package.origin is not None
    table = np.loadtxt(Path(package.origin).parent / "datasets" / "data" / file, delimiter=",", skiprows=header_lines)
    return shuffled(Data(names, table[:, :-1], np.array(classes)[table[:, -1].astype(int)]))


def _balance() -> Data:
    cases = np.array(list(itertools.product(range(1, 6), repeat=4)), dtype=float)
    tilt = np.sign(cases[:, 0] * cases[:, 1] - cases[:, 2] * cases[:, 3]).astype(int)
    names = ["left_weight", "left_distance", "right_weight", "right_distance"]
    return shuffled(Data(names, cases, np.array(["balanced", "left", "right"])[tilt]))


def _waveform(rows: int = 2000) -> Data:
    """Each of Breiman's waveforms is a random blend of two of three triangular waves, plus unit noise."""
    generator = _generator()
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    classes = generator.randint(3, size=rows)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[classes].T
    blend = generator.uniform(size=(rows, 1))
    return _numbered(
        blend * waves[first] + (1 - blend) * waves[second] + generator.normal(size=(rows, 21)),
        classes.astype(str),
    )


def _sea() -> Data:
    generator = _generator()
    values = generator.uniform(0, 10, size=(4 * DRIFT_EVERY, 3))
    below = values[:, 0] + values[:, 1] <= np.repeat([8, 9, 7, 9.5], DRIFT_EVERY)
    return _numbered(values, np.where(below ^ (generator.uniform(size=len(values)) < 0.1), "below", "above"))


def _circles() -> Data:
    generator = _generator()
    wanted = generator.uniform(size=4 * DRIFT_EVERY) < 0.5
    centres = np.repeat([[0.2, 0.5], [0.4, 0.5], [0.6, 0.5], [0.8, 0.5]], DRIFT_EVERY, axis=0)
    radii = np.repeat([0.15, 0.2, 0.25, 0.3], DRIFT_EVERY)
    values = generator.uniform(size=(len(wanted), 2))
    while (wrong := (np.hypot(*(values - centres).T) <= radii) != wanted).any():
        values[wrong] = generator.uniform(size=(wrong.sum(), 2))
    return _numbered(values, np.where(wanted, "inside", "outside"))


STREAMS: dict[str, Callable[[], Data]] = {
    "iris": lambda: _shipped("iris.csv", _IRIS, ["setosa", "versicolor", "virginica"]),
    "wine": lambda: _shipped("wine_data.csv", _WINE.split(), ["class_0", "class_1", "class_2"]),
    "digits": lambda: _shipped("digits.csv.gz", [f"pixel_{n // 8}_{n % 8}" for n in range(64)], list("0123456789"), 0),
    "balance": _balance,
    "waveform": _waveform,
    "sea": _sea,
    "circles": _circles,
}
