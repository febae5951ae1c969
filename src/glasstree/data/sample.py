"""Encoded rows, as growing and pruning take them."""

from dataclasses import dataclass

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
