"""CCON on a table, in a user's own network."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.aliases import RowsLike
from spiking_ccon.config import CconCircuit
from spiking_ccon.errors import UserError, whole_number
from spiking_ccon.model.ccon.engine import Block
from spiking_ccon.model.ccon.learner import Learner
from spiking_ccon.model.ccon.memory import MAX_BLOCK_ROWS
from spiking_ccon.spiking.ccon.network import CconNetwork
from spiking_ccon.spiking.ccon.setup import CconSetup
from spiking_ccon.spiking.loop.guard import LoopGuard, neuron_ports
from spiking_ccon.streams.any_source import array_stream
from spiking_ccon.streams.inputs import new_inputs
from spiking_ccon.tables.options import Known

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LONGEST_STEP_S = 1e-3  # so that spikes reach the user's neurons on time


class TableNetwork(CconNetwork):
    def __init__(self, X: RowsLike, y: "ArrayLike", circuit: CconCircuit, seed: int) -> None:
        learner, block = _one_block(Learner(circuit, seed), X, y)
        classes = len(learner.classes)
        setup = CconSetup.holding(circuit, seed, classes, len(learner.inputs), longest_step=LONGEST_STEP_S)
        setup = dataclasses.replace(setup, classes=max(classes, 2), inputs=len(learner.inputs))  # no spare room
        values = setup.values(learner.state, block) | setup.plastic(learner.state)
        values |= setup.fixed_values(setup.classes, setup.inputs)  # a spare circuit too gets units of its own
        values |= setup.loop.first_state(seed, np.arange(classes))
        super().__init__(
            dataclasses.replace(setup.blueprint, memory_rows=len(block.stored) + len(block.labels) + 1), values
        )
        LoopGuard(self, values, "ccon_network", neuron_ports(self))


def _one_block(learner: Learner, X: RowsLike, y: "ArrayLike") -> tuple[Learner, Block]:
    stream = array_stream(X, y, Known())
    whole_number("The number of rows", stream.length, 1, MAX_BLOCK_ROWS)
    rows, *more = stream.chunks()
    appearing = new_inputs((), rows)
    if more or list(appearing) != [0]:
        raise UserError("For this network, the first row must have a label and a value of every input.")
    learner, block = learner.with_ranges([rows]).prepared(rows, appearing[0])
    while len(block.labels) < len(rows):
        learner, following = learner.prepared(rows[len(block.labels) :], ())
        block = block.followed_by(following)
    return learner, block
