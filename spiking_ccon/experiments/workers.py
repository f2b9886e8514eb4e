"""Runs independent tasks on this machine's cores, or on a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

from spiking_ccon._system.cores import usable_cores
from spiking_ccon.errors import UserError, missing_extra

Task = TypeVar("Task")
Result = TypeVar("Result")


def completed(
    function: Callable[[Task], Result], tasks: Sequence[Task], scheduler: str | None = None
) -> Iterator[tuple[Task, Future[Result]]]:
    """Yields (task, future) as each finishes."""
    with _executor(scheduler) as executor:
        futures = {executor.submit(function, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future


@contextlib.contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        # Threads are enough: the work is done in child processes, or in compiled code that lets go of the GIL.
        threads = ThreadPoolExecutor(usable_cores())
        try:
            yield threads
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return
    try:
        import distributed
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    try:
        client = distributed.Client(scheduler, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
