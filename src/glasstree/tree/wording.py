"""Values and conditions in words. They read the same in every output."""

import datetime as dt
import re

from glasstree.data.schema import Column, Target
from glasstree.data.values import decode_value
from glasstree.language import tr, tr_context
from glasstree.text import printable
from glasstree.tree.conditions import Combination, Condition, Relation, WrittenCondition
from glasstree.tree.history import EVENT_TEACHER, FOREST_TEACHER, Teaching

_NEEDS_QUOTES = re.compile(r"^$|^\s|\s$|[,{}]")


def value_text(value: object) -> str:
    """A value in full: a number reads back as the same float."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, dt.timedelta) and value < dt.timedelta():
        return f"-({-value})"
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        return f"{value.replace(tzinfo=None)} UTC"
    return printable(value)


def level_text(level: object) -> str:
    """A category, quoted if it could be taken for several or none."""
    text = value_text(level)
    return f"“{text}”" if isinstance(level, str) and _NEEDS_QUOTES.search(text) else text


def name_pieces(column: Column) -> list[str]:
    """A column's name, in pieces between which a line may break. A sum has one for each term."""
    return list(column.pieces) if isinstance(column, Combination) else [printable(column.name)]


def written(condition: Condition) -> WrittenCondition:
    category = condition.named_category
    if category is not None:
        return WrittenCondition(condition.column.name, Relation.IN, (level_text(category),))
    cuts = [cut for cut in (condition.lower, condition.threshold) if cut is not None]
    values = [decode_value(condition.column, cut) for cut in cuts] or condition.levels
    return WrittenCondition(condition.column.name, condition.relation, tuple(map(level_text, values)))


def answer_pieces(condition: Condition) -> list[str]:
    """A condition without its column, such as `≤ 5` or `in {a, b}`, in pieces between which a line may break."""
    return _answer_pieces(written(condition))


def _answer_pieces(condition: WrittenCondition) -> list[str]:
    _, relation, values = condition
    if relation in (Relation.AT_MOST, Relation.ABOVE):
        return [f"{relation} {values[0]}"]
    if relation is Relation.BETWEEN:
        return [f"{Relation.ABOVE} {values[0]}{conjunction_separator()}{Relation.AT_MOST} {values[1]}"]
    if relation is Relation.MISSING:
        return [tr_context("after a column's name", "is missing")]
    if relation is Relation.KNOWN:
        return [tr_context("after a column's name", "is known")]
    if len(values) == 1:
        sign = "=" if relation is Relation.IN else "≠"
        return [f"{sign} {values[0]}"]
    if relation is Relation.IN:
        sign = tr_context("before a set of categories", "in")
    else:
        sign = tr_context("before a set of categories", "not in")
    pieces = [f"{value}," for value in values] or [""]
    pieces[0] = f"{sign} {{" + pieces[0]
    pieces[-1] = pieces[-1].removesuffix(",") + "}"
    return pieces


def condition_text(condition: Condition) -> str:
    return written_text(written(condition))


def written_text(condition: WrittenCondition) -> str:
    return printable(" ".join([condition.column, *_answer_pieces(condition)]))


def or_missing(condition: str) -> str:
    """A condition, or its last piece, with the mark that missing values meet it too."""
    return tr("{condition} (or missing)", condition=condition)


def conjunction_separator() -> str:
    """What stands between two conditions that both hold."""
    return tr_context("two conditions", "{first} and {second}", first="", second="")


def teacher_text(teaching: Teaching) -> str:
    """The name of a distilled tree's teacher. Only those of the built-in teachers are translated."""
    name = teaching.teacher
    return tr(name) if name in (FOREST_TEACHER, EVENT_TEACHER) else printable(name)


def predicted_name(target: Target) -> str:
    """What a prediction is of: the target, with an exposure its rate, or the risk of a survival time's event."""
    if target.duration is not None:
        return tr("relative risk")
    name = printable(target.name)
    return name if target.exposure is None else tr("rate of {target}", target=name)
