"""Real spikes. --data is a folder with linear-track/ and seven-objects/, which docs/results.md describes."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import COMMAND, header, main, process, row
from river import linear_model, preprocessing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score

import spiking_ccon as sccon
from spiking_ccon.compat.sklearn import CCONClassifier


def linear_track(data):
    files = [str(data / "linear-track" / name) for name in ("spikes.csv", "position.csv")]
    header("Second half", "Median error", "At all speeds", "Constant guess", "Coverage")
    for circuit in ("decoder", "spikes-only"):
        run = sccon.decode(*files, train=(0, 450), min_speed=20, circuit=circuit)
        row(circuit, run.median_error, run.median_error_at_all_speeds, run.baseline_error, run.coverage)
    row("The whole command (s)", process([*COMMAND, "decode", *files, "--train", "0:450", "--min-speed", "20"], 1), "")


def many_units(data):
    generator, times = np.random.default_rng(0), np.arange(0, 3600, 0.02)
    place = 0.5 + 0.5 * np.sin(0.7 * times)
    with tempfile.TemporaryDirectory() as folder:
        spikes, behaviour = Path(folder, "spikes.csv"), Path(folder, "behaviour.csv")
        pd.DataFrame({"time": times, "x": place}).to_csv(behaviour, index=False)
        for unit, centre in enumerate(generator.random(500)):
            fired = times[generator.random(len(times)) < 0.02 * (1 + 15 * np.exp(-((place - centre) ** 2) / 0.01))]
            own = pd.DataFrame({"unit": unit, "time": np.round(fired + 0.02 * generator.random(len(fired)), 5)})
            own.to_csv(spikes, index=False, mode="a", header=not unit)
        taken = process([*COMMAND, "decode", spikes, behaviour, "--train", "0:1800"], 1)
    header("500 units for an hour", "Seconds", "Peak GB")
    row("decode", taken, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)


def seven_objects(data):
    trials, spikes = (pd.read_csv(data / "seven-objects" / name) for name in ("trials.csv", "spikes.csv.gz"))
    edges = np.add.outer(trials["start_time"].to_numpy(), [0.1 - 5e-10, 0.5 - 5e-10])
    counts = np.column_stack(
        [np.diff(np.searchsorted(np.sort(each["time"]), edges)) for _, each in spikes.groupby("unit")]
    )
    labels, peer, hits = (
        trials["object"].to_numpy(str),
        preprocessing.StandardScaler() | linear_model.SoftmaxRegression(),
        [],
    )
    for values, label in zip(counts.tolist(), labels, strict=True):
        hits.append(peer.predict_one(x := dict(enumerate(values))) == label)
        peer.learn_one(x, label)
    ours = [sccon.learn(trials, spikes=spikes, window=(0.1, 0.5), target="object", seed=n).accuracy for n in range(3)]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    models = CCONClassifier(), LinearDiscriminantAnalysis("lsqr", "auto")
    header("Accuracy (%)", "CCON", "Peer")
    row("Test-then-train, beside River's softmax regression", 100 * float(np.mean(ours)), 100 * float(np.mean(hits)))
    row(
        "Five-fold, beside shrinkage LDA",
        *(100 * float(cross_val_score(each, counts, labels, cv=folds).mean()) for each in models),
    )


if __name__ == "__main__":
    main(__doc__, many_units, linear_track, seven_objects)
