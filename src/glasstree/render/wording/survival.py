"""Times, relative risks and chances of survival in words. They read the same in every output."""

import math

from glasstree.data.schema import Target
from glasstree.language import tr, tr_context, tr_plural
from glasstree.render.formats.figures import count_text, number_text, percent_text
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import Survival
from glasstree.tree.wording import level_text

UNKNOWN = "–"  # a survival past the end of follow-up
_TIME_DIGITS = 4
_LEAST_RISK_WITH_TWO_DECIMALS = 0.01


def time_text(time: float) -> str:
    """An observed time, to four digits and without zeros at the end."""
    text = number_text(time, time, _TIME_DIGITS)
    return text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text


def shown_time_text(time: float) -> str:
    """A time at which survival is given. It is never rounded, so that no two of them read the same."""
    return f"{time:,}".removesuffix(".0")


def median_text(median: float) -> str:
    return tr_context("a median survival time", "not reached") if median == math.inf else time_text(median)


def median_phrase(median: float) -> str:
    return tr("median not reached") if median == math.inf else tr("median {time}", time=time_text(median))


def risk_text(risk: float) -> str:
    """Two decimals, or more for a small risk."""
    size = abs(risk)  # one that was set by hand may be any number
    return f"{risk:,.2f}" if size >= _LEAST_RISK_WITH_TWO_DECIMALS else number_text(risk, size, digits=2)


def events_text(n_events: float) -> str:
    return tr_plural("{count} event", "{count} events", round(n_events, 9), count=count_text(n_events))


def survival_text(survival: float) -> str:
    return UNKNOWN if math.isnan(survival) else percent_text(survival)


def survival_heading(time: float) -> str:
    return f"S({shown_time_text(time)})"


def event_text(target: Target) -> str:
    """Such as `status = died`."""
    assert target.duration is not None
    return f"{printable(target.name)} = {level_text(target.duration.event)}"


def risk_note(model: Model) -> str:
    target = model.task.targets[0]
    if model.history.teaching is not None:
        return tr(
            "A risk is the teacher's estimate of the relative hazard of {event}. It is less extreme than the leaf's "
            "own rows would give.",
            event=event_text(target),
        )
    return tr(
        "A risk is relative: the hazard of {event}, divided by that hazard in all training rows.",
        event=event_text(target),
    )


def curve_note(target: Target) -> str:
    assert target.duration is not None
    return tr(
        "S(t) is the Kaplan–Meier chance of no event by {time} = t, and the median is when that falls to 50%.",
        time=printable(target.duration.name),
    )


def growing_note(task: Survival) -> str:
    """What the working means by a row's target and weight."""
    if task.by_logrank:
        return tr(
            "The target is each row's log-rank score: its observed events, 1 or 0, minus those that its time would "
            "bring at the hazard of all rows."
        )
    return tr(
        "A row's expected events are those that its time would bring at the hazard of all rows. In a split, they "
        "multiply its weight, and its target is its observed events, 1 or 0, divided by them."
    )


def unknown_note() -> str:
    return tr("A dash stands for a time past the end of those rows' follow-up.")


def weights_note() -> str:
    return tr("Rows and events are true counts. Risks, medians and survival are by weight.")
