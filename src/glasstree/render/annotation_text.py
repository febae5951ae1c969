"""The names, decisions and notes of an edited tree in words, for its text, its rules, its reasons and its segments."""

from collections.abc import Iterable

from rich.cells import cell_len, chop_cells

from glasstree.language import join_sentences, tr
from glasstree.render.formats.columns import wrap_text
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_PAGE_WIDTH = 110
_MIN_TEXT_WIDTH = 30


def quoted(text: object) -> str:
    """The quotes show where a user's own words end."""
    return f"“{printable(text)}”"


def decision_sentences(model: Model, figures: LeafFigures, leaf: int) -> str:
    """What was decided by hand for a leaf, and what its rows say. It is empty if nothing was decided."""
    decision = model.tree.annotation(leaf).decision
    if decision is None:
        return ""
    if leaf in model.overrides:
        return join_sentences([decided_sentence(figures.decision(leaf)), figures.overruled_sentence(leaf)])
    if model.has_formulas:
        prediction = tr("The leaf still predicts by its formula.")
    else:
        prediction = tr("The leaf still predicts {prediction}.", prediction=figures.decision(leaf))
    return join_sentences([decided_sentence(quoted(decision)), prediction])


def decided_sentence(decision: str) -> str:
    return tr("Decided by hand: {decision}.", decision=decision)


def shared_rows_note(model: Model) -> str | None:
    """Blending does not apply to what was decided by hand."""
    if not (model.has_decisions and model.tree.shares_rows):
        return None
    return tr("A decision by hand holds for a shared row if its leaf has the largest share of that row.")


def hanging_lines(text: str, first_margin: str, margin: str) -> list[str]:
    """Text of any length in lines that fit the page. Its own line breaks are kept."""
    width = max(_PAGE_WIDTH - cell_len(first_margin), _MIN_TEXT_WIDTH)
    lines = []
    for paragraph in text.strip().splitlines():
        for line in wrap_text(printable(paragraph), width):
            lines += chop_cells(line, width) or [""]  # A single word can be wider than the page.
    first_line, *further_lines = lines or [""]
    return [first_margin + first_line, *((margin + line).rstrip(" ") for line in further_lines)]


def note_lines(heading: str, note: str) -> list[str]:
    """A note after its heading, with its further lines under its first."""
    margin = f"{heading} "
    return hanging_lines(note, margin, " " * cell_len(margin))


class Footnotes:
    """A tree's notes, numbered depth first. Nodes with the same note share its number."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._note_by_node = {node: own.note for node, own in tree.annotated.items() if own.note is not None}
        self._number_by_note: dict[str, int] = {}
        for node in tree.depth_first() if self._note_by_node else ():
            if node in self._note_by_node:
                self._number_by_note.setdefault(self._note_by_node[node], len(self._number_by_note) + 1)

    def __bool__(self) -> bool:
        return bool(self._note_by_node)

    def number_at(self, node: int) -> int | None:
        note = self._note_by_node.get(node)
        return None if note is None else self._number_by_note[note]

    def numbers_on_path(self, leaf: int) -> list[int]:
        return sorted(self._number_by_note[note] for note in notes_on_path(self._tree, leaf))

    def lines(self, numbers: Iterable[int] | None = None) -> list[str]:
        """The notes with these numbers, or all of them."""
        wanted = set(self._number_by_note.values() if numbers is None else numbers)
        lines = []
        for note, number in self._number_by_note.items():
            if number in wanted:
                lines += note_lines(tr("Note {number}:", number=number), note)
        return lines


def notes_on_path(tree: Tree, leaf: int) -> list[str]:
    """The notes that concern a leaf's rows: its own, and then those of the nodes above it. None is repeated."""
    notes = []
    node = leaf
    while tree.annotated and node >= 0:
        notes.append(tree.annotation(node).note)
        node = int(tree.parents[node])
    return [note for note in dict.fromkeys(notes) if note is not None]


def annotation_columns(model: Model, leaves: Iterable[int]) -> dict[str, list[object]]:
    """The `name`, `decision` and `note` of each leaf, or None. A column of which the model has nothing is left out."""
    tree = model.tree
    columns: dict[str, list[object]] = {}
    leaves = list(leaves)
    if model.has_names:
        columns["name"] = [tree.annotation(leaf).name for leaf in leaves]
    if model.has_decisions:
        columns["decision"] = [tree.annotation(leaf).decision for leaf in leaves]
    if any(annotation.note is not None for annotation in tree.annotated.values()):
        columns["note"] = ["\n".join(notes_on_path(tree, leaf)) or None for leaf in leaves]
    return columns
