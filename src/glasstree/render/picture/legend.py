"""The legend below a picture."""

from glasstree.explain.fallbacks import Fallbacks
from glasstree.language import join_items, tr
from glasstree.render.node_formulas import reading_notes
from glasstree.render.notes import KEPT_PREDICTIONS_NOTE, costs_note
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.leaf_styles import MAX_NAME_WIDTH, MAX_NOTE_WIDTH, LegendEntry
from glasstree.render.picture.shapes import BADGE_SIZE, BY_HAND, FAINT, Box, Card, Label, missing_value_badge
from glasstree.render.picture.text_fitting import fitted_line, text_width
from glasstree.render.wording.significance import significance_notes
from glasstree.render.wording.survival import event_text
from glasstree.text import printable
from glasstree.tree.layout import SHARED
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.wording import teacher_text

_FONT_SIZE = 12
_ROW_HEIGHT = 20
_FOOTNOTE_HEIGHT = 17
_ROW_PADDING = 2  # above the symbols of a row
_BASELINE = 11  # below the top of those symbols
_ENTRY_SPACING = 14
_SYMBOL_SPACING = 5


def legend_card(model: Model, cards: Cards, width: float) -> Card:
    """The targets' names, the entries in rows, and any notes. Unlike other cards, it is measured from its top left."""
    title = fitted_line(_title(model.task), _FONT_SIZE, MAX_NAME_WIDTH, bold=True)
    card = Card(height=_ROW_HEIGHT)
    card.shapes.append(Label(0, _ROW_PADDING + _BASELINE, title, _FONT_SIZE, bold=True, centred=False))
    x = text_width(title, _FONT_SIZE, bold=True) + _ENTRY_SPACING

    for entry in legend_entries(model, cards, width):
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

    for line in cards.annotations.footnote_lines(_FONT_SIZE, max(width, MAX_NOTE_WIDTH)):
        card.shapes.append(Label(0, card.height + _ROW_PADDING + _BASELINE, line, _FONT_SIZE, centred=False))
        card.width = max(card.width, text_width(line, _FONT_SIZE))
        card.height += _FOOTNOTE_HEIGHT
    return card


def _title(task: Task) -> str:
    if task.has_durations:
        return tr("time until {event}", event=event_text(task.targets[0]))
    return join_items(printable(target.name) for target in task.targets)


def legend_entries(model: Model, cards: Cards, width: float = MAX_NOTE_WIDTH) -> list[LegendEntry]:
    entries = cards.leaf_style.legend_entries() + _model_entries(model, width)
    by_hand = cards.annotations.key_text()
    if by_hand is not None:
        entries.append(LegendEntry(by_hand, BY_HAND))
    return entries


def _model_entries(model: Model, width: float) -> list[LegendEntry]:
    """The entries that do not depend on the task."""
    entries = []
    if len(model.tree) > 1:
        entries += _missing_value_entries(model)
        entries.append(LegendEntry(tr("Line width shows rows.")))
    if model.task.costs is not None:
        entries.append(LegendEntry(costs_note(model), max_width=max(width, MAX_NOTE_WIDTH)))
    if model.history.teaching is not None:
        teacher = teacher_text(model.history.teaching)
        entries.append(LegendEntry(tr("Predictions taught by {teacher}; rows are real.", teacher=teacher)))
    if model.history.keeps_predictions:
        entries.append(LegendEntry(tr(KEPT_PREDICTIONS_NOTE), max_width=max(width, MAX_NOTE_WIDTH)))
    if model.constrained:
        entries.append(LegendEntry(tr("Predictions are held to monotonic constraints.")))
    return entries + [LegendEntry(note) for note in notes_on_tests(model) + reading_notes(model)]


def notes_on_tests(model: Model) -> list[str]:
    """Those of the printed tree, but for the first, which says where the printed tree has its tests."""
    notes = significance_notes(model)
    return [tr("Each p-value is adjusted for multiple testing."), *notes[1:]] if notes else []


def _missing_value_entries(model: Model) -> list[LegendEntry]:
    """In an edited tree, some nodes may share missing values while others have a branch for them."""
    tree = model.tree
    is_shared = tree.nodes["fallback"][~tree.is_leaf] == SHARED
    if is_shared.all():
        return [LegendEntry(tr("Missing values are shared among the branches."))]
    if model.missing == "surrogate" and Fallbacks(model).by_surrogates.any():
        entries = [LegendEntry(tr("missing values that no surrogate settles"), has_badge=True)]
    else:
        entries = [LegendEntry(tr("missing or new values"), has_badge=True)]
    if is_shared.any():
        entries.append(LegendEntry(tr("Where no branch takes them, they are shared.")))
    return entries
