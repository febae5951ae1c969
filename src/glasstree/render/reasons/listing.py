"""The reasons for several rows, as a notebook shows them."""

from typing import Any, SupportsIndex, overload

from glasstree.language import tr_plural
from glasstree.render.formats.notebook import preformatted_html
from glasstree.render.reasons.base import Reason

_MAX_DISPLAYED = 20


class ReasonList(list[Reason]):
    """A list whose first reasons are displayed as paragraphs, each after its index. So is a slice of it."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Reason: ...

    @overload
    def __getitem__(self, index: slice) -> "ReasonList": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Reason | ReasonList":
        if isinstance(index, slice):
            return ReasonList(super().__getitem__(index))
        return super().__getitem__(index)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._displayed_text())

    def _repr_html_(self) -> str:
        return preformatted_html(self._displayed_text())

    def _displayed_text(self) -> str:
        paragraphs = [f"[{index}] {reason}" for index, reason in enumerate(self[:_MAX_DISPLAYED])]
        n_hidden = len(self) - len(paragraphs)
        if n_hidden:
            paragraphs.append(tr_plural("… and {n:,} more reason.", "… and {n:,} more reasons.", n_hidden))
        return "\n\n".join(paragraphs) or "[]"
