"""Finding the best split of each run, with the scans of dense lists."""

from collections.abc import Callable

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.frontier import Frontier, Workspace
from glasstree.grow.search import empty_candidates
from glasstree.grow.sparse.templates import Templates
from glasstree.kernels.layout import CANDIDATE, FIRST_REGRESSION_CODE, Layer, Scoring
from glasstree.kernels.sparse_lists import Ranks
from glasstree.kernels.zero_blocks import FIRST_RESIDUAL, NOT_PRESENT, ClassSums, runs_as_nodes

RUNS_PER_BATCH = 2048
SPARE_SLOTS = 1 << 15  # in a batch, beyond what one run can need


class RunScanner:
    """Writes runs out as nodes, a batch at a time so that memory stays small, and has those nodes scanned."""

    def __init__(
        self, layer: Layer, workspace: Workspace, ranks: Ranks, templates: Templates, y: Array, scoring: Scoring
    ) -> None:
        """`layer` and `workspace` are the room for a batch. It must hold the slots of the largest node."""
        self._layer = layer
        self._workspace = workspace
        self._ranks = ranks
        self._templates = templates
        self._sums = _new_class_sums(y, scoring)

    def candidates(
        self, frontier: Frontier, entries: Array, runs: Array, scan: Callable[[Frontier, Array], None]
    ) -> Array:
        """The candidate of each run. `scan` fills in the candidates of a frontier with dense lists."""
        candidates = np.empty(len(runs), CANDIDATE)
        start = 0
        while start < len(runs):
            n_written = runs_as_nodes(
                frontier.layer,
                frontier.members,
                entries,
                frontier.workspace.slots,
                self._ranks,
                runs[start:],
                self._sums,
                self._layer,
                self._workspace.slots,
                self._workspace.lists,
            )
            members = np.arange(n_written)
            n_slots = int(self._layer.spans["stop"][n_written - 1])
            columns = runs["column"][start : start + n_written]
            by_template = empty_candidates(n_written, len(self._workspace.lists))
            self._templates.pass_over_others(columns, by_template)
            scan(Frontier(self._layer, members, self._workspace, frontier.depth, n_slots), by_template)
            positions = members * by_template.shape[1] + self._templates.by_column[columns]
            candidates[start : start + n_written] = by_template.take(positions)
            start += n_written
        return candidates


def _new_class_sums(y: Array, scoring: Scoring) -> ClassSums:
    n_rows, n_targets = y.shape
    is_regression = scoring.criterion >= FIRST_REGRESSION_CODE
    if is_regression:
        class_of_row = np.zeros(n_rows, np.intp)
    elif n_targets == 1:
        class_of_row = y[:, 0].astype(np.intp)
    else:
        class_of_row = np.unique(y, axis=0, return_inverse=True)[1].ravel()
    n_classes = int(class_of_row.max()) + 1
    n_residuals = n_targets if is_regression or scoring.by_mean else 0
    of_node, of_zeros = np.empty((2, n_classes, FIRST_RESIDUAL + n_residuals))
    return ClassSums(class_of_row, np.full(n_classes, NOT_PRESENT), np.empty(n_classes, np.intp), of_node, of_zeros)
