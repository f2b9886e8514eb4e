"""`CCON`: a classifier that learns a stream row by row."""

import dataclasses
import os
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from spiking_ccon.errors import UserError, checked_seed, unknown
from spiking_ccon.model.archive import model_file
from spiking_ccon.model.ccon.engine import ENGINES, BlockRecord, Engine
from spiking_ccon.model.ccon.layout import OUTPUT
from spiking_ccon.model.ccon.learner import Learner, label_text
from spiking_ccon.model.ccon.state import AVERAGE, WEIGHT
from spiking_ccon.presets import CircuitLike, ccon_circuit
from spiking_ccon.recordings.clock import SpikeClock
from spiking_ccon.recordings.trials import Binning, TrialStream, trial_stream
from spiking_ccon.records.activity import segments
from spiking_ccon.streams.any_source import array_stream, open_stream
from spiking_ccon.streams.inputs import Input, categories_of, input_name, unseen_categories
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables.options import Known, Reading


class CCON:
    """One small rate net per class, learned by Metropolis-Hastings proposals.

    Keywords beyond those named set parameters of the circuit. Classes and inputs are taken up as they appear.
    """

    def __init__(
        self, circuit: CircuitLike = "default", engine: str = "spiking", seed: int = 0, **parameters: Any
    ) -> None:
        if engine not in ENGINES:
            raise unknown("engine", engine, ENGINES)
        self.engine = engine
        self.learner = Learner(ccon_circuit(circuit, **parameters), checked_seed(seed))
        self.notes: dict[str, Any] = {}  # saved with the model: how its table was read, and where it was interrupted
        self.backend = self._new_backend()
        self.lock = threading.RLock()  # one thread at a time learns or predicts
        self._memory_trouble = ""

    def _new_backend(self) -> Engine:
        if self.engine == "reference":
            from spiking_ccon.reference.ccon_engine import ReferenceEngine

            return ReferenceEngine(self.learner.circuit, self.learner.seed)
        from spiking_ccon.spiking.ccon.engine import SpikingEngine

        return SpikingEngine(self.learner.circuit, self.learner.seed)

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            return {name: value for name, value in vars(self).items() if name not in ("backend", "lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.learner, self.notes, self.lock = self.learner.detached(), dict(self.notes), threading.RLock()
        self.backend = self._new_backend()

    def __repr__(self) -> str:
        name, rows = self.learner.circuit.name, self.learner.rows_learned
        return f"<CCON {name!r}, {self.engine}: {len(self.classes)} classes, {rows} rows learned>"

    @property
    def classes(self) -> list[Any]:
        """In order of appearance, which is the order of the columns of `predict_proba`."""
        return list(self.learner.classes)

    @property
    def inputs(self) -> list[str]:
        return [input_name(each) for each in self.learner.inputs]

    @property
    def weights(self) -> np.ndarray:
        """The chains' present state, shape (classes, weights)."""
        return self.learner.state.synapses[WEIGHT].copy()

    def open(self, source: Any, reading: Reading, binning: Binning, labelled: bool = True) -> Stream:
        """Any source of rows, read as the model's earlier ones were."""
        if binning.applies_to(source):
            return trial_stream(source, binning, reading, self.known(), labelled)
        return open_stream(source, reading, self.known(), labelled)

    def learn(self, X: Any, y: Any) -> Self:
        """Goes on with more rows. NaN in X is a missing value, and a row whose label is None is passed over."""
        if y is None:
            raise UserError("learn needs the labels y.")
        with self.lock:
            stream = (
                self.open((X, y), Reading(), Binning())
                if Binning().applies_to((X, y))
                else array_stream(X, y, self.known())
            )
            self._remember_binning(stream)
            for notice in self.take_memory_notice():
                warnings.warn(notice, stacklevel=2)
            for _ in self.steps(stream):
                pass
        return self

    def predict_proba(
        self, X: Any, spikes: Any = None, spike_unit: str | None = None, sample_rate: float | None = None
    ) -> np.ndarray:
        """Shape (rows, classes). It changes nothing in the model. With `spikes`, X is a table of trials."""
        with self.lock:
            binning = Binning(spikes, SpikeClock(spike_unit, sample_rate))
            stream = (
                self.open(X, Reading(), binning, False)
                if binning.applies_to(X)
                else array_stream(X, None, self.known())
            )
            return np.concatenate(list(self.predictions(stream, lambda note: warnings.warn(note, stacklevel=4))))

    def predict(
        self, X: Any, spikes: Any = None, spike_unit: str | None = None, sample_rate: float | None = None
    ) -> np.ndarray:
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, dtype=object if mixed else None)[
            self.predict_proba(X, spikes, spike_unit, sample_rate).argmax(axis=1)
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file `path`, or `model.npz` in it if it is a folder.

        The rows that the model replays go beside it, in `NAME.memory.npz`, which only their owner can read.
        """
        from spiking_ccon.model.ccon.storage import write_learner

        with self.lock:
            write_learner(model_file(path), self.learner, self.notes | {"engine": self.engine})

    @classmethod
    def load(cls, path: str | os.PathLike[str], engine: str | None = None, proposer_model: Any = None) -> Self:
        """Either engine can go on with a model, whichever one saved it.

        A file never holds code, so a model whose proposer is a `NeuronModel` needs that again in order to learn.
        """
        from spiking_ccon.model.ccon.storage import read_learner

        learner, notes, trouble = read_learner(model_file(path))
        if proposer_model is not None:
            given = dataclasses.replace(learner.circuit, proposer_model=proposer_model)
            if given.settings() != learner.circuit.settings():
                raise UserError(f"The model was saved with another proposer:\n{learner.circuit.proposer_model}")
            learner.circuit = given
        model = cls(learner.circuit, engine or notes.get("engine", "spiking"), learner.seed)
        model.learner, model.notes, model._memory_trouble = learner, notes, trouble
        return model

    def known(self) -> Known:
        # A column can be known by its place before it has had a value.
        is_text: dict[str, bool | None] = dict.fromkeys(self.notes.get("columns", ()))
        is_text |= {column: category is not None for column, category in self.learner.inputs}
        saved = {
            name: self.notes[name] for name in ("label_column", "left_out", "marks", "choices") if name in self.notes
        }
        return Known(is_text, self.learner.classes, categories=categories_of(self.learner.inputs), **saved)

    def remember(self, stream: Stream, reading: Reading) -> None:
        """Keeps how a table was read, for the tables that follow."""
        known = self.known()
        left_out = [name for name in dict.fromkeys([*known.left_out, *stream.left_out]) if name not in stream.columns]
        self.notes |= {"label_column": stream.label_column, "left_out": left_out}
        self.notes["choices"] = reading.lasting() | dict(known.choices)
        self._remember_binning(stream)

    def _remember_binning(self, stream: Stream) -> None:
        if isinstance(stream, TrialStream):
            self.notes["choices"] = self.notes.get("choices", {}) | {"window": list(stream.window), "bins": stream.bins}

    def reliance(self) -> np.ndarray:
        """Shape (classes, inputs): what a standard deviation of an input adds to a class's drive, against the rest."""
        weights, layout = self.learner.state.synapses[AVERAGE], self.learner.rule.layout(len(self.inputs))
        hidden = self.learner.circuit.hidden
        slopes = weights[:, :hidden] * (1 - np.tanh(weights[:, hidden : 2 * hidden]) ** 2)  # at the mean row
        paths = weights * np.where(layout.unit == OUTPUT, 1, slopes[:, layout.unit])
        drives = (
            paths[:, (layout.source > 0) & (layout.source % 2 == 1)]
            .reshape(len(weights), len(self.inputs), -1)
            .sum(axis=2)
        )
        return drives - drives.mean(axis=0)

    def take_memory_notice(self) -> list[str]:
        """Said once, when a model goes on learning without the rows that it was saved with."""
        trouble, self._memory_trouble = self._memory_trouble, ""
        notice = f"Went on without the replay memory, since {trouble}. The model may forget earlier rows sooner."
        return [notice] * bool(trouble)

    def class_count_after(self, stream: Stream) -> int:
        return len({label_text(label) for label in (*self.learner.classes, *stream.classes)})

    def reserve(self, stream: Stream) -> int:
        """Makes room for a stream, or refuses it. Returns the number of classes afterwards."""
        classes, inputs = self.class_count_after(stream), max(stream.input_count, len(self.learner.inputs))
        self.learner.check_size(classes, inputs)
        self.backend.reserve(classes, inputs)
        return classes

    def steps(
        self, stream: Stream, skip: int = 0, spans: list[tuple[int, int]] | None = None
    ) -> Iterator[tuple[Rows, np.ndarray, BlockRecord, int | None]]:
        """Learns a stream, yielding after each block: its rows, their classes, its record, and its recorded span."""
        classes = self.reserve(stream)
        self.learner = self.learner.with_ranges(stream.chunks())
        self.notes["columns"] = list(dict.fromkeys([*self.notes.get("columns", ()), *stream.columns]))
        self.notes["marks"] = stream.marks | self.notes.get("marks", {})
        position = -skip
        for chunk in stream.chunks():
            rows = chunk[max(-position, 0) :]
            position += len(chunk)
            offset = position - len(rows)
            for start, stop, appearing in self.learner.plan(rows, classes) if len(rows) else ():
                for first, last, span in segments(offset + start, offset + stop, spans or ()):
                    new = appearing if first == offset + start else ()
                    while first < last:
                        block = rows[first - offset : last - offset]
                        self.learner, labels, record = self.learner.step(self.backend, block, new, span is not None)
                        yield block[: len(labels)], labels, record, span
                        first, new = first + len(labels), ()

    def predictions(self, stream: Stream, tell: Callable[[str], None]) -> Iterator[np.ndarray]:
        """The class probabilities of a stream without labels, block by block."""
        if not self.learner.classes:
            raise UserError("The model has not learned any row yet.")
        stream.require(column for column, _ in self.learner.inputs)
        unseen: Counter[Input] = Counter()
        for rows in stream.chunks():
            unseen += unseen_categories(self.learner.inputs, rows)
            for start, stop, _ in self.learner.plan(rows, len(self.learner.classes)):
                yield self.learner.predict(self.backend, rows[start:stop]).probabilities()
        if unseen:
            column, word = unseen.most_common(1)[0][0]
            tell(
                f"{unseen.total():,} cell(s) held a category that the model never saw, such as {word!r:.40} in column "
                f"{column!r}. Such a cell counts as none of the known categories."
            )
