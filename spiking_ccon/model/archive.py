"""A model's file: NumPy's .npz, holding arrays and one JSON text, and never a pickle."""

import contextlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from spiking_ccon.aliases import JsonObject
from spiking_ccon.errors import UserError
from spiking_ccon.records.results import FORMAT_VERSION, check_format

MODEL_FILE = "model.npz"
DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, TypeError, ValueError, IndexError, MemoryError)
_MAX_BYTES = 2**33


def model_file(path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser()
    return file / MODEL_FILE if file.is_dir() else file


def check_replaceable(path: Path, members: set[str], kind: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if {f"{each}.npy" for each in members} <= set(archive.namelist()):
                return
    except FileNotFoundError:
        return
    except (zipfile.BadZipFile, OSError):
        if path.is_file() and not path.stat().st_size:  # as `tempfile` makes it
            return
    raise UserError(f"{path} exists and is not {kind}, so it was left as it is. Choose another name, or delete it.")


def write_model(path: Path, description: Mapping[str, object], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **description}).encode()
    with path.open("wb") as file:
        np.savez(file, description=np.frombuffer(text, dtype=np.uint8), **arrays)  # type: ignore[arg-type]


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError("it is too large")
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


@contextlib.contextmanager
def opened_model(path: Path, kind: str) -> Iterator[tuple[JsonObject, dict[str, np.ndarray]]]:
    """Yields the description and arrays of a model of the class `kind`.

    What goes wrong while they are used counts as damage.
    """
    try:
        arrays = read_arrays(path)
        description = json.loads(arrays["description"].tobytes())
        check_format(description["format_version"], path)
        if (held := description.get("kind", "CCON")) != kind:
            raise UserError(f"{path} holds a model of {held}, not of {kind}. In Python, {held}.load opens it.")
        yield description, arrays
    except UserError:
        raise
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise UserError(f"Cannot read a model from {path}: {error.strerror}. `--out DIR` saves one.") from None
    except DAMAGE as error:
        raise UserError(f"{path} is truncated, damaged or not a saved model ({error}).") from None
