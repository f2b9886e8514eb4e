"""Outliers, heavy tails, rare classes and rows unlike any before."""

import numpy as np
import pytest
import scipy.stats
from conftest import Z_LIMIT, blobs

import spiking_ccon as sccon
from spiking_ccon.analysis.baselines import baselines
from spiking_ccon.streams.built_in import STREAMS

NORMAL = np.random.default_rng(0).normal(size=(3000, 2))
SIGN = NORMAL[:, 0] > 0


def learn(X, y, engine="reference", **options):
    return sccon.learn((X, y), engine=engine, **options)


@pytest.mark.parametrize("circuit", ["default", "fast", "memoryless"])
def test_an_outlier_of_any_size_in_any_row_costs_less_than_a_point(circuit):
    clean = learn(NORMAL, SIGN, circuit=circuit).hits[200:].mean()
    for row, size in [(0, 1e149), (0, 50), (1, -1e6), (7, 9999), (8, 9999), (100, 1e6), (100, 30)]:
        X = NORMAL.copy()
        X[row, 0] = size
        assert learn(X, SIGN, circuit=circuit).hits[200:].mean() > clean - 0.01


def test_an_outlier_in_a_column_that_comes_late_or_is_mostly_zero():
    late, sparse = NORMAL.copy(), np.column_stack([NORMAL[:, 0] > 1, NORMAL[:, 1]])
    late[:500, 0], late[500, 0], sparse[:20, 0], sparse[20, 0] = np.nan, 1e9, 0, 1e9
    assert learn(late, SIGN).hits[1000:].mean() > 0.97
    assert learn(sparse, NORMAL[:, 0] > 1).hits[500:].mean() > 0.99


@pytest.mark.parametrize(
    ("X", "y"),
    [(np.exp(3 * NORMAL), SIGN), (np.exp(3 * NORMAL), NORMAL.sum(axis=1) > 0), (np.sinh(4 * NORMAL), SIGN)],
    ids=["one tail", "a product", "two tails"],
)
def test_heavy_tails(engine, X, y):
    assert learn(X, y, engine).accuracy > 0.97


def test_ordinary_inputs_keep_their_z_scores():
    scaler = learn(NORMAL * [1, 50] + 7, SIGN).model.learner.scaler
    assert (*scaler.mean, *scaler.sd) == pytest.approx((*(NORMAL * [1, 50] + 7).mean(0), *NORMAL.std(0) * [1, 50]))


@pytest.mark.parametrize("circuit", ["default", "memoryless"])
def test_with_outliers_and_tails_the_cut_still_changes_no_bit(circuit, tmp_path):
    X, y = np.column_stack([NORMAL[:700, 0], np.exp(3 * NORMAL[:700, 1])]), SIGN[:700].astype(object)
    X[0, 0], X[300::9, 0], y[3::7] = 1e9, 9999, None
    whole, pieces = (sccon.CCON(circuit, "reference") for _ in range(2))
    for start in range(0, 700, 13):
        pieces.learn(X[start : start + 13], y[start : start + 13]).save(tmp_path)
        pieces = sccon.CCON.load(tmp_path)
    assert np.array_equal(whole.learn(X, y).weights, pieces.weights)


@pytest.mark.parametrize("shift", [0, 2])
def test_a_rare_class_gets_its_share_of_the_probability(engine, shift):
    generator = np.random.default_rng(1)
    X, rare = generator.normal(size=(4000, 4)), generator.random(4000) < 0.034
    X[rare, 0] += shift
    run = learn(X, rare, engine)
    given = run.probabilities[500:, run.classes.index(True)]
    assert abs(given.mean() - 0.034) < Z_LIMIT * np.sqrt(0.034 / len(given))
    loss = -np.log(np.where(rare[500:], given, 1 - given)).mean()
    base = scipy.stats.bernoulli(rare[500:].mean()).entropy()
    assert loss < (0.85 if shift else 1.04) * base


def test_far_from_all_that_it_has_seen_it_is_unsure(engine):
    wine, model = STREAMS["wine"]().values, sccon.learn("wine", engine=engine).model
    noise = wine.mean(axis=0) + 10 * wine.std(axis=0) * np.random.default_rng(0).normal(size=(300, 13))
    assert model.predict_proba(noise).max(axis=1).mean() < 0.5
    assert model.predict_proba(wine).max(axis=1).mean() > 0.95


def test_a_rare_class_that_lies_far_out_becomes_familiar():
    rare = np.arange(3000) % 70 == 69
    run = learn(NORMAL + 40 * rare[:, None], rare)
    assert np.median(run.probabilities[rare, 1][10:]) > 0.8


def test_the_baselines_are_scored_like_the_model_and_named_when_they_win():
    y = np.random.default_rng(0).choice(3, 300, p=[0.4, 0.35, 0.25])
    leader, counts, hits = None, [0, 0, 0], 0
    for label in y:
        hits, counts[label] = hits + (label == leader), counts[label] + 1
        leader = label if leader is None or counts[label] > counts[leader] else leader
    assert baselines(learn(NORMAL[:300], y)) == {"last_label": (y[1:] == y[:-1]).sum() / 300, "commonest": hits / 300}
    in_order = learn(NORMAL[:300], np.sort(y))
    assert in_order.summary()["baselines"]["last_label"] == 0.99
    assert "Repeating the last label does better" in repr(in_order)
    assert not learn(*blobs(200)).summary()["warnings"]


def test_a_measurement_is_no_label_except_where_a_program_says_so():
    ages = np.random.default_rng(0).integers(18, 120, 60)
    with pytest.raises(sccon.UserError, match="like a measurement"):
        learn(NORMAL[:60], ages)
    table = {"a": NORMAL[:60, 0], "kind": ["p", "q"] * 30}
    assert len(sccon.CCON("fast", "reference").learn(table, np.arange(60)).classes) == 60
