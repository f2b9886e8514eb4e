"""Neurons with membranes as proposers and evaluators, and the variables that can be recorded."""

import brian2
import numpy as np
import pynwb
import pytest
from conftest import AM207, Z_LIMIT, blobs, cli, worst_z

import spiking_ccon as sccon
from spiking_ccon import UserError, plots
from spiking_ccon.neurons import BUILT_IN

OWN = sccon.NeuronModel(
    "dv/dt = (drive - v)/tau + sigma*sqrt(2/tau)*xi : volt  # my own cell",
    "v > 10*mV",
    "v = 0*mV",
    refractory_ms=2,
    namespace={"drive": 11 * brian2.mV, "tau": 10 * brian2.ms, "sigma": 2 * brian2.mV},
    dt_ms=0.5,
)


def sampled(proposals=400, **options):
    return sccon.sample("am207", chains=256, proposals=proposals, warm_up=0.2, **options)


@pytest.mark.parametrize(
    ("proposer", "evaluator"),
    [("lif", "threshold"), ("adex", "threshold"), *(("bursting", each) for each in ("threshold", "lif"))],
)
@pytest.mark.slow
def test_each_ready_neuron_gives_the_right_moments_and_quantiles(proposer, evaluator):
    run = sampled(proposer_model=proposer, evaluator_model=evaluator)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    steps = run.activity.proposals["interval_s"] / 1e-4
    assert np.abs(steps - np.round(steps)).mean() > 0.2  # the crossings lie between the steps
    assert (
        evaluator != "lif"
        or np.diff(np.sort(run.activity.proposals["time_s"][run.activity.proposals["circuit"] == 0])).min() > 0.00999
    )


@pytest.mark.slow
def test_the_membrane_evaluator_is_exact_and_fires_when_it_crosses(tmp_path):
    recording = sccon.Recording([(0, 100)], variables={"evaluator": ["v"]})
    run, ideal = sampled(2000, evaluator_model="lif", recording=recording), sampled(2000)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    assert run.diagnostics.variables["x"].ess > 0.9 * ideal.diagnostics.variables["x"].ess
    proposals = run.activity.proposals
    assert np.array_equal(proposals["accepted"], proposals["log_ratio"] + proposals["noise"] > 0)
    times, potential = run.activity.trace("evaluator", "v")
    assert times[potential > 20] == pytest.approx(run.activity.train("evaluator", 0, 0), abs=run.activity.dt_s)

    assert plots.membrane(run).lines[0].get_ydata().max() > 20
    assert run.to_neo().segments[0].analogsignals[0].magnitude.ravel() == pytest.approx(potential)
    run.save(tmp_path)
    assert np.array_equal(sccon.load_run(tmp_path).activity.trace("evaluator", "v")[1], potential)
    assert "v of the evaluator" in (tmp_path / "report.html").read_text(encoding="utf-8")
    cli("export", tmp_path, tmp_path / "run.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as file:
        assert np.array_equal(file.read().acquisition["v of evaluator 0 of circuit 0 in window 0"].data[:], potential)


@pytest.mark.slow
def test_a_neuron_of_ones_own_learns_and_is_never_compiled_from_a_file(tmp_path):
    X, y = blobs(60)
    model = sccon.CCON("fast", proposer_model=OWN).learn(X[:40], y[:40])
    model.save(tmp_path)
    loaded = sccon.CCON.load(tmp_path)
    assert "my own cell" in loaded.learner.circuit.settings()["proposer_model"]
    assert loaded.predict_proba(X) == pytest.approx(model.predict_proba(X))
    with pytest.raises(UserError, match="proposer_model"):
        loaded.learn(X[40:], y[40:])
    with pytest.raises(UserError, match="another proposer"):
        sccon.CCON.load(tmp_path, proposer_model=BUILT_IN["lif"])
    run = sccon.learn((X[40:], y[40:]), resume=tmp_path, proposer_model=OWN)
    assert run.accuracy > 0.75
    assert np.array_equal(run.model.weights, model.learn(X[40:], y[40:]).weights)


@pytest.mark.slow
def test_a_neuron_of_ones_own_serves_the_columns():
    responses = sccon.learn_columns("four-patterns", columns=4, proposer_model=OWN).responses
    assert (responses.sum(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("equations", "message"),
    [
        ("dv/dt = (0.1 - v)/(10*ms) + 0.01*xi/sqrt(second) : 1", "silent"),
        ("dv/dt = (1.3 - v)/(10*ms) : 1", "regular as a clock"),
        ("dv/dt = (1.3 - v)/tau + xi/sqrt(second) : 1", "tau"),
    ],
)
def test_neurons_that_cannot_serve(equations, message):
    with pytest.raises(UserError, match=message):
        sccon.sample("normal", proposer_model=sccon.NeuronModel(equations, "v > 1", "v = 0"))


@pytest.mark.slow
def test_the_equations_can_be_read():
    printed = cli("circuits", "guided", "--equations", "--set", "evaluator_model=lif").stdout
    assert all(word in printed for word in ("GROUPS", "SYNAPSES", "SCHEDULE", "membrane potential", "feedback: 1 from"))
    assert "membrane potential" not in cli("circuits", "guided", "--equations").stdout
    assert all("SCHEDULE" in cli("circuits", name, "--equations").stdout for name in ("fast", "columns", "spikes-only"))


def test_a_saved_model_does_not_depend_on_the_names_of_brian2_variables(tmp_path):
    X, y = blobs(60)
    sccon.CCON().learn(X[:40], y[:40]).save(tmp_path)
    arrays = dict(np.load(tmp_path / "model.npz"))
    arrays["neurons.proposers.renamed"] = arrays.pop("neurons.proposers.slowness")
    np.savez(tmp_path / "model.npz", **arrays)
    assert sccon.learn((X[40:], y[40:]), resume=tmp_path).accuracy > 0.75
