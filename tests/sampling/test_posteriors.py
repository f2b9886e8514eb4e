"""Hard targets come out right or say that they failed; data, whole numbers, functions and SciPy."""

import contextvars
import itertools
import math
import sqlite3

import numba
import numpy as np
import psutil
import pytest
import scipy.stats as stats
from arviz_stats.base import array_stats
from conftest import Z_LIMIT, cli

import spiking_ccon as sccon
from spiking_ccon import SamplingWarning, UserError
from spiking_ccon.output.text.wording import with_error


def assert_mean(draws, exact):
    assert abs(draws.mean() - exact) < Z_LIMIT * array_stats.mcse(draws * 1.0)


@pytest.mark.parametrize(
    "exact", [stats.gamma(0.1), stats.beta(0.2, 0.2), stats.lognorm(2)], ids=lambda each: each.dist.name
)
@pytest.mark.slow
def test_bounded_targets_that_pile_up_at_an_end(exact):
    run = sccon.sample(exact, seed=3)
    assert run.diagnostics.converged
    for share in (0.05, 0.5, 0.9):
        assert_mean(run.samples["x"] < exact.ppf(share), share)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("far", "weight", "width"), [(20, 0.5, 1.0), (-50, 0.1, 0.2)])
@pytest.mark.slow
def test_a_far_mode_gets_its_weight(far, weight, width, seed):
    target = f"logaddexp(-x**2/2, {math.log(weight / (1 - weight) / width)} - ((x - {float(far)})/{width})**2/2)"
    run = sccon.sample(target, seed=seed)
    assert run.diagnostics.converged
    assert_mean(np.abs(run.samples["x"]) > 10, weight)


@pytest.mark.slow
def test_a_funnel_says_that_it_failed():
    run = sccon.sample("-v**2/18 - 4.5*v - exp(-v)*(" + " + ".join(f"x{n}**2" for n in range(9)) + ")/2")
    with pytest.warns(SamplingWarning):
        assert not run.diagnostics.converged


@pytest.mark.filterwarnings("ignore::spiking_ccon.SamplingWarning")
@pytest.mark.slow
def test_a_funnel_that_r_hat_and_the_ess_would_pass_says_so_too():
    found = [sccon.sample("-v**2/18 - v - exp(-v)*(x**2 + y**2)/2", seed=seed).diagnostics for seed in range(20)]
    assert not any(each.converged for each in found)
    assert any("like a funnel at one end of v" in each.warnings[0] for each in found)


def test_samples_of_a_plainly_failed_run_warn_and_a_constraints_bias_is_seen():
    with pytest.warns(SamplingWarning, match="stuck"):
        assert sccon.sample("normal", proposals=500, feedback=False).samples
    biased = sccon.sample("am207", circuit="blog", refractory_ms=2, proposals=40_000)
    with pytest.warns(SamplingWarning, match="biased"):
        assert biased.diagnostics.distance > 5 * biased.diagnostics.sampling_noise
    assert "sampling noise gives" in repr(biased)


def test_the_statistics_are_arvizs():
    import arviz

    run = sccon.sample(stats.lognorm(2))
    data, found = run.to_arviz(), run.diagnostics.variables["x"]
    assert found.mcse == pytest.approx(float(arviz.mcse(data)["x"]))
    assert found.r_hat == pytest.approx(float(arviz.rhat(data)["x"]))


def test_means_are_printed_to_the_digits_of_their_error():
    assert with_error(2459123.4567, 0.000002) == "2459123.4567000 ± 0.0000020"
    assert with_error(1.68412, 0.0063) == "1.6841 ± 0.0063"
    assert with_error(1.23456e-20, 2e-23) == "1.2346e-20 ± 2.0e-23"


def test_a_regression_on_a_table(tmp_path):
    generator = np.random.default_rng(0)
    x = generator.normal(size=300)
    y = 1 + 2 * x + generator.normal(size=300)
    target = "sum(-(y - a - b*x)**2/(2*s**2) - log(s))"
    run = sccon.sample(target, data={"x": x, "y": y}, bounds={"s": (0, np.inf)}, proposals=3000)
    (slope, offset), (squares,), *_ = np.polyfit(x, y, 1, full=True)
    for draws, exact in ((run.samples["a"], offset), (run.samples["b"], slope), (run.samples["s"] ** 2, squares / 295)):
        assert_mean(draws, exact)
    rows = [f"{first!r};{second!r}".replace(".", ",") for first, second in zip(x.tolist(), y.tolist(), strict=True)]
    (tmp_path / "data.csv").write_text("\n".join(["My measurements", "x;y", *rows]))
    printed = cli("sample", target, "--data", tmp_path / "data.csv", "--bounds", "s=0:inf", "--proposals", 3000).stdout
    assert with_error(run.samples["b"].mean(), run.diagnostics.variables["b"].mcse) in printed
    with pytest.raises(UserError, match="sum"):
        sccon.sample("-(y - a)**2", data={"y": y})


def test_a_count():
    run = sccon.sample("k*log(3) - lgamma(k + 1)", integers=["k"], bounds={"k": (0, np.inf)})
    assert run.diagnostics.converged
    for count in (0, 1, 5):
        assert_mean(run.samples["k"] == count, stats.poisson(3).pmf(count))
    assert "k=0.0:inf" in run.command  # The bounds are closed, as they were given.


@pytest.mark.slow
def test_a_numba_function_gives_the_samples_of_the_plain_one():
    def density(v):
        return -((v[0] - 1) ** 2 + (v[1] + v[0]) ** 2) / 2

    plain, native = (
        sccon.sample(each, variables=["a", "b"], proposals=800).draws for each in (density, numba.njit(density))
    )
    assert native["b"] == pytest.approx(plain["b"])
    assert_mean(native["b"], -1)


def test_a_function_of_one_vector_gets_a_vector_of_length_one():
    assert_mean(sccon.sample(lambda v: -((v[0] - 3) ** 2) / 2, variables=["a"], proposals=2000).draws["a"], 3)


@pytest.mark.parametrize(
    ("target", "mean"),
    [
        (lambda: stats.Normal(mu=2, sigma=3), 2),
        (lambda: stats.Mixture([stats.Normal(mu=-1), stats.Normal(mu=2)], weights=[0.25, 0.75]), 1.25),
        (lambda: stats.gaussian_kde([0.0, 1, 2, 5]), 2),
        (lambda: stats.dirichlet([2, 3, 5]), 0.2),
        (lambda: stats.binom(10, 0.3), 3),
    ],
    ids=["Normal", "Mixture", "kde", "dirichlet", "binom"],
)
@pytest.mark.slow
def test_scipys_distributions(target, mean):
    assert_mean(next(iter(sccon.sample(target(), proposals=800, warm_up=0.3).draws.values())), mean)


@pytest.mark.slow
def test_a_circle_stays_a_circle_and_a_singular_normal_is_refused():
    draws = sccon.sample(stats.vonmises(0.5), proposals=2000).draws["x"]
    assert np.abs(draws).max() <= np.pi
    assert_mean(np.abs(draws) < 1, 2 * stats.vonmises(0.5).cdf(1) - 1)
    with pytest.raises(UserError, match="singular"):
        sccon.sample(stats.multivariate_normal([0, 0], np.ones((2, 2)), allow_singular=True))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_an_improper_posterior_never_converges(seed):
    data = {"x": np.ones(300), "y": np.random.default_rng(0).normal(size=300)}
    for target, options in (
        ("sum(-(y - a - b*x)**2/(2*s**2) - log(s))", {"data": data, "bounds": {"s": (0, np.inf)}}),
        ("-log(x - 0) - x", {"bounds": {"x": (0, np.inf)}}),
        ("-log(x - 1) - x", {"bounds": {"x": (1, np.inf)}}),
    ):
        with pytest.warns(SamplingWarning, match="no finite integral: give each variable a prior"):
            assert not sccon.sample(target, seed=seed, **options).diagnostics.converged


def test_the_summary_says_what_became_of_each_name():
    run = sccon.sample("sum(-(y - a*x)**2/2) - a**2", data={"x": [1, 2, 3], "yield": [3, 5, 7]}, proposals=100)
    assert run.notices == ["Columns of the data: x. Variables, which are sampled: y, a. Unused columns: yield."]


@pytest.mark.parametrize(("term", "hint"), [("log(s) - s", "s=0:inf"), ("log(0 - s) + s", "s=-inf:0")])
@pytest.mark.slow
def test_the_hint_about_bounds_names_the_variable_at_fault(term, hint):
    with pytest.raises(UserError, match=f"--bounds {hint}"):
        sccon.sample(f"-(a - s)**2/2 + {term}")


@pytest.mark.slow
def test_a_short_run_is_told_a_length_that_is_enough():
    with pytest.warns(SamplingWarning, match=r"too short.*--proposals \d+") as caught:
        assert not sccon.sample("banana", proposals=150).diagnostics.converged
    needed = int(str(caught[0].message).rpartition(" ")[2].rstrip("."))
    assert needed < 20_000
    assert sccon.sample("banana", proposals=needed).diagnostics.converged
    with pytest.warns(SamplingWarning, match="separate modes"):
        assert not sccon.sample("logaddexp(-x**2/2, -(x - 40)**2/2)", jumps=False).diagnostics.converged


@pytest.mark.slow
def test_a_curved_ridge_is_one_mode_and_two_humps_are_two():
    assert not any(sccon.sample("banana", proposals=100, seed=seed).notices for seed in range(20))
    humps = "logaddexp(-((x - 9)**2 + y**2)/2, -(x**2 + (y - 9)**2)/2)"
    assert "found 2 modes" in sccon.sample(humps, proposals=100).notices[0]


def test_a_function_runs_in_the_callers_thread_and_context():
    centre, database = contextvars.ContextVar("centre", default=0), sqlite3.connect(":memory:")
    centre.set(5)
    run = sccon.sample(lambda x: database.execute("select ?", [-((x - centre.get()) ** 2) / 2]).fetchone()[0])
    database.close()
    assert_mean(run.samples["x"], 5)


@pytest.mark.parametrize("failing_call", [300, 9000], ids=["warming up", "sampling"])
def test_an_exception_that_does_not_repeat_is_not_lost(failing_call):
    calls = itertools.count()

    def density(x):
        if next(calls) == failing_call:
            raise TimeoutError("the server was busy")
        return -x * x / 2

    with pytest.raises(UserError, match="the server was busy") as caught:
        sccon.sample(density)
    assert isinstance(caught.value.__cause__, TimeoutError)


@pytest.mark.slow
def test_calls_with_a_function_leak_no_memory():
    def memory_after(calls):
        for _ in range(calls):
            sccon.sample(lambda x: -x * x / 2, proposals=50, warm_up=0.1)
        return psutil.Process().memory_info().rss

    settled = memory_after(3)
    assert memory_after(15) - settled < 30e6  # One array that is not freed would take 240 MB.


def test_the_shortest_warm_up_finds_the_modes_too():
    run = sccon.sample("logaddexp(-(x - 15)**2/2, -(x + 15)**2/2)", start={"x": 15}, warm_up=0.1)
    assert_mean(run.samples["x"] > 0, 0.5)
    assert any("found 2 modes" in each for each in run.notices)
