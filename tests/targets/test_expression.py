import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.targets.distributions import _FAMILIES
from spiking_ccon.targets.expression import FUNCTIONS, Formula, parse
from spiking_ccon.targets.resolve import resolve_target

X, Y = np.linspace(-2.5, 3, 12), np.linspace(4, -1, 12)
NUMPY = vars(np) | {"lgamma": scipy.special.gammaln, "max": np.maximum, "min": np.minimum, "x": X, "y": Y}


def _combined(parts):
    unary = [name for name, (arity, _) in FUNCTIONS.items() if arity == 1]
    return st.one_of(
        st.builds("{} {} {}".format, parts, st.sampled_from(["+", "-", "*", "/", "**"]), parts),
        st.builds("{}({})".format, st.sampled_from(["", "-", *unary]), parts),
        st.builds("-{}".format, parts),
        st.builds("{}({}, {})".format, st.sampled_from(["max", "min", "logaddexp"]), parts, parts),
    )


@given(st.recursive(st.sampled_from(["x", "y", "<2>", "<.5>", "<1e-1>", "<3.>"]), _combined, max_leaves=12))
def test_agrees_with_numpy(template):
    with np.errstate(all="ignore"):
        expected = eval(template.replace("<", "float64(").replace(">", ")"), NUMPY)
    found = parse(template.replace("<", "").replace(">", ""), ["x", "y"])(X, Y)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@given(st.text("xy12.e+-*/^(), _[]'\";:=<expé\n", max_size=20) | st.text(max_size=10))
def test_any_text_parses_or_is_refused(text):
    try:
        formula = parse(text)
    except UserError:
        return
    assert not formula.variables or np.asarray(formula(*[X] * len(formula.variables))).dtype == float


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('true')", "Unknown function"),
        ("x; exit(1)", "';' at character 2"),
        ("np.exp(x)", "without a prefix"),
        ("2x", "needs an operator"),
        ("x[0]", r"'\['"),
        ("expp(x)", "Did you mean 'exp'"),
        ("max(x)", "takes 2"),
        ("(x", "ends where"),
        ("1e999*x", "too large"),
        ("(" * 500 + "x" + ")" * 500, "nested too deeply"),
        ("-" * 5000 + "x", "nested too deeply"),
        ("x+" * 20_000 + "x", "too long"),
        ("x" * 10**6, "characters"),
    ],
    ids=lambda each: each[:20],
)
def test_refusals(text, message):
    with pytest.raises(UserError, match=message):
        parse(text)


def test_the_network_computes_every_function_as_numpy_does():
    arguments = {1: "0.5 + tanh(x)/3", 2: "x, 1/2"}
    text = "-x^2 + (" + " + ".join(f"{name}({arguments[arity]})" for name, (arity, _) in FUNCTIONS.items()) + ")/20"
    proposals = sccon.sample(text, chains=1, proposals=200).activity.proposals
    density = parse(text)
    assert proposals["log_ratio"][1:] == pytest.approx(
        density(proposals["value"][1:]) - density(proposals["state"][:-1])
    )


@pytest.mark.parametrize("family", [each for each in _FAMILIES if hasattr(getattr(scipy.stats, each), "pdf")])
def test_each_scipy_family_is_its_expression(family):
    distribution = getattr(scipy.stats, family)
    frozen = distribution(*[2, 3.5][: distribution.numargs], loc=-1, scale=0.7)
    target = resolve_target(frozen)
    points = frozen.ppf(np.linspace(0.05, 0.95, 9))
    assert isinstance(target.density, Formula)
    assert np.ptp(target.log_density(points[:, None]) - frozen.logpdf(points)) < 1e-9


@pytest.mark.parametrize(
    "frozen",
    [
        scipy.stats.multivariate_normal([1, -2], [[2, 0.9], [0.9, 1]]),
        scipy.stats.multivariate_t([0, 1], df=3),
    ],
)
def test_multivariate_distributions(frozen):
    points = np.column_stack([X, Y])
    assert np.ptp(resolve_target(frozen).log_density(points) - frozen.logpdf(points)) < 1e-9
