"""In a user's own Brian2 network, each thing works or names the way."""

import subprocess
import sys

import brian2
import numpy as np
import pytest
import scipy.stats
from brian2 import Hz, ms, second
from brian2.core.base import BrianObjectException
from conftest import AM207, Z_LIMIT, blobs, worst_z, z_score

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.spiking.ccon_network import ccon_network
from spiking_ccon.spiking.two_neuron import two_neuron_circuit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def _numpy_runtime():
    brian2.start_scope()
    brian2.prefs.codegen.target, brian2.defaultclock.dt = "numpy", 1 * ms
    brian2.seed(0)


def refusal(*objects):
    with pytest.raises((UserError, BrianObjectException)) as caught:
        brian2.Network(*objects).run(10 * ms)
    return str(caught.value.__cause__ or caught.value)


@pytest.mark.parametrize("circuit", ["guided", "blog"])
def test_plain_run_delivers_spikes_within_a_millisecond(circuit):
    pair = two_neuron_circuit("am207", circuit, chains=20, start={"x": 1})
    monitor = brian2.SpikeMonitor(pair["proposers"], "spike_time")
    brian2.run(1 * second)
    assert monitor.num_spikes > 100
    assert np.abs(monitor.t_[:] - monitor.spike_time_[:]).max() <= 1.0001e-3


def test_to_run_gives_a_sample_per_proposal_with_a_delay_too(tmp_path):
    pair = two_neuron_circuit("am207", chains=200, step=1.2, delay_ms=4, start={"x": 1.5})
    brian2.Network(pair).run(4 * second)
    run = pair.to_run(warm_up=10)
    assert worst_z(run.draws["x"], AM207) < Z_LIMIT
    run.save(tmp_path)
    assert sccon.load_run(tmp_path).proposals == (pair["chains"].proposals[:] - (pair["chains"].busy[:] > 0)).sum()


def test_a_users_neurons_move_the_target_and_no_chain_freezes():
    pair = two_neuron_circuit("-(x - s)**2/2", chains=300, inputs=["s"])
    stimulus = brian2.SpikeGeneratorGroup(1, [0], [0.5] * second)
    drive = brian2.Synapses(stimulus, pair["inputs"], on_pre="s_post += 8")
    drive.connect()
    brian2.Network(pair, stimulus, drive).run(2.5 * second)
    states = pair["chains"].x0[:]
    assert scipy.stats.kstest(states, scipy.stats.norm(8).cdf).pvalue > 1e-5


def test_what_would_go_wrong_in_silence_is_refused():
    pair = two_neuron_circuit("normal")
    pair.clock.dt = 0.5 * ms
    assert "dt_ms=" in refusal(pair)
    pair = two_neuron_circuit("normal")
    pair["feedback"].delay = 80 * ms
    assert "delay_ms=" in refusal(pair)
    pair, source = two_neuron_circuit("normal"), brian2.PoissonGroup(1, 10 * Hz)
    with pytest.raises((UserError, BrianObjectException, KeyError, AttributeError)) as caught:
        synapses = brian2.Synapses(source, pair["evaluators"], on_pre="v_post += 1")
        synapses.connect()
        brian2.Network(pair, source, synapses).run(10 * ms)
    assert 'evaluator_model="lif"' in str(caught.value.__cause__ or caught.value)
    ccon = ccon_network(*blobs(3), circuit="fast")
    ccon["inhibition"].active = False
    assert "inhibition=False" in refusal(ccon)


def test_synapses_onto_a_membrane_evaluator_act():
    pair = two_neuron_circuit("normal", chains=40, evaluator_model="lif")
    source = brian2.NeuronGroup(1, "", threshold="True", clock=pair.clock)
    inhibition = brian2.Synapses(source, pair["evaluators"], on_pre="v_post -= 30")
    inhibition.connect(i=0, j=np.arange(20))
    brian2.Network(pair, source, inhibition).run(0.4 * second)
    moves = pair["chains"].moves[:]
    assert moves[:20].sum() == 0 < moves[20:].sum()


def test_without_its_feedback_synapses_no_chain_moves():
    pair = two_neuron_circuit("normal", chains=10, start={"x": 0.5})
    pair.contained_objects.remove(pair["feedback"])
    fired = brian2.SpikeMonitor(pair["evaluators"])
    brian2.Network(pair, fired).run(0.5 * second)
    assert fired.num_spikes > 10
    assert (pair["chains"].x0[:] == 0.5).all()


def test_trials_from_one_stored_state_follow_brian2s_seed():
    pair, ends = two_neuron_circuit("normal", chains=5), []
    network = brian2.Network(pair)
    network.store()
    for seed in (1, 2, 1):
        network.restore()
        brian2.seed(seed)
        network.run(0.4 * second)
        ends.append(pair["chains"].x0[:].tolist())
    assert ends[0] == ends[2] != ends[1]


def test_ccon_does_not_stop_the_network():
    ccon = ccon_network(*blobs(3), circuit="fast")
    outputs = brian2.SpikeMonitor(ccon["outputs"])
    network = brian2.Network(ccon, outputs)
    network.run(duration := 5 * ccon["frame_clock"].dt)
    assert network.t >= duration - 1 * ms
    assert 0 < outputs.t[:].max() < 0.7 * duration


@pytest.mark.parametrize(
    "choice", ["brian2.prefs.codegen.target = 'cython'", "brian2.set_device('cpp_standalone', directory='built')"]
)
@pytest.mark.slow
def test_cython_and_stock_standalone_give_the_samples_of_numpy(choice, tmp_path):
    program = f"""
import brian2
from spiking_ccon.spiking.two_neuron import two_neuron_circuit
{choice}
brian2.prefs.codegen.cpp.extra_compile_args_gcc += ["-O1"]  # quicker, and with Brian2's -ffast-math and C++11
pair = two_neuron_circuit("am207", chains=3)
brian2.run(brian2.second)
print(*pair["chains"].x0[:])
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    pair = two_neuron_circuit("am207", chains=3)
    brian2.Network(pair).run(1 * second)
    assert list(map(float, result.stdout.split())) == pytest.approx(pair["chains"].x0[:], abs=1e-6)


@pytest.mark.parametrize("taught", [True, False])
@pytest.mark.slow
def test_live_ccon_learns_three_stimuli_from_its_teachers_spikes(taught, tmp_path):
    labels = np.random.default_rng(0).integers(3, size=46)
    shown = {"shown": brian2.TimedArray(labels, dt=100 * ms)}
    ccon = ccon_network(inputs=6, classes=["a", "b", "c"], trial_ms=100, hidden=2)
    senses = brian2.PoissonGroup(6, "(20 + 180*int(shown(t) == i % 3))*Hz", namespace=shown)
    teacher = brian2.PoissonGroup(3, "200*int(shown(t) == i)*Hz", namespace=shown)
    wires = [
        brian2.Synapses(ours, ccon[port], on_pre="drive_post += 1")
        for ours, port in ((senses, "inputs"), (teacher, "teacher"))
    ]
    for each in wires:
        each.connect(j="i")
    wires[1].active = taught
    answers = brian2.SpikeMonitor(ccon["outputs"])
    brian2.Network(ccon, senses, teacher, *wires, answers).run(4.5 * second)
    counts = np.histogram2d(answers.t_[:], answers.i[:], [np.arange(46) / 10, np.arange(4) - 0.5])[0]
    right = (counts.argmax(axis=1) == labels[:45])[30:]
    if not taught:
        assert abs(z_score(right * 1.0, 1 / 3)) < Z_LIMIT
        with pytest.raises(UserError, match="No trial has been learned"):
            ccon.to_run()
        return
    assert right.mean() >= 0.9
    ccon.to_run().save(tmp_path)
    assert sccon.CCON.load(tmp_path, "reference").predict([[1, 10, 1, 1, 10, 1]]).tolist() == ["b"]


def test_the_spikes_only_circuit_runs_in_a_users_network(tmp_path):
    pair = two_neuron_circuit("normal", circuit="spikes-only")
    state = brian2.SpikeMonitor(pair["state"])
    brian2.Network(pair, state).run(3 * second)
    run = pair.to_run()
    assert np.array_equal(run.draws["x"][0], pair.places[state.i[1:] % 48])
    assert len(np.unique(run.draws["x"])) > 5
    run.save(tmp_path)
    assert sccon.load_run(tmp_path).wiring == run.wiring
