"""Clauses in words. A clause is all the conditions on one column that lead to a node, merged into one."""

from collections.abc import Iterable

from glasstree.data.values import decode_value
from glasstree.explain.clauses import Clause
from glasstree.language import tr
from glasstree.text import printable
from glasstree.tree.conditions import Condition, Relation
from glasstree.tree.wording import answer_pieces, conjunction_separator, level_text, or_missing

_MAX_SHORT_LIST = 3  # Up to this many categories are always listed, even if "not in" would be shorter.


def clause_text(clause: Clause, mark_missing: bool = False) -> str:
    """Such as `30 < age ≤ 45`. With `mark_missing`, it says so if missing values meet the clause too."""
    return " ".join(clause_pieces(clause, mark_missing))


def conjunction_text(clauses: Iterable[Clause], mark_missing: bool = False) -> str:
    """Such as `30 < age ≤ 45 and town = Leeds`. It is empty if there are no clauses."""
    return conjunction_separator().join(clause_text(clause, mark_missing) for clause in clauses)


def clause_pieces(clause: Clause, mark_missing: bool = False) -> list[str]:
    """`clause_text`, in pieces between which a line may break."""
    column = clause.column
    name = printable(column.name)
    if not clause.known:
        if clause.missing:
            return [tr("{column} is missing", column=name)]
        return [tr("{column} is neither known nor missing", column=name)]

    pieces = answer_pieces(_main_condition(clause))
    pieces[0] = f"{name} {pieces[0]}"
    if clause.levels is None and clause.at_most is not None and clause.above is not None:
        lower_bound = level_text(decode_value(column, clause.above))
        pieces[0] = f"{lower_bound} < {pieces[0]}"
    if mark_missing and clause.missing and column.has_missing:
        pieces[-1] = or_missing(pieces[-1])
    return pieces


def _main_condition(clause: Clause) -> Condition:
    """The condition that follows the column's name. Of an interval, that is the upper bound."""
    column = clause.column
    if clause.levels is not None:
        n_included = len(clause.levels)
        if n_included > _MAX_SHORT_LIST and 0 < len(column.levels) - n_included < n_included:
            excluded = tuple(category for category in column.levels if category not in clause.levels)
            return Condition(column, Relation.NOT_IN, levels=excluded)
        included = tuple(sorted(clause.levels, key=column.codes.__getitem__))
        return Condition(column, Relation.IN, levels=included)
    if clause.at_most is not None:
        return Condition(column, Relation.AT_MOST, threshold=clause.at_most)
    if clause.above is not None:
        return Condition(column, Relation.ABOVE, threshold=clause.above)
    return Condition(column, Relation.KNOWN)
