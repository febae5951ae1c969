"""Clauses in words. A clause is all the conditions on one column that lead to a node, merged into one."""

from collections.abc import Iterable

from glasstree.data.values import decode_value
from glasstree.explain.clauses import Clause, Passage, TreeConditions
from glasstree.explain.fallbacks import Fallbacks
from glasstree.language import tr, tr_noop
from glasstree.text import printable
from glasstree.tree.conditions import Condition, Relation
from glasstree.tree.model import Model
from glasstree.tree.wording import answer_pieces, conjunction_separator, level_text, or_missing

_MAX_SHORT_LIST = 3  # Up to this many categories are always listed, even if "not in" would be shorter.
# A branch for missing values may lie below a split that sends only some of them its way.
_MISSING_TEXTS = {
    Passage.WHOLE: tr_noop("{column} is missing"),
    Passage.IN_PART: tr_noop("{column} is missing (a share of each such row)"),
    Passage.BY_SURROGATES: tr_noop("{column} is missing (if surrogates send it here)"),
}


def clause_text(clause: Clause, mark_missing: bool = False, mark_by_hand: bool = False) -> str:
    """Such as `30 < age ≤ 45`.

    With `mark_missing`, it says so if missing values meet the clause too, and with `mark_by_hand` if a person made it.
    """
    return " ".join(clause_pieces(clause, mark_missing, mark_by_hand))


def conjunction_text(clauses: Iterable[Clause], mark_missing: bool = False, mark_by_hand: bool = False) -> str:
    """Such as `30 < age ≤ 45 and town = Leeds`. It is empty if there are no clauses."""
    return conjunction_separator().join(clause_text(clause, mark_missing, mark_by_hand) for clause in clauses)


def rule_texts(model: Model, nodes: Iterable[int], mark_by_hand: bool = True) -> list[str]:
    """The conjunction that leads to each of some nodes, with its marks. It is empty for the root."""
    conditions = TreeConditions(model.tree, model.schema)
    marks_missing = Fallbacks(model).has_fixed_branches
    texts: dict[int, str] = {}  # by the identity of a clause, which a node shares with most of those below it
    rules = []
    for node in nodes:
        clauses = conditions.clauses_of(node).values()
        for clause in clauses:
            if id(clause) not in texts:
                texts[id(clause)] = clause_text(clause, marks_missing, mark_by_hand)
        rules.append(conjunction_separator().join(texts[id(clause)] for clause in clauses))
    return rules


def clause_pieces(clause: Clause, mark_missing: bool = False, mark_by_hand: bool = False) -> list[str]:
    """`clause_text`, in pieces between which a line may break."""
    pieces = _value_pieces(clause, mark_missing)
    if mark_by_hand and clause.has_hand_splits:
        pieces.append(tr("(partly by hand)") if clause.has_grown_splits else by_hand_mark())
    return pieces


def by_hand_mark() -> str:
    """What follows the condition of a split that was made by hand."""
    return tr("(by hand)")


def _value_pieces(clause: Clause, mark_missing: bool) -> list[str]:
    column = clause.column
    name = printable(column.name)
    if not clause.known:
        if clause.passage is Passage.NEVER:
            return [tr("{column} is neither known nor missing", column=name)]
        return [tr(_MISSING_TEXTS[clause.passage if mark_missing else Passage.WHOLE], column=name)]
    takes_missing = mark_missing and clause.passage is Passage.WHOLE
    if takes_missing and clause.is_contradictory:
        return [tr("{column} is missing", column=name)]

    condition = _main_condition(clause)
    pieces = answer_pieces(condition)
    pieces[0] = f"{name} {pieces[0]}"
    if condition.relation is Relation.AT_MOST and clause.above is not None:
        lower_bound = level_text(decode_value(column, clause.above))
        pieces[0] = f"{lower_bound} < {pieces[0]}"
    if takes_missing and column.has_missing:
        pieces[-1] = or_missing(pieces[-1])
    return pieces


def _main_condition(clause: Clause) -> Condition:
    """The condition that follows the column's name. Of an interval, that is the upper bound."""
    column = clause.column
    if clause.named_category is not None:
        return Condition(column, Relation.IN, levels=(clause.named_category,))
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
