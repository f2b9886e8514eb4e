"""How many cores the work may spread over."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING, ParamSpec, TypeVar

if TYPE_CHECKING:
    import threadpoolctl

_limiting = threading.RLock()
Given = ParamSpec("Given")
Result = TypeVar("Result")


class InThisThread(Executor):
    """Does each job at once, and lets its errors pass."""

    def submit(self, job: Callable[Given, Result], /, *given: Given.args, **named: Given.kwargs) -> Future[Result]:
        done: Future[Result] = Future()
        done.set_result(job(*given, **named))
        return done


def usable_cores() -> int:
    """The cores that this process may run on, as `taskset` or a batch system has set them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def algebra_on_one_core() -> Iterator[None]:
    """The threads of BLAS would spin on the cores that the simulation needs, and their number could change the bits."""
    with _limiting, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@functools.cache
def _thread_pools() -> "threadpoolctl.ThreadpoolController":
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()
