"""Opens a table in any supported format, as numbered lines of cells. It gives the cells no meaning."""

import codecs
import contextlib
import csv
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

from spiking_ccon.errors import UserError
from spiking_ccon.tables import typed_formats
from spiking_ccon.tables.options import Choices
from spiking_ccon.tables.typed_formats import Line, Typed

_MAX_LINE = 2**22
_SNIFFED = 20_000  # characters
_SEPARATORS = [",", ";", "\t", "|", " "]
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class TableFile:
    """It can be read many times. Standard input (`-`) and pipes are copied to a temporary file for that.

    `earlier` has the encoding and the separator that were named for a model's first table. They serve where they fit.
    """

    def __init__(
        self, name: str, encoding: str | None = None, separator: str | None = None, earlier: Choices | None = None
    ) -> None:
        earlier = earlier or {}
        self.name = "standard input" if name == "-" else name
        self.path = Path(name).expanduser()
        self._named_separator, self._earlier_separator = _character(separator), _character(earlier.get("separator"))
        with self._errors_explained():
            if name == "-" or not self.path.is_file():
                self._copy = tempfile.NamedTemporaryFile()  # noqa: SIM115 (lives as long as this object)
                with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else self.path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, self._copy)
                self._copy.flush()
                self.path = Path(self._copy.name)
            with self._bytes() as file:
                head = file.read(_SNIFFED)
                typed_formats.refuse_foreign(self.name, head, file)
            wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            self._encoding = encoding or ("utf-16" if wide else "utf-8-sig")
            if not encoding and "encoding" in earlier and not self._decodes():
                self._encoding = earlier["encoding"]
            self.typed = self._typed(head)

    def lines(self) -> Iterator[Line]:
        with self._errors_explained():
            yield from self.typed.lines() if self.typed else self._delimited()

    def _typed(self, head: bytes) -> Typed | None:
        with self._bytes() as file:
            if head.startswith(_SPREADSHEETS):
                return typed_formats.spreadsheet(self.name, file)
            if head.startswith(b"PAR1"):
                return typed_formats.parquet(self.name, self.path)
            if not typed_formats.is_arff(file):
                return None
        with self._text() as text:
            return typed_formats.arff_table(self.name, text)

    @contextlib.contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise UserError(
                f"{self.name} is not {self._encoding.removesuffix('-sig')} text. Name its encoding, "
                "as in --encoding cp1252 (Windows) or --encoding utf-16."
            ) from None
        except LookupError as error:
            raise UserError(f"Cannot read {self.name}: {error}.") from None
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from None

    def _bytes(self) -> IO[bytes]:
        with self.path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        return gzip.open(self.path) if zipped else self.path.open("rb")  # type: ignore[return-value]

    def _text(self) -> IO[str]:
        return io.TextIOWrapper(self._bytes(), encoding=self._encoding, newline="")

    def _decodes(self) -> bool:
        with contextlib.suppress(UnicodeError), self._text() as file:
            return not any("\0" in piece for piece in iter(lambda: file.read(_MAX_LINE), ""))
        return False

    def _delimited(self) -> Iterator[Line]:
        separator, quote = self.dialect
        with self._text() as file:
            lines = iter(lambda: self._checked(file.readline(_MAX_LINE)), "")
            if separator == " ":
                lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
            reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
            ended = 0
            try:
                for cells in reader:
                    if reader.line_num > ended + 1 and _swallows_rows(cells, separator):
                        raise csv.Error("a cell runs on over the rows below")
                    yield ended + 1, cells
                    ended = reader.line_num
            except csv.Error as error:
                raise UserError(f"{self.name}, line {ended + 1}: {error}. Is a quote left open there?") from None

    def _checked(self, line: str) -> str:
        if len(line) == _MAX_LINE:
            raise UserError(f"{self.name} has a line of more than {_MAX_LINE:,} characters, which is the limit.")
        if "\0" in line:
            raise UnicodeError
        return line

    @cached_property
    def dialect(self) -> tuple[str, str]:
        """Gives the separator and the quote character."""
        import clevercsv

        with self._text() as file:
            sample = file.read(_SNIFFED) + self._checked(file.readline(_MAX_LINE))[:_SNIFFED]
        lines = self._checked(sample).splitlines(keepends=True)
        lines = [line for line in lines if not line.startswith("# ")] or lines
        separator, earlier = self._named_separator, self._earlier_separator
        if not separator and earlier and 2 * sum(earlier in line for line in lines) > len(lines):
            separator = earlier
        found = clevercsv.Detector().detect("".join(lines), delimiters=[separator] if separator else _SEPARATORS)
        if found is None and not separator:
            raise UserError(f"The separator of {self.name} is not clear. Name it, as in --separator ';'.")
        return separator or (found and found.delimiter) or ",", "'" if found and found.quotechar == "'" else '"'


def _character(separator: str | None) -> str | None:
    if separator in ("tab", "\\t"):
        return "\t"
    if separator is not None and len(separator) != 1:
        raise UserError(f"The separator must be one character, or `tab`, not {separator!r}.")
    return separator


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A remark may have several lines, but hardly ever as many separators in each as a row has."""
    below = [cell.splitlines()[1:] for cell in cells]
    return any(
        lines and "".join(lines).count(separator) >= max(len(lines) * place + (len(lines) - 1) * rest, 1)
        for place, (lines, rest) in enumerate(zip(below, range(len(cells) - 1, -1, -1), strict=True))
    )
