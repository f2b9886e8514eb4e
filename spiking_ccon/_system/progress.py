"""How long jobs report their progress."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.display import DisplayHandle

# Called with what is being done, how much of it is done, and the total (None if unknown).
Progress = Callable[[str, int, int | None], None]
_QUIET_S, _REDRAW_S = 1.0, 0.2


def silent(stage: str, done: int, total: int | None) -> None:
    """Reports nothing."""


def as_text(stage: str, done: int, total: int | None) -> str:
    if total:
        return f"{stage}: {done:,} of {total:,} ({done / total:.0%})"
    return f"{stage}: {done:,} so far" if done else f"{stage}..."


class _InNotebook:
    """In Jupyter, a line that is written over. It shows for a build, or once a job has taken a second."""

    def __init__(self) -> None:
        self._line: DisplayHandle | None = None
        self._began = self._drawn = 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        ipython = sys.modules.get("IPython")
        if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
            return
        from IPython.display import HTML, Pretty, display

        now = time.monotonic()
        self._began = self._began or now
        if total and done >= total:
            if self._line:
                self._line.update(HTML(""))
            self._line, self._began = None, 0.0
        elif now - self._drawn > _REDRAW_S and (
            now - self._began > _QUIET_S or stage.startswith(("Building", "Compiling"))
        ):
            self._drawn, text = now, Pretty(as_text(stage, done, total))
            if self._line and stage != "Reading":
                self._line.update(text)
            else:
                self._line = display(text, display_id=True)


default_progress: Progress = _InNotebook()
