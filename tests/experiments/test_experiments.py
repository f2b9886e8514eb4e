"""IMH on its own, the particle filter, the paper's evaluation, and sweeps."""

import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from conftest import AM207, Z_LIMIT, blobs, cli, write_csv, z_score

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.experiments import paper, paper_report, paper_streams, sweep
from spiking_ccon.experiments.sweep_plan import read_plan
from spiking_ccon.output.files.folder import FILES

SWEEPS = sorted((Path(__file__).parents[2] / "circuits" / "sweeps").glob("*.toml"))


def normal_likelihood(theta, row):
    return -((row - theta[0]) ** 2) / 2


@pytest.mark.parametrize("power", [1, 2], ids=["right", "each row counted twice"])
def test_imh_reaches_the_conjugate_posterior(power):
    rows = np.random.default_rng(0).normal(1, size=8)
    found = []
    for seed in range(30):
        imh = sccon.IMH(
            lambda theta, row: power * normal_likelihood(theta, row),
            np.random.default_rng(seed).normal(0, 1, 500),
            seed=seed,
        )
        for row in rows:
            imh.update(row)
        found.append([imh.mean[0], imh.sd[0]])
    scores = [
        z_score(estimates, exact) for estimates, exact in zip(np.transpose(found), (rows.sum() / 9, 1 / 3), strict=True)
    ]
    assert (np.abs(scores).max() < scipy.stats.t.isf(1e-5, 29)) == (power == 1)


@pytest.mark.parametrize(("forgetting", "follows"), [(None, True), (0.2, True), (0, False)])
def test_imh_tracks_a_drifting_mean_if_it_forgets(forgetting, follows):
    generator = np.random.default_rng(0)
    truth = np.linspace(0, 6, 150)
    imh = sccon.IMH(normal_likelihood, generator.normal(0, 2, 200), forgetting)
    errors = [imh.update(generator.normal(mean)).mean[0] - mean for mean in truth]
    assert (np.sqrt(np.mean(np.square(errors[75:]))) < 0.8) == follows


def test_imh_refuses_an_impossible_row_and_keeps_its_posterior():
    imh = sccon.IMH(normal_likelihood, np.arange(20))
    with pytest.raises(UserError, match="row nan"):
        imh.update(np.nan)
    assert imh.mean == 9.5


@pytest.mark.parametrize("residual", [False, True])
def test_resampling_keeps_each_particles_share(residual):
    from spiking_ccon.reference.particle_filter import resample

    shares, parents, counts = np.array([0.02, 0.47, 0.11, 0.33, 0.07]), np.zeros(5, dtype=np.int64), []
    for key in range(2000):
        resample(shares, residual, float(key * 7919), parents)
        counts.append(np.bincount(parents, minlength=5))
    assert (
        max(abs(z_score(found, 5 * share)) for found, share in zip(np.transpose(counts), shares, strict=True)) < Z_LIMIT
    )


def test_the_paper_circuit_learns_alike_on_both_engines():
    X, y = blobs(120)
    spiking, reference = (
        [sccon.learn((X, y), circuit="paper", engine=engine, seed=seed).accuracy for seed in range(6)]
        for engine in ("spiking", "reference")
    )
    assert min(np.mean(spiking), np.mean(reference)) > 0.8
    assert scipy.stats.ttest_ind(spiking, reference, equal_var=False).pvalue > 1e-3


@pytest.mark.slow
def test_the_papers_evaluation(tmp_path, monkeypatch):
    for seed, name in enumerate(paper_streams.NAMES):
        write_csv(tmp_path / f"{name}.csv", *blobs(30, inputs=2, seed=seed, spread=4))
    results = paper.run_paper(tmp_path, quick=True)
    summary = paper_report.as_json(results)
    assert all(accuracy > 0.45 for method, accuracy in summary["mean_accuracy"].items() if method != paper.LITERAL)
    ours, theirs = (list(summary["accuracy"][method].values()) for method in (paper.PRESET, summary["best_filter"]))
    assert summary["imh_against_best_filter"][paper.PRESET]["p_value"] == pytest.approx(
        scipy.stats.ttest_rel(ours, theirs).pvalue
    )
    first = summary["wine_log"][0]
    assert first["new"]
    assert first["before"][first["class"]] >= 0.99999
    paper_report.save(results, tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(FILES["paper"])
    assert "ADWIN bagging" in paper_report.conclusions(results)


def test_streams_from_openml(monkeypatch):
    def fetch(data_id, target_column, **_):
        if data_id != 8:
            raise OSError("no network")
        assert target_column == "selector"
        return types.SimpleNamespace(
            feature_names=["a"], data=pd.DataFrame({"a": range(9)}), target=pd.Series(range(9))
        )

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    rows = paper_streams.paper_stream("liver", None)
    assert [f"{each:.0f}" for each in rows.values[:, 0]] == rows.labels != sorted(rows.labels)
    with pytest.raises(UserError, match="--data DIR"):
        paper_streams.paper_stream("vehicle", None)


def test_the_distance_from_the_target_stands_beside_its_noise():
    run = sccon.sample("am207")
    found = run.diagnostics
    assert found.distance == pytest.approx(scipy.stats.kstest(run.samples["x"].ravel(), AM207.cdf).statistic, abs=5e-4)
    assert found.distance < 3 * found.sampling_noise


@pytest.mark.parametrize("file", SWEEPS, ids=lambda file: file.stem)
def test_each_ready_sweep_is_valid(file):
    assert len({point.key for point in read_plan(file)}) > 5


SWEEP = """
command = "sample"
target = "normal"
proposals = 2000
seeds = 2
[grid]
mismatch = [0, 1]
circuit = ["guided", "blog"]
"""


def test_a_sweep_survives_a_failing_point_and_resumes(tmp_path, monkeypatch):
    (tmp_path / "sweep.toml").write_text(SWEEP)
    assert "4 of 8 points failed" in cli("sweep", tmp_path / "sweep.toml", "--out", tmp_path / "out").stderr
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    assert table["error"].notna().tolist() == (table["circuit"] == "blog").tolist()
    bias = table.groupby("mismatch")["bias"].mean()
    assert bias[0] < 3 * table["sampling_noise"].max()
    assert table["converged"].dropna().tolist() == [True, True, False, False]
    run = sccon.sample("normal", proposals=2000)
    assert table["ess_per_spike"][0] == pytest.approx(run.diagnostics.variables["x"].ess / (8000 + run.accepted), 0.01)
    assert (tmp_path / "out" / "sweep.png").stat().st_size > 10_000

    asked = []
    monkeypatch.setattr(sweep, "measure", lambda point: asked.append(point) or {"acceptance": 0.0})
    min((tmp_path / "out" / "points").iterdir()).unlink()
    sweep.run_sweep(tmp_path / "sweep.toml", tmp_path / "out")
    assert len(asked) == 4 + 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mismatch", "mismach", "Did you mean 'mismatch'"),
        ("[0, 1]", "1", "list of values"),
        ("seeds = 2", "seeds = 99999", "points"),
        ("target", "targit", "Did you mean 'target'"),
    ],
)
def test_a_faulty_sweep_is_refused_before_it_runs(tmp_path, old, new, message):
    (tmp_path / "sweep.toml").write_text(SWEEP.replace(old, new))
    with pytest.raises(UserError, match=message):
        read_plan(tmp_path / "sweep.toml")


@pytest.mark.slow
def test_a_sweep_on_a_cluster_that_loses_a_worker(tmp_path):
    def start(*words):
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "distributed.cli." + words[0],
                *map(str, words[1:]),
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
                "--scheduler-file",
                tmp_path / "scheduler.json",
            ],
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
        )

    (tmp_path / "sweep.toml").write_text(
        'command = "learn"\nsource = "balance"\nseeds = 6\n[grid]\nwidth = [0.02, 0.03]\n'
    )
    cluster = [
        start("dask_scheduler", "--port", 0),
        *(start("dask_worker", "--no-nanny", "--nthreads", 1) for _ in range(2)),
    ]
    try:
        import distributed

        with distributed.Client(
            scheduler_file=tmp_path / "scheduler.json", timeout="60s", set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address

        def progress(stage, done, total):
            if done == 2:
                cluster[1].kill()

        remote = sweep.run_sweep(tmp_path / "sweep.toml", tmp_path / "remote", address, progress=progress)
    finally:
        killed = cluster[1].poll() is not None
        for process in cluster:
            process.kill()
            process.wait()
    assert killed
    assert remote.rows == sweep.run_sweep(tmp_path / "sweep.toml", tmp_path / "local").rows
    assert not remote.errors
