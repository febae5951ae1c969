"""What is said of a tree that was changed by hand: each edit, and the scores that such a tree can honestly have."""

from dataclasses import dataclass, replace

from glasstree.errors import listed
from glasstree.language import join_sentences, tr, tr_context, tr_noop, tr_plural
from glasstree.render.formats.document import as_html
from glasstree.render.formats.notebook import without_mathjax
from glasstree.render.wording.event_summary import auc_text
from glasstree.render.wording.summary import score_line
from glasstree.tree.history import CHECKPOINTS, Edit, Editing
from glasstree.tree.model import Model
from glasstree.tree.tasks.score import Score
from glasstree.tree.wording import conjunction_separator, value_text, written_text

_OF_WHOLE_TREE = {
    "start": tr_noop("Started from a fitted tree."),
    "cut": tr_noop("Cut the tree with prune."),
    "refresh": tr_noop("Kept the tests, and counted the tree on new rows."),
}
_OF_NODE = {
    "split": tr_noop("Split {node} into {branches}."),
    "merge": tr_noop("Merged branches of {node}, which leaves {branches}."),
    "grow": tr_noop("Grew the tree below {node}."),
    "graft": tr_noop("Grafted a subtree at {node}."),
    "prune": tr_noop("Made a leaf of {node}."),
    "lock": tr_noop("Locked {node}."),
    "unlock": tr_noop("Unlocked {node}."),
    "name": tr_noop("Named {node} “{value}”."),
    "decide": tr_noop("Set the decision of {node} to “{value}”."),
    "note": tr_noop("Noted at {node}: {value}"),
}
_REMOVALS = {
    "name": tr_noop("Removed the name of {node}."),
    "decide": tr_noop("Removed the decision of {node}."),
    "note": tr_noop("Removed the note at {node}."),
}


def edit_text(edit: Edit) -> str:
    """One entry of the log, as a sentence."""
    if edit.action in _OF_WHOLE_TREE:
        return tr(_OF_WHOLE_TREE[edit.action])
    if edit.action == "round_thresholds":
        return tr_plural(
            "Rounded the thresholds, which moved {n:,} training row.",
            "Rounded the thresholds, which moved {n:,} training rows.",
            edit.rows_moved,
        )
    conditions = conjunction_separator().join(map(written_text, edit.conditions))
    node = f"[{conditions}]" if conditions else tr_context("in a sentence", "the root")
    value = edit.arguments.get("text", edit.arguments.get("decision"))
    message = _OF_NODE[edit.action]
    if edit.action in _REMOVALS and value is None:
        message = _REMOVALS[edit.action]
    elif edit.action == "merge" and not edit.branches:
        message = _OF_NODE["prune"]
    branches = listed(map(written_text, edit.branches), show="[{}]".format)
    return tr(message, node=node, branches=branches, value=value_text(value))


def editing_note(model: Model) -> str | None:
    """That the tree was edited, with its scores."""
    editing = model.history.editing
    if editing is None:
        return None
    lines = []
    n_edits = count_edits(editing)
    if n_edits and not editing.is_only_rounding:
        lines.append(tr_plural("The tree has {n:,} edit by hand.", "The tree has {n:,} edits by hand.", n_edits))
    actions = [edit.action for edit in editing.edits]
    if "refresh" in actions:
        lines.append(tr("Its tests were kept, and its figures are of the rows that it was refreshed on."))
    if actions[-1:] == ["round_thresholds"]:
        lines.append(edit_text(editing.edits[-1]))
    return "\n".join(filter(None, [join_sentences(lines), scores_text(model)])) or None


def count_edits(editing: Editing) -> int:
    return sum(edit.action not in CHECKPOINTS for edit in editing.edits)


def scores_text(model: Model) -> str:
    """The scores on the training and validation rows, and how far to trust them. It is empty if there are none."""
    editing = model.history.editing
    if editing is None or editing.training is None:
        return ""
    lines = _score_lines(model, editing.training, tr("the training rows"))
    if editing.validation is not None:
        lines += _score_lines(model, editing.validation, tr("the validation rows"))
        caveat = tr("If the validation rows guided the edits, their figure is somewhat optimistic too.")
    elif count_edits(editing) and not editing.is_only_rounding:
        caveat = tr(
            "That is optimistic, and choices made by hand cannot be cross-validated. Score the tree on other rows too."
        )
    else:
        caveat = tr("That is optimistic, since the leaves were estimated on those rows. Score the tree on others too.")
    return "\n".join([*lines, caveat])


def _score_lines(model: Model, score: Score, rows: str) -> list[str]:
    """With an event the ranking is what counts, and the decisions matter only if costs or the user set them."""
    if model.task.event is None or score.auc is None or score.ks is None:
        return [score_line(score, rows)]
    auc = auc_text(score.auc, score.auc_standard_error)
    lines = [tr("On {rows}: {auc}, KS {ks:.2f}.", rows=rows, auc=auc, ks=score.ks)]
    if model.task.costs is not None or model.overrides:
        lines.append(score_line(replace(score, auc=None), rows))
    return lines


@dataclass(frozen=True, repr=False)
class Scores:
    """The scores of a draft, which its `scores` returns. It prints as sentences that say which rows each is of.

    Attributes
    ----------
    training : Score
        The score on the rows that the tree is counted on, which is optimistic. It has the attributes of an `Estimate`,
        such as `score`, `standard_error`, `r2` and `auc`, but for `validation`.
    validation : Score or None
        The same on `X_val` and `y_val`, if the draft has them. It is somewhat optimistic too if they guided the edits.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> draft = CARTClassifier().edit([[0.5], [1.5]], ["no", "yes"], X_val=[[0.7], [1.1]], y_val=["no", "no"])
    >>> _ = draft.split(0, at=1, column="x0")
    >>> scores = draft.scores()
    >>> scores.training.score, scores.validation.score
    (1.0, 0.5)
    """

    training: Score
    validation: Score | None
    _text: str

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return without_mathjax(as_html(self._text.split("\n")))
