"""Feeds streams to a `CCON`, and keeps track of how its tables are read."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.aliases import SourceLike
from spiking_ccon.errors import UserError
from spiking_ccon.model.ccon.engine import BlockRecord
from spiking_ccon.model.ccon.learner import label_text
from spiking_ccon.recordings.trials import Binning, TrialStream, trial_stream
from spiking_ccon.records.activity import segments
from spiking_ccon.streams.any_source import open_stream
from spiking_ccon.streams.inputs import Input, categories_of, unseen_categories
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables.options import Known, Reading

if TYPE_CHECKING:
    from spiking_ccon.jobs.classifier import CCON


class Feeder:
    """Its caller holds the model's lock."""

    def __init__(self, model: "CCON") -> None:
        self._model = model

    def open(self, source: SourceLike, reading: Reading, binning: Binning, labelled: bool = True) -> Stream:
        """Opens any source of rows, and reads it as the model's earlier ones were."""
        if binning.applies_to(source):
            return trial_stream(source, binning, reading, self.known(), labelled)
        return open_stream(source, reading, self.known(), labelled)

    def known(self) -> Known:
        # A column can be known by its place before it has had a value.
        is_text: dict[str, bool | None] = dict.fromkeys(self._model.notes.get("columns", ()))
        is_text |= {column: category is not None for column, category in self._model.learner.inputs}
        notes, learner = self._model.notes, self._model.learner
        return Known(
            is_text,
            learner.classes,
            notes.get("label_column"),
            notes.get("left_out", ()),
            categories_of(learner.inputs),
            notes.get("marks", {}),
            notes.get("choices", {}),
        )

    def remember(self, stream: Stream, reading: Reading) -> None:
        """Keeps how a table was read, for the tables that follow."""
        known = self.known()
        left_out = [name for name in dict.fromkeys([*known.left_out, *stream.left_out]) if name not in stream.columns]
        self._model.notes |= {"label_column": stream.label_column, "left_out": left_out}
        self._model.notes["choices"] = reading.lasting() | known.choices
        self.remember_binning(stream)

    def remember_binning(self, stream: Stream) -> None:
        if isinstance(stream, TrialStream):
            self._model.notes["choices"] = self._model.notes.get("choices", {}) | {
                "window": list(stream.window),
                "bins": stream.bins,
            }

    def take_memory_notice(self) -> list[str]:
        """It is said once, when a model goes on learning without the rows that it was saved with."""
        trouble, self._model.memory_trouble = self._model.memory_trouble, ""
        notice = f"Went on without the replay memory, since {trouble}. The model may forget earlier rows sooner."
        return [notice] if trouble else []

    def class_count_after(self, stream: Stream) -> int:
        return len({label_text(label) for label in (*self._model.learner.classes, *stream.classes)})

    def reserve(self, stream: Stream) -> int:
        """Makes room for a stream, or refuses it. Returns the number of classes afterwards."""
        classes, inputs = self.class_count_after(stream), max(stream.input_count, len(self._model.learner.inputs))
        self._model.learner.check_size(classes, inputs)
        self._model.backend.reserve(classes, inputs)
        return classes

    def steps(
        self, stream: Stream, skip: int = 0, spans: list[tuple[int, int]] | None = None
    ) -> Iterator[tuple[Rows, np.ndarray, BlockRecord, int | None]]:
        """Learns a stream, yielding after each block: its rows, their classes, its record, and its recorded span."""
        classes = self.reserve(stream)
        self._model.learner = self._model.learner.with_ranges(stream.chunks())
        self._model.notes["columns"] = list(dict.fromkeys([*self._model.notes.get("columns", ()), *stream.columns]))
        self._model.notes["marks"] = stream.marks | self._model.notes.get("marks", {})
        position = -skip
        for chunk in stream.chunks():
            rows = chunk[max(-position, 0) :]
            position += len(chunk)
            offset = position - len(rows)
            for start, stop, appearing in self._model.learner.plan(rows, classes) if len(rows) else ():
                for first, last, span in segments(offset + start, offset + stop, spans or ()):
                    new = appearing if first == offset + start else ()
                    while first < last:
                        block = rows[first - offset : last - offset]
                        self._model.learner, labels, record = self._model.learner.step(
                            self._model.backend, block, new, span is not None
                        )
                        yield block[: len(labels)], labels, record, span
                        first, new = first + len(labels), ()

    def predictions(self, stream: Stream, tell: Callable[[str], None]) -> Iterator[np.ndarray]:
        """Yields the class probabilities of a stream without labels, block by block."""
        if not self._model.learner.classes:
            raise UserError("The model has not learned any row yet.")
        stream.require(column for column, _ in self._model.learner.inputs)
        unseen: Counter[Input] = Counter()
        for rows in stream.chunks():
            unseen += unseen_categories(self._model.learner.inputs, rows)
            for start, stop, _ in self._model.learner.plan(rows, len(self._model.learner.classes)):
                yield self._model.learner.predict(self._model.backend, rows[start:stop]).probabilities()
        if unseen:
            column, word = unseen.most_common(1)[0][0]
            tell(
                f"{unseen.total():,} cell(s) held a category that the model never saw, such as {word!r:.40} in column "
                f"{column!r}. Such a cell counts as none of the known categories."
            )
