"""What a picture says of the edits by hand, other than on the cards: the key to their colour, and the notes."""

from collections.abc import Mapping

from glasstree.language import tr, tr_plural
from glasstree.render.annotation_text import Footnotes
from glasstree.render.picture.text_fitting import fitted_lines
from glasstree.text import printable
from glasstree.tree.tree import Tree

_MAX_FOOTNOTES = 12
_MAX_LINES_OF_FOOTNOTE = 4


class ShownAnnotations:
    """The annotations of the nodes in view. `shown` has each of those with its children in view."""

    def __init__(self, tree: Tree, shown: Mapping[int, range]) -> None:
        self._by_node = {node: annotation for node, annotation in tree.annotated.items() if node in shown}
        self._footnotes = Footnotes(tree)  # so that a note has the same number as in the printed tree
        self._has_splits = any(annotation.is_by_hand and shown[node] for node, annotation in self._by_node.items())
        self._has_decisions = any(annotation.decision is not None for annotation in self._by_node.values())

    def key_text(self) -> str | None:
        """What the colour of work by hand stands for, if the picture has any."""
        if self._has_splits and self._has_decisions:
            return tr("splits and decisions made by hand")
        if self._has_splits:
            return tr("splits made by hand")
        return tr("decisions made by hand") if self._has_decisions else None

    def note_number(self, node: int) -> int | None:
        return self._footnotes.number_at(node)

    def footnote(self, node: int) -> str | None:
        """A node's note in full, with its number."""
        number = self.note_number(node)
        if number is None:
            return None
        text = printable(" ".join(str(self._by_node[node].note).split()))
        return tr("Note {number:,}: {text}", number=number, text=text)

    def footnote_lines(self, size: float, width: float) -> list[str]:
        """The first notes, broken into lines and cut short if they are long."""
        by_number = {self.note_number(node) or 0: self.footnote(node) for node in self._by_node}
        footnotes = [footnote for _, footnote in sorted(by_number.items()) if footnote is not None]
        lines = []
        for footnote in footnotes[:_MAX_FOOTNOTES]:
            lines += fitted_lines(footnote, size, width, max_lines=_MAX_LINES_OF_FOOTNOTE)
        n_left_out = len(footnotes) - _MAX_FOOTNOTES
        if n_left_out > 0:
            lines.append(tr_plural("{n:,} more note is not listed.", "{n:,} more notes are not listed.", n_left_out))
        return lines
