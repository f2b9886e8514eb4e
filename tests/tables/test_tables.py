"""A table as people save it gives the clean file's rows, or a message that names the cause."""

import gzip
import io
import lzma
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.streams.any_source import open_stream
from spiking_ccon.tables.options import Known, Reading

VALUES = np.round(np.random.default_rng(0).normal(size=(30, 3)) * [1, 50, 2000], 2)
LABELS = ["red", "white", "rosé"] * 10
ROWS = [[*map(str, row), label] for row, label in zip(VALUES.tolist(), LABELS, strict=True)]
HEADER = ["a", "b", "c", "label"]


def text(rows=ROWS, header=HEADER, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows] if row)


CLEAN = text()


@pytest.fixture
def read(tmp_path):
    def read(content, **reading):
        path = tmp_path / "table"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        stream = open_stream(path, Reading(**reading), Known())
        (stream.rows,) = stream.chunks()
        return stream

    return read


def assert_clean(stream):
    assert np.array_equal(stream.rows.values, VALUES)
    assert list(stream.rows.labels) == LABELS


def with_column(name, cells, header=True):
    return text([[str(cell), *row] for cell, row in zip(cells, ROWS, strict=True)], [name, *HEADER] * header)


def with_cell(row, column, cell):
    rows = [list(each) for each in ROWS]
    rows[row][column] = cell
    return text(rows)


FORMS = {
    "clean": CLEAN,
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "spaces": text(separator="   "),
    "comma and space": text(separator=" , "),
    "decimal commas": text(separator=";").replace(".", ","),
    "decimal commas, no header": text(header=None, separator=";").replace(".", ","),
    "quoted": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in [HEADER, *ROWS]),
    "thousands": text(
        [[f'"{each:,}"' for each in row] + [label] for row, label in zip(VALUES.tolist(), LABELS, strict=True)]
    ),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "title": "Wines of 2020\n\n" + CLEAN,
    "padded title": "Wines, by colour,,\n,,,\n" + CLEAN,
    "title, no header": "Wines of 2020\n" + text(header=None),
    "separator line": "sep=;\n" + text(separator=";"),
    "empty rows": CLEAN.replace("white\n", "white\n\n,,,\n") + "\n\n",
    "no header": text(header=None),
    "numbers as names": text(header=["400", "410.5", "420", "Class"]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "row index": with_column("", range(30)),
    "row index, no header": with_column("", range(1, 31), header=False),
    "row names from R": text([[f"r{n}", *row] for n, row in enumerate(ROWS)]),
    "id": with_column("PatientID", np.arange(30) * 7919 % 1000),
    "text id": with_column("name", [f"wine {n}" for n in range(30)]),
    "dates": with_column("when", [f"{n % 28 + 1}/02/2024" for n in range(30)]),
    "written dates": with_column("when", [f"{n % 3 + 1} Feb 2024 10:30" for n in range(30)]),
    "savetxt": "# Wines\n# " + text(separator=" "),
    "savetxt with commas": "# " + CLEAN,
    "closing comment": CLEAN + "# exported 2024-01-01\n",
    "single quotes": text([[*row[:3], f"'{row[3]}'"] for row in ROWS]),
    "years as names": text(header=["2019", "2020", "2021", "diagnosis"]),
    "remark beside": text([[*row, "", "checked" * (row is ROWS[1])] for row in ROWS], [*HEADER, "", ""]),
    "arff as typed": "% wines\n" * 4000 + '@RELATION\tw\n  @attribute "a b" integer \n\t@attribute b real [0,1]\n'
    "@attribute c NUMERIC\n@attribute label{ 'red' , white,rosé }\n@data\n" + text(header=None, separator=" , "),
    "sparse arff": "@relation w\n@attribute a real\n@attribute b real\n@attribute c real\n"
    "@attribute label {red,white,rosé}\n@data\n" + "".join("{{0 {},1 {},2 {},3 {}}}\n".format(*row) for row in ROWS),
    "arff": "% wines\n@relation w\n@attribute a real\n@attribute b real\n@attribute c real\n"
    "@attribute label {red,white,rose}\n@data\n" + text(header=None).replace("é", "e"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_rows(read, form):
    stream = read(FORMS[form])
    stream.rows.labels = [label.replace("rose", "rosé") for label in stream.rows.labels]
    assert_clean(stream)


def test_excel(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Wines"],
        [],
        HEADER,
        *([*row, label] for row, label in zip(VALUES.tolist(), LABELS, strict=True)),
    ]:
        book.active.append([None, *row])
    book.create_sheet("old").append(range(500))
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "table")
    assert_clean(read(None))


def test_parquet(read, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    duckdb.read_csv(str(tmp_path / "clean.csv")).write_parquet(str(tmp_path / "table"))
    assert_clean(read(None))


def test_parquet_keeps_its_types_and_takes_no_column_from_its_folder_or_index(tmp_path):
    (path := tmp_path / "split=train" / "table.parquet").parent.mkdir()
    frame = pd.DataFrame({"a": VALUES[:, 0], "site": ["01", "1"] * 15, "label": LABELS}, index=VALUES[:, 1])
    frame.to_parquet(path)
    (rows,) = open_stream(path, Reading(decimal=","), Known()).chunks()
    assert (rows.columns, rows.categories, rows.labels) == (("a", "site"), {"site": ["01", "1"]}, LABELS)
    assert np.array_equal(rows.values[:, 0], VALUES[:, 0])


def test_na_among_numeric_labels_is_no_class(read):
    assert read("a,y\n5,0\n1,NA\n3,1.0e+00\n").rows.labels == ["0", None, "1"]


def test_a_remark_of_two_lines_is_one_cell(read):
    assert_clean(read(with_column("note", ['"one,\ntwo"', "none"] * 15), drop=["note"]))


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CLEAN)
    return content.getvalue()


def test_another_encoding_is_refused_with_the_option_that_reads_it(read):
    with pytest.raises(UserError, match="--encoding cp1252"):
        read(CLEAN.encode("cp1252"))
    assert_clean(read(None, encoding="cp1252"))


def test_a_left_out_column_is_named_and_can_be_kept(read):
    dated = with_column("day", [f"2024-01-{n + 1:02}" for n in range(30)])
    assert "--keep 'day'" in read(dated).notices[0]
    assert np.diff(read(dated, keep=["day"]).rows.values[:, 0]) == pytest.approx(1)


def test_target_and_drop(read):
    stream = read(text([[row[3], *row[:3]] for row in ROWS], ["Kind", "a", "b", "c"]), target="kind", drop=["b"])
    assert (stream.label_column, stream.columns, stream.rows.labels) == ("Kind", ("a", "c"), LABELS)


@pytest.mark.parametrize("cell", ["", "?", " ", "NA", "nan", "#N/A"])
def test_missing_values_are_counted(read, cell):
    stream = read(with_cell(0, 1, cell))
    assert stream.missing_values == 1
    assert np.argwhere(np.isnan(stream.rows.values)).tolist() == [[0, 1]]


def test_labels(read):
    labels = [" NA", "None ", "NA", "?", "", "1.0", "1"]
    stream = read(text([[str(n * n), label] for n, label in enumerate(labels)], ["a", "label"]))
    assert stream.rows.labels == ["NA", "None", "NA", None, None, "1", "1"]


def test_labels_that_differ_in_letter_case(read):
    with pytest.raises(UserError, match="Line 5 has the label 'Red'.*'red'.*--label-case merge"):
        read(with_cell(3, 3, "Red"))
    assert_clean(read(None, label_case="merge"))
    assert read(None, label_case="keep").rows.labels[3] == "Red"


def test_categories_that_differ_in_letter_case_or_in_how_an_accent_is_encoded(read):
    content = with_column("paint", ["Matt", "matt", "rosé", "rose\N{COMBINING ACUTE ACCENT}", "matt"] * 6)
    with pytest.raises(UserError, match="'paint' has the category 'matt'.*--label-case"):
        read(content)
    assert read(None, label_case="merge").rows.categories == {"paint": ["Matt", "rosé"]}


@pytest.mark.parametrize("header", [["doors", "paint", "price"], None])
def test_text_columns_become_inputs_by_category(tmp_path, header):
    rows = [
        [["2", "4", "more"][n % 3], ["matt", "gloss"][n // 3 % 2], ["low", "low", "high"][n % 3]] for n in range(90)
    ]
    (tmp_path / "cars.data").write_text(text(rows, header))
    run = sccon.learn(tmp_path / "cars.data", engine="reference")
    assert (run.rows, len(run.inputs)) == (90, 5)
    assert run.hits[30:].all()


def test_a_dataframe_and_arrays_give_the_files_result(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    frame = pd.DataFrame(VALUES, columns=HEADER[:3]).assign(label=LABELS)
    runs = [sccon.learn(each, engine="reference") for each in (tmp_path / "clean.csv", frame, (VALUES, LABELS))]
    assert np.array_equal(runs[0].probabilities, runs[1].probabilities)
    assert np.array_equal(runs[0].probabilities, runs[2].probabilities)
    assert np.array_equal(
        runs[1].model.predict_proba(frame[["c", "label", "a", "b"]]), runs[2].model.predict_proba(VALUES)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(6, 1, "oops"), "Line 8, column 'b', has 'oops' among numbers"),
        (with_cell(0, 1, "oops"), "Line 2, column 'b', has 'oops' among numbers"),
        (with_cell(6, 0, "-inf"), "Line 8, column 'a', has '-inf'"),
        (with_cell(6, 0, '"1,5"'), "Two decimal marks"),
        (with_cell(6, 3, "red,extra"), "line 8, has 5 cell"),
        (CLEAN + "1,2\n", "line 32, has 2 cell"),
        (text([row[::-1] for row in ROWS], HEADER[::-1]), "Column 'a' looks continuous.*line 2"),
        (
            text([[f'"{n + 1},{n:03}"', "x"] for n in range(5, 0, -1)], ["a", "label"]),
            "decimals or thousands",
        ),
        (text(header=["a", "a", "c", "label"]), "two columns named 'a'"),
        (text([[*row, f"wine {n}"] for n, row in enumerate(ROWS)], [*HEADER, "name"]), "like an id.*--target"),
        (CLEAN + ",".join([*map(str, VALUES.sum(axis=0)), "Total"]), "Line 32 .* is a total"),
        (CLEAN + ",".join([*map(str, VALUES.sum(axis=0)), ""]), "Line 32 .* is a total"),
        (CLEAN + "1,2,3,Mean\n", "Line 32 .* another summary"),
        (CLEAN + ",,,checked twice\n", "Line 32 .* like a remark"),
        (text([["ms", "Hz", "mV", "name"], *ROWS]), "line 2, .* units"),
        (text([["-", "-", "-", ""], *ROWS]), "line 2, .* units"),
        (CLEAN + CLEAN, "line 32, repeats the header"),
        (text(header=["400", "410", "425", "diagnosis"]), "--header or --no-header"),
        (text([[f"{row[0]} Hz", *row[1:]] for row in ROWS]), "a number with a unit"),
        (with_cell(18, 3, '"red'), "line 20: .* quote left open"),
        ("count;y\n1.731;a\n436;b\n", "point may mark decimals or thousands"),
        ("a,y\n5,1.1\n2,1.10\n", "how the number is written"),
        ('{"a": 1, "label": "x"}\n' * 9, "is JSON"),
        (zipped(), "is a zip archive"),
        (lzma.compress(CLEAN.encode()), "compressed with xz"),
        (b"\x93NUMPY\x01\x00", "NumPy array"),
        (b"MATLAB 5.0 MAT-file", "MATLAB"),
        (b"ARROW1\0\0", "Feather"),
        (text([]), "no rows"),
        ("", "is empty"),
        ("label\nx\ny\nx\n", "no input column"),
        (gzip.compress(CLEAN.encode())[:-20], "Cannot read"),
        (b"PK\x03\x04 not a workbook", "as a spreadsheet"),
        (b"PAR1 not a table", "as Parquet"),
        (",".join(["1"] * 30_000) + "\n", "columns; the limit"),
        ("1" * 5_000_000, "characters, which is the limit"),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_an_unknown_column_gets_the_nearest(read):
    with pytest.raises(UserError, match="Did you mean 'label'"):
        read(CLEAN, target="lable")


@given(
    st.lists(
        st.tuples(st.floats(-1e12, 1e12), st.floats(-1, 1), st.sampled_from(["a b", "NA", "x;y", 'q"'])),
        min_size=4,
        max_size=9,
    ),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, rows, separator, line_end):
    import csv

    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=line_end).writerows([("u", "v", "label"), *rows])
    (found,) = open_stream(path, Reading(), Known()).chunks()
    assert [(*values, label) for values, label in zip(found.values.tolist(), found.labels, strict=True)] == rows


@given(st.text('12.,;\t \n\n"a?-é', max_size=60).map(str.encode) | st.binary(max_size=40))
def test_any_bytes_are_read_or_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    try:
        stream = open_stream(path, Reading(), Known())
    except UserError:
        return
    assert sum(map(len, stream.chunks())) == stream.length > 0
