"""How reliably the cortical columns find their features."""

import itertools
import time
import warnings

import numpy as np
import scipy.special
from common import header, main, row
from sklearn.datasets import load_digits
from sklearn.decomposition import NMF, FastICA

import spiking_ccon as sccon
from spiking_ccon.compat.sklearn import CCONClassifier
from spiking_ccon.experiments.workers import completed
from spiking_ccon.streams.patterns import bar_pictures, bars_found, one_to_one


def patterns(count, inputs, generator):
    """Distinct random binary patterns; with four inputs, one input each."""
    while True:
        found = np.eye(4) if inputs == 4 else (generator.random((count, inputs)) < 0.5) * 1.0
        if len(np.unique(found, axis=0)) == count:
            return found


def locked(seed, engine, count=4, inputs=64, flipped=0.0, copies=1):
    generator = np.random.default_rng(seed + 1000)
    clean = patterns(count, inputs, generator)
    rows = np.repeat(clean, copies, axis=0)
    rows = np.abs(rows - (generator.random(rows.shape) < flipped))
    return one_to_one(sccon.Columns(count, engine=engine, seed=seed).fit(rows).responses(clean))


def locking(data):
    cases = {f"4 patterns, {inputs:,} inputs": {"inputs": inputs} for inputs in (4, 16, 64, 1024)}
    cases |= {f"{count} patterns": {"count": count} for count in (8, 16)}
    cases |= {f"{count} patterns, 20% flipped": {"count": count, "flipped": 0.2, "copies": 50} for count in (4, 8)}
    cases["4 patterns, 7:1:1:1"] = {"copies": [7, 1, 1, 1]}
    header("One-to-one locks in 100 seeds", "Reference", "Spiking")
    for name, case in cases.items():
        runs = [
            completed(lambda seed, e=engine, c=case: locked(seed, e, **c), range(100))
            for engine in ("reference", "spiking")
        ]
        row(name, *(sum(future.result() for _, future in each) for each in runs))


def as_printed(data):
    """Equation 3 with its scale factor, and a sigmoid predictor; the best of several learning rates."""
    best = 0
    for code_rate, predictor_rate in itertools.product((1e-6, 1e-3, 1e-1, 1), (0.1, 1)):
        locks = 0
        for seed in range(50):
            generator = np.random.default_rng(seed)
            rows, code, predictor = patterns(4, 16, generator), generator.normal(size=(4, 16)), np.zeros((4, 4))
            with np.errstate(all="ignore"):
                for x in np.tile(rows, (200, 1)):
                    y = scipy.special.expit(code @ x)
                    guess = scipy.special.expit(predictor @ y)
                    code -= np.outer(code_rate * (guess - y) * (1 - y) * y / np.abs(code).prod(axis=1), x)
                    predictor -= predictor_rate * np.outer((guess - y) * guess * (1 - guess), y) * (1 - np.eye(4))
                rates = scipy.special.expit(rows @ code.T)
                locks += one_to_one(rates > (rates.max(axis=0) + rates.min(axis=0)) / 2)
        best = max(best, locks)
    print(f"The update as printed locks on in at most {best} of 50 seeds.")


def bars(data):
    warnings.filterwarnings("ignore", module="sklearn")

    def independent_components(X, seed):
        fields = FastICA(16, random_state=seed).fit(X).mixing_.T
        return fields * np.sign((fields**3).sum(axis=1, keepdims=True))  # their signs are arbitrary

    methods = {
        **{
            f"Columns, {engine}": lambda X, seed, e=engine: (
                sccon.Columns(16, engine=e, seed=seed).fit(X).levels[0].fields
            )
            for engine in ("reference", "spiking")
        },
        "NMF": lambda X, seed: NMF(16, random_state=seed).fit(X).components_,
        "FastICA": independent_components,
    }
    header("500 pictures, 50 seeds", "Bars found of 16", "Seeds with all 16", "Median seconds")
    for name, method in methods.items():
        found, times = [], []
        for seed in range(50):
            X, start = bar_pictures(500, np.random.default_rng(seed + 1000)), time.perf_counter()
            found.append(bars_found(method(X, seed)))
            times.append(time.perf_counter() - start)
        row(name, f"{np.mean(found):.2f}", found.count(16), np.median(times))


def few_labels(data):
    """The columns see 1,000 rows without labels, CCON a few of them with labels, and the rest are the test."""
    X, y = load_digits(return_X_y=True)
    counts = (1, 2, 5, 20)
    found = np.zeros((2, len(counts), 10))
    for seed in range(10):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [1000])
        codes = sccon.Columns(32, engine="reference", seed=seed).fit(X[train]).transform(X)
        for (kind, inputs), (place, count) in itertools.product(enumerate((X, codes)), enumerate(counts)):
            few = np.concatenate([train[y[train] == digit][:count] for digit in range(10)])
            found[kind, place, seed] = (
                CCONClassifier(random_state=seed).fit(inputs[few], y[few]).score(inputs[test], y[test])
            )
    header("Test accuracy (%) at labels per class", *counts)
    for name, scores in zip(("Pixels", "32 columns"), 100 * found, strict=True):
        row(name, *(f"{each.mean():.1f} ± {each.std(ddof=1) / 10**0.5:.1f}" for each in scores))


if __name__ == "__main__":
    main(__doc__, locking, as_printed, bars, few_labels)
