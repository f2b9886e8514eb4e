"""River's stream classifiers, scored as CCON is."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.errors import missing_extra
from spiking_ccon.streams.rows import Rows

if TYPE_CHECKING:
    from river.base import Classifier


def paper_peers() -> "dict[str, Callable[[int], Classifier]]":
    """Functions of a seed. ADWIN bagging stands in for the accuracy-weighted ensemble, which River lacks."""
    try:
        from river import drift, ensemble, naive_bayes, tree
    except ImportError:
        raise missing_extra("river", "The comparison with other classifiers") from None

    def adaptive_tree(seed: int) -> "Classifier":
        return tree.HoeffdingAdaptiveTreeClassifier(seed=seed)

    def bayes_with_ddm(seed: int) -> "Classifier":
        return drift.DriftRetrainingClassifier(naive_bayes.GaussianNB(), drift.binary.DDM())

    return {
        "Hoeffding adaptive tree": adaptive_tree,
        "Naive Bayes with DDM": bayes_with_ddm,
        "Bagged trees": lambda seed: ensemble.ADWINBaggingClassifier(adaptive_tree(seed), seed=seed),
        "Bagged naive Bayes": lambda seed: ensemble.ADWINBaggingClassifier(bayes_with_ddm(seed), seed=seed),
    }


def prequential(model: "Classifier", rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row: whether the prediction was right, its probability, and the probability of the label."""
    found = np.zeros((3, len(rows)))
    for row, (values, label) in enumerate(zip(rows.values.tolist(), rows.labels, strict=True)):
        inputs = dict(zip(rows.columns, values, strict=True))
        if probabilities := model.predict_proba_one(inputs):
            best = max(probabilities, key=probabilities.get)
            found[:, row] = best == label, probabilities[best], probabilities.get(label, 0)
        model.learn_one(inputs, label)
    return found[0] > 0, found[1], found[2]


def rows_to_recover(hits: np.ndarray, change: int, window: int = 20) -> int:
    """From a `change` in the stream to the start of the first `window` rows of which nine in ten are right."""
    recovered = np.convolve(hits[change:], np.ones(window), "valid") >= 0.9 * window
    return int(np.argmax(np.append(recovered, True)))
