import numpy as np
import pytest
import scipy.special

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.model.columns_rule import first_level
from spiking_ccon.streams.patterns import BARS, bars_found, one_to_one


def patterns(count, inputs, seed):
    return np.eye(4) if inputs == 4 else (np.random.default_rng(seed).random((count, inputs)) < 0.5) * 1.0


def test_the_papers_experiment(engine):
    run = sccon.learn_columns("four-patterns", engine=engine)
    assert one_to_one(np.array(run.summary()["responses"]))
    fired = dict(np.round(run.similarity, 1).tolist())
    assert (fired[1], fired[0.8], fired[0]) == (1, 1, 0)
    assert run.model.responses(run.patterns, level=1).tolist() == [[1]]
    assert run.model.responses(run.patterns[::-1], level=1).tolist() == [[0]]


def test_the_raster_shows_the_columns_dividing_the_patterns():
    run = sccon.learn_columns("four-patterns")
    for pattern, start, stop in run.row_times[-4:]:
        counts = [np.histogram(run.activity.train("output", column, 0), [start, stop])[0][0] for column in range(4)]
        assert (np.array(counts) > 4).tolist() == run.responses[int(pattern)].tolist()
    assert run.activity.neurons["evaluator"]["spikes"].sum() == run.accepted


def test_replay_in_numpy_gives_every_log_ratio_and_the_final_weights():
    """The rule is written out here with its own constants, so that a change to either engine's shows."""
    run = sccon.learn_columns("four-patterns", columns=4, sweeps=12, recording=sccon.Recording([(0, None)]))
    level, proposals = run.model.levels[0], run.activity.proposals
    rows, weights = level.scale(run.patterns), first_level(run.model.circuit, 0, 4, 64).weights
    biases, predictor = np.full(4, np.log(3)), np.zeros((4, 4))
    sweeps = (proposals["time_s"] / run.row_times[0, 2]).astype(int)

    def code(weights, biases, gain):
        return scipy.special.expit(gain * rows @ weights.T / np.linalg.norm(weights, axis=-1) - biases)

    for sweep in range(12):
        gain = 1 + 2 * sweep / 12
        rates = code(weights, biases, gain)
        mean, variance, deviations = rates.mean(axis=0), rates.var(axis=0) + 1e-6, rates - rates.mean(axis=0)
        biases += np.clip((mean - 0.25) / (mean - (rates**2).mean(axis=0) + 1e-3), -1, 1)
        guess = deviations @ predictor.T
        change = 0.8 * (deviations - guess).T @ deviations / 4 / (variance + variance[:, None])
        predictor = np.maximum(predictor + change, -0.1 * max(1 - 1.3 * sweep / 12, 0)) * (1 - np.eye(4))
        for entry in np.flatnonzero(sweeps == sweep):
            own = proposals["circuit"][entry]
            both = np.array(
                [weights[own], weights[own] + proposals["step"][entry] * np.eye(64)[proposals["coordinate"][entry]]]
            )
            surprise = ((code(both, biases[own], gain) - 0.25 - 3 * guess[:, own, None]) ** 2).mean(axis=0)
            before, after = 200 * 64 / variance[own] * surprise - 2 * (both**2).sum(axis=1)
            assert proposals["log_ratio"][entry] == pytest.approx(after - before, rel=0.02, abs=0.5)
            weights[own] = both[int(proposals["accepted"][entry])]
    assert np.abs(proposals["log_ratio"]).mean() > 10
    assert weights == pytest.approx(level.units.weights)


def test_a_saved_model_gives_the_same_codes_and_holds_no_row(engine, tmp_path):
    X = np.random.default_rng(0).normal(50, 7, (4, 64))
    run = sccon.learn_columns(X, columns=(4, 1), engine=engine)
    run.save(tmp_path)
    loaded = sccon.Columns.load(tmp_path)
    for level in (0, 1):
        assert loaded.transform(X, level) == pytest.approx(run.model.transform(X, level), abs=1e-9)
    saved = np.load(tmp_path / "model.npz")
    assert not any(np.isin(X, saved[name]).any() for name in saved)
    assert not len(sccon.load_run(tmp_path).patterns)
    with pytest.raises(UserError, match="Columns.load opens it"):
        sccon.CCON.load(tmp_path)


@pytest.mark.slow
def test_with_feedback_cut_the_columns_do_not_lock_on():
    assert not any(
        one_to_one(sccon.learn_columns("four-patterns", columns=4, seed=seed, feedback=False).responses)
        for seed in range(3)
    )


@pytest.mark.parametrize(("count", "inputs"), [(4, 4), (4, 32), (4, 1024), (8, 64), (16, 64)])
def test_each_column_locks_on_to_one_pattern(count, inputs):
    cases = [patterns(count, inputs, seed) for seed in range(10)]
    assert (
        sum(
            one_to_one(sccon.Columns(engine="reference", seed=seed).fit(X).responses(X)) for seed, X in enumerate(cases)
        )
        >= 9
    )


def test_with_a_fifth_of_the_inputs_flipped_and_one_threshold():
    locked = 0
    for seed in range(10):
        clean = patterns(4, 64, seed)
        noisy = np.abs(np.tile(clean, (50, 1)) - (np.random.default_rng(seed + 99).random((200, 64)) < 0.2))
        model = sccon.Columns(4, engine="reference", seed=seed, threshold="shared").fit(noisy)
        assert np.ptp(model.levels[0].thresholds) == 0
        locked += one_to_one(model.responses(clean))
    assert locked >= 9


@pytest.mark.slow
def test_bars(engine):
    assert bars_found(sccon.learn_columns("bars", engine=engine).fields) >= 15
    assert (bars_found(BARS), bars_found(np.random.default_rng(0).normal(size=(16, 64)))) == (16, 0)


def test_levels_stack_and_feed_ccon():
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    model = sccon.Columns((20, 6), engine="reference", sweeps=100).fit(X)
    assert model.transform(X, level=1).shape == (len(X), 6)
    assert sccon.learn((model.transform(X), y), engine="reference").accuracy > 0.8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sccon.Columns(1), "from 2 to 256"),
        (lambda: sccon.Columns(4).transform(np.eye(4)), "Call fit"),
        (lambda: sccon.Columns(4).fit(np.ones((5, 3))), "all the same"),
        (lambda: sccon.Columns(4, engine="reference").fit(np.eye(4)).transform(np.eye(3)), "has learned 4"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(UserError, match=message):
        call()
