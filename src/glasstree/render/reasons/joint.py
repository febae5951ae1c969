"""The reason for a prediction that several trees or rules make together."""

from glasstree.explain.votes import EnsembleExplanation
from glasstree.language import tr, tr_plural
from glasstree.render.formats.columns import align
from glasstree.render.leaves import leaf_figures
from glasstree.render.reasons.base import Reason, row_value_text
from glasstree.render.wording.conditions import clause_text
from glasstree.render.wording.rates import RateWording
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

_MAX_LISTED_COLUMNS = 8


class JointReason(Reason):
    """Why a forest, boosted trees or a rule set give one row its prediction. `Reason` describes the attributes."""

    def __init__(self, model: Model, explanation: EnsembleExplanation, wording: RateWording | None) -> None:
        """`wording` is that of the model's event, if it has one."""
        # The figures only write the prediction here, so any of the trees would do.
        super().__init__(model.task, leaf_figures(model.member(0)), explanation.values, explanation.decisions)
        self._model = model
        self._explanation = explanation
        self._summaries = task_summaries(model.task)
        self._wording = wording

    @property
    def conditions(self) -> list[str]:
        conditions = []
        for rule in self._explanation.fired:
            if rule.label == self._decisions[0]:
                conditions += [clause_text(clause) for clause in rule.clauses]
        return list(dict.fromkeys(conditions))  # without repeats

    @property
    def rules(self) -> list[int]:
        return [rule.number for rule in self._explanation.fired]

    @property
    def contributions(self) -> dict[str, float]:
        if self._explanation.contributions is None:
            return {}
        return self._by_name(self._explanation.contributions, self._model.schema.names)

    def _headline(self) -> str:
        if self._wording is None:
            return super()._headline()
        return self._event_headline(self._wording, self._values[self._explained_position])

    def _explanation_lines(self) -> list[str]:
        return self._rule_lines() if self._model.is_rule_set else self._contribution_lines()

    def _rule_lines(self) -> list[str]:
        explanation = self._explanation
        if not explanation.fired:
            return [tr("It meets no rule, so it gets the default class.")]
        classes = self._task.targets[0].classes
        lines = []
        for rule in sorted(explanation.fired, key=lambda rule: -rule.confidence):
            vote = tr(
                "Rule {number} votes {confidence:.3f} for {class_name}",
                number=rule.number,
                confidence=rule.confidence,
                class_name=level_text(classes[rule.label]),
            )
            lines.append(vote)
            rows = []
            for clause in rule.clauses:
                value = explanation.row_values[clause.column.name]
                rows.append([clause_text(clause), row_value_text(value)])
            lines += [f"  {line}" for line in align(rows, "<<")]
        return lines

    def _contribution_lines(self) -> list[str]:
        """A sum that starts at the roots' prediction and ends at the row's."""
        explanation = self._explanation
        summaries = self._summaries
        assert explanation.mean_of_roots is not None
        contributions = self.contributions
        largest = max((abs(contribution) for contribution in contributions.values()), default=0.0)

        is_weighted = self._model.weighting.is_used or self._model.history.boosted
        start_label = tr("all training rows, by weight") if is_weighted else tr("all training rows")
        start = self._term_text(explanation.mean_of_roots[self._explained_position], largest)
        rows = [[start_label, start]]
        for label, contribution in self._labelled_terms(contributions):
            text = self._term_text(contribution, largest)
            rows.append([label, text if text.startswith("-") else f"+{text}"])
        if self._wording is not None:  # The trees' votes would speak of the predicted class, and not of the event.
            total = self._wording.percent(self._values[self._explained_position])
            total_label = tr("probability of {class_name}", class_name=self._wording.name)
            return align([*rows, [total_label, total]], "<>")

        lines = align(rows, "<>")
        votes = summaries.votes_sentence(explanation.n_agreeing, len(self._model.trees))
        if votes is not None:
            lines.append(votes)
        return lines

    def _term_text(self, value: float, largest_contribution: float) -> str:
        if self._wording is None:
            return self._summaries.contribution_text(value, largest_contribution)
        return f"{value:z.{self._wording.decimals}%}"

    def _labelled_terms(self, contributions: dict[str, float]) -> list[tuple[str, float]]:
        """The largest contributions, each labelled with the row's value, and then the total of the others."""
        names = list(contributions)
        terms = []
        for name in names[:_MAX_LISTED_COLUMNS]:
            value = self._explanation.row_values[name]
            if value is None:
                label = tr("{column} is missing", column=printable(name))
            else:
                label = f"{printable(name)} = {level_text(value)}"
            terms.append((label, contributions[name]))
        unlisted_names = names[_MAX_LISTED_COLUMNS:]
        if unlisted_names:
            total = sum(contributions[name] for name in unlisted_names)
            label = tr_plural("{n:,} other column", "{n:,} other columns", len(unlisted_names))
            terms.append((label, total))
        return terms
