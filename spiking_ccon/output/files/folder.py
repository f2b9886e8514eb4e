"""The folder that `--out` names."""

import contextlib
import importlib.metadata
import itertools
import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from spiking_ccon._system.files import staged_folder
from spiking_ccon.errors import SimulationError, UserError
from spiking_ccon.records.results import Record
from spiking_ccon.version import __version__

_MEMORY_FILE = "model.memory.npz"
_DATA_FILES = ("run.nc", "predictions.csv", "decoded.csv", "model.npz", _MEMORY_FILE)
_RUN_FILES = (*_DATA_FILES, "raster.png", "samples.png", "report.html")
_SWEEP_FILES = ("results.csv", "sweep.png")
_PAPER_FILES = ("results.json", "results.csv", "wine-log.txt", *(f"figure-{number}.png" for number in (3, 4, 5, 6)))
# What each job writes, by a file that shows it to have been there. Only then are such names taken to be ours.
_JOBS = {
    "run.nc": (*_RUN_FILES, *(f"earlier/[0-9]*/{name}" for name in _DATA_FILES)),
    "sweep.png": (*_SWEEP_FILES, "points/*.json"),
    "wine-log.txt": _PAPER_FILES,
}
FILES = {"run": _RUN_FILES, "sweep": _SWEEP_FILES, "paper": _PAPER_FILES}


class SavedModel(Protocol):
    def save(self, path: Path, /) -> None: ...


def check_job_folder(folder: Path, overwrite: bool, job: str = "run") -> None:
    check_folder(folder, overwrite, tuple(dict.fromkeys([*FILES[job], *_JOBS])))


def check_folder(folder: Path, overwrite: bool, names: tuple[str, ...]) -> None:
    """Call it before a long run too, so that no result is left with nowhere to go."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, so {folder} cannot be a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"The folder {nearest} is not writable.")
    if not overwrite and (held := [name for name in names if os.path.lexists(folder / name)]):
        raise UserError(f"{folder} already holds {', '.join(held)}. Choose another folder, or say --overwrite.")


@contextlib.contextmanager
def replacing(folder: Path, spared: str | None = None) -> Iterator[Path]:
    """Yields a scratch folder whose files replace all that an earlier job left, but for the `spared` subfolder."""
    with staged_folder(folder) as staged:
        yield staged
        patterns = [each for sign, names in _JOBS.items() if (folder / sign).exists() for each in names]
        earlier = {path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern)}
        stale = [path for path in earlier if path.parts[0] != spared and not (staged / path).exists()]
    for path in stale:
        (folder / path).unlink(missing_ok=True)
        for parent in path.parents[:-1]:
            with contextlib.suppress(OSError):  # it holds something else
                (folder / parent).rmdir()


def write_folder(run: Record, folder: Path, model: SavedModel | None, overwrite: bool, continued: bool = False) -> None:
    """If the run `continued` the one in the folder, that one's files move to `earlier/`."""
    from spiking_ccon.output.files import netcdf
    from spiking_ccon.output.views import view_of

    check_job_folder(folder, overwrite or continued)
    packages = ("brian2", "numpy", "numba")
    run.versions = run.versions or {"spiking-ccon": __version__, "python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in packages
    }
    failure = None
    with replacing(folder, "earlier" if continued else None) as staged:
        if model is not None:
            model.save(staged)
        if hasattr(run, "memory_file"):
            run.memory_file = _MEMORY_FILE * (staged / _MEMORY_FILE).exists()
        view_of(run).write_tables(staged)
        netcdf.write_record(run, staged / netcdf.RUN_FILE)
        try:
            write_pictures(run, staged)
        except OSError:
            raise
        except Exception as error:  # a figure that cannot be drawn must not cost the run
            failure = error
        if continued:
            archive = next(name for n in itertools.count(1) if not (folder / (name := f"earlier/{n}")).exists())
            (staged / archive).mkdir(parents=True)
            for name in filter(lambda name: (folder / name).exists(), _DATA_FILES):
                shutil.copy(folder / name, staged / archive / name)
    if failure:
        raise SimulationError(
            f"The run is saved in {folder}, but its figures could not be drawn: {failure!r}"
        ) from failure


def write_pictures(run: Record, folder: Path) -> None:
    from spiking_ccon.output.files import pictures, report

    shared = run.shared()
    pictures.write_figures(shared, folder)
    report.write_report(shared, folder)
