"""The methods that show how a tree was grown: the splits that each node compared, and what pruning decided."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from glasstree import progress
from glasstree.arrays import Array
from glasstree.checks import optional_whole_number, switch
from glasstree.data.dataset import Subset
from glasstree.data.features import encode_features
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles
from glasstree.editing.rounding import rounded
from glasstree.errors import InputError
from glasstree.estimators.base.single import SingleTree
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.candidates import FIGURES_ONLY, Detail, NodeCandidates, candidates_frame, node_candidates
from glasstree.explain.formula_candidates import formula_candidates
from glasstree.explain.tested_candidates import tested_candidates
from glasstree.explain.validation_rows import ValidationRows, validation_rows
from glasstree.language import tr, tr_noop
from glasstree.render.working.arithmetic.pruning import PruningInputs
from glasstree.render.working.steps import Steps
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.validation.held_out import held_out_losses


class RowNumbers(NamedTuple):
    """The numbers by which the user knows the rows of each table, or None if they count from 1."""

    training: Array | None = None
    validation: Array | None = None


class WorkingMixin(SingleTree):
    """A model does not keep the splits that lost, so these methods score them again on the training rows."""

    def candidates(
        self,
        X: Any,
        y: Any,
        node: int = 0,
        *,
        sample_weight: Any = None,
        every_split: bool = False,
        counts: Any = None,
        exposure: Any = None,
    ) -> pd.DataFrame:
        """List each column's best split of the rows that reach a node.

        The scores come from the same code that grows trees. A distilled tree is refused, since the real rows did not
        choose its splits. In a tree that was edited or refreshed, a node's own split has a row of its own if it is not
        its column's best.

        Parameters
        ----------
        X, y
            The training rows, as for `fit`.
        node : int, default=0
            The node's id. The root's is 0, and `to_text(ids=True)` shows the others.
        sample_weight
            As for `fit`.
        every_split : bool, default=False
            Whether to list every threshold and, for up to 12 categories, every partition. Release 8 of C4.5 charges a
            numeric column for its choice of threshold. That charge is in a column's best gain, and not in these.
        counts, exposure
            As for `fit`.

        Returns
        -------
        pandas.DataFrame
            The splits, indexed by column. It has these columns:

            - `split` is a threshold, or the branches separated by bars. It is empty if the column cannot split the
              node.
            - For classes, `gain`, `split_info` and `gain_ratio` are by entropy, and `gini` is the Gini index of the
              branches.
            - For numbers, `gain` is the decrease in impurity. The loss that is left is under the criterion's name, such
              as `squared_error`.
            - A model tree has only `gain`: how much lower the mean loss is with a formula on each side.
            - ctree and CHAID have each column's test in place of those figures and of `score`: its `statistic`, its
              degrees of freedom `df` (and for F, `error_df`), its `unadjusted_p`, and the adjusted `p_value`. CHAID
              adds Bonferroni's `multiplier`, and the list of its `merges`. Each merge has the `first` and the `second`
              group, the `p_value` of their difference, and the `reason`: "alike", "missing", "small" or "limit".
            - `score` is what growing compared. It is empty if C4.5 passed the column over for its low gain.
            - `known` is the share of the node's weight that has a value in the column.
            - `chosen` marks the tree's own test, and `tied` each column that shares the best score with another.

        Examples
        --------
        >>> from glasstree import ID3Classifier
        >>> X = [["sun", "calm"], ["sun", "windy"], ["rain", "calm"], ["rain", "windy"]]
        >>> y = ["play", "play", "stay", "stay"]
        >>> ID3Classifier().fit(X, y).candidates(X, y)["gain"].to_dict()
        {'x0': 1.0, 'x1': 0.0}
        """
        self._check_grown_on_real_rows()
        prepared = self._prepare_again(X, y, sample_weight, Roles(counts=counts, exposure=exposure))
        nodes = np.array([self._checked_node_id(node)])
        (work,) = self._work_out(self._tree_model.tree, prepared, nodes, Detail(every_split))
        splits = work.all_splits if every_split else work.best_splits
        return candidates_frame(splits, prepared.params)

    def steps(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        every_split: bool = False,
        max_depth: int | None = None,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        arithmetic: bool = False,
        exposure: Any = None,
        exposure_val: Any = None,
    ) -> Steps:
        """Show the whole working of the fit, as a textbook would: each node's candidate splits, and then the pruning.

        The nodes are numbered as in the tree that was grown, before pruning. A loaded model no longer has that tree,
        so it is fitted again, and needs any `X_val`, `y_val`, `groups` and `time_order` that `fit` had. A distilled
        tree is refused, since the real rows did not choose its splits. So is a tree that was edited or refreshed, since
        no fit gives it. Use `candidates` for its nodes.

        The rows are numbered from 1, unless they are a pandas table whose index has a name and holds whole numbers.

        Parameters
        ----------
        X, y, sample_weight, X_val, y_val
            The same rows and weights that `fit` was given.
        every_split : bool, default=False
            As for `candidates`.
        max_depth : int, default=None
            The greatest depth of the nodes that are worked out. None takes them all.
        groups, time_order, counts
            The same that `fit` was given.
        arithmetic : bool, default=False
            Whether to derive each figure as the textbooks do: each branch's rows, the formula with the numbers put in,
            and the result. The symbols are those of the estimator's `textbook`, or else Zhou's. It needs a single
            target. With `X_val` and `y_val`, it also lists the validation rows that each pruning decision gets wrong.
        exposure, exposure_val
            The same that `fit` was given.

        Returns
        -------
        Steps
            It prints as text, and has `to_text`, `to_markdown`, `to_html` and `to_latex`. Its data are `candidates` for
            all nodes, `stops` for why each leaf is one, and `pruning` for each decision of the pruning, in order.

        Examples
        --------
        >>> from glasstree import ID3Classifier
        >>> X = [["sun", "calm"], ["sun", "windy"], ["rain", "calm"], ["rain", "windy"]]
        >>> y = ["play", "play", "stay", "stay"]
        >>> steps = ID3Classifier().fit(X, y).steps(X, y)
        >>> steps.candidates.loc[0, "gain"].to_dict()
        {'x0': 1.0, 'x1': 0.0}
        """
        self._check_has_working()
        model = self._tree_model
        roles = Roles(groups, time_order, counts, exposure)
        estimator = self
        if model.history.pruning.grown is None or self._is_cut_by_hand:
            estimator = self._fitted_again(X, y, sample_weight, X_val, y_val, exposure_val, roles)
        prepared = estimator._prepare_again(X, y, sample_weight, roles)
        max_depth = optional_whole_number("max_depth", max_depth, 0)
        detail = Detail(every_split, switch("arithmetic", arithmetic))
        if arithmetic and estimator._tree_model.history.pruning.held_weight:
            prepared = estimator._with_validation(prepared, X_val, y_val, exposure=exposure_val)
        numbers = RowNumbers(_named_index(X), _named_index(X_val))
        steps = estimator._steps(prepared, detail, max_depth, numbers, original=model.tree)
        grown = estimator._tree_model.history.pruning.grown or estimator._tree_model.tree
        is_rounded = not self._is_cut_by_hand and not _has_thresholds_of(model.tree, grown)
        is_rounded = is_rounded or _has_rounded_thresholds(grown, steps._works, prepared)
        return replace(steps, _is_changed_later=self._is_cut_by_hand, _is_rounded_later=is_rounded)

    def _fitted_again(
        self, X: Any, y: Any, sample_weight: Any, X_val: Any, y_val: Any, exposure_val: Any, roles: Roles
    ) -> Self:
        """A copy that has the tree as it was grown. Unless this tree was cut by hand, the fit must give it again."""
        refitted: Self = clone(self._as_fitted())
        prepared = refitted._prepare(X, y, sample_weight, X_val, y_val, roles=roles, exposure_val=exposure_val)
        refitted._fit(prepared)
        if not self._is_cut_by_hand and not self._has_tests_of(refitted._tree_model, X, prepared):
            message = tr("steps needs the rows and weights that the tree was grown on, and these give another.")
            raise InputError(message)
        return refitted

    def _has_tests_of(self, refitted: Model, X: Any, prepared: PreparedFit) -> bool:
        """Whether the tree has the tests of a new fit, as they are or as `round_thresholds` would leave them."""
        tests = _tests_of(self._tree_model.tree)
        if tests == _tests_of(refitted.tree):
            return True
        if tests == _tests_of(rounded(refitted.tree, refitted.schema, prepared.dataset.X)):
            return True
        # Rows without weight are left out of a fit, but `round_thresholds` keeps them on their sides too.
        every_row = encode_features(as_frame(X), refitted.schema, "ignore", type(self).__name__)
        return tests == _tests_of(rounded(refitted.tree, refitted.schema, every_row))

    def _steps(
        self,
        prepared: PreparedFit,
        detail: Detail,
        max_depth: int | None,
        numbers: RowNumbers,
        original: Tree | None = None,
    ) -> Steps:
        """If this estimator was fitted again, `original` is the user's tree, whose total weight it must have too."""
        self._check_has_working()
        model = self._tree_model
        grown = model.history.pruning.grown or model.tree
        original = original or grown
        if detail.arithmetic and len(model.task.targets) > 1:
            raise InputError(tr("The arithmetic is written out for a single target. Fit one tree for each."))

        dataset = prepared.dataset
        growing_cases = dataset.cases_in(self._growing_subset(prepared))
        growing_weight = float(dataset.case_weights @ growing_cases)
        if not np.allclose([growing_weight, grown.total_weight], original.total_weight):
            message = tr("steps needs the rows and weights that the model was fitted with, and these are others.")
            raise InputError(message)

        nodes = np.arange(len(grown)) if max_depth is None else np.flatnonzero(grown.depths <= max_depth)
        work_by_node = self._work_out(grown, prepared, nodes, detail)
        row_numbers = _row_numbers(prepared, numbers.training)
        validation = self._validation_rows(prepared, row_numbers, numbers.validation) if detail.arithmetic else None
        inputs = PruningInputs(prepared.trainer.pruning, validation)
        return Steps(self._title, model, prepared.growth_params, work_by_node, row_numbers, inputs, detail.arithmetic)

    def _validation_rows(
        self, prepared: PreparedFit, training_numbers: Array, given_numbers: Array | None
    ) -> ValidationRows | None:
        """The rows that judged the nodes one by one, if the pruning method did that and they are at hand."""
        model = self._tree_model
        history = model.history.pruning
        if not history.held_weight or history.grown is None:
            return None
        if history.growing_cases is not None and len(history.growing_cases) == len(prepared.dataset):
            held_rows = np.flatnonzero(history.growing_cases < prepared.dataset.cases)
            return validation_rows(history.grown, model.task, prepared.dataset, held_rows, training_numbers)

        dataset = prepared.validation
        if dataset is None:
            return None
        losses, _ = held_out_losses(history.grown, model.task, dataset)
        if not np.allclose(losses, history.verdicts["as_leaf"]):
            raise InputError(
                tr("steps needs the validation rows that the model was fitted with, and these are others.")
            )
        rows = np.arange(len(dataset))
        if given_numbers is None or len(given_numbers) != len(rows):
            given_numbers = rows + 1
        return validation_rows(history.grown, model.task, dataset, rows, given_numbers)

    @progress.step(tr_noop("Examining the splits"))
    def _work_out(
        self, tree: Tree, prepared: PreparedFit, nodes: Array, detail: Detail = FIGURES_ONLY
    ) -> list[NodeCandidates]:
        history = self._tree_model.history
        detail = replace(detail, own_split=history.editing is not None or history.conversion is not None)
        growing = self._growing_subset(prepared)
        params = prepared.growth_params
        asks_for_more = detail.every_split or detail.arithmetic
        if params.formula_columns is not None:
            if asks_for_more:
                raise InputError(
                    tr("A model tree shows each column's best split. Leave out every_split and arithmetic.")
                )
            return list(formula_candidates(tree, prepared.dataset.select(growing), params, nodes))
        dataset = prepared.dataset.recounted(growing)
        if params.selection is not None:
            if asks_for_more:
                message = tr(
                    "A tree that tests its splits shows each column's test. Leave out every_split and arithmetic."
                )
                raise InputError(message)
            return list(tested_candidates(tree, dataset, growing.rows, params, nodes))
        return list(node_candidates(tree, dataset, growing.rows, params, nodes, detail))

    def _growing_subset(self, prepared: PreparedFit) -> Subset:
        """The rows that grew the tree, which are all of them unless the pruning held some out."""
        dataset = prepared.dataset
        growing_cases = self._tree_model.history.pruning.growing_cases
        if growing_cases is None or len(growing_cases) != len(dataset):
            return Subset(np.arange(len(dataset)))
        return dataset.subset_with(growing_cases)

    def _check_has_working(self) -> None:
        self._check_grown_on_real_rows()
        self._check_not_converted()
        if self._tree_model.history.editing is not None:
            message = tr(
                "The tree was edited or refreshed, so it is not the result of a fit whose steps could be shown. Use "
                "candidates for the splits of any node, and edits_ for the log."
            )
            raise InputError(message)

    def _check_grown_on_real_rows(self) -> None:
        if self._tree_model.history.teaching is not None:
            message = tr(
                "A distilled tree's splits were chosen on synthetic samples, so the real rows do not show its working. "
                "Use CART to see gains."
            )
            raise InputError(message)


def _tests_of(tree: Tree) -> list[tuple[int, float]]:
    """Each node's column and threshold."""
    return list(tree.nodes[["column", "threshold"]].tolist())


def _has_thresholds_of(tree: Tree, grown: Tree) -> bool:
    """Whether each threshold of a tree is one that it was grown with."""
    return bool(np.isin(tree.nodes["threshold"][~tree.is_leaf], grown.nodes["threshold"]).all())


def _has_rounded_thresholds(tree: Tree, works: list[NodeCandidates], prepared: PreparedFit) -> bool:
    """Whether some thresholds are not those that the search finds, but are what rounding makes of those."""
    nodes = tree.nodes.copy()
    nodes["threshold"][[work.node for work in works]] = [work.found_threshold for work in works]
    differs = nodes["threshold"] != tree.nodes["threshold"]
    if not differs.any():
        return False
    shortened = rounded(replace(tree, nodes=nodes), prepared.params.schema, prepared.dataset.X)
    return np.array_equal(shortened.nodes["threshold"][differs], tree.nodes["threshold"][differs])


def _named_index(X: Any) -> Array | None:
    """An index without a name may be left over from shuffling or filtering, and counts from 0."""
    if isinstance(X, pd.DataFrame) and X.index.name is not None and X.index.dtype.kind in "iu":
        return X.index.to_numpy()
    return None


def _row_numbers(prepared: PreparedFit, in_table: Array | None) -> Array:
    """For each row of the dataset, its number in the user's table. Unless `in_table` has them, they count from 1."""
    positions = np.arange(len(prepared.dataset)) if prepared.places is None else np.flatnonzero(prepared.places >= 0)
    return positions + 1 if in_table is None else in_table[positions]
