"""The base class of the estimators that fit a single tree."""

from typing import Literal, overload

import pandas as pd

from glasstree.estimators.base.editing import EditingMixin
from glasstree.estimators.base.pictures import PicturesMixin
from glasstree.estimators.base.report import ReportMixin
from glasstree.estimators.base.working import WorkingMixin
from glasstree.estimators.fits.training import PreparedFit
from glasstree.render.report.evidence import Search
from glasstree.render.text.ensembles import rule_set_frame
from glasstree.render.text.rules import rules_frame, rules_text


class BaseDecisionTree(ReportMixin, WorkingMixin, PicturesMixin, EditingMixin):
    """A single tree with everything that it can show: its working, its report, its pictures, rules and segments."""

    @overload
    def to_rules(self, *, as_frame: Literal[False] = False) -> str: ...

    @overload
    def to_rules(self, *, as_frame: Literal[True]) -> pd.DataFrame: ...

    @overload
    def to_rules(self, *, as_frame: bool) -> str | pd.DataFrame: ...

    def to_rules(self, *, as_frame: bool = False) -> str | pd.DataFrame:
        """Write one rule for each leaf, with the conditions on each column merged. For a rule set, list its rules.

        A leaf's support is its share of the training table, and its confidence is the share of the leaf that is
        predicted rightly. Its lift is the confidence divided by the class's share of the table. For a positive number,
        the lift is the ratio of the leaf's prediction to the prediction for the whole table.

        Parameters
        ----------
        as_frame : bool, default=False
            Whether to return a DataFrame instead of text.

        Returns
        -------
        str or pandas.DataFrame
            The rules. A tree's DataFrame is indexed by leaf, and has `rule`, `prediction`, `rows`, `support`,
            `confidence` and `lift`. The last three are by weight, so a weighted model also has `weight`, and the same
            figures by rows as `row_support`, `row_confidence` and `row_lift`. There is a column `probability` where
            that differs from the share of the weight, because of `monotonic_cst`, a teacher or smoothing.

            With an event, a rare class or a target of 0 and 1, it also has the event's figures: `segment`, `events`,
            `rate`, the 95% interval from `rate_low` to `rate_high`, `event_lift` and `event_probability`. With weights,
            the interval is that of `weighted_rate`, from `weighted_rate_low` to `weighted_rate_high`.

            A model tree has `formula` and its training `error` in place of `prediction` and the figures of a predicted
            class, and for an amount the `mean` of the leaf's rows, or with an exposure their `rate`. With `interval`,
            there are `lower` and `upper`, or `lower_offset` and `upper_offset` to add to a formula's prediction.

            A survival tree's `prediction` is its relative risk. In place of `confidence` and `lift`, it has `events`,
            the `median`, and the survival at each of its times, such as `survival_365`. The 95% intervals of the last
            two are in columns that end in `_low` and `_high`.

            An edited tree's conditions say "(by hand)" where they were. If it has any, `name`, `decision` and `note`
            are added, as in `segments`, and `prediction_from_rows` if a decision overrules a prediction.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> model.to_rules(as_frame=True)[["prediction", "support", "lift"]].to_dict("list")
        {'prediction': ['no', 'yes'], 'support': [0.5, 0.5], 'lift': [2.0, 2.0]}
        """
        if self._fitted_model.is_rule_set:
            return rule_set_frame(self._fitted_model) if as_frame else self.to_text()
        if as_frame:
            return rules_frame(self._tree_model)
        return rules_text(self._tree_model, self._title)

    def _search_on(self, prepared: PreparedFit) -> Search | None:
        model = self._fitted_model
        if not model.is_single_tree or model.history.teaching is not None:
            return None
        return Search(lambda tree, nodes: self._work_out(tree, prepared, nodes), prepared.growth_params)
