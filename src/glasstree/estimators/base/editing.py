"""The methods that change a tree by hand, round it, or count it on new rows."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.features import encode_features, with_widths
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles, encode_counts
from glasstree.editing.journal import warn_of_empty_branches, with_checkpoint
from glasstree.editing.rounding import with_short_thresholds
from glasstree.editing.script import script_of
from glasstree.editing.versions import Version
from glasstree.errors import InputError
from glasstree.estimators.base.draft import Draft
from glasstree.estimators.base.drafting import UserTable, estimator_call, open_source
from glasstree.estimators.base.segments import SegmentsMixin
from glasstree.estimators.fits.rehearsal import compile_if_long
from glasstree.language import tr
from glasstree.render.edits import edit_text
from glasstree.traverse.routing import could_be_grown_on, main_leaves, predict_decisions
from glasstree.tree.history import Edit, Rounding
from glasstree.tree.view import decision_of


class EditingMixin(SegmentsMixin):
    """An estimator with several trees has it too, to round its thresholds and to say why it refuses the rest."""

    def edit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        sample_weight_val: Any = None,
        counts_val: Any = None,
        columns: dict[str, Any] | None = None,
        exposure: Any = None,
        exposure_val: Any = None,
    ) -> Draft[Self]:
        """Open a draft of the tree, to change it by hand. An estimator that is not fitted starts as one leaf.

        The draft is counted on these rows, whether or not the tree was fitted on them. So the leaves of a distilled
        tree then predict from their own rows, with a warning. This estimator is not changed.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        X_val, y_val
            Rows to score the draft on, and to set beside the training rows. No automatic step looks at them.
        groups, time_order, counts
            As for `fit`.
        sample_weight_val, counts_val : array-like of shape (n_validation_rows,), default=None
            The weights and the counts of the validation rows.
        columns : dict, default=None
            For an estimator that is not fitted, the columns to use and the kind of each, which are otherwise learned
            from `X`. A kind is a list of categories, `{"ordered": such a list}`, `"number"`, `"date"`, `"datetime"`,
            `"datetime_utc"`, `"time"` or `"duration"`. A script uses this to read later rows as it did the first.
        exposure, exposure_val
            As for `fit`.

        Returns
        -------
        Draft
            Its methods make the edits, and its `model` is the result.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": 20}, {"age": 30}, {"age": 40}, {"age": 50}]
        >>> y = ["no", "no", "yes", "yes"]
        >>> draft = CARTClassifier(pruning=None).fit(X, y).edit(X, y)
        >>> _ = draft.split(0, at=30)
        >>> draft.model.root_.threshold
        30.0
        """
        roles = Roles(groups, time_order, counts, exposure)
        validation = UserTable(X_val, y_val, sample_weight_val, counts_val, exposure_val)
        source = open_source(self, UserTable(X, y, sample_weight), validation, roles, columns)
        compile_if_long(source.prepared)
        return Draft(source)

    def refresh(self, X: Any, y: Any, sample_weight: Any = None, *, counts: Any = None, exposure: Any = None) -> Self:
        """Make a copy that has the same tests, and whose counts and predictions come from new rows.

        Names, notes and the decisions that were set by hand stay. A leaf that no row reaches predicts as its parent
        does, with a warning.

        Parameters
        ----------
        X, y, sample_weight, counts, exposure
            The new rows, as for `fit`.

        Returns
        -------
        estimator
            A fitted copy. This estimator is not changed.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor(pruning=None).fit([[0], [1]], [2.0, 4.0])
        >>> model.refresh([[0], [0], [1]], [2.0, 3.0, 5.0]).predict([[0], [1]]).tolist()
        [2.5, 5.0]
        """
        model = self._fitted_model
        roles = Roles(counts=counts, exposure=exposure)
        source = open_source(self, UserTable(X, y, sample_weight), UserTable(), roles)
        ids = np.arange(len(model.tree))
        warn_of_empty_branches(Version(model.tree, ids), Version(source.tree, ids), sources=ids)
        earlier = () if model.history.editing is None else model.history.editing.edits
        return source.estimator_of(source.finished(source.tree, with_checkpoint(model, "refresh", earlier)))

    def round_thresholds(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        exposure: Any = None,
        max_loss: float | None = None,
        steps: dict[str, float] | None = None,
    ) -> Self:
        """Make a copy whose thresholds are round numbers.

        By default each becomes the shortest decimal that moves none of these rows, so every figure stays true, and it
        works for a model of any kind. `max_loss` and `steps` are edits of a single tree: they need `y`, and the copy's
        text and `edits_` say how many rows moved. A copy of an edited tree has no validation score, since some of those
        rows may have moved.

        If nothing else has changed the tree since its fit, the copy's `estimate` repeats the rounding on each fold.

        Parameters
        ----------
        X, y, sample_weight, counts, exposure
            The training rows, as for `fit`.
        max_loss, steps
            As for a draft's `round_thresholds`.

        Returns
        -------
        estimator
            A fitted copy. This estimator is not changed.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> X = [[1 / 3], [1 / 2]]
        >>> model = CARTRegressor(pruning=None).fit(X, [2.0, 4.0])
        >>> model.root_.threshold, model.round_thresholds(X).root_.threshold
        (0.41666666666666663, 0.4)
        """
        model = self._fitted_model
        rounding = Rounding(max_loss, copy.copy(steps))
        if rounding.moves_rows:
            draft = self.edit(X, y, sample_weight, counts=counts, exposure=exposure)
            draft.round_thresholds(max_loss=max_loss, steps=steps)
            rounded = draft.model
        else:
            rounded = self._with_short_thresholds(X, counts)

        history = rounded._fitted_model.history
        is_as_fitted = model.history.editing is None and not self._is_cut_by_hand and not self._is_converted
        history = replace(history, rounding=rounding if is_as_fitted else None)
        # A draft is not given the groups and times, but the rows are still those of the fit.
        return rounded._set_model(replace(rounded._fitted_model, history=history, dependence=model.dependence))

    def _with_short_thresholds(self, X: Any, counts: Any) -> Self:
        model = self._fitted_model
        frame = as_frame(X)
        encoded = encode_features(frame, model.schema, self.unseen, type(self).__name__)
        cases = encode_counts(counts, len(encoded))
        if not could_be_grown_on(model.trees[0], encoded, np.ones(len(encoded)) if cases is None else cases):
            raise InputError(tr("round_thresholds needs the training rows, with any counts, and these are others."))
        model = with_short_thresholds(replace(model, schema=with_widths(model.schema, frame)), encoded)
        editing = model.history.editing
        if editing is not None:  # the validation rows are not at hand, and some may have moved
            editing = replace(editing, edits=(*editing.edits, Edit("round_thresholds")), validation=None)
            model = replace(model, history=replace(model.history, editing=editing))
        return self._as_fitted()._set_model(model)

    def predict_decision(self, X: Any) -> Array:
        """Give each row the decision that was set by hand for its leaf, or else its prediction.

        Unlike `predict`, it may give an action that is no class, such as "refer". A row that is shared among leaves
        takes the decision of the one that `apply` gives.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The decisions, as objects. With several targets, a prediction is a tuple.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> low, high = draft.split(0)
        >>> draft.decide(high, "ask a surveyor")
        >>> draft.model.predict_decision([[0], [1]]).tolist()
        [2.0, 'ask a surveyor']
        """
        model = self._fitted_model
        encoded = self._encode(X)
        distinct, row_of_distinct = np.unique(predict_decisions(model, encoded), axis=0, return_inverse=True)
        decoded = np.fromiter((decision_of(model.task, row) for row in distinct), object, len(distinct))
        decisions = decoded[row_of_distinct.ravel()]
        if model.has_decisions:
            by_leaf = np.full(len(model.tree), None)
            for leaf, decision in model.leaf_decisions.items():
                by_leaf[leaf] = decision
            by_hand = by_leaf[main_leaves(model.tree, encoded)]
            decisions = np.where(pd.isna(by_hand), decisions, by_hand)
        return decisions

    @property
    def edits_(self) -> list[str]:
        """The log of the edits by hand, which the model file keeps.

        Returns
        -------
        list of str
            A sentence for each edit, from the first to the last. It is empty for a model that was only fitted.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": 20}, {"age": 40}], [2.0, 4.0])
        >>> draft.name(0, "Everyone")
        >>> draft.model.edits_
        ['Named the root “Everyone”.']
        """
        editing = self._fitted_model.history.editing
        return [] if editing is None else [edit_text(edit) for edit in editing.edits]

    def to_script(self) -> str:
        """Write a Python program that repeats the edits by hand, on the same rows or on others.

        Its function `edit(X, y)` returns a draft, and also asks for any weights, counts, exposure, groups or time order
        that the rows had. If the model knows the names of all those columns, the program also runs as
        `python SCRIPT DATA MODEL`. On the same rows it gives the same tree.

        On other rows, growing and best splits are done afresh, unless a later edit relies on their result, as a name
        does on its leaf. Such results, and a fitted tree that the edits started from, are written out in full. So no
        name or decision ever lands on a segment that it was not meant for.

        Returns
        -------
        str
            The program.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": 20}, {"age": 40}], [2.0, 4.0])
        >>> _ = draft.split(0, "age", at=25)
        >>> program = {"__name__": "edits"}
        >>> exec(draft.model.to_script(), program)
        >>> program["edit"]([{"age": 21}, {"age": 50}], [3.0, 7.0]).model.predict([{"age": 30}]).tolist()
        [7.0]
        """
        model = self._fitted_model
        if model.history.editing is None:
            raise InputError(tr("The model has no edits to repeat. Make some with edit."))
        return script_of(model, estimator_call(self))
