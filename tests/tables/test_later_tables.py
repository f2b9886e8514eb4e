"""A model reads every later table as it read the first, and one value has one meaning in every format."""

import io
import threading
import warnings

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow
import pytest
import quantities
from conftest import blobs, cli
from river import feature_extraction, preprocessing

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.compat import river, sklearn
from spiking_ccon.jobs.feeding import Feeder

X, Y = blobs(60, inputs=2, classes=2)
FRAME = pd.DataFrame(X.round(2), columns=["a", "b"]).assign(
    burst=X[:, 0] > X[:, 0].mean(), doors=np.array(["2", "4", "more"] * 20), type=Y
)


def learn(source, **options):
    return sccon.learn(source, engine="reference", **options)


def predict(model, path, **reading):
    from spiking_ccon.streams.any_source import open_stream
    from spiking_ccon.tables.options import Reading

    stream = open_stream(path, Reading(**reading), Feeder(model).known(), labelled=False)
    return np.concatenate(list(Feeder(model).predictions(stream, pytest.fail)))


def saved_as(form, frame, folder):
    path = folder / form
    if form == "excel":
        book = openpyxl.Workbook()
        for row in [list(frame), *frame.to_numpy(object).tolist()]:
            book.active.append([float(cell) if cell in ("2", "4") else cell for cell in row])
        book.save(path)
    elif form == "parquet":
        frame.set_axis(np.arange(len(frame)) * 3).to_parquet(path, index=True)
    elif form in ("csv", "resaved"):
        text = frame.astype({"type": float if form == "resaved" else int}).to_csv(index=False)
        path.write_text(text.replace("True", "TRUE").replace("False", "FALSE") if form == "resaved" else text)
    return {"frame": frame, "polars": polars.from_pandas(frame), "arrow": pyarrow.table(frame)}.get(form, path)


@pytest.mark.parametrize("form", ["excel", "parquet", "resaved", "frame", "polars", "arrow"])
def test_every_format_gives_the_same_model_and_goes_on_with_any_other(form, tmp_path):
    whole = learn(saved_as("csv", FRAME, tmp_path))
    assert np.array_equal(learn(saved_as(form, FRAME, tmp_path)).probabilities, whole.probabilities)
    assert np.array_equal(predict(whole.model, saved_as(form, FRAME, tmp_path)), whole.model.predict_proba(FRAME))
    for first, second in [(form, "csv"), ("csv", form)]:
        model = learn(saved_as(first, FRAME[:30], tmp_path)).model
        learn(saved_as(second, FRAME[30:], tmp_path), resume=model)
        assert np.array_equal(model.weights, whole.model.weights)


def test_reading_choices_are_saved(tmp_path):
    table, later = tmp_path / "table.csv", tmp_path / "later.csv"
    rows = [f"{8000 + 37 * n * n % 900},5^{'Käse' if n % 2 else 'KÄSE' if n else 'brot'}^{n % 2}" for n in range(30)]
    table.write_text("\n".join(["size^food^y", *rows]), encoding="cp1252")
    learn(table, separator="^", encoding="cp1252", label_case="merge").model.save(tmp_path)
    model = sccon.CCON.load(tmp_path)
    expected = model.predict_proba({"size": [8500], "food": ["Käse"]})
    for content, encoding in [("size^food\n8.500^käse", "cp1252"), ("size;food\n8.500;Käse", "utf-8")]:
        later.write_text(content, encoding=encoding)
        assert np.array_equal(predict(model, later), expected)


def test_a_dropped_column_stays_dropped():
    model = learn(FRAME[:20], drop=["b"]).model
    for later in (FRAME[20:40].drop(columns="b"), FRAME[40:]):
        assert "b" not in learn(later, resume=model).inputs


def test_predict_counts_the_categories_that_it_never_saw(tmp_path):
    model = learn(FRAME).model
    model.save(tmp_path)
    later = FRAME.replace({"doors": {"more": "five"}})
    assert "20 cell(s) held a category" in cli("predict", tmp_path, "-", input=later.to_csv()).stderr
    with pytest.warns(UserWarning, match="20 cell.*'five'"):
        model.predict_proba(later)


def test_columns_without_names_are_matched_by_place_or_refused(tmp_path):
    def written(*columns, **options):
        np.savetxt(tmp_path / "table", np.column_stack(columns), **options)
        return tmp_path / "table"

    model = learn(written(Y, X), target="1").model
    assert np.array_equal(predict(model, written(X)), model.predict_proba(X))
    assert learn(written(Y[::-1], X, fmt=["%d", "%f", "%f"], delimiter=","), resume=model).classes == ["1", "0"]
    for later, message in [((np.arange(60), Y, X), "4 columns without names"), ((np.arange(60), X), "row index")]:
        with pytest.raises(UserError, match=message):
            predict(learn((X, Y)).model, written(*later))
    with pytest.raises(UserError, match="knows its columns by name"):
        predict(learn(FRAME).model, written(X))
    with pytest.raises(UserError, match="learned columns without names"):
        sccon.CCON(engine="reference").learn(X, Y).learn(FRAME[["a", "b"]], Y)


def test_what_a_container_says_is_honoured():
    def weights(X, y=Y):
        return sccon.CCON("fast", "reference").learn(X, y).weights

    hidden = X > 1
    assert np.array_equal(weights(np.ma.array(X, mask=hidden)), weights(np.where(hidden, np.nan, X)))
    assert np.array_equal(weights(X, np.ma.array(Y, mask=hidden[:, 0])), weights(X, np.where(hidden[:, 0], None, Y)))
    codes = pd.DataFrame({"site": pd.Categorical(Y * 7), "a": X[:, 0]})
    assert set(sccon.CCON(engine="reference").learn(codes, Y).inputs) == {"site=0", "site=7", "a"}
    assert learn((np.rec.fromarrays(X.T, names="u,v"), Y)).inputs == ["u", "v"]
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(weights(X.astype(np.float32)), weights(X.astype(np.float32).astype(float)))


@pytest.mark.parametrize("model", [sccon.CCON(engine="reference").learn, sklearn.CCONClassifier().fit])
def test_or_it_is_refused(model):
    with pytest.raises(UserError, match="has a unit"):
        model(X * quantities.ms, Y)
    with pytest.raises(UserError, match="different orders"):
        model(pd.DataFrame(X), pd.Series(Y)[::-1])
    with pytest.raises(ValueError, match="one real number|sequence"):
        model(pd.DataFrame({"a": X.tolist()}), Y)


@pytest.mark.parametrize("encoder", [feature_extraction.BagOfWords(), preprocessing.OneHotEncoder(drop_zeros=True)])
def test_in_river_an_absent_key_is_zero(encoder):
    generator, model, hits = np.random.default_rng(0), encoder | river.CCONClassifier(), []
    for label in generator.integers(2, size=500).tolist():
        words = [f"w{10 * label + generator.integers(10)}", f"n{generator.integers(10)}"]
        x = " ".join(words) if isinstance(encoder, feature_extraction.BagOfWords) else dict(enumerate(words))
        hits.append(model.predict_one(x) == label)
        model.learn_one(x, label)
    assert np.mean(hits[100:]) > 0.97


def test_in_river_none_and_nan_are_missing_and_no_class():
    model = river.CCONClassifier("fast")
    for row, label in zip((X + 9).tolist(), [*Y[:-2], np.nan, pd.NA], strict=True):
        model.learn_one(dict(enumerate(row)), label)
    none, nan, zero, absent = (model.predict_proba_one({0: 9.0} | x) for x in ({1: None}, {1: np.nan}, {1: 0}, {}))
    assert none == nan != zero == absent
    assert set(none) == {0, 1}


def test_threads_that_share_a_model_lose_no_row():
    model, adapter = sccon.CCON("fast", "reference"), river.CCONClassifier("fast")

    def work():
        for row, label in zip(X, Y, strict=True):
            model.learn(np.tile(row, (9, 1)), [label] * 9)
            adapter.learn_one(dict(enumerate(row)), label)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    assert (model.learner.rows_learned, adapter.model.learner.rows_learned) == (4 * 9 * 60, 4 * 60)


def test_a_table_that_has_grown_is_learned_from_where_it_was(tmp_path):
    model = learn(FRAME[:25]).model
    learn(FRAME[25:30], resume=model)
    for rows, new in [(45, 15), (60, 15)]:
        assert learn(saved_as("resaved", FRAME[:rows], tmp_path), resume=model).rows == new
    assert np.array_equal(model.weights, learn(FRAME).model.weights)
    with pytest.raises(UserError, match="none is new"):
        learn(FRAME, resume=model)
    with pytest.raises(UserError, match="differs within them"):
        learn(pd.read_csv(io.StringIO(FRAME.to_csv(index=False))).drop(index=40), resume=model)
