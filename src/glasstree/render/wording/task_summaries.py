"""What is said about a whole table or model, where the words differ by task."""

from abc import ABC, abstractmethod

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr, tr_plural
from glasstree.render.formats.figures import class_share_text, count_text, number_text, percent_text
from glasstree.render.wording.rates import RateWording, rate_decimals
from glasstree.tree.tasks.base import Task
from glasstree.tree.wording import level_text

_TARGET_DIGITS = 4


class TaskSummaries(ABC):
    """The summaries that need no single tree, and so serve forests and rule sets too."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @property
    def loss_is_error_rate(self) -> bool:
        """Whether each wrong row costs 1, so that a mean loss can be shown as an error rate or an accuracy."""
        return False

    def target_text(
        self,
        y: Array,
        shares: Array,
        focus_class: int | None,
        is_weighted: bool,
        *,
        counts: Array | None = None,
        as_rate: bool = False,
    ) -> str:
        """One target's encoded values in a few words. The rows' `shares` add up to 1, and `counts` are their cases.

        It gives the count and the rate of the task's event, or `as_rate` those of `focus_class`, or else of the 1s.
        """
        event = self._task.event
        if as_rate and event is None and focus_class is None:
            as_rate = bool(np.isin(y, (0, 1)).all())  # Other rows than the training rows may hold any numbers.
        if event is None and not as_rate:
            return self._values_text(y, shares, focus_class, is_weighted)
        cases = np.ones(len(y)) if counts is None else counts
        return self._event_text(y, shares, cases, focus_class if event is None else event, is_weighted)

    def _event_text(self, y: Array, shares: Array, cases: Array, event: int | None, is_weighted: bool) -> str:
        is_event = y == (1 if event is None else event)
        n_events = float(cases[is_event].sum())
        row_rate = n_events / float(cases.sum())
        wording = RateWording(self._task, event, rate_decimals(row_rate))
        if wording.name_is_noun:
            events = wording.events(n_events)
        else:
            events = tr("{count} with {outcome}", count=count_text(n_events), outcome=wording.outcome)
        if is_weighted:
            text = tr(
                "{events} ({rate} by rows, {weighted_rate} by weight)",
                events=events,
                rate=wording.percent(row_rate),
                weighted_rate=wording.percent(float(shares[is_event].sum())),
            )
        else:
            text = tr("{events} ({rate})", events=events, rate=wording.percent(row_rate))
        n_classes = self._task.n_labels
        if n_classes > 2:
            return tr("{n_classes:,} classes, {events}", n_classes=n_classes, events=text)
        return text

    @abstractmethod
    def _values_text(self, y: Array, shares: Array, focus_class: int | None, is_weighted: bool) -> str:
        """The `target_text` of a model without rates."""

    @abstractmethod
    def out_of_bag_text(self, score: float) -> str:
        """A forest's `Task.plain_score` on the rows that its trees did not see."""

    @abstractmethod
    def agreement_text(self, agreement: float) -> str:
        """A distilled tree's `Task.plain_score` against its teacher."""

    def advice_for_unsplit_root(self, root_values: Array) -> str | None:
        """What the user might try when the tree is only its root."""
        return None

    # The rest explains one prediction of several trees.

    @abstractmethod
    def explained_position(self, decisions: Array) -> int:
        """The position, among a row's predicted values, of the one that is explained."""

    @abstractmethod
    def contribution_text(self, value: float, largest_contribution: float) -> str:
        """That value, or a column's contribution to it."""

    def votes_sentence(self, n_agreeing: int, n_trees: int) -> str | None:
        """How many of the trees make the same prediction."""
        return None


class ClassificationSummaries(TaskSummaries):
    @property
    def loss_is_error_rate(self) -> bool:
        return self._task.costs is None and self._task.event is None

    def _values_text(self, y: Array, shares: Array, focus_class: int | None, is_weighted: bool) -> str:
        classes = self._task.targets[0].classes
        class_shares = np.bincount(y.astype(np.intp), shares, len(classes))
        if focus_class is not None:
            code = focus_class
        elif len(classes) == 2:
            code = int(class_shares.argmin())
        else:
            code = int(class_shares.argmax())

        share = percent_text(class_shares[code])
        name = level_text(classes[code])
        if len(classes) <= 2 and is_weighted:
            return tr("{share} {class_name} by weight", share=share, class_name=name)
        if len(classes) <= 2:
            return class_share_text(share, name)
        fields = {"n_classes": len(classes), "share": share, "class_name": name}
        if is_weighted:
            return tr("{n_classes:,} classes, the largest {share} {class_name} by weight", **fields)
        return tr("{n_classes:,} classes, the largest {share} {class_name}", **fields)

    def out_of_bag_text(self, score: float) -> str:
        return tr("Out-of-bag accuracy: {score:.1%}", score=score)

    def agreement_text(self, agreement: float) -> str:
        return f"{agreement:.1%}" if self._task.event is None else f"R² {agreement:.3f}"

    def advice_for_unsplit_root(self, root_values: Array) -> str | None:
        has_rare_class = root_values.min() < root_values.max() / 2
        if not has_rare_class or self._task.event is not None:
            return None
        advice = tr('If a rare class matters, say so with costs or class_weight, or set pruning__cost to "impurity".')
        if len(self._task.targets) > 1:  # An event needs a single target.
            return advice
        event_advice = tr(
            "To rank the rows by the chance of one class, name it with event= (--event on the command line)."
        )
        return f"{event_advice}\n{advice}"

    def explained_position(self, decisions: Array) -> int:
        event = self._task.event
        return int(decisions[0]) if event is None else event

    def contribution_text(self, value: float, largest_contribution: float) -> str:
        return f"{value:z.1%}"

    def votes_sentence(self, n_agreeing: int, n_trees: int) -> str:
        return tr_plural(
            "{n_agreeing:,} of {n:,} tree say so by themselves.",
            "{n_agreeing:,} of {n:,} trees say so by themselves.",
            n_trees,
            n_agreeing=n_agreeing,
        )


class RegressionSummaries(TaskSummaries):
    def _values_text(self, y: Array, shares: Array, focus_class: int | None, is_weighted: bool) -> str:
        spread = np.ptp(y)
        low = number_text(y.min(), spread, _TARGET_DIGITS)
        mean = number_text(float(shares @ y), spread, _TARGET_DIGITS)
        high = number_text(y.max(), spread, _TARGET_DIGITS)
        if is_weighted:
            return tr("weighted mean {mean}, from {low} to {high}", mean=mean, low=low, high=high)
        return tr("mean {mean}, from {low} to {high}", mean=mean, low=low, high=high)

    def out_of_bag_text(self, score: float) -> str:
        return tr("Out-of-bag R²: {score:.3f}", score=score)

    def agreement_text(self, agreement: float) -> str:
        return f"R² {agreement:.3f}"

    def explained_position(self, decisions: Array) -> int:
        return 0

    def contribution_text(self, value: float, largest_contribution: float) -> str:
        return number_text(value, spread=largest_contribution)


_SUMMARIES_BY_TASK: dict[str, type[TaskSummaries]] = {
    "classification": ClassificationSummaries,
    "regression": RegressionSummaries,
}


def task_summaries(task: Task) -> TaskSummaries:
    return _SUMMARIES_BY_TASK[task.name](task)
