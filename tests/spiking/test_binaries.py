"""What makes the compiled networks fast changes no result, and leaves nothing running."""

import multiprocessing

import numpy as np
import psutil
import pytest
from conftest import blobs, wait_for

import spiking_ccon as sccon
from spiking_ccon.errors import SimulationError
from spiking_ccon.spiking.ccon import engine, halves
from spiking_ccon.spiking.standalone import standby


def simulations():
    return [each for each in psutil.Process().children() if each.name() == "main"]


def whole_state(model):
    state = model.learner.state
    return [state.synapses, state.place, state.chain, state.context, *state.neurons.values()]


def learned(circuit="fast"):
    return whole_state(sccon.CCON(circuit).learn(*blobs(40)))


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


@pytest.fixture
def always_in_halves(monkeypatch):
    monkeypatch.setattr(engine, "_HALVED_SWEEP", 0)
    monkeypatch.setattr(engine, "_HALVED_BLOCK", 0)
    monkeypatch.setattr(engine, "usable_cores", lambda: 2)


@pytest.mark.parametrize(("circuit", "rows"), [("default", 80), ("paper", 20)])
def test_two_cores_give_the_bits_of_one(circuit, rows, always_in_halves, monkeypatch):
    X, y = blobs(rows, classes=5)  # the halves differ in size, and one circuit is spare
    split = []
    monkeypatch.setattr(engine, "run_in_halves", lambda *job: split.append(1) or halves.run_in_halves(*job))
    two = sccon.learn((X, y), circuit=circuit, recording=sccon.Recording([]))
    monkeypatch.setattr(engine, "usable_cores", lambda: 1)
    calls, one = len(split), sccon.learn((X, y), circuit=circuit, recording=sccon.Recording([]))
    assert len(split) == calls > 0
    assert same(whole_state(one.model), whole_state(two.model))
    assert one.summary() == two.summary()
    assert np.array_equal(one.probabilities, two.probabilities)


def test_when_one_half_dies_the_other_ends_and_the_model_is_whole(always_in_halves, monkeypatch):
    X, y = blobs(40, classes=5)
    model = sccon.CCON().learn(X, y)
    before, started = whole_state(model), halves._Half._started

    def dying_first(self):
        monkeypatch.setattr(halves._Half, "_started", started)
        (process := started(self)).kill()
        return process

    monkeypatch.setattr(halves._Half, "_started", dying_first)
    with pytest.raises(SimulationError, match="ended early"):
        model.learn(X, y)
    assert same(before, whole_state(model))
    wait_for(lambda: not simulations(), 5)


def test_a_process_that_runs_again_starts_afresh_and_ends_by_itself(monkeypatch):
    monkeypatch.setattr(standby, "_SHORT_RUN_S", 60)
    monkeypatch.setattr(standby, "_WAIT_S", 1.5)
    learned()  # compiles
    standby.dismiss()
    first = learned()
    (process,) = simulations()
    sccon.learn(blobs(50, inputs=7, seed=1), circuit="fast")  # other wiring, and recorded
    assert same(first, learned())
    assert simulations() == [process]
    wait_for(lambda: not simulations(), 10)


def test_a_waiting_process_that_was_killed_is_replaced():
    first = learned()
    for each in simulations():
        each.kill()
        wait_for(lambda each=each: not each.is_running() or each.status() == psutil.STATUS_ZOMBIE, 5)
    assert same(first, learned())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_do_not_share_a_waiting_process():
    first = learned()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(same(first, each) for each in pool.map(learned, ["fast"] * 8))
    assert same(first, learned())


def test_sampling_leaves_no_process_behind():
    sccon.sample("normal", proposals=100)
    assert not simulations()
