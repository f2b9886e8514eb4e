"""Streams that break simple learners. They run without spikes, which the replay test shows to be the same."""

import numpy as np
import pytest
import sklearn.datasets
from conftest import blobs
from river import forest

import spiking_ccon as sccon
from spiking_ccon.experiments.peers import prequential, rows_to_recover
from spiking_ccon.streams.rows import Rows


def learn(X, y, **options):
    return sccon.learn((X, y), engine="reference", **options)


def test_a_class_that_first_appears_after_1000_rows():
    X, y = blobs(2000, classes=4, inputs=6)
    keep = (y < 3) | (np.arange(2000) > 1400)
    run = learn(X[keep], y[keep])
    late = np.flatnonzero(y[keep] == 3)
    assert late[0] > 1000
    assert run.hits[late[10:]].mean() > 0.9
    assert run.hits[late[0] :].mean() > 0.9


def test_rows_sorted_by_class(engine):
    X, y = sklearn.datasets.load_iris(return_X_y=True)
    assert (sccon.CCON(engine=engine).learn(X, y).predict(X) == y).mean() > 0.85


def test_a_class_is_kept_through_thousands_of_rows_of_others():
    X, y = blobs(9000, inputs=6)
    order = np.argsort(y, kind="stable")
    assert (learn(X[order], y[order]).model.predict(X[y == 0]) == 0).mean() > 0.9


def test_a_class_at_two_percent():
    X, y = blobs(4000, classes=50, inputs=2, spread=0)
    rare = y == 0
    X[rare] += 4
    run = learn(X, rare)
    assert run.hits[rare][10:].mean() > 0.85
    assert run.hits[~rare].mean() > 0.98


def test_labels_that_swap_are_learned_again_sooner_than_by_a_random_forest():
    X, y = blobs(2000, classes=2, seed=1)
    y[1000:] = 1 - y[1000:]
    ours = rows_to_recover(learn(X, y).hits, 1000)
    theirs = rows_to_recover(prequential(forest.ARFClassifier(seed=0), Rows(tuple("abcd"), X, y.tolist()))[0], 1000)
    assert ours <= min(theirs, 60)


@pytest.mark.slow
def test_100_classes():
    assert learn(*blobs(2500, inputs=10, classes=100)).hits[-500:].mean() > 0.85


@pytest.mark.slow
def test_100000_rows_without_drifting_weights_or_falling_accuracy():
    X, y = blobs(100_000, spread=0.8)
    early = learn(X[:20_000], y[:20_000])
    size = np.sqrt((early.model.weights**2).mean())
    late = sccon.learn((X[20_000:], y[20_000:]), resume=early.model)
    assert np.sqrt((late.model.weights**2).mean()) < 1.5 * size
    assert late.hits[-15_000:].mean() > early.hits[5000:].mean() - 4 * np.sqrt(2 * 0.25 / 15_000)


def test_784_inputs_and_100_classes():
    X, y = blobs(250, inputs=784, classes=100)
    model = sccon.CCON("fast", "reference").learn(X, y)
    assert (model.predict(X) == y).mean() > 0.5
