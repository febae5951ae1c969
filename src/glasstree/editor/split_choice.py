"""A split as the page sends it, the arguments of `Draft.split` that it stands for, and what it would do."""

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from glasstree.arrays import Array
from glasstree.data.schema import Column, Level
from glasstree.editing.data import DraftData
from glasstree.editing.descriptions import OWN, NodeDescription, build_split
from glasstree.editing.gains import has_plain_gain, split_gain
from glasstree.editing.rivals import NodeRows, branch_text, node_rows
from glasstree.editing.splitting import MAX_BRANCHES, NodeSplitter, own_split
from glasstree.editing.values import plain_cut
from glasstree.editor.cut_text import read_cut
from glasstree.editor.target_figures import target_figures
from glasstree.errors import InputError, collecting_warnings, listed
from glasstree.estimators.base.draft import Draft
from glasstree.grow.params import CHAIDParams
from glasstree.language import tr, tr_plural
from glasstree.render.formats.figures import figure_text
from glasstree.render.page_data import Data
from glasstree.render.wording.significance import significance_text
from glasstree.tree.building import stump
from glasstree.tree.conditions import branch_conditions
from glasstree.tree.layout import NO_ANSWER
from glasstree.tree.significance import Significance

_LONGEST_CONDITION = 400  # characters. A group may have thousands of categories
_SHORT_GROUP = 8  # a longer last group of two is left unwritten, if it has all the other categories


class SplitChoice(Struct, forbid_unknown_fields=True):
    """It has either cuts or groups. Without a cut, or with a single group, it parts known from missing values."""

    column: int | None  # its position, or None for the sum that the node's own test has
    cuts: list[str] | None = None  # as they were typed, in any order
    groups: list[list[int]] | None = None  # the codes of each branch's categories
    missing: int | Literal["own"] | None = None  # None leaves them to the estimator
    keep: bool = True  # whether the subtrees below the node stay


def split_arguments(draft: Draft[Any], node: int, choice: SplitChoice) -> dict[str, Any]:
    """The keyword arguments of `draft.split(node, ...)`, without any that would change nothing."""
    with collecting_warnings(quietly=True):  # the edit itself gives them
        return _ChosenSplit(draft, node, choice).arguments


def preview(draft: Draft[Any], node: int, choice: SplitChoice) -> Data:
    """What the branches would hold, as the `Preview` of `split/previews.js`. The draft stays as it is."""
    data = draft._data
    version = draft._version
    position = version.position(node)
    with collecting_warnings(quietly=True) as warnings:
        chosen = _ChosenSplit(draft, node, choice)
    split = build_split(chosen.description, data.schema)
    tree = stump(split)
    n_branches = tree.n_leaves

    training, validation = node_rows(data, version, position)
    target = target_figures(data, training.event)
    branches = training.branches(tree)
    shares = _branch_shares(data, training, branches, n_branches)
    of_training = target.entries(training.figures(branches, n_branches, shares))
    of_validation = None
    if validation is not None:
        of_validation = target.entries(validation.figures(validation.branches(tree), n_branches, shares))

    records = []
    for branch, condition in enumerate(branch_conditions(tree, data.schema, 0)):
        record = {"condition": _shortened(branch_text(condition)), "training": of_training[branch]}
        records.append(record | {"validation": None if of_validation is None else of_validation[branch]})

    # Unless the estimator learns where missing values go, its rivals' gains are those of the known values.
    counts_missing = data.params.missing == "learned" or choice.missing is not None
    answers = branches if counts_missing else chosen.splitter.answers(chosen.description)
    gain = None
    if has_plain_gain(data):
        gain = figure_text(split_gain(data, draft._version, position, answers))

    notes = [*dict.fromkeys(warnings), *_notes_on_subtrees(draft, position, chosen)]
    if any(not entry["rows"] for entry in of_training[:-1]):
        notes.append(tr("A branch would have no training rows."))
    return {
        "cuts": [as_json_number(cut) for cut in chosen.cuts],
        "branches": records,
        "remarks": _remarks_on_missing(chosen.description, bool((answers == NO_ANSWER).any())),
        "missingBranch": fixed_missing(chosen.description),
        "gain": gain,
        "significance": _significance_line(data, draft._search.significance(split, training.rows, training.shares)),
        "notes": notes,
    }


def _significance_line(data: DraftData, significance: Significance | None) -> str | None:
    if significance is None:
        return None
    figures = significance_text(significance)
    if isinstance(data.params.selection, CHAIDParams):
        return tr("These branches: {figures}", figures=figures)
    return tr("At any cut: {figures}", figures=figures)


def as_json_number(value: float) -> float:
    """JSON has no infinities, so the largest floats stand for them."""
    return value if math.isfinite(value) else float(np.nan_to_num(value))


def fixed_missing(split: NodeDescription) -> int | Literal["own"] | None:
    """The branch that takes a split's missing values, or None if they are shared or go by surrogates."""
    return None if split.surrogates or split.missing == "shared" else split.missing


def chosen_column(data: DraftData, own: NodeDescription | None, position: int | None) -> Column:
    """The column at a position that the page sent. None stands for the sum of the node's own test."""
    if position is None:
        if own is None or own.terms is None:
            raise InputError(tr("Choose a column to split on."))
        return Column(tr("the sum"))
    if not 0 <= position < len(data.schema.columns):
        raise InputError(tr("The table has no column {position}.", position=position))
    return data.schema.columns[position]


class _ChosenSplit:
    """A choice that has been read and checked. `description` is the split that `Draft.split` makes of `arguments`."""

    def __init__(self, draft: Draft[Any], node: int, choice: SplitChoice) -> None:
        data = draft._data
        version = draft._version
        position = version.position(node)
        version.check_unlocked(position)
        self._own = own_split(data, version, position)
        self._column = chosen_column(data, self._own, choice.column)
        self.splitter = NodeSplitter(data, draft._search, version, position)
        self.cuts = _read_cuts(data, choice.cuts or [], self._column)  # encoded, in the order in which they were sent
        self.arguments: dict[str, Any] = {} if choice.column is None else {"column": self._column.name}

        if (choice.cuts is None) == (choice.groups is None):
            raise InputError(tr("Give either at, for cuts, or groups, for categories."))
        missing = choice.missing
        if choice.groups is None:
            at = [plain_cut(cut, self._column) for cut in sorted(self.cuts)]
            self.arguments["at"] = at[0] if len(at) == 1 else at
            missing = missing if at else OWN
        else:
            self.arguments["groups"] = self._named_groups(choice.groups)
            missing = missing if len(choice.groups) > 1 else 1  # one group is split from all else
        self.description = self._with_missing(missing)
        build_split(self.description, data.schema)  # it checks what is left, such as the number of a branch
        if self._own is not None and not choice.keep:
            self.arguments["keep"] = [None] * self.description.n_branches

    def _named_groups(self, groups: list[list[int]]) -> list[list[Level]]:
        levels = self._column.levels
        if not all(0 <= code < len(levels) for codes in groups for code in codes):
            raise InputError(tr("The groups name a category that {name!r} does not have.", name=self._column.name))
        named = [[levels[code] for code in sorted(codes)] for codes in groups]
        has_all_in_two = len(groups) == 2 and sorted([*groups[0], *groups[1]]) == list(range(len(levels)))
        if not has_all_in_two or not groups[1]:
            return named
        own = self._own
        was_written_so = own is not None and own.column == self._column.name and (own.groups or [])[1:] == [[]]
        return named[:1] if was_written_so or len(groups[1]) > _SHORT_GROUP else named

    def _with_missing(self, missing: int | Literal["own"] | None) -> NodeDescription:
        """Without `missing`, `Draft.split` leaves them where they were if the column stays. That may not be meant."""
        column, at, groups = (self.arguments.get(name) for name in ("column", "at", "groups"))
        own = self._own
        if own is None or own.column != column or fixed_missing(own) is None:
            if missing is not None:
                self.arguments["missing"] = missing
            return self.splitter.given(column, at, groups, missing)

        with collecting_warnings(quietly=True):
            as_before = self.splitter.given(column, at, groups, None)
        if missing is None:
            missing = fixed_missing(self.splitter.completed(as_before, None))
        if missing is not None and (missing != as_before.missing or as_before.surrogates):
            self.arguments["missing"] = missing
        return self.splitter.given(column, at, groups, self.arguments.get("missing"))


def _read_cuts(data: DraftData, texts: list[str], column: Column) -> list[float]:
    if len(texts) >= MAX_BRANCHES:
        raise InputError(tr("A split can be given at most {limit:,} branches.", limit=MAX_BRANCHES))
    conventions = data.schema.conventions
    has_decimal_comma = conventions is not None and conventions.decimal == ","
    cuts = [read_cut(text, column, has_decimal_comma) for text in texts]
    if len(set(cuts)) < len(cuts):
        raise InputError(tr("Two cuts are at the same value. Move or remove one."))
    return cuts


def _branch_shares(data: DraftData, training: NodeRows, branches: Array, n_branches: int) -> Array:
    """Rows without an answer divide as the weight of the other training rows does."""
    weights = data.dataset.weights[training.rows] * training.shares
    known_weights = np.bincount(branches - NO_ANSWER, weights, n_branches + 1)[1:]
    if not known_weights.any():
        return np.full(n_branches, 1 / n_branches)
    return np.asarray(known_weights / known_weights.sum())


def _shortened(condition: str) -> str:
    if len(condition) <= _LONGEST_CONDITION:
        return condition
    half = _LONGEST_CONDITION // 2
    return f"{condition[:half]} … {condition[-half:]}"


def _remarks_on_missing(split: NodeDescription, is_missing_here: bool) -> list[str]:
    """What the conditions do not say."""
    if not is_missing_here or fixed_missing(split) is not None:
        return []
    if split.surrogates:
        return [tr("Missing values go by surrogate splits where they can.")]
    return [tr("Missing values are shared among the branches.")]


def _notes_on_subtrees(draft: Draft[Any], position: int, chosen: _ChosenSplit) -> list[str]:
    version = draft._version
    children = version.tree.children(position)
    if version.tree.is_leaf[children].all():
        return []
    kept = chosen.splitter.kept_branches(chosen.description, chosen.arguments.get("keep"))
    lost = [child for branch, child in enumerate(children) if branch not in kept and not version.tree.is_leaf[child]]
    if not lost:
        return []
    message = tr_plural(
        "The subtree of node {nodes} would be removed.",
        "The subtrees of the nodes {nodes} would be removed.",
        len(lost),
        nodes=listed(version.ids[lost].tolist()),
    )
    return [message]
