"""A subtree as plain data, in the names and values of the table. The log of edits and `Draft.graft` use this form.

The nodes come depth first, as they are printed. A split on age, whose second branch is split again, is this:

    [{"column": "age", "at": [30], "missing": 0},
        {},
        {"column": "town", "groups": [["A"], ["B"]], "missing": 1},
            {},
            {}]
"""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from glasstree.data.schema import Column, Kind, Level, Schema, as_level, column_position
from glasstree.editing.data import blank_record
from glasstree.editing.values import category_code, checked_text, encode_cuts, encode_groups, plain_cut
from glasstree.errors import InputError, listed
from glasstree.language import tr
from glasstree.model_file.format import MAX_TERMS, Index, Share
from glasstree.traverse.grafting import Replacement
from glasstree.tree.annotations import NO_ANNOTATION, Annotation, Origin
from glasstree.tree.building import (
    NodeRecord,
    Split,
    SplitTest,
    Surrogate,
    build_tree,
    interval_test,
    level_test,
    linear_test,
    split_reader,
    threshold_test,
)
from glasstree.tree.history import Graft
from glasstree.tree.layout import BY_VALUE, INTERVALS, LEVELS, LINEAR, NO_ANSWER, SHARED
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

OWN: Literal["own"] = "own"  # as the place of missing values: a last branch that takes nothing else
_MAX_AMOUNT = 1e100

Missing = Index | Literal["own", "shared"]


class _Part(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class TermDescription(_Part):
    column: str
    coefficient: float
    importance: Share
    category: Level | None = None


class TestDescription(_Part):
    """It has a `column` with `at` or `groups`, or else `terms` with `at`."""

    column: str | None = None
    terms: Annotated[list[TermDescription], Meta(min_length=1, max_length=MAX_TERMS)] | None = None
    at: list[Level] | None = None
    groups: list[list[Level]] | None = None
    other: Index | None = None  # the group of the categories that are not listed. Without it, they go as missing ones

    @property
    def n_answers(self) -> int:
        return len(self.groups) if self.groups is not None else len(self.at or ()) + 1


class SurrogateDescription(TestDescription, kw_only=True):
    below: Index = 0
    above: Index = 0
    agreement: Share
    adjusted: Share


class NodeDescription(TestDescription):
    """A leaf has no test."""

    missing: Missing | None = None
    surrogates: list[SurrogateDescription] = []
    origin: Origin = Origin.GROWN
    name: str | None = None
    decision: Level | None = None
    note: str | None = None
    locked: bool = False
    keep: Index | None = None  # a leaf with this stands for the subtree that was on that branch of the replaced node

    @property
    def is_leaf(self) -> bool:
        return self.column is None and self.terms is None

    @property
    def n_branches(self) -> int:
        return 0 if self.is_leaf else self.n_answers + (self.missing == OWN)


def as_plain(nodes: list[NodeDescription]) -> list[dict[str, Any]]:
    return list(msgspec.to_builtins(nodes))


def from_plain(nodes: Any) -> list[NodeDescription]:
    try:
        return msgspec.convert(nodes, list[NodeDescription])
    except msgspec.ValidationError as error:
        raise InputError(tr("The nodes do not describe a subtree: {cause}.", cause=error)) from error


# Describing.


def describe_subtrees(tree: Tree, schema: Schema, tops: list[int]) -> list[list[NodeDescription]]:
    split_of = split_reader(tree)

    def describe(node: int) -> NodeDescription:
        split = split_of(node)
        description = NodeDescription() if split is None else describe_split(split, schema)
        return structs.replace(description, **vars(tree.annotation(node)))

    return [[describe(node) for node in tree.depth_first(top)] for top in tops]


def whole_tree(tree: Tree, schema: Schema) -> Graft:
    (nodes,) = describe_subtrees(tree, schema, [0])
    return Graft((), as_plain(nodes))


def describe_split(split: Split, schema: Schema) -> NodeDescription:
    n_branches = len(split.children)
    has_missing_branch = split.has_missing_branch
    missing: Missing = "shared" if split.fallback == SHARED else split.fallback
    surrogates = []
    for test, below, above, agreement, adjusted in split.surrogates:
        fields = _test_fields(test, schema, n_branches)
        fields |= {"below": below, "above": above, "agreement": min(agreement, 1.0), "adjusted": min(adjusted, 1.0)}
        surrogates.append(SurrogateDescription(**fields))
    fields = _test_fields(split.test, schema, n_branches - has_missing_branch)
    return NodeDescription(**fields, missing=OWN if has_missing_branch else missing, surrogates=surrogates)


def _test_fields(test: SplitTest, schema: Schema, n_groups: int) -> dict[str, Any]:
    column = schema.columns[test.column]
    if test.kind == LEVELS:
        groups: list[list[Level]] = [[] for _ in range(n_groups)]
        for code, branch in test.levels:
            groups[branch].append(column.levels[code])
        return {"column": column.name, "groups": groups, "other": None if test.other == NO_ANSWER else test.other}

    cuts = test.cuts if test.kind == INTERVALS else [cut for cut in [test.threshold] if cut < math.inf]
    if test.kind != LINEAR:
        return {"column": column.name, "at": [plain_cut(cut, column) for cut in cuts]}
    terms = []
    for coefficient, importance, position, code in test.terms:
        column = schema.columns[position]
        term = TermDescription(column=column.name, coefficient=coefficient, importance=min(importance, 1.0))
        terms.append(term if code == BY_VALUE else structs.replace(term, category=column.levels[code]))
    return {"terms": terms, "at": [plain_cut(cut, Column("")) for cut in cuts]}


def with_depths(nodes: list[NodeDescription]) -> Iterator[tuple[NodeDescription, int]]:
    """Each node and its depth. It refuses a list that is not exactly one subtree."""
    waiting = [0]  # the depths of the nodes that must still come, the next one last
    for node in nodes:
        if not waiting:
            raise InputError(tr("The nodes are more than the branches of their splits. Remove the last ones."))
        depth = waiting.pop()
        waiting += [depth + 1] * node.n_branches
        yield node, depth
    if waiting:
        raise InputError(tr("The nodes are fewer than the branches of their splits. Give {{}} for each leaf."))


# Building. Everything is checked here, because the kernels check no index.


def build_subtree(nodes: list[NodeDescription], schema: Schema, task: Task, old_children: range) -> Replacement:
    """The subtree, not yet counted. `old_children` are those of the node that it replaces, which `keep` refers to."""
    records: list[NodeRecord] = []
    ancestors: list[tuple[list[int], int]] = []  # by depth: the children so far, and how many there will be
    for position, (node, depth) in enumerate(with_depths(nodes)):
        del ancestors[depth:]
        share = 1.0
        if ancestors:
            siblings, n_siblings = ancestors[-1]
            siblings.append(position)
            share = 1 / n_siblings
        children: list[int] = []
        ancestors.append((children, node.n_branches))
        split = None if node.is_leaf else build_split(node, schema)._replace(children=children)
        records.append(blank_record(task, share)._replace(split=split, annotation=_annotation(node, task)))
    subtree = build_tree(records)

    kept: dict[int, int] = {}
    for position, node in zip(subtree.depth_first(), nodes, strict=True):
        if node.keep is None:
            continue
        is_free_branch = node.keep < len(old_children) and old_children[node.keep] not in kept.values()
        if not is_free_branch or not node.is_leaf or position == 0:
            message = tr(
                "keep must name branches of the old split, each at most once, and that has {n_branches}.",
                n_branches=len(old_children),
            )
            raise InputError(message)
        kept[position] = old_children[node.keep]
    return Replacement(subtree, kept)


def _annotation(node: NodeDescription, task: Task) -> Annotation:
    name = checked_text("name", node.name)
    note = checked_text("note", node.note)
    annotation = Annotation(name, checked_decision(node.decision, task), note, node.origin, node.locked)
    annotation = annotation.for_leaf() if node.is_leaf else annotation.for_split(node.origin)
    return NO_ANNOTATION if annotation == NO_ANNOTATION else annotation


def checked_decision(decision: Any, task: Task) -> Level | None:
    """A class or an amount, as the model would predict it, or else the text of an action."""
    if decision is None:
        return None
    level = as_level(decision)
    encoded = task.encode_decision(level)
    classes = task.targets[0].classes
    if encoded is not None and classes:
        return classes[int(encoded)]
    if encoded is not None and task.has_durations and encoded <= 0:
        raise InputError(tr("A relative risk must be above 0, not {value!r}.", value=decision))
    if encoded is not None and abs(encoded) <= _MAX_AMOUNT:
        return encoded
    if isinstance(decision, str):
        return checked_text("decision", decision)
    if len(task.targets) > 1:
        message = tr("With several targets, a decision must be the text of an action, not {value!r}.", value=decision)
    elif classes:
        message = tr(
            "A decision must be one of the classes {classes}, or the text of an action, not {value!r}.",
            classes=listed(classes),
            value=decision,
        )
    else:
        message = tr("A decision must be a finite number, or the text of an action, not {value!r}.", value=decision)
    raise InputError(message)


def build_split(node: NodeDescription, schema: Schema) -> Split:
    n_branches = node.n_branches
    if n_branches < 2:
        raise InputError(tr('A split needs two branches or more. Give a cut, another group, or missing="own".'))

    def branch(number: Any) -> int:
        if not isinstance(number, int) or not 0 <= number < node.n_answers:
            message = tr(
                'The split has the branches 0 to {last}, so {value!r} is none of them. Use one of those, or "own" for '
                "missing values.",
                last=node.n_answers - 1,
                value=number,
            )
            raise InputError(message)
        return number

    if node.missing == OWN:
        fallback = n_branches - 1
        if node.groups is not None:
            branch(node.other)  # or else the last branch would take categories too
    else:
        fallback = SHARED if node.missing == "shared" else branch(node.missing)

    surrogates = []
    for surrogate in node.surrogates:
        if surrogate.terms is not None or (surrogate.groups is None and surrogate.n_answers != 2):
            raise InputError(tr("A surrogate must have one column, with one cut or with groups."))
        test = _build_test(surrogate, schema, branch, is_binary=True)
        sides = branch(surrogate.below), branch(surrogate.above)
        surrogates.append(Surrogate(test, *sides, surrogate.agreement, surrogate.adjusted))
    return Split(_build_test(node, schema, branch, n_branches == 2), range(n_branches), fallback, surrogates)


def _build_test(test: TestDescription, schema: Schema, branch: Callable[[Any], int], is_binary: bool) -> SplitTest:
    """`branch` checks the number of a branch."""
    if (test.at is None) == (test.groups is None):
        raise InputError(tr("Give either at, for cuts, or groups, for categories."))
    if test.terms is not None:
        cuts = encode_cuts(test.at, Column(tr("the sum")))
        if not is_binary:
            raise InputError(tr("A test on a sum has two branches. Give one cut, and send missing values down one."))
        return linear_test([_build_term(term, schema) for term in test.terms], cuts[0] if cuts else math.inf)

    position = column_position(schema.names, test.column, "column")
    column = schema.columns[position]
    if test.groups is None:
        cuts = encode_cuts(test.at, column)
        if is_binary:
            return threshold_test(position, cuts[0] if cuts else math.inf)
        if cuts[0] == -math.inf:
            raise InputError(tr("Only a split in two can have a cut at minus infinity."))
        return interval_test(position, cuts)

    if column.kind is Kind.ORDERED:
        raise InputError(tr("{name!r} is ordered, so it is split by cuts. Give at.", name=column.name))
    groups = encode_groups(test.groups, column)
    other = NO_ANSWER if test.other is None else branch(test.other)
    if len(groups) == 1 and other == 0:  # it only parts known from missing values
        return level_test(position, [], other)
    levels = sorted((code, branch(number)) for number, codes in enumerate(groups) for code in codes)
    if not levels:
        raise InputError(tr("The groups name no category. Give at least one."))
    return level_test(position, levels, other)


def _build_term(term: TermDescription, schema: Schema) -> tuple[float, float, int, int]:
    position = column_position(schema.names, term.column, "terms")
    column = schema.columns[position]
    code = BY_VALUE if term.category is None else category_code(term.category, column)
    if not math.isfinite(term.coefficient) or (code == BY_VALUE and column.kind is not Kind.NUMBER):
        raise InputError(tr("A term needs a finite coefficient, and a numeric column or a category."))
    return term.coefficient, term.importance, position, code
