"""The two-neuron circuit samples its target exactly, and says so when it does not."""

import os

import numpy as np
import pytest
import scipy.stats as stats
from conftest import AM207, Z_LIMIT, slow_but, worst_z, z_score

import spiking_ccon as sccon
from spiking_ccon import UserError

CHAINS = 256


def draws(target, proposals=2000, **options):
    return sccon.sample(target, chains=CHAINS, proposals=proposals, **options).samples["x"]


class Mixture:
    def __init__(self, *parts):
        self.parts = parts

    def mean(self):
        return np.mean([part.mean() for part in self.parts])

    def var(self):
        return np.mean([part.moment(2) for part in self.parts]) - self.mean() ** 2

    def ppf(self, share):
        import scipy.optimize

        return scipy.optimize.brentq(lambda x: np.mean([part.cdf(x) for part in self.parts]) - share, -50, 50)


@pytest.mark.parametrize(("dt_ms", "proposals"), [pytest.param(0.1, 600, marks=pytest.mark.slow), (5, 2000)])
def test_blog_circuit_has_the_known_mean_and_acceptance_at_any_time_step(dt_ms, proposals):
    run = sccon.sample("am207", circuit="blog", chains=CHAINS, proposals=proposals, dt_ms=dt_ms, warm_up=0.1)
    samples = run.samples["x"]
    assert AM207.mean() == pytest.approx(1.684, abs=5e-4)
    assert worst_z(samples, AM207) < Z_LIMIT
    moved = (np.diff(samples) != 0).mean(axis=1)
    assert abs(run.acceptance - 0.83) < 0.005 + Z_LIMIT * stats.sem(moved)


def test_time_step_changes_no_sample():
    fine, coarse = (draws("am207", 50, circuit="blog", dt_ms=dt_ms, warm_up=0.1) for dt_ms in (5, 500))
    assert np.array_equal(fine, coarse)  # also where intervals are far shorter than the step


@pytest.mark.parametrize("circuit", ["blog", "exponential"])
@pytest.mark.slow
def test_without_the_hastings_ratio_the_check_fails(circuit):
    assert worst_z(draws("am207", circuit=circuit, hastings=False), AM207) > Z_LIMIT


@pytest.mark.parametrize("circuit", slow_but("guided", among=["guided", "blog", "exponential"]))
@pytest.mark.parametrize(
    ("target", "exact"),
    [
        pytest.param("2*log(x) - x/0.5", stats.gamma(3, scale=0.5), id="skewed"),
        pytest.param("2*log(x) - x/1e300", stats.beta(3, 1, scale=2), id="bounded"),
        pytest.param("-4*log(x) - 3/x", stats.invgamma(3, scale=3), id="heavy-tailed"),
        pytest.param(
            "logaddexp(-(x - 2)**2/0.18, -(x - 3.2)**2/0.18)",
            Mixture(stats.norm(2, 0.3), stats.norm(3.2, 0.3)),
            id="bimodal",
        ),
    ],
)
def test_each_circuit_is_exact(circuit, target, exact):
    upper = 2 if "1e300" in target else np.inf
    samples = draws(target, 4000, circuit=circuit, bounds={"x": (0, upper)})
    assert worst_z(samples, exact, moments="3/x" not in target) < Z_LIMIT


@pytest.mark.parametrize(
    ("target", "exact"),
    [
        ("normal", stats.norm()),
        ("laplace", stats.laplace()),
        ("bimodal", Mixture(stats.norm(-2), stats.norm(2))),
    ],
)
@pytest.mark.slow
def test_built_in_targets(target, exact):
    assert worst_z(draws(target), exact) < Z_LIMIT


def test_accepted_proposals_alone_are_not_the_posterior():
    samples = draws("am207", circuit="blog")
    accepted = [chain[1:][np.diff(chain) != 0].mean() for chain in samples]
    assert z_score(accepted, AM207.mean()) > Z_LIMIT


@pytest.mark.parametrize(("location", "scale", "start"), [(0, 1e-3, 50), (5e4, 1e3, 0), (1e3, 1e-3, -1e3), (0, 1, 1e6)])
def test_no_tuning_is_needed(location, scale, start):
    run = sccon.sample(f"-((x - {location})/{scale})**2/2", chains=CHAINS, proposals=500, start={"x": start})
    assert worst_z(run.samples["x"], stats.norm(location, scale)) < Z_LIMIT
    assert run.diagnostics.variables["x"].ess > 0.4 * run.proposals


@pytest.mark.parametrize("start", [1e-4, 60])
def test_blog_circuit_from_starts_where_its_own_code_gets_nan(start):
    assert worst_z(draws("am207", circuit="blog", start={"x": start}), AM207) < Z_LIMIT


@pytest.mark.parametrize("shape", [0.5, 2.5])
@pytest.mark.slow
def test_the_shape_need_not_be_whole(shape):
    run = sccon.sample("normal", chains=CHAINS, proposals=2000, shape=shape)
    assert worst_z(run.samples["x"], stats.norm()) < Z_LIMIT
    assert stats.kstest(run.activity.proposals["interval_s"], stats.gamma(shape, scale=0.05 / shape).cdf).pvalue > 1e-5


def assert_mean(draws, exact):
    from arviz_stats.base import array_stats

    assert abs(draws.mean() - exact) < Z_LIMIT * array_stats.mcse(draws)


@pytest.mark.slow
def test_64_correlated_variables():
    run = sccon.sample("gaussian64", proposals=3000)
    x = np.array(list(run.samples.values()))
    for variable in x[::9]:
        assert_mean(variable, 0)
        assert_mean(variable**2, 1)
    assert_mean(x[0] * x[63], 0.9)
    assert_mean((x[0] - x[1]) ** 2, 0.2)
    assert min(each.ess for each in run.diagnostics.variables.values()) > 0.3 * x[0].size


@pytest.mark.slow
def test_hierarchical_model():
    y, error = np.array([2.8, 0.8, -0.3, 0.7]), 1.0
    terms = [f"(({value}) - mu - tau*z{n})**2/{2 * error**2} + z{n}**2/2" for n, value in enumerate(y)]
    run = sccon.sample(f"-({' + '.join(terms)}) - mu**2/8 - tau**2/2", bounds={"tau": (0, None)}, proposals=30_000)
    mu, tau = np.meshgrid(np.linspace(-8, 8, 801), np.arange(0.005, 7, 0.01))
    weights = np.exp(-(mu**2) / 8 - tau**2 / 2 + sum(stats.norm.logpdf(value, mu, np.hypot(tau, error)) for value in y))
    for name, grid in (("mu", mu), ("tau", tau)):
        assert_mean(run.samples[name], np.average(grid, weights=weights))
        assert_mean(run.samples[name] ** 2, np.average(grid**2, weights=weights))


@pytest.mark.slow
def test_reserved_names_and_very_different_scales():
    names = ["t", "i", "N", "xi", "tau", "beta", "E", "lambda", "chain"]
    scales = np.geomspace(1e-3, 1e3, len(names))
    run = sccon.sample(
        " ".join(f"- ({name}/{scale} - 30)**2/2" for name, scale in zip(names, scales, strict=True)),
        proposals=3000,
    )
    assert list(run.samples) == names
    for name, scale in zip(names, scales, strict=True):
        assert_mean((run.samples[name] / scale - 30) ** 2, 1)
    assert run.diagnostics.converged


@pytest.mark.slow
def test_a_frozen_distribution():
    assert worst_z(draws(stats.t(3, loc=1e4, scale=0.01)), stats.t(3, loc=1e4, scale=0.01), moments=False) < Z_LIMIT


def test_a_python_function_gives_the_samples_of_its_expression():
    def density(x):
        print("a target may print")
        return -(x**2) / 2

    called, compiled = (sccon.sample(each, proposals=300).samples["x"] for each in (density, "-x**2/2"))
    assert called == pytest.approx(compiled, abs=1e-9)


def test_a_function_of_a_vector():
    run = sccon.sample(lambda v: -((v - [1, -1]) ** 2).sum() / 2, variables=["a", "b"], proposals=800)
    assert_mean(run.samples["a"], 1)
    assert_mean(run.samples["b"], -1)


def test_a_function_that_fails_names_the_state():
    def density(x):
        if x > 9:
            raise KeyError("far")
        return -(x**2) / 50

    with pytest.raises(UserError, match=r"failed at x=\d.*KeyError"):
        sccon.sample(density)


def test_each_step_is_what_the_spike_times_imply():
    run = sccon.sample("normal", chains=1, proposals=500)
    proposals, spikes = run.activity.proposals, run.activity.train("proposer", 0, 0)
    assert np.array_equal(proposals["time_s"], spikes)
    steps = proposals["value"][1:] - proposals["state"][:-1]
    assert np.abs(steps) == pytest.approx(np.diff(spikes) / 0.05 * run.axes[0, 0])
    assert np.array_equal(np.sign(steps[1:]) == np.sign(steps[:-1]), proposals["accepted"][1:-1])
    assert np.array_equal(run.activity.train("evaluator", 0, 0), spikes[proposals["accepted"]])
    assert np.array_equal(proposals["accepted"], proposals["log_ratio"] + proposals["noise"] > 0)
    assert np.array_equal(proposals["state"], run.samples["x"][0])


def test_the_blog_proposes_the_interval_itself():
    activity = sccon.sample("am207", circuit="blog", chains=1, proposals=500).activity
    assert activity.proposals["value"][1:] == pytest.approx(np.diff(activity.train("proposer", 0, 0)) / 0.05)


def test_with_feedback_cut_no_chain_moves_and_the_run_says_so():
    run = sccon.sample("normal", proposals=500, feedback=False)
    assert np.ptp(run.samples["x"], axis=1).max() == 0
    assert len(run.activity.spikes["evaluator"]["time_s"]) > 0
    assert len(set(run.samples["x"][:, 0])) == 4  # they started apart
    summary = run.summary()
    assert summary["variables"]["x"]["ess"] == 0
    assert not summary["converged"]
    assert "Stuck" in summary["warnings"][0]
    assert "Stuck" in repr(run)


def test_a_target_that_turns_nan_names_the_state():
    with pytest.raises(UserError, match=r"nan at x=-.*--bounds"):
        sccon.sample("2*log(x) - x/0.5")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("am207", {"start": {"x": -1}}, "-inf at the start x=-1"),
        ("sqrt(x)*0 - x", {"start": {"x": -2}}, "nan at the start x=-2"),
        ("log(-1 - x**2)", {}, "every other start"),
        ("normal", {"circuit": "blog"}, "lower bound is -inf"),
        ("banana", {"circuit": "exponential"}, "one variable"),
        ("log(x)", {"circuit": "exponential", "bounds": {"x": (0, None)}}, "about unit scale"),
        ("x**2/2", {}, "ran off to infinity"),
        ("norml", {}, "Did you mean 'normal'"),
        ("normal", {"bounds": {"y": (0, 1)}}, "Unknown variable 'y'"),
        ("normal", {"bounds": {"x": (1, 0)}}, "no room"),
        ("normal", {"chains": 0}, "from 1 to"),
        ("normal", {"chains": 50_000, "proposals": 10**6}, "the limit is"),
        ("gaussian100000", {}, "from 1 to 500"),
        ("normal", {"seed": -1}, "seed"),
    ],
)
def test_mistakes(target, options, message):
    with pytest.raises(UserError, match=message):
        sccon.sample(target, **options)


def test_the_seed_alone_decides():
    first, again, high = (draws("normal", 50, seed=seed) for seed in (1, 1, 1 + 2**32))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, high)
    assert np.array_equal(first, draws("normal", 50, seed=1, recording=sccon.Recording([(3, 9)], circuits=[200])))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_the_number_of_cores_changes_nothing():
    cores, everywhere = os.sched_getaffinity(0), draws("normal", 50)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert np.array_equal(draws("normal", 50), everywhere)
    finally:
        os.sched_setaffinity(0, cores)


def test_intervals_late_in_a_run_are_as_fine_as_at_the_start():
    recording = sccon.Recording([(0, 20_000), (-20_000, None)])
    activity = sccon.sample("normal", chains=1, proposals=60_000, shape=1, recording=recording).activity
    for window in (0, 1):
        times = activity.train("proposer", 0, 0, window)
        assert 0 < np.diff(times).min() < 5e-5  # a longer one has a chance of exp(-20)
    assert times[0] > 1000


@pytest.mark.slow
def test_a_chain_past_two_to_the_31_steps_goes_on_as_before():
    from spiking_ccon.presets import sampler_circuit
    from spiking_ccon.spiking.pairs.engine import Chains
    from spiking_ccon.spiking.pairs.setup import SamplerSetup
    from spiking_ccon.targets.resolve import resolve_target

    setup, paths = SamplerSetup(resolve_target("normal"), sampler_circuit(), 0, 2), []
    for ticks in (0, 2**31 - 100, 2**33):
        chains = Chains(setup, np.zeros((2, 1)))
        chains.state["chains.ticks"] += ticks
        chains.state["proposers.due"] += ticks * setup.loop.dt
        paths.append(np.empty((1, 2, 500)))
        list(chains.blocks(paths[-1]))
        assert 500 < chains.state["chains.ticks"].min() - ticks < 750
    assert np.array_equal(paths[0], paths[1])
    assert np.array_equal(paths[0], paths[2])


def test_a_variable_with_only_an_upper_bound():
    samples = draws("2*log(5 - x) + x", 2000, bounds={"x": (None, 5)})
    assert worst_z(5 - samples, stats.gamma(3)) < Z_LIMIT
