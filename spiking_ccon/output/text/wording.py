"""Users' names and our numbers, as text."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

MOST_LISTED = 12
_LONGEST_NAME = 24


def printable(name: object) -> str:
    """Control characters in a user's text are shown, not obeyed."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(name))


def short(name: object) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def distinct(names: Sequence[object]) -> list[str]:
    """Short names that can be told apart: where two start alike, they show the part in which they differ."""
    whole, shown = list(map(printable, names)), list(map(short, names))
    for clash in [name for name, count in Counter(shown).items() if count > 1]:
        places = [place for place, each in enumerate(shown) if each == clash]
        letters = zip(*(whole[place] for place in places), strict=False)
        shared = len(list(itertools.takewhile(lambda each: len(set(each)) == 1, letters)))
        for place in places if shared > 16 else ():
            shown[place] = short(f"{whole[place][:8]}…{whole[place][shared - 5 :]}")
    counts = Counter(shown)
    return [f"{name} ({place})" if counts[name] > 1 else name for place, name in enumerate(shown)]


def listed(names: Sequence[object]) -> str:
    whole = list(map(printable, names[:MOST_LISTED]))
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(whole if max(map(len, whole), default=0) <= 60 else distinct(whole)) + more


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"


def shown_of(shown: int, total: int, things: str) -> str:
    """Says what a figure leaves out, if anything."""
    return f"{shown:,} of {total:,} {things} are shown. " if shown < total else ""


def with_error(value: float, error: float) -> str:
    """Writes a value to the second digit of its error."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return f"{value:.6g} ± {error:.2g}"
    decimals = 1 - math.floor(math.log10(error))
    if 0 <= decimals <= 9:
        return f"{value:.{decimals}f} ± {error:.{decimals}f}"
    digits = decimals + math.floor(math.log10(max(abs(value), error)))
    return f"{value:.{min(digits, 16)}e} ± {error:.1e}"


def finite_or_none(value: object) -> object:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: finite_or_none(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [finite_or_none(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
