"""The second pass over a table. It makes binned blocks that stay on the workers, where queries are sent to them."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import dask
import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.features import encode_features
from glasstree.data.weights import weigh_classes
from glasstree.distributed.held_out import HeldOutPart
from glasstree.distributed.parts import LabelledRows, Parts, Reader
from glasstree.distributed.tasks import combine_all, delayed_call, follow
from glasstree.errors import InputError
from glasstree.grow.binned.blocks import Block
from glasstree.grow.binned.queries import Query
from glasstree.grow.binned.targets import binned_target
from glasstree.grow.bins import Bins
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_noop


@dataclass(frozen=True)
class Encoder:
    """Turns parts of a table into blocks for growing and datasets for validation. It runs on the workers."""

    params: GrowthParams
    class_weights: list[Array] | None  # for each target
    is_weighted: bool  # whether any row of the table has a weight other than 1
    held_out_share: float
    seed: int

    @property
    def _bins(self) -> Bins:
        assert self.params.bins is not None
        return self.params.bins

    def bin_part(self, reader: Reader, source: Any, number: int, rows: range) -> tuple[Block, Block]:
        """A part's rows for growing, and its held-out rows. `rows` are its row numbers in the whole table."""
        with reader.reading(source, number) as (labelled, _):
            if labelled is None or len(labelled.weights) != len(rows):
                raise InputError(tr("The rows changed between two readings. Keep the table as it is during the fit."))
            dataset = self._encode(labelled, unseen="ignore")
        weights = dataset.weights if self.is_weighted else None
        block = binned_target(self.params.task).new_block(self._bins, dataset.X, dataset.y[:, 0], weights)
        if not self.held_out_share:
            return block, block.take(np.arange(0))

        # Row n of the table gets the nth random number, so the same rows are held out however the table is divided.
        random = np.random.Generator(np.random.PCG64(self.seed).advance(rows.start))
        is_held_out = random.random(len(rows)) < self.held_out_share
        return block.take(np.flatnonzero(~is_held_out)), block.take(np.flatnonzero(is_held_out))

    def decode_held_out(self, block: Block) -> HeldOutPart:
        """A block of held-out rows as a dataset, in which each value is the top of its bin."""
        n_rows = len(block.y)
        X = self._bins.decode(block.codes, range(n_rows), np.arange(len(block.codes)))
        y = block.y.astype(np.float64)[:, None]
        weights = np.ones(n_rows) if block.weights is None else block.weights
        return self._with_class_weights(Dataset(X, y, weights)), []

    def read_validation_part(self, reader: Reader, unseen: str, source: Any, number: int) -> HeldOutPart:
        """One part of the user's own validation table."""
        with reader.reading(source, number) as (labelled, warnings):
            if labelled is None:
                return None, warnings
            return self._with_class_weights(self._encode(labelled, unseen)), warnings

    def _encode(self, labelled: LabelledRows, unseen: str) -> Dataset:
        X = encode_features(labelled.X, self.params.schema, unseen, "")
        y = self.params.task.encode(labelled.y, is_part=True)
        return Dataset(X, y, labelled.weights)

    def _with_class_weights(self, dataset: Dataset) -> Dataset:
        return Dataset(dataset.X, dataset.y, weigh_classes(dataset.weights, dataset.y, self.class_weights))


def start_binning(parts: Parts, lengths: list[int], encoder: Encoder) -> tuple[list[Any], list[Any]]:
    """The delayed blocks for growing, and those that are held out, if any are.

    Dask keeps the blocks. If a worker is lost, it makes that worker's blocks again from their parts.
    """
    growing_blocks = []
    held_out_blocks = []
    first_row = 0
    for number, (source, length) in enumerate(zip(parts.sources, lengths, strict=True)):
        if not length:
            continue
        job = partial(encoder.bin_part, parts.reader, number=number, rows=range(first_row, first_row + length))
        both_blocks = delayed_call(job, source, name="bin")
        growing_blocks.append(delayed_call(itemgetter(0), both_blocks, name="block"))
        if encoder.held_out_share:
            held_out_blocks.append(delayed_call(itemgetter(1), both_blocks, name="block"))
        first_row += length

    # They are persisted in one call, so that each part is read only once.
    persisted = list(dask.persist(*growing_blocks, *held_out_blocks))
    follow(persisted, tr_noop("Sorting the rows into bins"))
    return persisted[: len(growing_blocks)], persisted[len(growing_blocks) :]


def ask_blocks(blocks: list[Any], query: Query) -> Any:
    """Make one pass over the delayed blocks."""
    answers = [delayed_call(query.answer, block, name="sums") for block in blocks]
    return combine_all(answers, query.combine)
