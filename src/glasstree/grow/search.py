"""One candidate for each column in each node of a frontier, from the kernel that suits the column."""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.frontier import Frontier
from glasstree.kernels.cuts import N_SCRATCH, scan_cuts
from glasstree.kernels.layout import ABSOLUTE_ERROR, CANDIDATE, MULTIWAY, NO_GAIN, Scoring
from glasstree.kernels.levels import Groups, scan_multiway, scan_two_way
from glasstree.kernels.medians import Ranked, scan_medians


class Search:
    """Scans some of the columns. It owns scratch space, so each thread needs its own."""

    def __init__(self, wanted: Array, columns: Array, scoring: Scoring, tally_length: int, targets: Array) -> None:
        self.wanted, self._columns, self._scoring, self._targets = wanted, columns, scoring, targets
        n_levels = columns["n_levels"][wanted]
        self._numeric, self._categorical = wanted[n_levels == 0], wanted[n_levels > 0]
        self._scratch = np.zeros((N_SCRATCH, tally_length))
        if len(self._categorical):
            self._groups = _new_groups(min(int(n_levels.max()), len(targets)) + 1, tally_length)

    def fill(self, frontier: Frontier, candidates: Array) -> None:
        room, scoring = frontier.room, self._scoring
        nodes = (frontier.layer, frontier.members, room.lists, room.slots, self._columns)
        if scoring.criterion == ABSOLUTE_ERROR:
            ranked = new_ranked(self._targets, int(frontier.sizes.max()))
            scan_medians(*nodes, self.wanted, scoring, ranked, room.sides, candidates)
            return
        if len(self._numeric):
            scan_cuts(*nodes, self._numeric, scoring, self._scratch, candidates)
        if len(self._categorical):
            scan = scan_multiway if scoring.level_split == MULTIWAY else scan_two_way
            scan(*nodes, self._categorical, scoring, self._groups, room.sides, candidates)


def no_candidates(n_nodes: int, n_columns: int) -> Array:
    candidates = np.zeros((n_nodes, n_columns), CANDIDATE)
    candidates["gain"] = NO_GAIN
    return candidates


def new_ranked(targets: Array, size: int) -> Ranked:
    n_targets = targets.shape[1]
    return Ranked(
        targets=targets,
        values=np.empty((n_targets, size)),
        ranks=np.empty((n_targets, size), np.int64),
        sums=np.empty((2, n_targets, size + 1, 2)),
        rows=np.zeros(2),
        keys=np.empty(size + 1),
        order=np.empty(size + 1, np.int64),
        bounds=np.empty(size + 2, np.int64),
    )


def _new_groups(size: int, tally_length: int) -> Groups:
    whole, left, right = np.zeros((3, tally_length))
    return Groups(
        np.empty((size, tally_length)),
        np.empty(size),
        np.empty(size, np.int64),
        np.zeros(size, np.int8),
        whole,
        left,
        right,
    )
