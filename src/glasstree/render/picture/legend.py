"""The legend below a picture."""

from glasstree.language import join_items, tr, tr_noop
from glasstree.render.notes import costs_note
from glasstree.render.picture.leaf_styles import MAX_NAME_WIDTH, MAX_NOTE_WIDTH, LeafStyle, LegendEntry
from glasstree.render.picture.shapes import BADGE_SIZE, FAINT, Box, Card, Label, missing_value_badge
from glasstree.render.picture.text_fitting import fitted_line, text_width
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.wording import teacher_text

_FONT_SIZE = 12
_ROW_HEIGHT = 20
_ROW_PADDING = 2  # above the symbols of a row
_BASELINE = 11  # below the top of those symbols
_ENTRY_SPACING = 14
_SYMBOL_SPACING = 5

_MISSING_VALUE_TEXTS = {
    "learned": tr_noop("missing or new values"),
    "surrogate": tr_noop("missing values that no surrogate settles"),
    "fractional": tr_noop("Missing values are shared among the branches."),
}


def legend_card(model: Model, leaf_style: LeafStyle, width: float) -> Card:
    """The targets' names and then the entries, in rows. Unlike other cards, it is measured from its top left corner."""
    targets = join_items(printable(target.name) for target in model.task.targets)
    title = fitted_line(targets, _FONT_SIZE, MAX_NAME_WIDTH, bold=True)
    card = Card(height=_ROW_HEIGHT)
    card.shapes.append(Label(0, _ROW_PADDING + _BASELINE, title, _FONT_SIZE, bold=True, centred=False))
    x = text_width(title, _FONT_SIZE, bold=True) + _ENTRY_SPACING

    for entry in leaf_style.legend_entries() + _model_entries(model, width):
        text = entry.text
        if entry.max_width is not None:
            text = fitted_line(text, _FONT_SIZE, entry.max_width)
        has_symbol = entry.has_badge or entry.colour is not None
        symbol_width = BADGE_SIZE + _SYMBOL_SPACING if has_symbol else 0
        label_width = text_width(text, _FONT_SIZE)
        if x + symbol_width + label_width > width:
            x = 0
            card.height += _ROW_HEIGHT

        top = card.height - _ROW_HEIGHT + _ROW_PADDING
        if entry.has_badge:
            card.shapes += missing_value_badge(x, top)
        elif entry.colour is not None:
            card.shapes.append(Box(x, top, BADGE_SIZE, BADGE_SIZE, fill=entry.colour, radius=3))
        card.shapes.append(Label(x + symbol_width, top + _BASELINE, text, _FONT_SIZE, FAINT, centred=False))
        x += symbol_width + label_width + _ENTRY_SPACING
        card.width = max(card.width, x - _ENTRY_SPACING)
    return card


def _model_entries(model: Model, width: float) -> list[LegendEntry]:
    """The entries that do not depend on the task."""
    entries = []
    if len(model.tree) > 1:
        missing_values = tr(_MISSING_VALUE_TEXTS[model.missing])
        entries.append(LegendEntry(missing_values, has_badge=model.missing != "fractional"))
        entries.append(LegendEntry(tr("Line width shows rows.")))
    if model.task.costs is not None:
        entries.append(LegendEntry(costs_note(model), max_width=max(width, MAX_NOTE_WIDTH)))
    if model.history.teaching is not None:
        teacher = teacher_text(model.history.teaching)
        entries.append(LegendEntry(tr("Predictions taught by {teacher}; rows are real.", teacher=teacher)))
    if model.constrained:
        entries.append(LegendEntry(tr("Predictions are held to monotonic constraints.")))
    return entries
