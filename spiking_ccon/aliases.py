"""Names for the kinds of thing that users pass."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import brian2
    import neo
    from numpy.typing import ArrayLike


class Frame(Protocol):
    """Stands for a DataFrame of pandas or Polars, or an Arrow table."""

    @property
    def columns(self) -> Iterable[object]: ...


PathLike: TypeAlias = str | os.PathLike[str]
TableLike: TypeAlias = "PathLike | Frame | Mapping[str, object]"
SpikesLike: TypeAlias = "TableLike | ArrayLike | Iterable[ArrayLike] | neo.Block | neo.Segment | brian2.SpikeMonitor"
