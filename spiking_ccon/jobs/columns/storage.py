"""A stack of columns as a file."""

from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar, cast

import numpy as np

from spiking_ccon._system.files import staged_file
from spiking_ccon.config import ColumnsCircuit, Setting
from spiking_ccon.jobs.columns.levels import CompetingLevel, LoneLevel, Scale, engine_for
from spiking_ccon.model.archive import check_replaceable, opened_model, write_model
from spiking_ccon.model.columns_rule import Level

if TYPE_CHECKING:
    from spiking_ccon.jobs.columns.stack import Columns


_Model = TypeVar("_Model", bound="Columns")


class _Description(TypedDict):
    circuit: str
    parameters: dict[str, Setting]
    sizes: list[int]
    parts: int | None
    engine: str
    seed: int
    inputs: list[tuple[str, str | None]]
    marks: dict[str, str]
    whole: int
    levels: int


def write_columns(path: Path, model: "Columns") -> None:
    check_replaceable(path, {"description", "0.weights"}, "a saved model of columns")
    # The inputs' least and greatest values are some row's. Merged with the first level's scale, they are not kept.
    first = model.levels[0]
    assert isinstance(first, CompetingLevel)
    varies = np.isfinite(model.scale.span)
    origin = np.where(varies, model.scale.origin + first.scale.origin * np.where(varies, model.scale.span, 0), 0)
    arrays: dict[str, np.ndarray] = {
        "origin": origin,
        "span": model.scale.span * first.scale.span,
        "fill": model.fill * varies,
    }
    for number, level in enumerate(model.levels):
        own: dict[str, np.ndarray] = {"thresholds": level.thresholds}
        if isinstance(level, CompetingLevel):
            scale = level.scale if number else Scale(0 * origin, np.ones(()))
            own |= {"weights": level.units.weights, "biases": level.units.thresholds, **scale._asdict()}
        else:
            own |= {"fields": level.fields, "typical": np.array(level.typical)}
        arrays |= {f"{number}.{name}": values for name, values in own.items()}
    description = {
        name: getattr(model, name) for name in ("sizes", "parts", "engine", "seed", "inputs", "marks", "whole")
    }
    description |= {"kind": "Columns", "circuit": model.circuit.name, "parameters": model.circuit.settings()}
    with staged_file(path) as staged:
        write_model(staged, description | {"levels": len(model.levels)}, arrays)


def read_columns(path: Path, kind: type[_Model], engine: str | None) -> _Model:
    with opened_model(path, "Columns") as (description, arrays):
        saved = cast(_Description, description)
        # A neuron's equations are never compiled from a file, and the codes do not depend on the proposer.
        parameters = {key: value for key, value in saved["parameters"].items() if "\n" not in str(value)}
        circuit = ColumnsCircuit(name=saved["circuit"], **parameters)  # type: ignore[arg-type]
        model = kind(saved["sizes"] or None, circuit, engine or saved["engine"], saved["seed"], saved["parts"])
        model.inputs = [(column, category) for column, category in saved["inputs"]]
        model.marks, model.whole = dict(saved["marks"]), int(saved["whole"])
        model.scale, model.fill = Scale(arrays["origin"], arrays["span"]), arrays["fill"]
        inputs = len(model.inputs)
        for number in range(saved["levels"]):
            own = {
                name.partition(".")[2]: each.astype(float)
                for name, each in arrays.items()
                if name.startswith(f"{number}.")
            }
            columns = len(own["thresholds"])
            if (
                own["weights" if "weights" in own else "fields"].shape != (columns, inputs)
                or len(own.get("biases", [0])) != columns
            ):
                raise ValueError("its weights do not fit its inputs")
            if "weights" in own:
                units, scale = Level(own["weights"], own["biases"]), Scale(own["origin"], own["span"])
                model.levels.append(
                    CompetingLevel(engine_for(model.engine, circuit, model.seed), scale, units, own["thresholds"])
                )
            else:
                model.levels.append(LoneLevel(own["fields"], float(own["typical"])))
            inputs = columns * (1 if number else model.whole)
        return model
