"""The ready circuits, and circuit files that extend them."""

import dataclasses
import functools
import json
import os
import textwrap
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from spiking_ccon.config import KINDS, CconCircuit, Circuit, ColumnsCircuit, GuidedCircuit, SamplerCircuit
from spiking_ccon.errors import UserError, unknown

Kind = TypeVar("Kind", bound=Circuit)
CircuitLike = str | os.PathLike[str] | Circuit
_FOLDER = Path(__file__).parent
_DEFAULTS = {"learn": "default", "sample": "guided", "columns": "columns"}
_MAX_FILE_BYTES = 2**20


@functools.cache
def presets() -> dict[str, Path]:
    """Each file lies in the folder of its job, and starts with a line that describes it."""
    return {path.stem: path for job in KINDS for path in sorted((_FOLDER / job).glob("*.toml"))}


@functools.cache
def circuit_files() -> dict[str, Path]:
    """Those of `circuits/`, which extend the presets. An installed package has a copy of the folder."""
    folder = _FOLDER / "circuits" if (_FOLDER / "circuits").is_dir() else _FOLDER.parents[1] / "circuits"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def jobs_of(name: str) -> list[str]:
    """The kinds of job that a ready circuit serves."""
    if name in presets():
        return [presets()[name].parent.name]
    base = str(read_toml(circuit_files()[name]).get("base", "default"))
    return list(KINDS) if base == "default" else jobs_of(base)


def description(name: str) -> str:
    return (presets() | circuit_files())[name].read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")


def read_toml(path: Path) -> dict[str, object]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise UserError(f"{path} is too large for a settings file: the limit is {_MAX_FILE_BYTES:,} bytes.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Words need quotes, and decimals a point.") from None


def load_circuit(kind: type[Kind], circuit: CircuitLike, changes: Mapping[str, object] | None = None) -> Kind:
    if isinstance(circuit, Circuit):
        if not isinstance(circuit, kind):
            raise UserError(f"That is a circuit for `{circuit.job}`, not for `{kind.job}`.")
        loaded = circuit
    elif isinstance(circuit, str | os.PathLike):
        loaded = _load(kind, os.fspath(circuit), Path(), ())
    else:
        raise UserError(f"circuit must be a name or the path of a TOML file, not {circuit!r}.")
    return loaded.changed(changes) if changes else loaded


def sampler_circuit(circuit: CircuitLike = "guided", **changes: object) -> SamplerCircuit:
    return load_circuit(SamplerCircuit, circuit, changes)


def ccon_circuit(circuit: CircuitLike = "default", **changes: object) -> CconCircuit:
    return load_circuit(CconCircuit, circuit, changes)


def columns_circuit(circuit: CircuitLike = "columns", **changes: object) -> ColumnsCircuit:
    return load_circuit(ColumnsCircuit, circuit, changes)


@functools.cache
def _preset(name: str) -> Circuit:
    kind = KINDS[presets()[name].parent.name]
    return (GuidedCircuit if kind is SamplerCircuit else kind)(name=name).changed(read_toml(presets()[name]))


def _load(kind: type[Kind], name: str, folder: Path, extending: tuple[Path, ...]) -> Kind:
    preset = _DEFAULTS[kind.job] if name.lower() == "default" else name.lower()
    if preset in presets():
        return load_circuit(kind, _preset(preset))
    path = folder / Path(name).expanduser()
    if not path.is_file() and path.parent in (folder, folder / "circuits") and path.stem.lower() in circuit_files():
        path = circuit_files()[path.stem.lower()]
    if not path.suffix and not path.is_file():
        raise unknown("circuit", name, [each for each in presets() | circuit_files() if kind.job in jobs_of(each)])
    if path.resolve() in extending:
        raise UserError(f"{path} is its own base.")
    content = read_toml(path)
    # A table named after a job holds what applies to that job alone.
    tables = {job: table for job in KINDS if isinstance(table := content.get(job), dict)}
    content = {key: value for key, value in content.items() if key not in tables} | tables.get(kind.job, {})
    base = _load(kind, str(content.pop("base", "default")), path.parent, (*extending, path.resolve()))
    try:
        return dataclasses.replace(base.changed(content), name=name)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def as_toml(name: str) -> str:
    """A ready circuit with all its parameters explained, as a file to edit."""
    if name.lower() in circuit_files():
        return circuit_files()[name.lower()].read_text(encoding="utf-8")
    if name.lower() not in presets():
        raise unknown("circuit", name, presets() | circuit_files())
    circuit = _preset(name.lower())
    lines = [f"# {description(circuit.name)}", f'base = "{circuit.name}"']
    for key, value in circuit.settings().items():
        field = circuit.parameters()[key]
        comment = f"{field.metadata['meaning']} {allowed_values(field)}"
        lines += ["", *textwrap.wrap(comment, 100, initial_indent="# ", subsequent_indent="# ")]
        lines.append(f"{key} = {json.dumps(value)}")
    return "\n".join(lines) + "\n"


def allowed_values(field: dataclasses.Field) -> str:
    allowed = field.metadata["allowed"]
    if isinstance(field.default, bool):
        return "(true, false)"
    return f"({', '.join(allowed)})" if isinstance(field.default, str) else f"({allowed[0]:g} to {allowed[1]:g})"
