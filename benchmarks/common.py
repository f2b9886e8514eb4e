"""What the benchmarks share: options, streams, timing and tables."""

import argparse
import importlib.metadata
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from river import drift, ensemble, forest, naive_bayes, neighbors, preprocessing, tree

from spiking_ccon._system.cores import usable_cores
from spiking_ccon.spiking.standalone import standby
from spiking_ccon.streams.any_source import open_stream
from spiking_ccon.streams.rows import Rows
from spiking_ccon.tables.options import Known, Reading

COMMAND = [sys.executable, "-m", "spiking_ccon"]
PEERS = {
    "kNN": lambda seed: (
        preprocessing.StandardScaler() | neighbors.KNNClassifier(engine=neighbors.LazySearch(window_size=1000))
    ),
    "NB with DDM": lambda seed: drift.DriftRetrainingClassifier(naive_bayes.GaussianNB(), drift.binary.DDM()),
    "HAT": lambda seed: tree.HoeffdingAdaptiveTreeClassifier(seed=seed),
    "ARF": lambda seed: forest.ARFClassifier(seed=seed),
    "AMF": lambda seed: forest.AMFClassifier(seed=seed),
    "SRP": lambda seed: ensemble.SRPClassifier(seed=seed),
}


def main(description, *sections):
    """Runs the sections named on the command line, or all of them. Each takes the folder of streams."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=", ".join(by_name))
    parser.add_argument("--data", type=Path, help="a folder that holds paper/ and practice/, with a CSV per stream")
    arguments = parser.parse_args()
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("brian2", "numba", "river"))
    print(f"{platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}, {versions}")
    for name in arguments.sections or by_name:
        print(f"\n## {name}\n", flush=True)
        by_name[name](arguments.data)


def suite(data, name):
    if data is None:
        sys.exit("This section needs --data; docs/results.md describes the streams.")
    return {path.stem: whole(open_stream(path, Reading(), Known())) for path in sorted((data / name).glob("*.csv"))}


def whole(stream):
    chunks = list(stream.chunks())
    return as_rows(
        np.concatenate([each.values for each in chunks]), [label for each in chunks for label in each.labels]
    )


def as_rows(values, labels):
    return Rows(
        tuple(f"x{n}" for n in range(values.shape[1])),
        np.asarray(values, dtype=float),
        np.asarray(labels).tolist(),
    )


def blobs(rows, inputs, classes, seed=0):
    generator = np.random.default_rng(seed)
    labels = np.append(np.arange(classes), generator.integers(classes, size=rows))[:rows]
    centres = generator.normal(size=(classes, inputs)) * 3 / np.sqrt(inputs)
    return as_rows(centres[labels] + generator.normal(size=(rows, inputs)), labels)


def write_csv(rows, path):
    header = ",".join([*rows.columns, "label"])
    np.savetxt(path, np.column_stack([rows.values, rows.labels]), "%.6g", ",", header=header, comments="")
    return str(path)


def seconds(function, repeats=3, clock=time.perf_counter):
    """The shortest of several calls, which leaves out compiling if there are at least two."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def cpu_time():
    """Of this process and its children, which count once they have ended."""
    standby.dismiss()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + usage.ru_utime + usage.ru_stime


def process(command, repeats=3, **environment):
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | environment),
        repeats,
    )


def row(*cells):
    print(
        "| "
        + " | ".join(
            f"{cell:,.3g}"
            if isinstance(cell, float) and cell < 1000
            else f"{cell:,.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in cells
        )
        + " |",
        flush=True,
    )


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))
