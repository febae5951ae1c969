"""The annotations of an edited tree and its log of edits, to and from a model file."""

from typing import Any

from msgspec.structs import asdict

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.format import DamageError
from glasstree.tree.annotations import Annotation, Origin
from glasstree.tree.conditions import Relation, WrittenCondition
from glasstree.tree.history import Edit, Editing, Graft
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.tree import Tree

_LISTS_OF_CONDITIONS = ("conditions", "branches")
_N_VALUES = {Relation.AT_MOST: 1, Relation.ABOVE: 1, Relation.BETWEEN: 2, Relation.MISSING: 0, Relation.KNOWN: 0}


def annotations_to_file(tree: Tree) -> list[file.Annotation]:
    saved = []
    for node, annotation in tree.annotated.items():
        fields: dict[str, Any] = vars(annotation) | {"origin": annotation.origin.value}
        saved.append(file.Annotation(node, **fields))
    return saved


def editing_to_file(editing: Editing | None) -> file.Editing | None:
    if editing is None:
        return None
    edits = []
    for edit in editing.edits:
        fields: dict[str, Any] = vars(edit) | {"grafts": tuple(file.Graft(*graft) for graft in edit.grafts)}
        for name in _LISTS_OF_CONDITIONS:
            fields[name] = tuple(
                file.Condition(column, relation.value, values) for column, relation, values in fields[name]
            )
        edits.append(file.Edit(**fields))
    return file.Editing(edits, _score_to_file(editing.training), _score_to_file(editing.validation), editing.has_counts)


def _score_to_file(score: Score | None) -> file.Score | None:
    return None if score is None else file.Score(**vars(score))


def read_annotations(saved: list[file.Annotation], task: Task) -> dict[int, Annotation]:
    by_node = {}
    for annotation in saved:
        decision = annotation.decision
        if decision is not None and not isinstance(decision, str) and task.encode_decision(decision) is None:
            raise DamageError(tr("a decision is neither a prediction nor text"))
        fields: dict[str, Any] = asdict(annotation) | {"origin": Origin(annotation.origin)}
        node = fields.pop("node")
        by_node[node] = Annotation(**fields)
    if len(by_node) < len(saved):
        raise DamageError(tr("a node has two annotations"))
    return by_node


def check_annotations(by_node: dict[int, Annotation], n_children: Array) -> None:
    """`n_children` is by node of the one tree."""
    for node, annotation in by_node.items():
        if node >= len(n_children):
            raise DamageError(tr("an annotation's node does not exist"))
        fitting = annotation.for_split(annotation.origin) if n_children[node] else annotation.for_leaf()
        if annotation != fitting:
            raise DamageError(tr("the annotation of node {node} does not suit that kind of node", node=node))


def read_editing(saved: file.Editing, task: Task) -> Editing:
    edits = []
    for edit in saved.edits:
        fields: dict[str, Any] = asdict(edit) | {
            "grafts": tuple(Graft(graft.path, graft.nodes) for graft in edit.grafts)
        }
        for name in _LISTS_OF_CONDITIONS:
            fields[name] = tuple(map(_read_condition, fields[name]))
        edits.append(Edit(**fields))
    training = read_score(saved.training, task)
    validation = read_score(saved.validation, task)
    return Editing(tuple(edits), training, validation, saved.has_counts)


def _read_condition(saved: file.Condition) -> WrittenCondition:
    relation = Relation(saved.relation)
    if len(saved.values) != _N_VALUES.get(relation, len(saved.values)):
        raise DamageError(tr("a condition of the log of edits has the wrong number of values"))
    return WrittenCondition(saved.column, relation, saved.values)


def read_score(saved: file.Score | None, task: Task) -> Score | None:
    if saved is None:
        return None
    is_of_classes = saved.measure in ("accuracy", "cost")
    if is_of_classes != task.has_probabilities or task.encode_decision(saved.baseline_answer) is None:
        raise DamageError(tr("a score does not suit the targets"))
    return Score(**asdict(saved))
