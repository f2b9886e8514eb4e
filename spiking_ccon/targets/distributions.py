"""SciPy's distributions as targets. The common ones become expressions; the rest are called as functions."""

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.targets.expression import parse
from spiking_ccon.targets.functions import PythonDensity
from spiking_ccon.targets.target import Target

if TYPE_CHECKING:
    from scipy.stats._distn_infrastructure import rv_frozen

# Log densities up to a constant, in the standardised variable {z} and SciPy's shape parameters.
_FAMILIES = {
    "beta": "({a} - 1)*log({z}) + ({b} - 1)*log1p(-{z})",
    "betaprime": "({a} - 1)*log({z}) - ({a} + {b})*log1p({z})",
    "cauchy": "-log1p({z}**2)",
    "chi": "({df} - 1)*log({z}) - {z}**2/2",
    "chi2": "({df}/2 - 1)*log({z}) - {z}/2",
    "erlang": "({a} - 1)*log({z}) - {z}",
    "expon": "-{z}",
    "f": "({dfn}/2 - 1)*log({z}) - ({dfn} + {dfd})/2*log({dfd} + {dfn}*{z})",
    "fisk": "({c} - 1)*log({z}) - 2*log1p({z}**{c})",
    "gamma": "({a} - 1)*log({z}) - {z}",
    "gennorm": "-abs({z})**{beta}",
    "gumbel_l": "{z} - exp({z})",
    "gumbel_r": "-{z} - exp(-{z})",
    "halfcauchy": "-log1p({z}**2)",
    "halfnorm": "-{z}**2/2",
    "invgamma": "-({a} + 1)*log({z}) - 1/{z}",
    "invgauss": "-1.5*log({z}) - ({z} - {mu})**2/(2*{z}*{mu}**2)",
    "laplace": "-abs({z})",
    "logistic": "-{z} - 2*logaddexp(0, -{z})",
    "lognorm": "-log({z}) - (log({z})/{s})**2/2",
    "loguniform": "-log({z})",
    "lomax": "-({c} + 1)*log1p({z})",
    "maxwell": "2*log({z}) - {z}**2/2",
    "norm": "-{z}**2/2",
    "pareto": "-({b} + 1)*log({z})",
    "rayleigh": "log({z}) - {z}**2/2",
    "t": "-({df} + 1)/2*log1p({z}**2/{df})",
    "truncexpon": "-{z}",
    "truncnorm": "-{z}**2/2",
    "uniform": "0*{z}",
    "vonmises": "{kappa}*cos({z})",
    "weibull_min": "({c} - 1)*log({z}) - {z}**{c}",
    # Discrete.
    "poisson": "{z}*log(max({mu}, 1e-300)) - lgamma({z} + 1)",
}
_MAX_NORMAL_SIZE = 32  # a dense quadratic form of this size is within an expression's limits


def is_distribution(target: object) -> bool:
    return any(hasattr(target, name) for name in ("logpdf", "logpmf"))


def from_scipy(given: "rv_frozen") -> Target:
    kind = type(given).__name__
    if hasattr(given, "numargs") and not given.numargs:  # it has no parameters to wait for
        given = given()
    elif isinstance(given, type) or kind.endswith("_gen") or hasattr(given, "numargs"):
        raise UserError("Give the distribution its parameters first, as in scipy.stats.gamma(3).")
    if hasattr(given, "support"):
        return _univariate(given)
    if kind == "gaussian_kde":
        quartiles = np.quantile(given.dataset, [0.25, 0.5, 0.75], axis=1)
        spreads = np.maximum(quartiles[2] - quartiles[0], np.sqrt(np.diag(given.covariance))) / 4
        target = _of_vector(kind, given.logpdf, given.d)
        return dataclasses.replace(target, typical=tuple(zip(quartiles[1].tolist(), spreads.tolist(), strict=True)))
    if kind == "dirichlet_frozen":
        return _dirichlet(given.alpha.tolist())
    if kind.startswith("multivariate_") and hasattr(given, "dim"):
        return _multivariate(given)
    raise UserError(
        f"A {kind.removesuffix('_frozen')} is no density of a few free numbers: it lives on matrices, a sphere or a "
        "fixed total. Write its log density as a function of the numbers that are free."
    )


def _names(size: int) -> list[str]:
    return [f"x{index + 1}" for index in range(size)]


def _of_vector(name: str, logpdf: Callable[..., object], size: int) -> Target:
    return Target.unbounded(name, PythonDensity(logpdf, tuple(_names(size)) if size > 1 else ("x",), takes_vector=True))


def _multivariate(frozen: "rv_frozen") -> Target:
    name = type(frozen).__name__.removesuffix("_frozen")
    spread = getattr(frozen, "cov_object", None) or frozen.shape_info
    if spread.rank < frozen.dim:
        raise UserError(
            f"The covariance is singular, of rank {spread.rank} in {frozen.dim} dimensions, so there is no density "
            "to sample. Leave out the variables that the others fix."
        )
    text = normal_expression(frozen, _names(frozen.dim))
    density = parse(text) if text else PythonDensity(frozen.logpdf, tuple(_names(frozen.dim)), takes_vector=True)
    return Target.unbounded(name, density)


def _dirichlet(alpha: list[float]) -> Target:
    names = _names(len(alpha) - 1)
    rest = f"(1 - {' - '.join(names)})"
    terms = [f"({each!r} - 1)*log({name})" for each, name in zip(alpha, [*names, f"max({rest}, 1e-300)"], strict=True)]
    return Target(
        "dirichlet",
        tuple(names),
        parse(" + ".join([*terms, f"log({rest} > 0)"])),
        (0.0,) * len(names),
        (1.0,) * len(names),
        tuple((each / sum(alpha), 0.1 * each / sum(alpha)) for each in alpha[:-1]),
        notices=(f"The last share, x{len(alpha)}, is 1 minus the others.",),
    )


def _univariate(given: "rv_frozen") -> Target:
    """Of either of SciPy's two interfaces."""
    family = getattr(given, "dist", None)
    if np.ndim(median := given.median()) or not np.isfinite(median):
        raise UserError("The distribution's parameters must be single, valid numbers.")
    discrete = hasattr(family, "logpmf") or any(each.__name__ == "DiscreteDistribution" for each in type(given).__mro__)
    lower, upper = map(float, given.support())
    quantile = given.ppf if family else given.icdf
    name, text = " ".join(str(given).split()), None
    if family:
        arguments = [*map(str, given.args), *(f"{key}={value}" for key, value in given.kwds.items())]
        name, text = f"{family.name}({', '.join(arguments)})", univariate_expression(given)
        if family.name == "vonmises":  # SciPy repeats its density along the whole line
            half = math.pi * _parameters(given)["scale"]
            lower, upper = _parameters(given)["loc"] - half, _parameters(given)["loc"] + half
    if discrete and (median % 1 or (np.asarray(getattr(family, "xk", 0)) % 1).any()):
        raise UserError("A discrete distribution must take whole numbers.")
    function = PythonDensity(given.logpmf if discrete else given.logpdf, ("x",), takes_vector=False)
    spread = max(float(quantile(0.75) - quantile(0.25)) / 4, discrete / 4)
    target = Target(name, ("x",), parse(text) if text else function, (lower,), (upper,), ((float(median), spread),))
    return target.with_integers(["x"]) if discrete else target


def _parameters(frozen: "rv_frozen") -> dict[str, float]:
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds


def univariate_expression(frozen: "rv_frozen") -> str | None:
    """None for a family without an expression, or a subclass that may have another density."""
    family = frozen.dist
    if family.name not in _FAMILIES or not type(family).__module__.startswith("scipy."):
        return None
    values = _parameters(frozen)
    template = _FAMILIES[family.name]
    if any(np.isinf(value) and f"{{{name}}}" in template for name, value in values.items()):
        return None
    text = {name: f"({float(value)!r})" for name, value in values.items()}
    return template.format(z=f"((x - {text['loc']})/{text['scale']})", **text)


def normal_expression(frozen: "rv_frozen", names: list[str]) -> str | None:
    """For `multivariate_normal`: the sum of squares of the whitened variables."""
    if type(frozen).__name__ != "multivariate_normal_frozen" or len(names) > _MAX_NORMAL_SIZE:
        return None
    whitening = np.linalg.inv(np.linalg.cholesky(frozen.cov))
    centred = [f"({name} - {mean!r})" for name, mean in zip(names, frozen.mean.tolist(), strict=True)]
    sums = [
        " + ".join(f"{weight!r}*{centred[column]}" for column, weight in enumerate(row[: index + 1]))
        for index, row in enumerate(whitening.tolist())
    ]
    return "-(" + " + ".join(f"({each})**2" for each in sums) + ")/2"
