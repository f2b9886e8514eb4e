"""The paper's evaluation as tables, figures and JSON."""

import json
import math
from pathlib import Path

import numpy as np
import scipy.stats

from spiking_ccon.experiments.paper import DEFAULT, FILTERS, IMH, LITERAL, PRESET, PaperResults
from spiking_ccon.experiments.paper_streams import DRIFTING, NAMES
from spiking_ccon.output.figures.panel import COLOURS, Panel, Series, Span
from spiking_ccon.output.files.folder import replacing
from spiking_ccon.output.files.pictures import save_panels
from spiking_ccon.output.text.csv_files import write_table
from spiking_ccon.output.text.wording import finite_or_none, printable
from spiking_ccon.records.results import PREQUENTIAL_WINDOW, running_mean
from spiking_ccon.streams.built_in import DRIFT_EVERY

_SUBSTITUTE = "River has no accuracy-weighted ensemble, so ADWIN bagging of each base classifier stands in for it."


def _accuracies(results: PaperResults, method: str) -> np.ndarray:
    """Shape (streams, seeds)."""
    return np.array([results.hits[method][name].mean(axis=1) for name in NAMES])


def _best_filter(results: PaperResults) -> str:
    return max(FILTERS, key=lambda method: _accuracies(results, method).mean())


def _against(results: PaperResults, method: str, rival: str) -> dict[str, float]:
    """A paired t-test over the streams, which are the independent units; seeds are not."""
    ours, theirs = (_accuracies(results, each).mean(axis=1) for each in (method, rival))
    p_value = float(scipy.stats.ttest_rel(ours, theirs).pvalue)
    return {
        "difference": float((ours - theirs).mean()),
        "streams_won": int((ours > theirs).sum()),
        "p_value": p_value,
    }


def _figures(results: PaperResults) -> dict[int, list[str]]:
    return {
        3: [_best_filter(results), *IMH],
        4: ["IMH, 7 hidden, 1 per class", PRESET, *results.peers, DEFAULT],
    }


def as_json(results: PaperResults) -> dict[str, object]:
    best = _best_filter(results)
    means = {method: _accuracies(results, method) for method in results.hits}
    return {
        "seeds": results.seeds,
        "quick": results.quick,
        "accuracy": {
            method: dict(zip(NAMES, found.mean(axis=1).tolist(), strict=True)) for method, found in means.items()
        },
        "mean_accuracy": {method: float(found.mean()) for method, found in means.items()},
        "sd_over_seeds": {method: float(found.mean(axis=0).std(ddof=1)) for method, found in means.items()},
        "best_filter": best,
        "imh_against_best_filter": {method: _against(results, method, best) for method in (*IMH, LITERAL)},
        "imh_against_peers": {peer: _against(results, PRESET, peer) for peer in results.peers},
        "substitute": _SUBSTITUTE,
        "wine_log": results.wine_log,
    }


def tables(results: PaperResults) -> list[tuple[str, list[str], list[list[str]]]]:
    def table(heading: str, methods: list[str]) -> tuple[str, list[str], list[list[str]]]:
        means = {method: 100 * _accuracies(results, method).mean(axis=1) for method in methods}
        rows = [[method, *(f"{each:.1f}" for each in (*found, found.mean()))] for method, found in means.items()]
        return f"{heading}: accuracy (%), mean of {results.seeds} seeds", ["", *NAMES, "mean"], rows

    return [table("Figure 3", [*FILTERS, *IMH, LITERAL]), table("Figure 4", _figures(results)[4])]


def conclusions(results: PaperResults) -> str:
    lines = []
    for rival in (_best_filter(results), *results.peers):
        test = _against(results, PRESET, rival)
        lines.append(
            f"{PRESET} against {rival}: {100 * test['difference']:+.1f} points, paired p = {test['p_value']:.2g}"
        )
    return "\n".join([*lines, _SUBSTITUTE, "", _wine_log(results)])


def _wine_log(results: PaperResults) -> str:
    lines = ["Wine: each circuit's match, before -> after learning the row"]
    for entry in results.wine_log:
        matches = [
            f"{printable(name)} {before:.5f} -> {entry['after'][name]:.5f}" for name, before in entry["before"].items()
        ]
        seen = printable(entry["class"]) + (" (new)" if entry["new"] else "")
        lines.append(f"row {entry['row']:>2}, {seen:<14}: {'; '.join(matches)}")
    return "\n".join(lines)


def save(results: PaperResults, out: Path) -> None:
    with replacing(out) as folder:
        (folder / "results.json").write_text(json.dumps(finite_or_none(as_json(results)), indent=1))
        (folder / "wine-log.txt").write_text(_wine_log(results) + "\n", encoding="utf-8")
        rows = [
            {"method": method, "stream": name, "seed": seed, "accuracy": float(each.mean())}
            for method, streams in results.hits.items()
            for name, hits in streams.items()
            for seed, each in enumerate(hits)
        ]
        write_table(folder / "results.csv", rows)
        for number, methods in _figures(results).items():
            save_panels([_bars(results, f"Figure {number}", methods)], folder / f"figure-{number}.png", (12, 5))
        for number, name in enumerate(DRIFTING, 5):
            save_panels([_drift(results, f"Figure {number}", name)], folder / f"figure-{number}.png", (10, 5))


def _bars(results: PaperResults, title: str, methods: list[str]) -> Panel:
    panel = Panel(
        f"{title}: mean and sd of {results.seeds} seeds",
        "",
        "Accuracy (%)",
        x_ticks=list(enumerate(NAMES)),
        y_range=(0, 135),
    )
    panel.y_ticks = [(each, str(each)) for each in range(0, 101, 20)]
    width = 0.85 / len(methods)
    for number, (method, colour) in enumerate(zip(methods, COLOURS, strict=False)):
        found = 100 * _accuracies(results, method)
        places = np.arange(len(NAMES)) + width * (number - (len(methods) - 1) / 2)
        panel.series.append(
            Series("bars", places, found.mean(axis=1), method, colour, error=found.std(axis=1), width=width)
        )
    return panel


def _drift(results: PaperResults, title: str, name: str) -> Panel:
    rows = results.hits[DEFAULT][name].shape[1]
    panel = Panel(
        f"{title}: drift on {name}",
        "Row",
        f"Accuracy over the last {PREQUENTIAL_WINDOW} rows (%)",
        y_range=(30, 100),
    )
    panel.spans = [Span(row, math.inf, "drift") for row in range(DRIFT_EVERY, rows, DRIFT_EVERY)]
    for method, colour in zip(_figures(results)[4], COLOURS, strict=False):
        running = 100 * running_mean(results.hits[method][name].mean(axis=0), PREQUENTIAL_WINDOW)
        panel.series.append(Series("line", np.arange(1, rows + 1), running, method, colour))
    return panel
