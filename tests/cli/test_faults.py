"""However a run ends, nothing is lost, left running, or wrongly trusted."""

import contextlib
import errno
import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import COMMAND, blobs, cli, wait_for, write_csv

import spiking_ccon as sccon
from spiking_ccon.spiking.standalone import cache

SAMPLE = ["sample", "normal", "--proposals", "200", "--json"]
ENDLESS = ["sample", "am207", "--circuit", "blog", "--set", "dt_ms=0.001"]


def counting_compiler(folder):
    script = folder / "compiler"
    script.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(folder / "calls"))}\nexec c++ "$@"\n')
    script.chmod(0o755)
    return {"CXX": str(script), "SPIKING_CCON_CACHE": str(folder / "cache")}


def running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_when(command, ready, env=None):
    """Kills the parent alone once one of its descendants is `ready`, and waits for them all to go."""
    parent = psutil.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def family():
        with contextlib.suppress(psutil.NoSuchProcess):
            children = parent.children(recursive=True)
            return children if any(map(ready, children)) else None

    children = wait_for(family)
    parent.kill()
    parent.wait()
    wait_for(lambda: not any(map(running, children)), 3)


@pytest.mark.slow
def test_the_cache_through_a_killed_build_a_crowd_and_damage(tmp_path):
    env, expected = counting_compiler(tmp_path), sccon.sample("normal", proposals=200).summary()

    def builds():
        return len((tmp_path / "calls").read_text())

    kill_when([*COMMAND, *SAMPLE], lambda child: child.name() == "c++", env)
    with ThreadPoolExecutor(8) as crowd:
        assert list(crowd.map(lambda _: json.loads(cli(*SAMPLE, env=env).stdout), range(8))) == [expected] * 8
    assert builds() == 2
    assert not list(tmp_path.glob("cache/*/*.build-*"))

    cli(
        "sample",
        "-x**2/7",
        "--seed",
        9,
        "--set",
        "rate_hz=5",
        "--set",
        "shape=3",
        env=env,
    )
    assert builds() == 2

    (binary,) = tmp_path.glob("cache/*/*/main")
    assert binary.parents[1].stat().st_mode & 0o077 == 0
    binary.write_bytes(binary.read_bytes()[:-4000])
    assert json.loads(cli(*SAMPLE, env=env).stdout) == expected
    assert builds() == 3


@pytest.mark.slow
def test_a_damaged_numba_cache_is_compiled_again(tmp_path):
    words, env = ["columns", "four-patterns", "--engine", "reference", "--json"], {"SPIKING_CCON_CACHE": str(tmp_path)}
    first = cli(*words, env=env).stdout
    for path in (files := list(tmp_path.rglob("*.nb?"))):
        path.write_bytes(path.read_bytes()[:50])
    assert files
    assert cli(*words, env=env).stdout == first


def test_ctrl_c_ends_a_long_simulation_at_once():
    process = psutil.Popen([*COMMAND, *ENDLESS], stderr=subprocess.DEVNULL)
    wait_for(lambda: [child for child in process.children() if child.name() == "main"])
    process.send_signal(signal.SIGINT)
    assert process.wait(5) == 130


def test_other_data_and_settings_reuse_ccons_binary(monkeypatch):
    sccon.learn("wine")
    monkeypatch.setattr(cache, "_build", None)
    assert sccon.learn("iris", seed=7, width=0.03, rate_hz=10, sweeps=2).accuracy > 0.85


def test_the_cache_is_bounded_and_keyed_on_the_cpu(tmp_path, monkeypatch):
    def build(blueprint, compiler, entry):
        entry.mkdir()
        (entry / "main").write_text("12345")

    monkeypatch.setenv("SPIKING_CCON_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_build", build)
    monkeypatch.setattr(cache, "MAX_BYTES", 15)
    entries, blueprint = [], types.SimpleNamespace(network="spiking_ccon.spiking.ccon.network:CconNetwork")
    for cpu in "abcde":
        monkeypatch.setattr(cache, "_cpu", lambda cpu=cpu: cpu)
        entries.append(cache.built(blueprint))
        time.sleep(0.02)
    assert [entry.exists() for entry in entries] == [False, False, True, True, True]


def test_a_cache_that_cannot_be_used(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "SPIKING_CCON_CACHE" in cli(*SAMPLE, status=2, env={"SPIKING_CCON_CACHE": str(tmp_path / "file")}).stderr
    (shared := tmp_path / f"builds-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    assert "other users" in cli(*SAMPLE, status=2, env={"SPIKING_CCON_CACHE": str(tmp_path)}).stderr

    def refuse(*_):  # permissions do not bind root, who may be running this
        raise OSError(errno.EROFS, "Read-only file system")

    shared.chmod(0o700)
    monkeypatch.setenv("SPIKING_CCON_CACHE", str(tmp_path))
    monkeypatch.setattr(cache.filelock, "FileLock", refuse)
    with pytest.raises(sccon.UserError, match="Read-only.*SPIKING_CCON_CACHE"):
        sccon.sample("normal")


def test_without_a_compiler(tmp_path):
    bare = {"PATH": str(tmp_path), "CXX": ""}
    assert "apt install g++" in cli("learn", "wine", status=2, env=bare | {"SPIKING_CCON_CACHE": str(tmp_path)}).stderr
    assert json.loads(cli("learn", "wine", "--engine", "reference", "--json", env=bare).stdout)["accuracy"] > 0.9


def test_no_simulation_outlives_its_parent():
    kill_when([*COMMAND, *ENDLESS], lambda child: child.name() == "main")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_ctrl_c_saves_the_finished_blocks_and_says_how_to_resume(tmp_path, stop):
    table = write_csv(tmp_path / "table.csv", *blobs(9000))
    process = subprocess.Popen(
        [*COMMAND, "learn", table, "--out", tmp_path / "run"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    next(line for line in process.stderr if line.startswith("Learning"))
    os.killpg(process.pid, stop)  # a terminal signals the whole group
    shown, told = process.communicate()
    assert process.returncode == 128 + stop
    assert "INTERRUPTED" in shown
    partial = sccon.load_run(tmp_path / "run")
    assert not partial.complete
    assert 0 < partial.rows < 9000

    cli(*shlex.split(told.splitlines()[-1])[1:])
    assert sccon.load_run(tmp_path / "run").rows == 9000 - partial.rows
    assert np.array_equal(sccon.CCON.load(tmp_path / "run").weights, sccon.learn(table).model.weights)


def test_a_full_disk_or_a_kill_while_saving_leaves_the_earlier_files_whole(tmp_path):
    sccon.learn("iris", engine="reference").save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    again = ["learn", "wine", "--engine", "reference", "--out", tmp_path, "--overwrite"]
    result = cli(*again, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)))
    assert "too large" in result.stderr
    assert set(tmp_path.iterdir()) == set(before)

    process = subprocess.Popen([*COMMAND, *map(str, again)], stderr=subprocess.DEVNULL)
    wait_for(lambda: list(tmp_path.glob(".writing-*/model.npz")))
    process.kill()
    process.wait()
    assert {path: path.read_bytes() for path in before} == before


def test_a_full_disk_ends_an_export_with_a_message_and_leaves_no_file(tmp_path):
    sccon.sample("normal").save(tmp_path / "run")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16))}
    assert "too large" in cli("export", "run", "run.nwb", status=1, cwd=tmp_path, **full).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_the_callers_state_is_untouched_and_its_preferences_do_not_leak(tmp_path):
    (tmp_path / "brian_preferences").write_text("core.default_float_dtype = float32\n")
    (tmp_path / "numpy.py").write_text("raise SystemExit('a file of the user must not be imported')")
    code = """
import pickle, random, signal, sys, numpy, spiking_ccon
def state():
    return pickle.dumps((numpy.random.get_state(), random.getstate())), signal.getsignal(signal.SIGINT), sys.excepthook
before = state()
print(spiking_ccon.sample("normal", proposals=200).samples["x"].sum().hex())
assert state() == before and "brian2" not in sys.modules
"""
    env = os.environ | {"SPIKING_CCON_CACHE": str(tmp_path / "cache")}
    result = subprocess.run(
        [sys.executable, "-P", "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
    )
    assert float.fromhex(result.stdout) == sccon.sample("normal", proposals=200).samples["x"].sum()


def test_three_simulations_in_one_process_and_from_two_threads(engine):
    def weights(seed):
        return sccon.learn("wine", seed=seed, engine=engine).model.weights

    in_turn = [weights(seed) for seed in range(3)]
    with ThreadPoolExecutor(2) as threads:
        assert np.array_equal(list(threads.map(weights, range(3))), in_turn)


@pytest.mark.parametrize(
    "words",
    [
        "learn wine --set hidden=1000000",
        "sample normal --chains 100000000",
        "sample gaussian999999999",
        "columns bars --columns 100000",
    ],
)
def test_limits_are_refused_under_a_memory_cap(words):
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)), "timeout": 30}
    assert "from" in cli(*words.split(), status=2, **capped).stderr


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
@pytest.mark.slow
def test_a_million_rows_take_about_the_memory_of_a_tenth(tmp_path):
    code = """
import sys, spiking_ccon
spiking_ccon.learn(sys.argv[1], circuit="fast", engine="reference").summary()
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
    sccon.learn("iris", engine="reference")  # compiles
    header, rows = write_csv(tmp_path / "table.csv", *blobs(1000)).read_text().split("\n", 1)
    peaks = []
    for thousands in (100, 1000):
        (tmp_path / "table.csv").write_text(header + "\n" + rows * thousands)
        peaks.append(int(subprocess.check_output([sys.executable, "-c", code, tmp_path / "table.csv"])))
    assert peaks[1] < 1.3 * peaks[0]
