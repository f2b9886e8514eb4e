"""Twelve posteriors of posteriordb, written as a user would, beside BlackJAX's NUTS with a dense mass matrix.

--data is a folder with posteriordb's data as data/NAME.json, and reference.json: by posterior and variable, the
reference draws' mean, sd and their Monte Carlo errors. With a posterior's name and a sampler's, it runs that alone.
"""

import json
import math
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

CHAINS, NUTS_WARM_UP, NUTS_DRAWS = 4, 1000, 5000
POSITIVE, UNIT = (0, math.inf), (0, 1)


class Model(NamedTuple):
    target: object  # an expression, or a function that makes a log density from NumPy or JAX's NumPy
    variables: list[str]
    bounds: dict
    data: dict | None = None


def numbered(stem, count):
    return [f"{stem}{n + 1}" for n in range(count)]


def regression(data, mean, prior, variables):
    return Model(
        f"sum(-((y - ({mean}))/sigma)**2/2 - log(sigma)) {prior}", [*variables, "sigma"], {"sigma": POSITIVE}, data
    )


def models(folder):
    def load(name):
        return {
            key: np.array(each, float) for key, each in json.loads((folder / f"data/{name}.json").read_text()).items()
        }

    schools, kids, earnings, lake = map(load, ("eight_schools", "kidiq", "earnings", "kilpisjarvi_mod"))
    series, blr, garch, process, wells = map(load, ("arK", "sblrc", "garch", "gp_pois_regr", "wells_data"))
    line, betas = ["beta1", "beta2"], numbered("beta", 5)
    five = " + ".join(f"{beta}*x{n}" for n, beta in enumerate(betas))
    squares = " + ".join(f"{beta}**2" for beta in betas)
    lagged = {f"x{n}": series["y"][4 - n : -1 - n] for n in range(5)} | {"y": series["y"][5:]}

    def eight_schools(stem, effect, prior):
        pairs = enumerate(zip(schools["y"], schools["sigma"], strict=True), 1)
        terms = " ".join(f"- (({y} - {effect})/{s})**2/2 - {prior}".format(n=n) for n, (y, s) in pairs)
        return Model(f"-mu**2/50 - log1p((tau/5)**2) {terms}", [*numbered(stem, 8), "mu", "tau"], {"tau": POSITIVE})

    component = "log({}/sigma{n}) - ((y - mu{n})/sigma{n})**2/2"
    mixture = f"sum(logaddexp({component.format('theta', n=1)}, {component.format('(1 - theta)', n=2)}))"
    mixture += " - (mu1**2 + mu2**2 + sigma1**2 + sigma2**2)/8 + 4*log(theta*(1 - theta)) + log(mu1 < mu2)"
    return {
        "eight_schools_noncentered": eight_schools("z", "mu - tau*z{n}", "z{n}**2/2"),
        "eight_schools_centered": eight_schools("theta", "theta{n}", "((theta{n} - mu)/tau)**2/2 - log(tau)"),
        "kidiq": regression(
            {"y": kids["kid_score"], "x": kids["mom_iq"]}, "beta1 + beta2*x", "- log1p((sigma/2.5)**2)", line
        ),
        "logearn": regression({"y": np.log(earnings["earn"]), "x": earnings["height"]}, "beta1 + beta2*x", "", line),
        "earn": regression({"y": earnings["earn"], "x": earnings["height"]}, "beta1 + beta2*x", "", line),
        "kilpisjarvi": regression(
            {"y": lake["y"], "x": lake["x"]},
            "alpha + beta*x",
            "- ((alpha - {pmualpha})/{psalpha})**2/2 - ((beta - {pmubeta})/{psbeta})**2/2".format(**lake),
            ["alpha", "beta"],
        ),
        "arK": regression(
            lagged, f"alpha + {five}", f"- (alpha**2 + {squares})/200 - log1p((sigma/2.5)**2)", ["alpha", *betas]
        ),
        "garch11": Model(
            lambda xp: garch_density(xp, garch["y"], float(garch["sigma1"])),
            ["mu", "alpha0", "alpha1", "beta1"],
            {"alpha0": POSITIVE, "alpha1": UNIT, "beta1": UNIT},
        ),
        "sblrc": regression(
            {f"x{n}": blr["X"][:, n] for n in range(5)} | {"y": blr["y"]}, five, f"- (sigma**2 + {squares})/200", betas
        ),
        "gauss_mix": Model(
            mixture,
            ["mu1", "mu2", "sigma1", "sigma2", "theta"],
            {"sigma1": POSITIVE, "sigma2": POSITIVE, "theta": UNIT},
            {"y": load("low_dim_gauss_mix")["y"]},
        ),
        "gp_regr": Model(
            lambda xp: process_density(xp, process["x"], process["y"]),
            ["rho", "alpha", "sigma"],
            dict.fromkeys(["rho", "alpha", "sigma"], POSITIVE),
        ),
        "wells": Model(
            "sum(y*(beta1 + beta2*x) - logaddexp(0, beta1 + beta2*x))",
            line,
            {},
            {"y": wells["switched"], "x": wells["dist"]},
        ),
    }


def garch_density(xp, y, first_sd):
    def looped(mu, alpha0, alpha1, beta1):
        if alpha1 + beta1 >= 1:
            return -np.inf
        variance, total = first_sd**2, 0.0
        for value in y:
            total -= ((value - mu) ** 2 / variance + math.log(variance)) / 2
            variance = alpha0 + alpha1 * (value - mu) ** 2 + beta1 * variance
        return total

    def scanned(mu, alpha0, alpha1, beta1):
        import jax

        squares = (y - mu) ** 2
        variances = jax.lax.scan(
            lambda last, each: (alpha0 + alpha1 * each + beta1 * last, last), first_sd**2, squares
        )[1]
        return xp.where(alpha1 + beta1 < 1, -xp.sum(squares / variances + xp.log(variances)) / 2, -np.inf)

    return looped if xp is np else scanned


def process_density(xp, x, y):
    gaps, identity = (x[:, None] - x) ** 2, np.eye(len(x))

    def density(rho, alpha, sigma):
        root = xp.linalg.cholesky(alpha**2 * xp.exp(-gaps / (2 * rho**2)) + sigma * identity)
        white = xp.linalg.solve(root, y)
        prior = 24 * xp.log(rho) - 4 * rho - alpha**2 / 8 - sigma**2 / 2
        return prior - xp.sum(white**2) / 2 - xp.sum(xp.log(xp.diag(root)))

    return density


def ours(model):
    import spiking_ccon as sccon

    target = model.target
    if callable(target):
        import numba

        target = numba.njit(target(np))
    warnings.simplefilter("ignore", sccon.SamplingWarning)
    return lambda: sccon.sample(target, data=model.data, bounds=model.bounds, variables=model.variables)


def nuts(model):
    import blackjax
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    names = {name: getattr(jnp, name) for name in ("sum", "log1p", "logaddexp")} | {"log": lambda x: jnp.log(x * 1.0)}
    kinds = [model.bounds.get(name) for name in model.variables]

    def natural(free):
        return [
            jnp.exp(u) if kind == POSITIVE else jax.nn.sigmoid(u) if kind else u
            for u, kind in zip(free, kinds, strict=True)
        ]

    def log_density(free):
        values = natural(free)
        slopes = sum(
            u if kind == POSITIVE else jnp.log(x * (1 - x))
            for u, x, kind in zip(free, values, kinds, strict=True)
            if kind
        )
        if callable(model.target):
            return model.target(jnp)(*values) + slopes
        return eval(model.target, names | (model.data or {}) | dict(zip(model.variables, values, strict=True))) + slopes

    def chain(key):
        # Near zero, in order, and with a small sum, so that every model's constraints hold.
        start = jnp.sort(jax.random.uniform(key, (len(kinds),), minval=-1.5, maxval=-0.5))
        adaptation = blackjax.window_adaptation(blackjax.nuts, log_density, is_mass_matrix_diagonal=False)
        (state, parameters), _ = adaptation.run(key, start, NUTS_WARM_UP)
        step = blackjax.nuts(log_density, **parameters).step
        path = jax.lax.scan(
            lambda state, key: (new := step(key, state)[0], new.position), state, jax.random.split(key, NUTS_DRAWS)
        )
        return jnp.stack(natural(path[1].T))

    run = jax.jit(lambda keys: jax.lax.map(chain, keys))  # one after another, which on a CPU beats vmap
    return lambda: np.asarray(run(jax.random.split(jax.random.key(0), CHAINS))).swapaxes(0, 1)


def worst_error(run, reference):
    """In joint Monte Carlo errors, over the means and the standard deviations."""
    from arviz_stats.base import array_stats

    scores = []
    for name, draws in run.samples.items():
        for kind, found in (("mean", draws.mean()), ("sd", draws.std())):
            error = math.hypot(array_stats.mcse(draws, method=kind), reference[name][f"mcse_{kind}"])
            scores.append(abs(found - reference[name][kind]) / error)
    return max(scores)


def per_cpu_second(folder):
    from arviz_stats.base import array_stats
    from common import cpu_time, header, row, seconds

    reference, ratios = json.loads((folder / "reference.json").read_text()), []
    header("Least ESS per CPU second", "Converged", "Worst error", "Ours", "NUTS", "Ratio")
    for name, model in models(folder).items():
        mine, theirs = ours(model), nuts(model)
        run = mine()
        least = [float(array_stats.ess(each).min()) for each in (np.array(list(run.samples.values())), theirs())]
        speeds = [ess / seconds(job, 1, cpu_time) for ess, job in zip(least, (mine, theirs), strict=True)]
        ratios.append(speeds[0] / speeds[1])
        row(name, run.diagnostics.converged, worst_error(run, reference[name]["variables"]), *speeds, ratios[-1])
    row("Geometric mean", "", "", "", "", float(np.exp(np.log(ratios).mean())))


def whole_process(folder):
    import tempfile

    from common import header, process, row

    header("Whole process (s)", "Ours, cold", "Ours, warm", "NUTS")
    for name in models(folder):
        with tempfile.TemporaryDirectory() as cache:
            jobs = ([sys.executable, __file__, "--alone", folder, name, each] for each in ("ours", "ours", "nuts"))
            row(name, *(process(job, 1, SPIKING_CCON_CACHE=cache) for job in jobs))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--alone"]:
        {"ours": ours, "nuts": nuts}[sys.argv[4]](models(Path(sys.argv[2]))[sys.argv[3]])()
    else:
        from common import main

        main(__doc__, per_cpu_second, whole_process)
