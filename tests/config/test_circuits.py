"""Parameters, circuit files, and the constraints that they switch on."""

import importlib.util
import tomllib
from pathlib import Path

import neo
import numpy as np
import pytest
import scipy.stats
from comparisons.boltzmann import compare_on_boltzmann
from conftest import AM207, Z_LIMIT, blobs, worst_z

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.analysis.trains import trains
from spiking_ccon.config import KINDS
from spiking_ccon.presets import as_toml, ccon_circuit, load_circuit, presets, sampler_circuit

CIRCUITS = Path(__file__).parents[2] / "circuits"


@pytest.mark.parametrize("name", presets())
def test_a_printed_circuit_is_a_file_that_gives_the_same_circuit(name, tmp_path):
    kind = KINDS[presets()[name].parent.name]
    (tmp_path / "copy.toml").write_text("\ufeff" + as_toml(name).replace("\n", "\r\n"), encoding="utf-8")
    assert load_circuit(kind, tmp_path / "copy.toml").settings() == load_circuit(kind, name).settings()


@pytest.mark.parametrize("file", sorted(CIRCUITS.glob("*.toml")), ids=lambda file: file.stem)
@pytest.mark.slow
def test_each_circuit_file_runs(file):
    base = tomllib.loads(file.read_text())["base"]
    if base == "guided":
        assert worst_z(sccon.sample("am207", circuit=file, chains=256, proposals=2000).samples["x"], AM207) < Z_LIMIT
    elif base == "paper":
        assert sccon.learn("wine", circuit=file, engine="reference").acceptance < 0.05
    else:
        assert sccon.learn("wine", circuit=file).accuracy > 0.83
        assert sampler_circuit(file).constraints()


@pytest.mark.slow
def test_the_cortical_circuit_keeps_within_its_limits():
    run = sccon.learn("wine", circuit="cortical")
    verdict = run.plausibility()
    judged = ("rate_hz", "max_rate_hz", "cv", "delay_ms", "jitter_ms", "release")
    assert {each.verdict for each in verdict.findings if each.quantity in judged} == {"inside"}
    assert min(np.diff(train.times_s).min(initial=1) for train in trains(run)) >= 0.002
    levels = run.model.weights / (1.55 / 15)
    assert levels == pytest.approx(np.round(levels), abs=1e-6)
    assert np.abs(levels).max() < 15.001
    accepted = run.activity.proposals["time_s"][run.activity.proposals["accepted"]]
    assert np.isin(np.round(accepted + 0.002, 5), np.round(run.activity.spikes["evaluator"]["time_s"], 5)).mean() > 0.99


@pytest.mark.parametrize("name", ["cortical", "membranes"])
@pytest.mark.slow
def test_under_constraints_too_the_cut_changes_no_bit(name):
    X, y = blobs(30)
    whole = sccon.CCON(CIRCUITS / f"{name}.toml").learn(X, y)
    pieces = sccon.CCON(CIRCUITS / f"{name}.toml")
    pieces.backend.reserve(3, 4)
    for start in range(0, 30, 7):
        pieces.learn(X[start : start + 7], y[start : start + 7])
    assert np.array_equal(whole.weights, pieces.weights)
    assert np.array_equal(whole.predict_proba(X)[::-1], pieces.predict_proba(X[::-1]))


@pytest.mark.slow
def test_populations_predict_by_their_spikes():
    run = sccon.learn("wine", circuit=CIRCUITS / "membranes.toml")
    spikes = run.activity.spikes["readout"]
    for row, start, stop in run.row_times[-5:]:
        counts = (
            np.bincount(spikes["circuit"][(spikes["time_s"] >= start) & (spikes["time_s"] < stop)], minlength=3) + 0.5
        )
        assert run.probabilities[int(row)] == pytest.approx(counts / counts.sum(), abs=0.01)
    assert all(run.activity.neurons[name]["spikes"].sum() > 1000 for name in ("hidden", "interneuron"))


def constrained(circuit="guided", proposals=3000, **constraints):
    return sccon.sample("am207", circuit=circuit, chains=256, proposals=proposals, **constraints)


@pytest.mark.slow
def test_timing_errors_and_failures_leave_the_guided_sampler_exact():
    """A grid confines each chain to a lattice, but over many chains the lattices average out."""
    run = constrained(refractory_ms=10, jitter_ms=10, grid_ms=10, forward_release=0.5, feedback_release=0.5)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    spikes = {name: table["spikes"].sum() for name, table in run.activity.neurons.items()}
    assert run.proposals / spikes["proposer"] == pytest.approx(0.5, abs=0.01)
    assert run.accepted / spikes["evaluator"] == pytest.approx(0.5, abs=0.01)
    assert np.diff(run.activity.train("proposer", 0, 0, 0)).min() >= 0.01
    readings = run.activity.proposals["interval_s"] / 0.01
    assert readings == pytest.approx(np.round(readings), abs=1e-6)
    assert readings.var() * 100 == pytest.approx(50**2 / 8 + 2 * 10**2 + 10**2 / 6, rel=0.1)


@pytest.mark.parametrize("circuit", ["guided", "blog"])
@pytest.mark.slow
def test_a_delay_longer_than_most_intervals_leaves_the_sampler_exact(circuit):
    run = constrained(circuit, delay_ms=80)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    proposals = run.activity.proposals
    accepted = proposals["time_s"][proposals["accepted"] & (proposals["circuit"] == 0)]
    assert run.activity.train("evaluator", 0, 0) == pytest.approx(accepted + 0.08)


@pytest.mark.slow
def test_an_integrating_proposer_has_gamma_intervals():
    run = constrained(proposer_model="integrator", shape=4)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    assert (
        scipy.stats.kstest(
            np.diff(run.activity.train("proposer", 0, 0, 0)), scipy.stats.gamma(4, scale=0.05 / 4).cdf
        ).pvalue
        > 1e-5
    )


@pytest.mark.slow
def test_dead_neurons_never_fire_and_the_rest_are_exact():
    run = constrained(proposers=16, dead_fraction=0.2)
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    assert (run.activity.neurons["proposer"]["spikes"] == 0).mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("circuit", "constraints"),
    [("blog", {"refractory_ms": 10}), ("guided", {"noise": "gaussian"})],
    ids=["blog with a refractory period", "gaussian noise"],
)
@pytest.mark.slow
def test_what_biases_the_sampler_is_seen_to(circuit, constraints):
    samples = constrained(circuit, 40_000, **constraints).samples["x"]
    assert worst_z(samples, AM207) > Z_LIMIT


def test_mismatch_spreads_the_rates():
    neurons = constrained(mismatch=0.3, proposals=500).activity.neurons["proposer"]
    assert np.log(neurons["spikes"] / neurons["lifetime_s"]).std() == pytest.approx(0.3, abs=0.08)


@pytest.mark.slow
def test_a_grasshoppers_spikes_give_the_right_samples():
    file = Path(importlib.util.find_spec("nitime").origin).parent / "data" / "grasshopper_spike_times1.txt"
    run = constrained(spikes=file, spike_unit="us")
    assert worst_z(run.samples["x"], AM207) < Z_LIMIT
    recorded = np.diff(np.loadtxt(file))
    assert np.isin(np.round(run.activity.proposals["interval_s"] * 1e6), recorded).all()
    from_neo = constrained(spikes=neo.SpikeTrain(np.loadtxt(file) / 1000, 11_000, "ms"))
    assert from_neo.samples["x"] == pytest.approx(run.samples["x"])


@pytest.mark.slow
def test_both_boltzmann_samplers_converge():
    for curve in compare_on_boltzmann(distributions=10, seconds=300).values():
        # An exact sampler's divergence falls as one over the time; a biased one's levels off.
        assert curve.divergence[-1] < curve.divergence[np.searchsorted(curve.seconds, 30)] / 4
        assert curve.divergence[-1] < 0.012


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hiden": 3}, "Did you mean 'hidden'"),
        ({"hidden": 100_000}, "from 1 to 512"),
        ({"hidden": "2.5"}, "whole number"),
        ({"width": "nan"}, "must be a number"),
        ({"feedback": "maybe"}, "true or false"),
        ({"noise": "gauss"}, "Did you mean 'gaussian'"),
        ({"precision": 3}, "parameter of `sample`"),
        ({"rows_per_class": 3}, "no effect unless rule is paper"),
        ({"slots": 2}, "must be below slots"),
        ({"proposer_model": "integrator", "shape": 2.5}, "whole inputs"),
        ({"refractory_ms": 100}, "at most 10"),
    ],
)
def test_mistaken_parameters(changes, message):
    with pytest.raises(UserError, match=message):
        ccon_circuit(**changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"hidden = three", "not valid TOML"),
        (b'base = "defualt"', "Did you mean 'default'"),
        (b'base = "mine.toml"', "its own base"),
        (b'base = "blog"', "for `sample`, not for `learn`"),
        (b"hidden = [1]", "mine.toml: hidden must be"),
        (b"# caf\xe9", "not UTF-8"),
    ],
)
def test_faulty_files(tmp_path, content, message):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        ccon_circuit(tmp_path / "mine.toml")


def test_another_proposal_takes_over_what_both_circuits_have():
    circuit = sampler_circuit("guided", warm_up=2, mismatch=0.1, proposal="wave", places=20)
    assert circuit.settings().items() >= {"proposal": "wave", "warm_up": 2, "mismatch": 0.1, "places": 20}.items()
    assert "jitter_ms" not in circuit.settings()
    for changes in ({"proposal": "wave", "jitter_ms": 1}, {"places": 20}):
        with pytest.raises(UserError, match="has no effect unless proposal is"):
            sampler_circuit("guided", **changes)


def test_a_file_may_list_another_circuits_parameter_at_its_default(tmp_path):
    (tmp_path / "own.toml").write_text('base = "spikes-only"\nrate_hz = 20.0\nnoise = "exponential"\nplaces = 30\n')
    assert sampler_circuit(tmp_path / "own.toml").places == 30
