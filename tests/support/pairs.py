"""What the tests of pairs share: groups of learners, tables of expected refusals, and the search for English."""

import html
import re
from typing import NamedTuple

from support.every_learner import LEARNERS

ALL = set(LEARNERS)


def with_target(*targets):
    return {name for name, learner in LEARNERS.items() if learner.target in targets}


SURVIVAL = with_target("survival")
NUMBERS = with_target("amount", "count")
THREE_CLASSES = with_target("grades") - {"event"}
FORESTS = {"forest", "forest-event", "forest-amount", "sklearn-forest"}
RULE_SETS = {"rules", "boosted-rules"}
SEVERAL_TREES = FORESTS | {"boosting"}
ENSEMBLES = SEVERAL_TREES | RULE_SETS
TESTED = {"ctree", "ctree-amount", "chaid", "exhaustive", "chaid-amount", "logrank"}
OBLIQUE = {"oblique", "oblique-amount"}
MODEL_TREES = {"logistic", "linear"}
DISTILLED = {"distilled", "distilled-amount", "taught-survival"}
CONVERTED = {"sklearn-tree", "sklearn-forest"}


class Refusal(NamedTuple):
    outputs: list[str]
    learners: set[str]
    pattern: str  # of the reason and the fix, in English


def expected_refusal(refusals, name, output):
    """The pattern of the first refusal that lists this pair, or None if the pair must work."""
    return next((each.pattern for each in refusals if output in each.outputs and name in each.learners), None)


# Two words in a row, in small letters. Names of parameters, files and methods stand alone in Chinese text.
_ENGLISH = re.compile(r"(?<![-\w\\])[A-Za-z][a-z]+ [a-z]{2,}\b")
_CODE = re.compile(
    r"""<(script|style)\b.*?</\1>
    | \\documentclass.*?\\begin\{document}  # LaTeX's preamble
    | ^(digraph|flowchart|\ *style)\ [^\n]*  # the keywords of DOT and Mermaid
    | glasstree\ [a-z]+""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def english_in(text):
    """The English phrases that a person would read in a text, a page or a picture."""
    without_code = _CODE.sub("", text)
    return _ENGLISH.findall(html.unescape(re.sub(r"</?[a-zA-Z!?][^>]*>", "\n", without_code)))


def faults_of(outcome, refusal, language):
    """What is wrong with an `Outcome`, given the pattern of its expected refusal."""
    if outcome.is_refused != (refusal is not None):
        return [f"refused: {outcome.text}" if outcome.is_refused else "no longer refused"]
    if language == "zh":
        return english_in(outcome.text)
    return [f"another reason: {outcome.text}"] if refusal and not re.search(refusal, outcome.text) else []


class Outcome(NamedTuple):
    is_refused: bool
    text: str  # what a person reads: the result or the refusal, with any warnings
