"""What a cell means: a number with either decimal mark, a missing value, a truth value, a date, or a word."""

import datetime
import decimal
import functools
import math
import numbers as numbers_abc
import re
import unicodedata
from collections.abc import Sequence
from typing import cast

import numpy as np

EMPTY = frozenset({"", "?"})
# Missing among numbers. Among words they are words, since a class may well be called NA or None.
NOT_AVAILABLE = EMPTY | {"na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
POINT, COMMA = ".", ","
TRUTHS = {"true": 1.0, "false": 0.0}
Cell = str | float  # a number only where the source has types
Cells = Sequence[Cell] | np.ndarray

_DECORATION = str.maketrans({"\N{MINUS SIGN}": "-"} | dict.fromkeys("%$€£¥"))
_WIDE_DIGITS = {ord(each) + 0xFEE0: each for each in "0123456789.,+-"}
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])[ '’\xa0\u202f](?=[0-9]{3}(?![0-9]))")  # noqa: RUF001
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?[0-9])([0-9]*|[1-9][0-9]{{0,2}}(\{other}[0-9]{{3}})+)(\{mark}[0-9]*)?([eE][-+]?[0-9]+)?"
    )
    for mark, other in ((POINT, COMMA), (COMMA, POINT))
}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[-+]\d\d(:?\d\d)?)?"
_DATE = re.compile(
    rf"(\w+,? )?(\d{{1,4}}([-/.])\d{{1,2}}\3\d{{1,4}}"
    rf"|\d{{1,2}}\.?[- ]{_MONTH}\.?[- ]\d{{2,4}}|{_MONTH}\.? \d{{1,2}},? \d{{4}})"
    rf"(,?[ t]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


class Unreadable(str):
    """It names a type that no cell can have, such as a list. That is an error only in a column that is used."""


def typed_cell(value: object) -> Cell:
    if isinstance(value, str):
        return value
    if value is None or value is np.ma.masked or str(value) in ("nan", "NaN", "<NA>", "NaT"):
        return ""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]")
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int | float):
        return value
    if isinstance(value, decimal.Decimal | numbers_abc.Real):
        return float(value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, complex) or hasattr(value, "__len__"):
        return Unreadable(type(value).__name__)
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def number(cell: Cell, mark: str) -> float | None:
    """Gives NaN for a missing value, and None for a cell that is no number with this decimal mark."""
    if not isinstance(cell, str):
        return float(cell)
    text = cell.strip()
    if text.lower() in NOT_AVAILABLE:
        return math.nan
    text = text.translate(_WIDE_DIGITS)
    text = _SPACED_THOUSANDS.sub("", text.translate(_DECORATION).strip())
    if _NUMBER[mark].fullmatch(text):
        return float(text.replace(COMMA if mark == POINT else POINT, "").replace(mark, POINT))
    return math.inf if text.lower().lstrip("+-") in ("inf", "infinity", "∞") else None


def is_word(cell: Cell) -> bool:
    return number(cell, POINT) is None and number(cell, COMMA) is None


def plain_numbers(cells: Sequence[Cell]) -> np.ndarray | None:
    """Reads cells quickly if they are all numbers as Python writes them, and otherwise gives None."""
    try:
        return None if "_" in "".join(cast(Sequence[str], cells)) else np.fromiter(map(float, cells), float, len(cells))
    except (ValueError, TypeError):
        return None


def numbers(cells: Cells, mark: str) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        return cells
    plain = plain_numbers(cells) if mark == POINT else None
    if plain is not None:
        return plain
    meaning = {cell: TRUTHS.get(str(cell).strip().lower(), number(cell, mark)) for cell in set(cells)}
    return np.array([meaning[cell] for cell in cells], dtype=float)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell.strip()))


def days(cell: str) -> float:
    """Counts the days from 1970 to a date written year first. Other spellings are ambiguous, and raise ValueError."""
    if cell.strip().lower() in NOT_AVAILABLE:
        return math.nan
    moment = datetime.datetime.fromisoformat(cell.strip())
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() / 86400


@functools.lru_cache(maxsize=1024)  # every call to a model spells its classes again
def tidied(text: str) -> str | None:
    """Spaces around a name do not count, nor how its accents are encoded, and 1.0 and 1.00e+00 are 1."""
    text = unicodedata.normalize("NFC", text.strip())
    if re.fullmatch(r"-?[0-9]\.[0-9]+[eE][-+][0-9]+", text):
        return spelling(float(text))
    return None if text in EMPTY else re.sub(r"^(-?[0-9]+)(\.0+|,(?!000$)0+)$", r"\1", text)


def spelling(value: object) -> str | None:
    """Gives a label or a category as text, the same from every format, or None if it is missing."""
    if not isinstance(value, str):
        return None if value != value else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = tidied(value)
    return text.capitalize() if text and text.lower() in TRUTHS else text


@functools.lru_cache(maxsize=1024)
def meaning(word: str) -> decimal.Decimal | str:
    """Gives equal keys for spellings that may be one value, such as 01 and 1, or Red and red."""
    if re.fullmatch(r"[-+]?([0-9]+\.?|[0-9]*\.[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)([eE][-+]?[0-9]{1,3})?", word):
        return decimal.Decimal(word.replace(COMMA, POINT))
    return (
        decimal.Decimal(TRUTHS[word.lower()])
        if word.lower() in TRUTHS
        else unicodedata.normalize("NFKC", word).casefold().rstrip(".")
    )
