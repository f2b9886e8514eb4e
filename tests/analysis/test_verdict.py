"""The plausibility verdict passes what it must, and fails what it must."""

import json

import elephant.statistics
import numpy as np
import pytest
from conftest import blobs, cli

import spiking_ccon as sccon
from spiking_ccon.analysis.plausibility import judge_trains
from spiking_ccon.analysis.published import REFERENCES
from spiking_ccon.analysis.trains import Train


def finding(verdict, subject, quantity):
    return next(each for each in verdict.findings if (each.subject, each.quantity) == (subject, quantity))


def verdicts(make, seed=0, trials=20, neurons=4):
    generator = np.random.default_rng(seed)
    trains = [
        Train("cell", trial, "", neuron, 0, np.sort(times), 0, 20)
        for trial in range(trials)
        for neuron, times in enumerate(make(generator, neurons))
    ]
    return {each.quantity: each.verdict for each in judge_trains("cell", trains, repeated=True)}


def poisson(generator, neurons):
    """Their rate changes with the stimulus, in the same way in every trial."""
    return [20 * generator.random(generator.poisson(100)) ** 0.7 for _ in range(neurons)]


def test_poisson_trains_pass():
    found = [verdicts(poisson, seed) for seed in range(30)]
    assert sum(each["fano_factor"] == each["cv"] == "inside" for each in found) >= 29
    assert sum(verdicts(poisson, seed, trials=4)["fano_factor"] == "outside" for seed in range(30)) <= 1


def test_regular_bursty_and_synchronous_trains_fail():
    regular = verdicts(lambda generator, count: generator.gamma(30, 0.2 / 30, (count, 95)).cumsum(axis=1))
    assert regular["cv"] == regular["fano_factor"] == "outside"
    bursty = verdicts(lambda *given: [np.add.outer(each, np.arange(4) / 1000).ravel() for each in poisson(*given)])
    assert bursty["fano_factor"] == bursty["shortest_interval_ms"] == "outside"
    assert verdicts(lambda generator, count: poisson(generator, 1) * count)["synchrony"] == "outside"


def test_too_few_spikes_are_unknown():
    assert set(verdicts(lambda generator, count: [[1.0]] * count, trials=1).values()) == {"unknown"}


def test_rates_and_intervals_of_real_runs():
    blog = finding(sccon.sample("am207", circuit="blog").plausibility(), "proposer", "serial_correlation")
    assert (blog.verdict, blog.value) == ("outside", pytest.approx(0.88, abs=0.04))
    runs = [sccon.sample("normal", rate_hz=rate, shape=2) for rate in (3, 10, 2000)]
    slow, usual, hurried = (each.plausibility() for each in runs)
    assert [finding(each, "proposer", "rate_hz").verdict for each in (slow, usual)] == ["inside", "outside"]
    assert hurried.max_rate_hz == pytest.approx(2000, rel=0.05)
    assert (
        finding(hurried, "proposer", "max_rate_hz").verdict
        == finding(slow, "circuit", "jitter_ms").verdict
        == "outside"
    )
    exported = [
        train for segment in runs[0].to_neo().segments for train in segment.spiketrains if "proposer" in train.name
    ]
    theirs = np.mean([elephant.statistics.cv(elephant.statistics.isi(train).magnitude) for train in exported])
    assert finding(slow, "proposer", "cv").value == pytest.approx(theirs, rel=0.005)
    assert "<table>" in slow._repr_html_()
    assert all(each.link.startswith("https://") for each in REFERENCES.values())


@pytest.mark.parametrize(
    ("release", "sites", "verdict"), [(0.6, 8, "outside"), (0.3, 4, "inside"), (0.1, 10, "inside"), (0.1, 1, "outside")]
)
def test_release_is_judged_with_its_sites(release, sites, verdict):
    run = sccon.sample("normal", proposals=200)
    run.parameters |= {"forward_release": release, "release_sites": sites, "delay_ms": 2}
    assert finding(run.plausibility(), "forward synapses", "release").verdict == verdict
    assert finding(run.plausibility(), "circuit", "delay_ms").verdict == "inside"


def test_energy_does_not_follow_the_simulations_step():
    fine, coarse = (sccon.sample("normal", proposals=2000, dt_ms=each).plausibility() for each in (0.5, 20))
    assert fine.energy[1].low_j == pytest.approx(coarse.energy[1].low_j, rel=0.02)
    assert fine.energy[1].high_j == np.inf  # Loihi's price is a minimum
    assert [each.priced for each in fine.operations if each.count > 0].count(False) >= 2


def test_the_command(tmp_path):
    run = sccon.learn(blobs(120))
    run.save(tmp_path)
    verdict = json.loads(cli("plausibility", tmp_path, "--json").stdout)
    assert verdict["seconds_per_row"] == pytest.approx(np.diff(run.row_times[-1, 1:])[0])
    assert verdict["energy"][0]["low_j"] == pytest.approx(
        32e-12 * sum(run.summary()["spikes"].values()) / 120, rel=0.02
    )
    unknown = sum(each["verdict"] == "unknown" for each in verdict["findings"])
    assert f"and {unknown} unknown" in cli("plausibility", tmp_path).stdout
