"""The reason for a single tree's prediction: the path to a leaf, and what that leaf holds."""

import numpy as np

from glasstree.data.schema import Level
from glasstree.explain.contributions import row_contributions
from glasstree.explain.reasons import Detour, Route, TreeExplanation
from glasstree.language import join_sentences, tr, tr_noop
from glasstree.render.annotation_text import (
    decided_sentence,
    decision_sentences,
    hanging_lines,
    note_lines,
    notes_on_path,
    quoted,
)
from glasstree.render.formats.columns import MAX_COLUMN_WIDTH, align, wrap
from glasstree.render.formats.figures import percent_text
from glasstree.render.leaf_figures.intervals import IntervalFigures
from glasstree.render.leaves import LeafColumns
from glasstree.render.notes import KEPT_PREDICTIONS_NOTE
from glasstree.render.reasons.base import Reason, row_value_text
from glasstree.render.reasons.terms import amounts_by_term, replacement_notes, working_lines
from glasstree.render.wording.conditions import by_hand_mark, clause_pieces, clause_text
from glasstree.text import printable
from glasstree.tree.conditions import Relation
from glasstree.tree.model import Model
from glasstree.tree.wording import condition_text, level_text, teacher_text

_MAX_LISTED_ROUTES = 6
# Each is a whole clause, which becomes the `cause` of a sentence.
_CAUSES = {
    "missing": tr_noop("{column} is missing"),
    "new": tr_noop("{column} = {value} was not met in training"),
    "absent": tr_noop("{column} = {value} was not met at this node in training"),
    "unlisted": tr_noop("{column} = {value} is in none of the split's groups"),
}


class TreeReason(Reason):
    """Why a single tree gives one row its prediction. `Reason` describes the attributes."""

    def __init__(self, model: Model, columns: LeafColumns, explanation: TreeExplanation) -> None:
        super().__init__(model.task, columns.figures, explanation.values, explanation.decisions)
        self._model = model
        self._routes = explanation.routes  # the largest share of the row first
        self._row_values = explanation.row_values
        self._interval = explanation.interval
        self._visits = explanation.visits

    @property
    def leaves(self) -> dict[int, float]:
        return {route.leaf: route.share for route in self._routes}

    @property
    def name(self) -> str | None:
        return self._model.tree.annotation(self._main_leaf).name

    @property
    def decision(self) -> Level | None:
        return self._model.tree.annotation(self._main_leaf).decision

    @property
    def conditions(self) -> list[str]:
        return [clause_text(clause) for clause in self._routes[0].clauses]

    @property
    def notes(self) -> list[str]:
        return self._detour_notes(self._routes[0]) + self._replacement_notes(self._routes[0])

    @property
    def contributions(self) -> dict[str, float]:
        if self._model.has_formulas:
            return self.leaf_contributions[self._main_leaf]
        names = self._model.schema.names
        return self._by_name(row_contributions(self._model.tree, self._visits, len(names)), names)

    @property
    def leaf_contributions(self) -> dict[int, dict[str, float]]:
        schema = self._model.schema
        return {route.leaf: amounts_by_term(route.working, schema) for route in self._routes if route.working}

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self._interval is None else (float(self._interval[0]), float(self._interval[1]))

    @property
    def _main_leaf(self) -> int:
        return self._routes[0].leaf

    @property
    def _is_overridden(self) -> bool:
        return self._main_leaf in self._model.overrides

    def _prediction_text(self) -> str:
        return self._figures.decision(self._main_leaf) if self._is_overridden else super()._prediction_text()

    def _prediction_lines(self) -> list[str]:
        """Costs do not explain a prediction that was set by hand."""
        lines = [self._headline()] if self._is_overridden else super()._prediction_lines()
        if self.decision is not None:
            lines += hanging_lines(self._decision_text(), "", "  ")
        if self._interval is not None:
            intervals = IntervalFigures(self._model)
            lines.append(intervals.line(intervals.ends_text(self._interval)))
            if self._is_overridden:
                lines.append(tr("An amount that was set by hand does not move the range."))
        return lines

    def _decision_text(self) -> str:
        """A shared row's own prediction is a blend, and not that of its main leaf."""
        if len(self._routes) == 1:
            return decision_sentences(self._model, self._figures, self._main_leaf)
        if not self._is_overridden:
            return decided_sentence(quoted(self.decision))
        blend = self._figures.decisions_text(self._task.decide(self._values[None])[0])
        if self._model.has_formulas:
            overruled = tr("By their formulas, its leaves would predict {prediction}.", prediction=blend)
        else:
            overruled = tr("From their rows, its leaves would predict {prediction}.", prediction=blend)
        return join_sentences([decided_sentence(self._prediction_text()), overruled])

    def _explanation_lines(self) -> list[str]:
        lines = self._lines_of_routes()
        for note in notes_on_path(self._model.tree, self._main_leaf):
            lines += note_lines(tr("Note:"), note)
        return lines

    def _lines_of_routes(self) -> list[str]:
        routes = self._routes
        if len(routes) == 1:
            return self._route_lines(routes[0])

        lines = [tr("The row was shared among {n_leaves:,} leaves, which are blended.", n_leaves=len(routes))]
        for route in routes[:_MAX_LISTED_ROUTES]:
            lines.append(tr("{share} of it:", share=percent_text(route.share)))
            lines += [f"  {line}" for line in self._route_lines(route)]
        unlisted_routes = routes[_MAX_LISTED_ROUTES:]
        if unlisted_routes:
            share = percent_text(sum(route.share for route in unlisted_routes))
            lines.append(tr("{share} of it went to {n_leaves:,} more.", share=share, n_leaves=len(unlisted_routes)))
        return lines

    def _route_lines(self, route: Route) -> list[str]:
        lines = [*self._condition_lines(route), *self._detour_notes(route), *self._leaf_lines(route.leaf)]
        lines += self._annotation_lines(route.leaf)
        if route.working is not None:
            lines += self._replacement_notes(route)
            lines += working_lines(
                self._model, route.working, self._row_values, self._result_text(route.working.result)
            )
        return lines

    def _replacement_notes(self, route: Route) -> list[str]:
        return [] if route.working is None else replacement_notes(route.working, self._model.schema, self._row_values)

    def _result_text(self, result: float) -> str:
        """What one leaf's formula gives."""
        return self._figures.decisions_text(np.array([result]))

    def _annotation_lines(self, leaf: int) -> list[str]:
        annotation = self._model.tree.annotation(leaf)
        lines = []
        if annotation.name is not None:
            lines += hanging_lines(tr("The leaf is named {name}.", name=quoted(annotation.name)), "", "  ")
        if annotation.decision is None or len(self._routes) == 1:
            return lines
        if leaf == self._main_leaf:
            return [*lines, tr("The leaf's decision holds, since it is the row's main leaf.")]
        return [*lines, tr("The leaf's decision does not hold, since it is not the row's main leaf.")]

    def _condition_lines(self, route: Route) -> list[str]:
        """Each condition, with the row's own value beside it unless the condition already tells it."""
        rows = []
        for clause in route.clauses:
            lines = wrap(clause_pieces(clause, mark_by_hand=True), MAX_COLUMN_WIDTH)
            rows += [[line] for line in lines]
            value = self._row_values[clause.column.name]
            names_one_category = clause.named_category is not None
            if value is not None and not names_one_category:
                rows[-1].append(row_value_text(value))
        return align(rows, "<<")

    def _detour_notes(self, route: Route) -> list[str]:
        notes = [self._detour_note(detour) for detour in route.detours]
        return list(dict.fromkeys(notes))  # without repeats

    def _detour_note(self, detour: Detour) -> str:
        """What happened at a test that the row could not answer."""
        value = level_text(self._row_values[detour.name])
        cause = tr(_CAUSES[detour.cause], column=printable(detour.name), value=value)
        branch = condition_text(detour.taken)
        if detour.by_hand:
            if detour.taken.relation is Relation.MISSING:
                return tr("{cause}, so it took the branch that was made by hand for missing values", cause=cause)
            branch = f"{branch} {by_hand_mark()}"
        if detour.surrogate is not None:
            return tr(
                "{cause}, so the surrogate {surrogate} (it is {value}) sent it the way of {branch}",
                cause=cause,
                surrogate=condition_text(detour.surrogate),
                value=level_text(self._row_values[detour.surrogate.column.name]),
                branch=branch,
            )
        if detour.share is not None:
            share = percent_text(detour.share)
            return tr("{cause}, so {share} of it went the way of {branch}", cause=cause, share=share, branch=branch)
        return tr("{cause}, so it went the default way, with {branch}", cause=cause, branch=branch)

    def _leaf_lines(self, leaf: int) -> list[str]:
        model = self._model
        figures = self._figures
        if model.history.teaching is not None:
            teacher = teacher_text(model.history.teaching)
            return [figures.rows_sentence(leaf), tr("Its prediction was taught by {teacher}.", teacher=teacher)]
        if model.history.keeps_predictions:
            return [figures.rows_sentence(leaf), tr(KEPT_PREDICTIONS_NOTE)]
        if not model.tree.nodes["rows"][leaf] and leaf not in model.overrides and not model.has_formulas:
            sentence = tr(
                "Leaf {leaf} has no training rows, and predicts as its parent: {prediction}.",
                leaf=leaf,
                prediction=figures.decision(leaf),
            )
            return [sentence]

        lines = [figures.rows_sentence(leaf)]
        if model.constrained:
            constraint_sentence = figures.constraint_sentence(leaf)
            if constraint_sentence is not None:
                lines.append(constraint_sentence)
        return lines
