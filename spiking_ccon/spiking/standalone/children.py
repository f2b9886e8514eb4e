"""Child processes that end when their parent does.

A child reads its job from standard input, and watches for its parent's death. Each child has its own session, so
Ctrl-C reaches only the parent.
"""

import contextlib
import io
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path


class Child(subprocess.Popen[bytes]):
    """Its standard input and output are pipes."""

    stdin: io.BufferedWriter
    stdout: io.BufferedReader


def start(command: Sequence[str | Path], **options: object) -> Child:
    return Child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, **options)  # type: ignore[call-overload]


def end(process: Child) -> None:
    """Ends it, with whatever it started."""
    with contextlib.suppress(BrokenPipeError), process:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def ending(process: Child) -> Iterator[Child]:
    try:
        yield process
    finally:
        end(process)


def generating_child(folder: Path) -> contextlib.AbstractContextManager[Child]:
    """Runs `generate` with the caller's import path, in a folder that holds no `brian_preferences`."""
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    environment = os.environ | {"PYTHONPATH": search_path, "TMPDIR": str(folder)}
    # Brian2 would spend half of its start on these, and does without them.
    program = "import sys; sys.modules.update(matplotlib=None, pylab=None, pytest=None)\n"
    program += f"from {__package__} import generate; generate.main()"
    return ending(start([sys.executable, "-c", program], cwd=folder, env=environment, stderr=subprocess.STDOUT))


def end_own_session() -> None:
    """Ends this child and whatever it started, such as a compiler."""
    os.killpg(0, signal.SIGKILL)
