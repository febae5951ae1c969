"""Each segment's rule in words, with what becomes of rows that lack a value."""

from collections.abc import Iterable

from glasstree.explain.clauses import Clause, Passage, TreeConditions
from glasstree.explain.fallbacks import Fallbacks
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.language import join_items, join_sentences, tr, tr_noop
from glasstree.render.wording.conditions import rule_texts
from glasstree.text import printable
from glasstree.tree.conditions import Combination
from glasstree.tree.model import Model

_MISSING_VALUE_NOTES = {
    "learned": tr_noop("A row with a missing value or a new category goes to the one segment that takes such rows."),
    "surrogate": tr_noop(
        "A row with a missing value or a new category goes where similar tests on other columns (surrogates) send it, "
        "so it may be in a segment whose rule it does not meet."
    ),
    "fractional": tr_noop(
        "A row with a missing value or a new category is shared among the segments that it could belong to, so counts "
        "may be fractions. AUC and deciles count each part in its own segment."
    ),
}
_PASSAGE_TEXTS = {
    Passage.WHOLE: tr_noop("Takes rows that lack: {columns}."),
    Passage.IN_PART: tr_noop("Takes a part of each row that lacks: {columns}."),
    Passage.BY_SURROGATES: tr_noop("Surrogates decide for rows that lack: {columns}."),
    Passage.NEVER: tr_noop("Takes no row that lacks: {columns}."),
}


def leaf_rules(model: Model, leaves: list[int], mark_by_hand: bool = True) -> list[str]:
    """The conditions are those of `to_rules`."""
    return [rule or tr("always") for rule in rule_texts(model, leaves, mark_by_hand)]


def missing_values_texts(segmentation: Segmentation) -> list[str]:
    """For each segment, whether rows that lack a tested column come to it."""
    model = segmentation.model
    conditions = TreeConditions(model.tree, model.schema)
    fallbacks = Fallbacks(model)
    by_segment = [conditions.clauses_of(leaf).values() for leaf in segmentation.leaves.tolist()]
    if fallbacks.exceptions:
        return [_passages_text(clauses) for clauses in by_segment]
    return [_missing_values_text(clauses, fallbacks.usual) for clauses in by_segment]


def missing_values_note(segmentation: Segmentation) -> str:
    fallbacks = Fallbacks(segmentation.model)
    note = tr(_MISSING_VALUE_NOTES[fallbacks.usual])
    if fallbacks.usual == "fractional" and segmentation.model.task.has_durations:
        note = tr(
            "A row with a missing value or a new category is shared among the segments that it could belong to, so "
            "counts may be fractions. The concordance of the training rows counts each part in its own segment."
        )
    if not fallbacks.exceptions:
        return note
    return join_sentences([note, tr("But some splits were edited to treat such rows otherwise, as the tree shows.")])


def _passages_text(clauses: Iterable[Clause]) -> str:
    """For a tree whose splits differ in their methods, a sentence for each way in which some columns are treated."""
    passage_by_name: dict[str, Passage] = {}
    for clause in clauses:
        for name in _needed_columns(clause):
            passage_by_name[name] = max(passage_by_name.get(name, Passage.WHOLE), clause.passage)
    sentences = []
    for passage, message in _PASSAGE_TEXTS.items():
        names = [name for name, own_passage in passage_by_name.items() if own_passage is passage]
        if names:
            sentences.append(tr(message, columns=join_items(names)))
    return join_sentences(sentences) or tr("Takes every row.")


def _missing_values_text(clauses: Iterable[Clause], method: str) -> str:
    is_taken_by_name: dict[str, bool] = {}
    for clause in clauses:
        for name in _needed_columns(clause):
            is_taken_by_name[name] = is_taken_by_name.get(name, True) and clause.missing
    if not is_taken_by_name:
        return tr("Takes every row.")
    tested = join_items(is_taken_by_name)
    taken = join_items(name for name, is_taken in is_taken_by_name.items() if is_taken)

    if method == "fractional":
        return tr("Takes a part of each row that lacks: {columns}.", columns=tested)
    if method == "surrogate":
        if taken:
            return tr("Surrogates decide. If they cannot, takes rows that lack: {columns}.", columns=taken)
        return tr("Surrogates decide. If they cannot, the row goes elsewhere.")
    if taken:
        return tr("Takes rows that lack: {columns}.", columns=taken)
    return tr("Takes no row that lacks a column of its rule.")


def _needed_columns(clause: Clause) -> list[str]:
    """The columns without which the clause has no answer. In a sum, the term of a missing category is just 0."""
    column = clause.column
    if isinstance(column, Combination):
        return [printable(term.column.name) for term in column.terms if term.level is None]
    return [printable(column.name)]
