"""Keeps a binary's process for a moment after a short run, since starting one can take longer than the run."""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from spiking_ccon.spiking.standalone.binary import Binary
from spiking_ccon.spiking.standalone.children import Child, end

_SHORT_RUN_S = 0.1  # this also bounds the memory that a waiting process holds
_WAIT_S = 0.5


@dataclass(eq=False)
class _Waiting:
    process: Child
    runs: int = 0


_waiting: dict[_Waiting, tuple[int, object]] = {}  # each one's parent and file


def _taken(each: _Waiting) -> bool:
    """Of several threads that try, one succeeds."""
    return _waiting.pop(each, None) is not None


class StandbyBinary(Binary):
    @contextlib.contextmanager
    def _process(self) -> Iterator[Child]:
        key = os.getpid(), self._entry
        free = (each for each, its_key in list(_waiting.items()) if its_key == key and each.process.poll() is None)
        own = next((each for each in free if _taken(each)), None) or _Waiting(self._started())
        began, keep = time.monotonic(), False
        try:
            yield own.process
            keep = time.monotonic() - began < _SHORT_RUN_S
        finally:
            if not keep:
                end(own.process)
        if keep:
            own.runs += 1
            _waiting[own] = key
            if own.runs == 1:
                threading.Thread(target=_end_when_idle, args=[own], daemon=True).start()


def _end_when_idle(own: _Waiting) -> None:
    while own.process.returncode is None:
        runs = own.runs
        time.sleep(_WAIT_S)
        if (own.runs == runs or own.process.returncode is not None) and _taken(own):
            end(own.process)


@atexit.register
def dismiss() -> None:
    """Ends the processes that are waiting."""
    for each, (parent, _) in list(_waiting.items()):
        if parent == os.getpid() and _taken(each):
            end(each.process)
