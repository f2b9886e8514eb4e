"""`Columns`: levels of cortical columns, with `fit` and `transform`."""

import math
import os
from collections.abc import Sequence
from typing import Self

import numpy as np

from spiking_ccon.aliases import RowsLike
from spiking_ccon.config import ColumnsCircuit
from spiking_ccon.errors import UserError, checked_seed, unknown, whole_number
from spiking_ccon.jobs.columns.levels import CompetingLevel, LoneLevel, Scale, engine_for, first_distinct, train_level
from spiking_ccon.jobs.columns.storage import read_columns, write_columns
from spiking_ccon.jobs.keywords import check_keywords
from spiking_ccon.model.archive import model_file
from spiking_ccon.model.ccon.engine import ENGINES
from spiking_ccon.presets import CircuitLike, columns_circuit
from spiking_ccon.records.activity import Recording
from spiking_ccon.streams.any_source import array_stream
from spiking_ccon.streams.inputs import Input, categories_of, input_values, new_inputs
from spiking_ccon.streams.rows import Stream
from spiking_ccon.tables.limits import MAX_INPUTS
from spiking_ccon.tables.options import Known

MAX_COLUMNS = 256
MAX_TRAINING_ROWS = 1024
_ONE_EACH_UP_TO = 32
_USUAL_COLUMNS = 16


class Columns:
    """Levels of columns that learn features without labels.

    Args:
        columns: The number in each level. By default there is one per distinct row, or 16 if there are over 32.
        circuit: The name of a ready circuit, or the path of a circuit file.
        engine: "spiking", or "reference" for the same rule without spikes.
        seed: It decides all random numbers.
        parts: A higher level sees the codes of so many consecutive rows at once. Under a lone column the default is
            all the rows, as one whole.
        parameters: Parameters of the circuit.
    """

    def __init__(
        self,
        columns: int | Sequence[int] | None = None,
        circuit: CircuitLike = "columns",
        engine: str = "spiking",
        seed: int = 0,
        parts: int | None = None,
        **parameters: object,
    ) -> None:
        check_keywords(Columns, parameters, ColumnsCircuit, reads=False)
        if engine not in ENGINES:
            raise unknown("engine", engine, ENGINES)
        sizes = [] if columns is None else list(columns) if isinstance(columns, list | tuple) else [columns]
        self.sizes = [
            whole_number("columns", size, 1 if 0 < n == len(sizes) - 1 else 2, MAX_COLUMNS)
            for n, size in enumerate(sizes)
        ]
        self.parts = parts if parts is None else whole_number("parts", parts, 1, MAX_TRAINING_ROWS)
        self.circuit, self.engine, self.seed = columns_circuit(circuit, **parameters), engine, checked_seed(seed)
        self.inputs: list[Input] = []
        self.levels: list[CompetingLevel | LoneLevel] = []

    def fit(self, X: RowsLike, y: object = None) -> Self:
        """Learns all levels afresh. Of a long table, 1,024 rows are used, evenly spread.

        Args:
            X: The rows.
            y: It is ignored.

        Returns:
            The model itself.
        """
        self.fit_stream(array_stream(X, None, Known()))
        return self

    def fit_stream(self, stream: Stream, recording: Recording = Recording()) -> np.ndarray:
        """It is for `learn_columns`. It returns the rows that it used, each input scaled to [0, 1]."""
        inputs: list[Input] = []
        for rows in stream.chunks():
            inputs += [
                each
                for _, appearing in sorted(new_inputs(inputs, rows, labelled_only=False).items())
                for each in appearing
            ]
        if not 0 < len(inputs) <= MAX_INPUTS:
            raise UserError(
                f"There are {len(inputs):,} inputs, counting each category; there must be 1 to {MAX_INPUTS:,}."
            )
        self.inputs = sorted(inputs, key=lambda each: stream.columns.index(each[0]))
        self.marks = stream.marks
        lone_top = self.sizes[-1:] == [1]
        self.whole = self.parts or (min(stream.length, MAX_TRAINING_ROWS) if lone_top else 1)
        if stream.length < self.whole:
            raise UserError(f"A whole has {self.whole} parts, but there are only {stream.length} rows.")
        every = math.ceil(stream.length // self.whole / (MAX_TRAINING_ROWS // self.whole))
        chosen, position = [], 0
        for rows in stream.chunks():
            chosen.append(input_values(self.inputs, rows)[(position + np.arange(len(rows))) // self.whole % every == 0])
            position += len(rows)
        values = np.ma.masked_invalid(np.concatenate(chosen))
        low, self.fill = values.min(axis=0).filled(0), values.mean(axis=0).filled(0)
        spans = values.max(axis=0).filled(0) - low
        self.scale = Scale(low, np.where(spans > 0, spans, np.inf))
        used = codes = self._in_unit_range(values.filled(np.nan))

        distinct = len(first_distinct(used, _ONE_EACH_UP_TO + 1))
        self.levels = []
        for number, size in enumerate(
            self.sizes or [max(distinct, 2) if distinct <= _ONE_EACH_UP_TO else _USUAL_COLUMNS]
        ):
            codes = self._passed_up(codes, number)
            seed = (self.seed + number * 2**32) % 2**64
            if size == 1:
                self.levels.append(LoneLevel.seeing(codes))
                continue
            engine = engine_for(self.engine, self.circuit, seed, Recording() if number else recording)
            level, training = train_level(codes, size, self.circuit, engine, seed)
            self.levels.append(level)
            if not number:
                self.training = training
        return used

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model, which holds no row.

        Args:
            path: A file, or a folder for `model.npz`.
        """
        if not self.levels:
            raise UserError("Call fit before save.")
        write_columns(model_file(path), self)

    @classmethod
    def load(cls, path: str | os.PathLike[str], engine: str | None = None) -> Self:
        """Reads a saved model.

        Args:
            path: A file, or the folder of a run.
            engine: By default it is the one that the model had.

        Returns:
            The model.
        """
        return read_columns(model_file(path), cls, engine)

    def _in_unit_range(self, values: np.ndarray) -> np.ndarray:
        return self.scale(np.where(np.isnan(values), self.fill, values))

    def _passed_up(self, codes: np.ndarray, level: int) -> np.ndarray:
        """Gives what `level` sees, given what the level below it sees."""
        if not level:
            return codes
        rates = self.levels[level - 1].rates(codes)
        parts = self.whole if level == 1 else 1
        if len(rates) < parts:
            raise UserError(f"Level {level} needs the {parts} rows of a whole, and got {len(rates)}.")
        return rates[: len(rates) // parts * parts].reshape(len(rates) // parts, -1)

    def rates(self, scaled: np.ndarray, level: int = 0) -> np.ndarray:
        """It is `transform` for rows that are scaled like those from `fit_stream`."""
        level = whole_number("level", level, -len(self.levels), len(self.levels) - 1) % len(self.levels)
        for number in range(level + 1):
            scaled = self._passed_up(scaled, number)
        return self.levels[level].rates(scaled)

    def transform(self, X: RowsLike, level: int = 0) -> np.ndarray:
        """Gives the code units' rates.

        Args:
            X: The rows.
            level: Its number, from 0.

        Returns:
            Rates from 0 to 1, with a row per row of X, or per whole above the first level.
        """
        if not self.levels:
            raise UserError("Call fit before transform.")
        is_text = {column: category is not None for column, category in self.inputs}
        stream = array_stream(X, None, Known(is_text, categories=categories_of(self.inputs), marks=self.marks))
        stream.require(column for column, _ in self.inputs)
        return self.rates(
            self._in_unit_range(np.concatenate([input_values(self.inputs, rows) for rows in stream.chunks()])),
            level,
        )

    def responses(self, X: RowsLike, level: int = 0) -> np.ndarray:
        """Says which columns fire.

        Args:
            X: The rows.
            level: Its number, from 0.

        Returns:
            1 where a column fires, and 0 where it does not.
        """
        return (self.transform(X, level) > self.levels[level].thresholds).astype(int)
