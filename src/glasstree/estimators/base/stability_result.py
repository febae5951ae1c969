"""`Stability`, which an estimator's `stability` returns."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glasstree.data.values import decode_value
from glasstree.explain.stability.agreement import Agreement
from glasstree.explain.stability.findings import CutFindings, Findings
from glasstree.render.charts.stability_plot import draw_stability
from glasstree.render.formats.document import as_html, as_text
from glasstree.render.formats.notebook import without_mathjax
from glasstree.render.stability import column_of, cut_text, stability_blocks
from glasstree.render.wording.conditions import rule_texts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CUT_FIELDS = ["node", "rule", "cut", "column", "rows", "found", "threshold", "low", "high", "moved"]


class Stability:
    """How much of a tree stands when it is fitted again on random halves of the rows. It prints as two tables.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> X = [{"age": age, "floor": age % 3} for age in range(20, 80, 2)]
    >>> stability = CARTClassifier().stability(X, ["no"] * 15 + ["yes"] * 15, n_resamples=10)
    >>> print(stability)
    CART was fitted again on 10 random halves of the rows. ...
    """

    def __init__(self, findings: Findings, title: str) -> None:
        self._findings = findings
        self._title = title

    @property
    def agreement(self) -> float:
        """How closely a refitted tree's predictions agree with the model's, on the rows that its resample left out.

        Returns
        -------
        float
            The mean over the resamples of what `measure` names. It is 1 if all predictions are the same. A correlation
            is NaN if the model's own predictions never vary, as those of a single leaf.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> CARTClassifier().stability([[0]] * 30 + [[1]] * 30, ["no"] * 30 + ["yes"] * 30, n_resamples=10).agreement
        1.0
        """
        return self._findings.mean_agreement.agreement

    @property
    def measure(self) -> str:
        """What `agreement` measures.

        Returns
        -------
        {"same_class", "concordance_correlation"}
            For classes, it is the share of the rows that get the same class. For numbers, and for the probabilities of
            an `event`, it is Lin's concordance correlation, which is 0 for unrelated predictions.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> CARTRegressor().stability([[size] for size in range(20)], range(20), n_resamples=2).measure
        'concordance_correlation'
        """
        return self._findings.measure

    @cached_property
    def columns(self) -> pd.DataFrame:
        """How often each column is at the root, and how often it is used at all.

        Returns
        -------
        pandas.DataFrame
            A row for each `column`, the most used first. `root` and `used` are shares of the refitted trees, and
            `model_root` and `model_used` say whether the same is true of the model. A linear test counts for each of
            its columns, and a surrogate for none. A model tree also uses the columns of its leaves' formulas, so it has
            `in_tests` for those of its tests alone.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": age, "floor": age % 3} for age in range(20, 80, 2)]
        >>> stability = CARTClassifier().stability(X, ["no"] * 15 + ["yes"] * 15, n_resamples=10)
        >>> stability.columns["root"].to_dict()
        {'age': 1.0, 'floor': 0.0}
        """
        findings = self._findings
        names = findings.model.schema.names
        table = pd.DataFrame(findings.column_shares._asdict(), index=pd.Index(names, name="column"))
        table["model_root"] = np.isin(np.arange(len(names)), findings.own_columns.root)
        table["model_used"] = np.isin(np.arange(len(names)), findings.own_columns.used)
        if not findings.model.has_formulas:
            table = table.drop(columns="in_tests")
        return table.iloc[findings.column_order]

    @cached_property
    def cuts(self) -> pd.DataFrame:
        """How often each of the model's cuts is found again, and how far it moves.

        A refitted tree has a cut if it divides many of the same rows by the same column in much the same way, at any
        depth. Of a tree with over 100 splits, the 100 with the most rows are looked for.

        Returns
        -------
        pandas.DataFrame
            A row for each cut, in the order of the printed tree. A split of a number into several intervals has a cut
            between each two. A row has the id of the `node`, the `rule` that leads to it, the `cut` in words, its
            `column` and its training `rows`. `found` is the share of the refitted trees that have the cut. The middle
            90% of their thresholds lie from `low` to `high`, beside the model's own `threshold`. Those three are in the
            column's own type, and are missing for categories and for a linear test. `moved` is the mean share of the
            rows in both nodes that change sides.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": age} for age in range(20, 80, 2)]
        >>> stability = CARTClassifier().stability(X, ["no"] * 15 + ["yes"] * 15, n_resamples=10)
        >>> stability.cuts[["cut", "found"]].to_dict("records")
        [{'cut': 'age ≤ 49', 'found': 1.0}]
        """
        cuts = self._findings.cuts
        rules = rule_texts(self._findings.model, [found.cut.node for found in cuts])
        rows = [self._cut_row(found, rule) for found, rule in zip(cuts, rules, strict=True)]
        return pd.DataFrame(rows, columns=_CUT_FIELDS)

    @cached_property
    def resamples(self) -> pd.DataFrame:
        """The size of each refitted tree, and how its predictions agree with the model's.

        Returns
        -------
        pandas.DataFrame
            A row for each `resample`, with `n_leaves` and `agreement`. For classes, `by_chance` is the agreement of
            unrelated predictions with the same shares of the classes. For one number or an event, half of the
            predictions lie within `median_difference` of the model's, and nine in ten within `large_difference`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> stability = CARTClassifier().stability([[0]] * 30 + [[1]] * 30, ["no"] * 30 + ["yes"] * 30, n_resamples=3)
        >>> stability.resamples["n_leaves"].tolist()
        [2, 2, 2]
        """
        findings = self._findings
        table = pd.DataFrame([refit.agreement for refit in findings.refits], columns=list(Agreement._fields))
        inapplicable = [name for name in table.columns if name != "agreement" and table[name].isna().all()]
        table.insert(0, "n_leaves", findings.leaf_counts)
        return table.drop(columns=inapplicable).rename_axis("resample")

    def plot(self, figure: Any = None) -> "Figure":
        """Plot how often each column is used, how often each cut is found again, and where its thresholds lie.

        Parameters
        ----------
        figure : matplotlib.figure.Figure, default=None
            An empty figure to draw on, since the plot has up to three axes. By default, a new one is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure with the plot.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": age} for age in range(20, 80, 2)]
        >>> stability = CARTClassifier().stability(X, ["no"] * 15 + ["yes"] * 15, n_resamples=10)
        >>> len(stability.plot(Figure()).axes)
        3
        """
        drawn: Figure = draw_stability(self._findings, figure)
        return drawn

    def __repr__(self) -> str:
        return as_text(stability_blocks(self._findings, self._title))

    def _repr_html_(self) -> str:
        blocks = [block for block in stability_blocks(self._findings, self._title) if block]  # without blank lines
        return without_mathjax(as_html(blocks))

    def _cut_row(self, found: CutFindings, rule: str) -> list[Any]:
        model = self._findings.model
        cut = found.cut
        column = column_of(model, cut)
        encoded = (cut.threshold, *(found.ends or (None, None)))
        thresholds = [np.nan if value is None else decode_value(column, value) for value in encoded]
        n_rows = float(model.tree.nodes["rows"][cut.node])
        return [cut.node, rule, cut_text(model, cut), column.name, n_rows, found.found, *thresholds, found.moved]
