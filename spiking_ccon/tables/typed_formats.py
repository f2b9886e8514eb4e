"""The formats whose cells have types: spreadsheets, Parquet and ARFF. Other formats are refused as what they are."""

import contextlib
import glob
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from spiking_ccon.errors import UserError
from spiking_ccon.tables.cells import Cell, typed_cell

Line = tuple[int, Sequence[Cell]]
TEXT, CATEGORIES = "text", "categories"  # what a source may declare a column to be

_FOREIGN = {
    rb"\x93NUMPY": "a NumPy array (.npy)",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x89HDF": "an HDF5 or NWB file",
    rb"ARROW1|FEA1": "a Feather file",
    rb"SQLite format": "an SQLite database",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"%PDF-": "a PDF",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file",
    rb"\xfd7zXZ": "compressed with xz",
    rb"BZh\d1AY": "compressed with bzip2",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"(?s).{257}ustar": "a tar archive",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*\[': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "XML or HTML",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DUCKDB_AS_IS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*|BOOLEAN|BLOB|.*[\])]")


@dataclass
class Typed:
    lines: Callable[[], Iterator[Line]]
    names: list[str] | None = None  # None if they are among the lines
    declared: dict[int, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def refuse_foreign(name: str, head: bytes, file: IO[bytes]) -> None:
    kind = next((kind for signature, kind in _FOREIGN.items() if re.match(signature, head)), None)
    if head.startswith(b"PK"):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            if _WORKBOOK_PARTS.isdisjoint(members := archive.namelist()):
                kind = "a NumPy archive (.npz)" if "".join(members).endswith(".npy") else "a zip archive"
    if kind:
        way = (
            "Unpack it first" if re.search("compressed|(ip|tar) archive", kind) else "Save the table as CSV or Parquet"
        )
        raise UserError(f"{name} is {kind}, which cannot be read as a table. {way}.")


def spreadsheet(name: str, file: IO[bytes]) -> Typed:
    import python_calamine

    try:
        book = python_calamine.load_workbook(file)
        sheets = [
            sheet
            for each in book.sheets_metadata
            if each.visible == python_calamine.SheetVisibleEnum.Visible
            and (sheet := book.get_sheet_by_name(each.name, load_merged_cells=False)).height
        ]
    except python_calamine.CalamineError as error:
        raise UserError(f"Cannot read {name} as a spreadsheet: {error}.") from None
    if not sheets:
        raise UserError(f"{name} is empty, apart from any hidden sheets.")
    sheet = max(sheets, key=lambda each: each.height * each.width)
    rows = [list(map(typed_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    notices = [f"Read the largest visible sheet, {sheet.name!r}."] if len(book.sheet_names) > 1 else []
    return Typed(lambda: enumerate(rows, 1), notices=notices)


def parquet(name: str, path: Path) -> Typed:
    import duckdb

    @contextlib.contextmanager
    def answer(query: str) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with duckdb.connect(config={"threads": 1}) as database:
                yield database.execute(query, [glob.escape(str(path.absolute()))])
        except duckdb.Error as error:
            raise UserError(f"Cannot read {name} as Parquet: {error}") from None

    table = "read_parquet(?, hive_partitioning = false)"  # or a folder named split=train would become a column
    with answer(f"describe select * from {table}") as found:
        types = {column: kind for column, kind, *_ in found.fetchall()}
    with answer("select value from parquet_kv_metadata(?) where key = 'pandas'") as found:
        index, categorical = _pandas_notes(found.fetchone())
    # pandas stores its index last. A named one goes first, as in pandas' CSV.
    names = [each for each in types if each in index and not each.startswith("__index_level_")]
    names += [each for each in types if each not in index]
    places = {column: n + 1 for n, column in enumerate(types)}
    casts = {each: "" if _DUCKDB_AS_IS.fullmatch(types[each]) else "::varchar" for each in names}
    chosen = ", ".join(f"#{places[each]}{casts[each]}" for each in names)

    def rows() -> Iterator[list[Cell]]:
        with answer(f"select {chosen} from {table}") as found:
            while some := found.fetchmany(1024):
                yield from ([cell if type(cell) in (int, str) else typed_cell(cell) for cell in row] for row in some)

    declared = {n: TEXT for n, each in enumerate(names) if types[each] == "VARCHAR"}
    declared |= {n: CATEGORIES for n, each in enumerate(names) if each in categorical}
    return Typed(lambda: enumerate(rows(), 1), names, declared)


def _pandas_notes(entry: tuple[bytes] | None) -> tuple[list[object], list[str]]:
    """Gives the index columns and the categorical ones."""
    try:
        notes = json.loads(entry[0] if entry else b"")
        categorical = [each["field_name"] for each in notes["columns"] if each["pandas_type"] == "categorical"]
        return list(notes["index_columns"]), categorical
    except (ValueError, KeyError, TypeError):
        return [], []


def is_arff(file: IO[bytes]) -> bool:
    lines = (line.removeprefix(b"\xef\xbb\xbf").strip() for line in iter(lambda: file.readline(2**20), b""))
    return next((line for line in lines if line and not line.startswith(b"%")), b"").lower().startswith(b"@relation")


def arff_table(name: str, file: IO[str]) -> Typed:
    import arff

    def as_the_library_wants(line: str) -> str:
        if not line.lstrip().startswith("@"):
            return line.strip()
        line = re.sub(r"(?i)^@relation.*", "@relation table", line.strip().replace("\t", " "))
        line = re.sub(r"(?<=\S)\{(?=[^{}]*\}$)", " {", line)
        # It has no dates, and would cut the fractions off integers, which Weka does not.
        line = re.sub(r"(?i)^(@attribute +(?:'.*?'|\".*?\"|\S+)) +date\b.*", r"\1 string", line)
        return re.sub(r"(?i) (integer|real|numeric) *([\[(].*[\])])? *(%.*)?$", " numeric", line)

    try:
        content = arff.load(map(as_the_library_wants, file))
    except UnicodeError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        raise UserError(f"Cannot read {name} as ARFF: {error}") from None
    rows = [list(map(typed_cell, row)) for row in content["data"]]
    names, kinds = zip(*content["attributes"], strict=True)
    declared = {n: TEXT if kind == "STRING" else CATEGORIES for n, kind in enumerate(kinds) if kind != "NUMERIC"}
    return Typed(lambda: enumerate(rows, 1), list(names), declared)
