import io
import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import blobs, cli, write_csv

import spiking_ccon as sccon

REFERENCE = ("--engine", "reference")


def test_the_main_job(tmp_path):
    result = cli("learn", "wine", "--out", "runs/wine", cwd=tmp_path)
    assert "Learning: 178 of 178" in result.stderr
    assert "column 'label', with 3 classes" in result.stdout
    folder = tmp_path / "runs" / "wine"
    assert {path.name for path in folder.iterdir()} == {
        "run.nc",
        "raster.png",
        "samples.png",
        "report.html",
        "predictions.csv",
        "model.npz",
        "model.memory.npz",
    }
    run, table = sccon.load_run(folder), pd.read_csv(folder / "predictions.csv")
    assert (table["label"] == table["predicted"]).mean() == run.accuracy
    assert f"{run.accuracy:.1%}" in result.stdout


def test_json_is_alone_on_standard_output_and_nothing_is_written(tmp_path):
    summary = json.loads(cli("learn", "wine", "--json", "--seed", 3, cwd=tmp_path).stdout)
    assert summary == sccon.learn("wine", seed=3).summary()
    assert {"rows", "classes", "accuracy", "log_loss", "proposals", "accepted"} <= summary.keys()
    assert not list(tmp_path.iterdir())


def test_sample_takes_a_leading_minus_and_its_command_repeats_the_run():
    run = sccon.sample("-(x**2 + y**2)/2", bounds={"y": (0, np.inf)}, start={"x": -3}, proposals=500, seed=2, shape=4)
    assert shlex.split(shlex.join(run.command)) == run.command
    summary = json.loads(cli(*run.command[1:], "--json").stdout)
    assert summary == run.summary()
    assert {"mean", "sd", "ess", "r_hat"} <= summary["variables"]["y"].keys()


def test_columns():
    assert (
        np.sum(json.loads(cli("columns", "four-patterns", "--json", *REFERENCE).stdout)["responses"], axis=0).tolist()
        == [1] * 4
    )


def test_circuits():
    assert "memoryless" in cli("circuits").stdout
    assert "\nhidden = 7\n" in cli("circuits", "paper").stdout


def test_standard_input(tmp_path):
    table = write_csv(tmp_path / "table.csv", *blobs(40))
    piped, named = (
        json.loads(cli("learn", source, "--json", *REFERENCE, input=table.read_text()).stdout)
        for source in ("-", table)
    )
    assert piped["log_loss"] == named["log_loss"]


def test_half_a_stream_and_then_the_rest_is_the_whole(tmp_path, engine):
    X, y = blobs(80)
    whole = sccon.learn(write_csv(tmp_path / "whole.csv", X, y), engine=engine, seed=4, hidden=16).model
    first = sccon.learn(write_csv(tmp_path / "first.csv", X[:40], y[:40]), engine=engine, seed=4)
    first.save(tmp_path / "run")
    cli(
        "learn",
        write_csv(tmp_path / "rest.csv", X[40:], y[40:]),
        "--resume",
        tmp_path / "run",
        "--out",
        tmp_path / "run",
    )
    assert sccon.load_run(tmp_path / "run" / "earlier" / "1").accuracy == first.accuracy

    shuffled = pd.DataFrame(X, columns=["f0", "f1", "f2", "f3"]).assign(note="n/a; x")[["f2", "note", "f0", "f3", "f1"]]
    shuffled.to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(
        io.StringIO(cli("predict", tmp_path / "run", tmp_path / "new.csv").stdout),
        dtype=str,
    )
    assert list(predicted) == whole.classes
    assert np.array_equal(predicted.map(float), whole.predict_proba(X))
    shuffled.rename(columns={"f0": "F0"}).to_csv(tmp_path / "new.csv", index=False)
    assert "Did you mean 'F0'" in cli("predict", tmp_path / "run", tmp_path / "new.csv", status=2).stderr


def test_out_overwrites_nothing_unless_asked(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    (tmp_path / "notes.txt").write_text("mine")
    assert "--overwrite" in cli("learn", "iris", "--out", tmp_path, status=2).stderr
    assert "is a file" in cli("learn", "iris", "--out", tmp_path / "notes.txt" / "run", status=2).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
    cli("learn", "iris", "--out", tmp_path, "--overwrite", *REFERENCE)
    assert (tmp_path / "report.html").read_text() != "mine" == (tmp_path / "notes.txt").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn nowhere.csv", "no file nowhere.csv"),
        ("learn wine --set hidden", "KEY=VALUE"),
        ("learn wine --set seed=3", "Unknown parameter 'seed'"),
        ("learn wine --circuit blog", "not for `learn`"),
        ("learn wine --target colour", "Unknown column"),
        ("learn wine --record 5", "START:STOP"),
        ("learn wine --resume nowhere", "Cannot read a model"),
        ("sample normal --bounds x=3", "NAME=LO:HI"),
        ("sample normal --start x=far", "finite number"),
        ("sample normal --chians 3", "--chains"),
        ("report nowhere", "no run at"),
        ("export nowhere out.txt", ".nwb"),
        ("circuits papr", "Did you mean 'paper'"),
    ],
)
def test_a_mistake_exits_with_2(words, message):
    result = cli(*words.split(), status=2)
    assert message in result.stderr
    assert not result.stdout


def test_importing_and_help_load_nothing_heavy():
    import subprocess

    code = "import sys, spiking_ccon.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "brian2", "numba", "matplotlib"} & set(loaded)


def test_a_run_on_data_that_cannot_be_typed_offers_no_command():
    times = [n / 40 + n % 7 / 500 for n in range(400)]
    assert sccon.sample("normal", proposals=50, spikes=times, spike_unit="s").command == []
