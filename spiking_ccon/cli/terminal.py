"""Progress and messages on standard error, results on standard output."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator

from spiking_ccon._system.progress import Progress, as_text

INTERRUPTED = 130


def complain(message: str) -> None:
    shown = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in message)
    print(f"Error: {shown}", file=sys.stderr)


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(result: object) -> None:
    import json

    from spiking_ccon.output.text.wording import finite_or_none

    print(json.dumps(finite_or_none(result)))


def print_table(heading: str, columns: list[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, title=heading, title_justify="left", title_style="bold", box=None)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    console.print(table)
    console.print()


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal. In a log, a line for each stage and each further quarter of it."""
    if not sys.stderr.isatty():
        reported = set()

        def log(stage: str, done: int, total: int | None) -> None:
            if (mark := (stage, 4 * done // total if total else done.bit_length())) not in reported:
                reported.add(mark)
                tell(as_text(stage, done, total))

        yield log
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage if total else as_text(stage, done, total), completed=done, total=total
        )


@contextlib.contextmanager
def held_interrupt(worth_keeping: Callable[[], bool]) -> Iterator[Callable[[], int]]:
    """Holds back the first Ctrl-C or SIGTERM once there is something `worth_keeping`. Yields its number, or 0."""
    came: list[int] = []

    def hold(number: int, frame: object) -> None:
        # Batch systems may send SIGTERM more than once.
        if not worth_keeping() or (came and number == signal.SIGINT):
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
        came.append(number)
        tell("Finishing this block and saving. Ctrl-C gives up at once.")

    previous = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: came[0] if came else 0
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
