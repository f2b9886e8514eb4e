"""The errors that reach users, and the checks that word them."""

import difflib
import numbers
from collections.abc import Iterable, Sequence


class UserError(ValueError):
    """It is raised for a mistake in what was asked for. The command line prints it and exits with status 2."""


class SimulationError(RuntimeError):
    """A network could not be built or run."""


class SamplingWarning(UserWarning):
    """It warns that a run's samples should not be trusted."""


def unknown(kind: str, name: object, known: Iterable[object], likeness: float = 0.6) -> UserError:
    """Makes the error for a name that is not among `known`, with its nearest match if that is alike enough."""
    names = [str(each) for each in known]
    by_lower = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=likeness)
    if nearest:
        return UserError(f"Unknown {kind} {name!r}. Did you mean {by_lower[nearest[0]]!r}?")
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return UserError(f"Unknown {kind} {name!r}. Choose from: {listed}.")


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise UserError(f"{name} must be a whole number, not {value!r}.")
    if not lowest <= int(value) <= highest:
        raise UserError(f"{name}={value} is out of range: it must be from {lowest:,} to {highest:,}.")
    return int(value)


def checked_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)


def missing_extra(extra: str, purpose: str) -> UserError:
    return UserError(f'{purpose} needs the "{extra}" extra. In the checkout, run: pip install ".[{extra}]"')


def shown_time(seconds: float) -> str:
    """Keeps the digits of a Unix time, and drops those that only rounding made."""
    return f"{round(float(seconds), 6 if abs(seconds) < 1e8 else 4):.15g}"


def shown_span(start: float, stop: float) -> str:
    return f"{shown_time(start)} to {shown_time(stop)} s"


def listed(items: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")
