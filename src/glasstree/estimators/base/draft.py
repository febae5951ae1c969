"""`Draft`: a tree that is being edited. The work is done in `editing/`."""

import sys
from typing import Any, Generic, TypeVar

import pandas as pd

from glasstree.editing import actions
from glasstree.editing.journal import Journal
from glasstree.editing.rivals import rivals_frame
from glasstree.editing.script import script_of
from glasstree.editing.search import split_search
from glasstree.editing.versions import Version
from glasstree.errors import InputError
from glasstree.estimators.base.drafting import DraftSource, estimator_call
from glasstree.estimators.base.segments import SegmentsMixin
from glasstree.language import tr
from glasstree.render.edits import Scores, edit_text, scores_text
from glasstree.render.text.tree import tree_text
from glasstree.tree.model import Model

Estimator = TypeVar("Estimator", bound=SegmentsMixin)
NodeKey = int | tuple[int, ...]


class Draft(Generic[Estimator]):
    """A tree that is being changed by hand, which an estimator's `edit` returns. It prints with its nodes' ids.

    With the extra `editor`, a notebook shows it as the editor. Edits there and in cells change this same draft.

    After each edit, every count, rate and prediction comes from the rows again. An edit that is impossible raises an
    `InputError` and changes nothing. One that leaves a branch without rows gives a `DataWarning`.

    A node is given by its id. The root's is 0, and a fitted tree starts with the ids of its `to_text(ids=True)`. No
    edit changes a node's id, and none is used twice. A node can also be given by the tuple of the branches that lead to
    it, so `(0, 1)` is the second child of the root's first child.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> X = [{"age": 20}, {"age": 30}, {"age": 40}, {"age": 50}]
    >>> draft = CARTClassifier().edit(X, ["no", "no", "yes", "yes"])
    >>> young, old = draft.split(0, "age", at=32)
    >>> draft.model.predict([{"age": 33}]).tolist()
    ['yes']
    """

    def __init__(self, source: DraftSource[Estimator]) -> None:
        self._source = source
        self._data = source.data
        self._search = split_search(source.data)
        self._journal = Journal(source.tree, source.data.schema, source.earlier_edits)
        self._finished: tuple[Version, Model] | None = None

    def __repr__(self) -> str:
        return str(tree_text(self._model, self._source.estimator._title, ids=self._version.ids))

    def _repr_mimebundle_(self, **_options: Any) -> Any:
        """A notebook shows the editor. With None, IPython prints the draft."""
        if not _is_in_notebook():
            return None
        try:
            import anywidget  # noqa: F401
        except ImportError:
            hint = tr('To edit it here by clicking, run pip install ".[editor]" in glasstree\'s folder.')
            return {"text/plain": f"{self!r}\n\n{hint}"}
        from glasstree.editor.widget import widget_bundle

        return widget_bundle(self)

    def __getstate__(self) -> dict[str, Any]:
        """A search holds arrays for each thread, which cannot be pickled. A copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_search"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._search = split_search(self._data)

    # Looking.

    @property
    def model(self) -> Estimator:
        """The tree as it is now, as an ordinary fitted estimator. Later edits do not change it.

        Like any model it numbers its nodes breadth first, so its ids can differ from the draft's.

        Returns
        -------
        estimator
            One of the class that was edited, with the same parameters.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> draft.model.predict([[0]]).tolist()
        [3.0]
        """
        return self._source.estimator_of(self._model if self._journal.has_changes else self._unchanged_model)

    @property
    def leaves(self) -> list[int]:
        """The ids of the leaves.

        Returns
        -------
        list of int
            The ids, in the order of the branches.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1], [2]], [2.0, 4.0, 9.0])
        >>> low, high = draft.split(0)
        >>> draft.split(low), draft.leaves
        ([3, 4], [3, 4, 2])
        """
        tree = self._version.tree
        return [int(self._version.ids[position]) for position in tree.depth_first() if tree.is_leaf[position]]

    @property
    def edits(self) -> list[str]:
        """The log of the edits that led to the tree as it is now.

        Returns
        -------
        list of str
            A sentence for each, from the first to the last.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": 20}, {"age": 40}], [2.0, 4.0])
        >>> _ = draft.split(0, "age", at=25)
        >>> draft.edits
        ['Split the root into [age ≤ 25], [age > 25].']
        """
        return [edit_text(edit) for edit in self._journal.edits]

    def children(self, node: NodeKey = 0) -> list[int]:
        """Find the nodes that a node's branches lead to.

        Parameters
        ----------
        node : int or tuple, default=0
            The node.

        Returns
        -------
        list of int
            Their ids. It is empty for a leaf.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> draft.split(0) == draft.children(0)
        True
        """
        version = self._version
        return [int(version.ids[child]) for child in version.tree.children(version.position(node))]

    def candidates(self, node: NodeKey = 0) -> pd.DataFrame:
        """List each column's best split of a node, the best first, with what its branches would hold.

        The estimator's limits and penalties hold where they leave a column any split. Where they leave none, they are
        lifted, and that split is listed after the others.

        Parameters
        ----------
        node : int or tuple, default=0
            The node. It may be a leaf, or be split already.

        Returns
        -------
        pandas.DataFrame
            A row for each branch, indexed by `column` and `branch`. `gain` is the split's decrease in impurity, and
            `score` is what growing would compare, or NaN if growing would pass the split over.

            A tree that tests its splits also has each one's `statistic`, `df` and adjusted `p_value`, and for F its
            `error_df`. The score is then −log₁₀ of that p-value.

            `rows` counts the branch's training rows. With an event or two classes, `events` and `rate` are of the event
            or the rarer class. More classes each have a column such as `rate_red`, and amounts have `mean`, or with
            an exposure `rate`. Survival times have `events`, and `observed_over_expected`, which divides those by the
            events expected at the hazard of all training rows. Rates, means and ratios are by sample weight. The same
            figures of the validation rows start with `val_`.

            Rows that would be shared among the branches, or go by surrogates, are on a line of their own.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": 20, "town": "A"}, {"age": 30, "town": "B"}, {"age": 40, "town": "B"}]
        >>> CARTClassifier().edit(X, ["no", "no", "yes"]).candidates(0)[["rows", "rate"]]
                       rows  rate
        column branch...
        age    ≤ 35     2.0   0.0
               > 35     1.0   1.0
        town   = A      1.0   0.0
               = B      2.0   0.5
        """
        return rivals_frame(self._data, self._search, self._version, self._version.position(node))

    def rows(self, node: NodeKey = 0, *, validation: bool = False) -> pd.DataFrame:
        """Find the rows that reach a node.

        Parameters
        ----------
        node : int or tuple, default=0
            The node.
        validation : bool, default=False
            Whether to take the validation rows instead of the training rows.

        Returns
        -------
        pandas.DataFrame
            The rows, with their target. The index is that of a pandas table, and otherwise each row's position. If some
            of them are shared among branches, a last column `share` has the part of each that is here.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> draft = CARTClassifier().edit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> young, old = draft.split(0)
        >>> draft.rows(old).to_dict("index")
        {1: {'age': 40, 'y': 'yes'}}
        """
        position = self._version.position(node)
        dataset = self._data.validation if validation else self._data.dataset
        if dataset is None:
            raise InputError(tr("The draft has no validation rows. Give edit X_val and y_val."))
        rows, shares = self._version.rows_of(position, dataset.X)
        return self._source.table_of(rows, shares, validation)

    def scores(self) -> Scores:
        """Score the tree on its training rows and on its validation rows.

        Choices that were made by hand cannot be repeated on folds, so there is no estimate for unseen rows.

        Returns
        -------
        Scores
            It prints as sentences, and has `training` and `validation`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> CARTClassifier().edit([[0], [1], [1], [1]], ["no", "yes", "yes", "yes"]).scores().training.score
        0.75
        """
        editing = self._model.history.editing
        if editing is None or editing.training is None:
            raise InputError(tr("A score needs a single target, and this tree has several."))
        return Scores(editing.training, editing.validation, scores_text(self._model))

    def segments(self, *, event: Any = None) -> pd.DataFrame:
        """List the leaves from the highest prediction to the lowest, with the validation rows beside them.

        Parameters
        ----------
        event : class label, default=None
            As for a model's `segments`.

        Returns
        -------
        pandas.DataFrame
            The table of a model's `segments`, but its `leaf` has the draft's ids.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> low, high = draft.split(0)
        >>> draft.segments()["leaf"].tolist() == [high, low]
        True
        """
        estimator = self._source.estimator_of(self._model)
        X, y, sample_weight, counts, exposure = self._source.validation_table
        table = estimator.segments(X, y, sample_weight, counts=counts, event=event, exposure=exposure)
        table["leaf"] = self._version.ids[table["leaf"].to_numpy()]
        return table

    def to_script(self) -> str:
        """Write a Python program that repeats the edits, on the same rows or on others.

        Returns
        -------
        str
            The program. A fitted estimator's `to_script` describes it.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": 20}, {"age": 40}], [2.0, 4.0])
        >>> _ = draft.split(0, "age", at=25)
        >>> "draft.split(0, 'age', at=25)" in draft.to_script()
        True
        """
        return script_of(self._model, estimator_call(self._source.estimator))

    # Changing the splits.

    def split(
        self,
        node: NodeKey,
        column: str | int | None = None,
        *,
        at: Any = None,
        groups: Any = None,
        missing: int | str | None = None,
        keep: Any = None,
    ) -> list[int]:
        """Split a leaf, or change the split of an inner node, whatever the rules for stopping say.

        Without `at` and `groups` it takes the best split, as `candidates` lists them. An inner node keeps the subtrees
        below it, so to start afresh, `prune` it first. Given only `missing`, it also keeps its test.

        Parameters
        ----------
        node : int or tuple
            The node.
        column : str or int, default=None
            The column to split on. With `at` or `groups`, None means that of the node's present test.
        at : value or list of values, default=None
            The cuts, rising, and of the column's own type. A value equal to a cut takes the lower branch. Dates and
            times may be ISO 8601 text. An empty list parts only the known values from the missing ones.
        groups : list of lists, default=None
            The categories of each branch. A single group is split from all the other categories. With more, a category
            that is left out goes as a missing value does, with a warning if the node has rows of it. Ordered categories
            need two or more groups in their order, and are cut after each.
        missing : int or "own", default=None
            The branch that takes missing values and new categories, counting from 0, or `"own"` for a last branch of
            their own. With None they stay where they were if the column does, and otherwise go by the estimator's
            `missing`.
        keep : list of int or None, default=None
            For each new branch, the old branch whose subtree it takes, or None for a new leaf. By default the subtrees
            stay in order. If the number of branches changes, or categories are regrouped, each follows most of its
            rows.

        Returns
        -------
        list of int
            The ids of the node's children.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": age} for age in (20, 30, 40, None)], [1.0, 2.0, 3.0, 9.0])
        >>> draft.split(0, "age", at=[25, 35], missing="own")
        [1, 2, 3, 4]
        >>> [child.condition for child in draft.model.root_.children]
        ['age ≤ 25', 'age > 25 and ≤ 35', 'age > 35', 'age is missing']
        """
        version = self._version
        position = version.position(node)
        change = actions.split(
            self._data, self._search, version, position, column, at=at, groups=groups, missing=missing, keep=keep
        )
        self._journal.record(version, position, change)
        return self.children(node)

    def merge(self, *nodes: NodeKey) -> int:
        """Join some branches of one split. Ranges must be neighbours, but a branch of missing values can join any.

        Parameters
        ----------
        *nodes : int or tuple
            Two or more children of one node. The first takes the rows of the others, and keeps its subtree.

        Returns
        -------
        int
            The id of the first. If no other branch is left, the parent becomes a leaf, and it is the parent's id.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": age} for age in (20, 30, 40)], [1.0, 2.0, 3.0])
        >>> young, middle, old = draft.split(0, "age", at=[25, 35])
        >>> draft.merge(middle, old) == middle
        True
        >>> draft.model.root_.threshold
        25.0
        """
        version = self._version
        positions = [version.position(node) for node in nodes]
        change = actions.merge(self._data, self._search, version, positions)
        parent = int(version.tree.parents[positions[0]])
        self._journal.record(version, parent, change)
        return int(version.ids[parent if change.tree.is_leaf[parent] else positions[0]])

    def grow(self, node: NodeKey = 0, *, max_depth: int | None = None, without: Any = None) -> None:
        """Grow on from each unlocked leaf at or below a node, with the estimator's rules and pruning.

        The splits that are there stay. The validation rows play no part, so a method that holds rows out takes them
        from each leaf's own. It warns if nothing grows.

        Parameters
        ----------
        node : int or tuple, default=0
            The node.
        max_depth : int, default=None
            How many levels below the node the tree may reach, in place of the estimator's `max_depth` and
            `max_leaf_nodes`. With None those hold, for the tree as a whole.
        without : str or list of str, default=None
            Columns that the new splits must not use.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor(pruning=None).edit([[0], [1], [2], [3]], [1.0, 2.0, 8.0, 9.0])
        >>> draft.grow(0, max_depth=1)
        >>> draft.leaves
        [1, 2]
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.grow(self._data, version, position, max_depth, without))

    def prune(self, node: NodeKey) -> None:
        """Make a leaf of a node.

        Parameters
        ----------
        node : int or tuple
            The node. It must have no locked subtree above or below it.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> X, y = [[0], [1]], [2.0, 4.0]
        >>> draft = CARTRegressor(pruning=None).fit(X, y).edit(X, y)
        >>> draft.prune(0)
        >>> draft.leaves
        [0]
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.prune(version, position))

    def graft(self, node: NodeKey, nodes: list[dict[str, Any]]) -> None:
        """Put a whole subtree in the place of a node. `to_script` writes out a tree that was fitted or grown this way.

        Parameters
        ----------
        node : int or tuple
            The node.
        nodes : list of dict
            The subtree's nodes, depth first. A split has `column`, a list as `at` or `groups`, and `missing`. A leaf is
            an empty dict. The manual's page on the model file lists the further keys.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([{"age": 20}, {"age": 40}], [2.0, 4.0])
        >>> draft.graft(0, [{"column": "age", "at": [25], "missing": 0}, {"name": "Young"}, {}])
        >>> draft.model.predict([{"age": 26}]).tolist()
        [4.0]
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.graft_nodes(self._data, version, position, nodes))

    def round_thresholds(self, *, max_loss: float | None = None, steps: dict[str, float] | None = None) -> int:
        """Round the thresholds. By default each becomes the shortest decimal that moves no training row.

        Locked subtrees stay as they are. So do the cuts that you gave, unless `steps` names their column.

        Parameters
        ----------
        max_loss : float, default=None
            Let rows move, for rounder numbers, as long as the training score gets worse by at most this much. The score
            is the concordance of a survival tree, the AUC with an `event`, the mean cost with `costs`, and otherwise
            the accuracy or R².
        steps : dict, default=None
            By numeric column, the number whose nearest multiple each of its cuts becomes, whatever that loses.

        Returns
        -------
        int
            How many training rows moved to another leaf.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0.39], [0.44], [0.52]], [2.0, 4.0, 4.0])
        >>> _ = draft.split(0)
        >>> draft.round_thresholds(), draft.model.root_.threshold
        (0, 0.4)
        >>> draft.round_thresholds(steps={"x0": 0.5}), draft.model.root_.threshold
        (1, 0.5)
        """
        version = self._version
        change = actions.round_thresholds(self._data, version, max_loss, steps)
        self._journal.record(version, 0, change)
        return change.edit.rows_moved

    def lock(self, node: NodeKey) -> None:
        """Keep a node and all below it as they are. Growing and rounding pass them over, and other changes are refused.

        Names, decisions and notes can still be set. The counts follow any change above the node.

        Parameters
        ----------
        node : int or tuple
            The node.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor(pruning=None).edit([[0], [1], [2], [3]], [1.0, 2.0, 8.0, 9.0])
        >>> low, high = draft.split(0)
        >>> draft.lock(low)
        >>> draft.grow(0)
        >>> len(draft.children(low)), len(draft.children(high))
        (0, 2)
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.lock(version, position))

    def unlock(self, node: NodeKey) -> None:
        """Lift the lock of a node, and any below it.

        Parameters
        ----------
        node : int or tuple
            The node.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> draft.lock(0)
        >>> draft.unlock(0)
        >>> draft.split(0)
        [1, 2]
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.unlock(version, position))

    # Annotating.

    def name(self, node: NodeKey, text: str | None) -> None:
        """Name a leaf. It loses the name if it is split later.

        Parameters
        ----------
        node : int or tuple
            The leaf.
        text : str or None
            The name. None removes it.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> low, high = draft.split(0)
        >>> draft.name(high, "Heavy users")
        >>> draft.model.segments()["name"].tolist()
        ['Heavy users', 'Segment 2']
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.name(version, position, text))

    def decide(self, node: NodeKey, decision: Any) -> None:
        """Set a leaf's decision. Its counts and probabilities stay those of its rows. It is lost if the leaf is split.

        Parameters
        ----------
        node : int or tuple
            The leaf.
        decision : class, float, str or None
            A class or an amount is what the leaf then predicts. Any other text is an action, such as `"refer"`, which
            `predict_decision` and the outputs give beside the prediction. None removes the decision.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> draft = CARTClassifier().edit([[0], [1]], ["good", "bad"])
        >>> low, high = draft.split(0)
        >>> draft.decide(high, "refer")
        >>> draft.model.predict([[0], [1]]).tolist(), draft.model.predict_decision([[0], [1]]).tolist()
        (['good', 'bad'], ['good', 'refer'])
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.decide(self._data, version, position, decision))

    def note(self, node: NodeKey, text: str | None) -> None:
        """Attach a note to any node, to say why it is as it is.

        Parameters
        ----------
        node : int or tuple
            The node.
        text : str or None
            The note. None removes it.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> draft.note(0, "One tariff for all, by policy.")
        >>> draft.model.root_.note
        'One tariff for all, by policy.'
        """
        version = self._version
        position = version.position(node)
        self._journal.record(version, position, actions.note(version, position, text))

    # Going back.

    def undo(self) -> None:
        """Take back the last edit. It can be repeated until the draft is as it was opened.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> _ = draft.split(0)
        >>> draft.undo()
        >>> draft.leaves
        [0]
        """
        self._journal.undo()

    def redo(self) -> None:
        """Make the last undone edit again, with the same ids. A new edit forgets those that were undone.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> draft = CARTRegressor().edit([[0], [1]], [2.0, 4.0])
        >>> children = draft.split(0)
        >>> draft.undo()
        >>> draft.redo()
        >>> draft.leaves == children
        True
        """
        self._journal.redo()

    @property
    def _version(self) -> Version:
        return self._journal.version

    @property
    def _model(self) -> Model:
        """The present version with all that is needed to show it. That takes a while, so the last one is kept."""
        if self._finished is None or self._finished[0] is not self._version:
            self._finished = (self._version, self._source.finished(self._version.tree, self._journal.edits))
        return self._finished[1]

    @property
    def _unchanged_model(self) -> Model:
        """Opening a draft on a model's own rows is no edit, so that model keeps its estimate and its pruning path."""
        return self._source.original or self._model


def _is_in_notebook() -> bool:
    """IPython in a terminal has no kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
