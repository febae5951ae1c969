"""What the first pass over a table learns of its target: the weight of each class, or the range and the mean."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Level, Target, sorted_levels
from glasstree.data.targets import check_class_count


class TargetSummary(ABC):
    """A summary of the target in some parts of a table."""

    @classmethod
    @abstractmethod
    def of_rows(cls, target: Target, y: Array, weights: Array) -> Self:
        """The summary of one part, given its encoded targets."""

    @classmethod
    @abstractmethod
    def merge(cls, name: str, summaries: Sequence[Self]) -> Self:
        """The summary of several parts together. `name` is that of the target."""

    @abstractmethod
    def outline(self, name: str) -> tuple[Target, Dataset]:
        """The target, and a few rows without features that stand for the table when the fit is planned."""

    @property
    @abstractmethod
    def pivot(self) -> float:
        """The number that the root's histograms measure the target from."""

    @property
    @abstractmethod
    def by_class(self) -> dict[Level, float]:
        """The weight of each class, if there are classes."""

    @property
    def rows_by_class(self) -> Array | None:
        """The rows that each row of the outline stands for, if there are classes."""
        return None


@dataclass(frozen=True)
class ClassSummary(TargetSummary):
    class_totals: dict[Level, float]
    class_rows: Counter[Level]

    @classmethod
    def of_rows(cls, target: Target, y: Array, weights: Array) -> Self:
        totals = np.bincount(y.astype(np.intp), weights).tolist()
        n_rows = np.bincount(y.astype(np.intp)).tolist()
        class_rows = Counter(dict(zip(target.classes, n_rows, strict=True)))
        return cls(dict(zip(target.classes, totals, strict=True)), class_rows)

    @classmethod
    def merge(cls, name: str, summaries: Sequence[Self]) -> Self:
        class_totals: dict[Level, float] = {}
        for summary in summaries:
            for label, weight in summary.class_totals.items():
                class_totals[label] = class_totals.get(label, 0.0) + weight
        check_class_count(name, len(class_totals))
        return cls(class_totals, sum((summary.class_rows for summary in summaries), Counter()))

    def outline(self, name: str) -> tuple[Target, Dataset]:
        """There is one row for each class, with the weight of that class."""
        classes = sorted_levels(set(self.class_totals))
        weights = [self.class_totals[label] for label in classes]
        return Target(name, classes), _featureless_dataset(range(len(classes)), weights)

    @property
    def pivot(self) -> float:
        return 0.0

    @property
    def by_class(self) -> dict[Level, float]:
        return self.class_totals

    @property
    def rows_by_class(self) -> Array:
        return np.array([self.class_rows[label] for label in sorted_levels(set(self.class_rows))], np.float64)


@dataclass(frozen=True)
class NumberSummary(TargetSummary):
    weight: float
    minimum: float
    mean: float
    maximum: float

    @classmethod
    def of_rows(cls, target: Target, y: Array, weights: Array) -> Self:
        weight = float(weights.sum())
        return cls(weight=weight, minimum=y.min(), mean=float(y @ (weights / weight)), maximum=y.max())

    @classmethod
    def merge(cls, name: str, summaries: Sequence[Self]) -> Self:
        weight = sum(summary.weight for summary in summaries)
        return cls(
            weight=weight,
            minimum=min(summary.minimum for summary in summaries),
            mean=sum(summary.mean * (summary.weight / weight) for summary in summaries),
            maximum=max(summary.maximum for summary in summaries),
        )

    def outline(self, name: str) -> tuple[Target, Dataset]:
        """The mean has all of the weight. The extremes are there so that the criterion can check them."""
        y = [self.minimum, self.mean, self.maximum]
        weights = [0.0, self.weight, 0.0]
        return Target(name), _featureless_dataset(y, weights)

    @property
    def pivot(self) -> float:
        return self.mean

    @property
    def by_class(self) -> dict[Level, float]:
        return {}


SUMMARY_BY_TASK: dict[str, type[TargetSummary]] = {"classification": ClassSummary, "regression": NumberSummary}


def _featureless_dataset(y: Sequence[float], weights: Sequence[float]) -> Dataset:
    return Dataset(X=np.empty((len(y), 0)), y=np.array(y, float)[:, None], weights=np.array(weights))
