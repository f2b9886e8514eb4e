"""Records with the conveniences that users call: summaries, saving, and export."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from spiking_ccon.analysis.diagnostics import Diagnostics, diagnose, plain_failure
from spiking_ccon.errors import SamplingWarning
from spiking_ccon.output.views import summary, view_of
from spiking_ccon.records.results import ColumnsRecord, DecodeRecord, LearnRecord, Record, SampleRecord, TrackRecord

if TYPE_CHECKING:
    from spiking_ccon.output.text.verdict import Verdict


class Run(Record):
    model: Any = None  # after `learn` and `learn_columns`

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return summary.as_json(self)

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes what `--out` writes."""
        from spiking_ccon.output.files.folder import write_folder

        write_folder(self, Path(folder).expanduser(), self.model, overwrite)

    def plausibility(self) -> "Verdict":
        from spiking_ccon.analysis.plausibility import assess
        from spiking_ccon.output.text.verdict import Verdict

        return Verdict(**vars(assess(self)))

    def to_neo(self) -> Any:
        """A `neo.Block` with a segment per recorded window."""
        from spiking_ccon.analysis.trains import neo_block

        return neo_block(self)


class SampleRun(Run, SampleRecord):
    _checked = _warned = False

    @property  # type: ignore[override]
    def samples(self) -> dict[str, np.ndarray]:
        """Warns, the first time, if the run has plainly failed."""
        if not (self._checked or self._warned):
            self._checked = True
            if failure := plain_failure(self):
                warnings.warn(f"{failure}, so do not use these samples. See run.diagnostics.", SamplingWarning, 2)
        return self.draws

    @samples.setter
    def samples(self, samples: dict[str, np.ndarray]) -> None:
        vars(self)["samples"] = samples

    @property
    def diagnostics(self) -> Diagnostics:
        """Computed when first asked for. A run that has not converged then warns."""
        return self._diagnosed()

    def _diagnosed(self) -> Diagnostics:
        found = diagnose(self)
        if found.warnings and not self._warned:
            self._warned = True
            warnings.warn(" ".join(found.warnings), SamplingWarning, 3)
        return found

    def summary(self) -> dict[str, Any]:
        self._diagnosed()
        return super().summary()

    def to_arviz(self) -> Any:
        """The samples as ArviZ's own container, with a `posterior` group."""
        from spiking_ccon.output.files.netcdf import as_arviz

        return as_arviz(self.samples)


class _RunOverTime(Run):
    def warned(self) -> Self:
        """Gives the summary's warnings to the caller of the job."""
        if doubts := view_of(self).warnings():
            warnings.warn(" ".join(doubts), SamplingWarning, 3)
        return self


class TrackRun(_RunOverTime, TrackRecord):
    pass


class DecodeRun(_RunOverTime, DecodeRecord):
    pass


class LearnRun(Run, LearnRecord):
    pass


class ColumnsRun(Run, ColumnsRecord):
    pass


def load_run(path: str | os.PathLike[str]) -> Any:
    """From a folder that `--out` wrote, or its `run.nc`."""
    from spiking_ccon.output.files.netcdf import read_record

    return read_record(
        Path(path).expanduser(), {kind.job: kind for kind in (SampleRun, TrackRun, DecodeRun, LearnRun, ColumnsRun)}
    )
