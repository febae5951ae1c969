"""Encoded rows, as growing and pruning take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glasstree.arrays import Array


@dataclass(frozen=True)
class Sample:
    cells: Array  # (rows, columns) float64
    targets: Array  # (rows, targets) float64: numbers, or class codes
    weights: Array  # all above 0

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Array) -> "Sample":
        return Sample(self.cells[rows], self.targets[rows], self.weights[rows])

    def without(self, columns: Sequence[int]) -> "Sample":
        """With those columns blank, so that no tree can use them."""
        if not columns:
            return self
        return replace(self, cells=np.where(np.isin(np.arange(self.cells.shape[1]), columns), np.nan, self.cells))
