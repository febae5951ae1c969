"""Write the Python reference pages from the docstrings. `make reference` runs it.

The estimators share most of their parameters and methods, so each of those is described once, with the names of the
estimators that have it. A page is built as a list of blocks, which are paragraphs, lists or headings in Markdown.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from numpydoc.docscrape import NumpyDocString, Parameter
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import glasstree as gt
from glasstree.estimators.base.draft import Draft
from glasstree.estimators.base.stability_result import Stability
from glasstree.estimators.comparing import Comparison
from glasstree.estimators.fits.scoring import Estimate
from glasstree.render.edits import Scores
from glasstree.render.reasons import Reason
from glasstree.render.working.steps import Steps
from glasstree.tree.formula_view import Formula
from glasstree.tree.significance import Significance
from glasstree.tree.survival_curve import SurvivalCurve
from glasstree.tree.view import Node

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- docs/make_reference.py writes this page from the docstrings. Edit those, and run it again. -->"

FUNCTION_MODULES = (gt, gt.datasets, gt.measures, gt.plots, gt.distributed)
# Users do not make these.
RESULT_CLASSES = (
    Node,
    Significance,
    SurvivalCurve,
    Formula,
    Reason,
    Steps,
    Comparison,
    Estimate,
    Stability,
    Draft,
    Scores,
    gt.datasets.ExampleTable,
)
LIST_SECTIONS = ("Parameters", "Other Parameters", "Returns", "Raises", "Warns")
TEXT_SECTIONS = ("Warnings", "Notes", "References")


# Finding the public names


def public_objects(module: ModuleType, is_wanted: Callable[[Any], bool]) -> list[Any]:
    objects = [getattr(module, name) for name in module.__all__]
    return [item for item in objects if is_wanted(item)]


def is_estimator_class(item: Any) -> bool:
    return inspect.isclass(item) and issubclass(item, BaseEstimator)


def is_exception_class(item: Any) -> bool:
    return inspect.isclass(item) and issubclass(item, Exception)


ESTIMATOR_CLASSES = public_objects(gt, is_estimator_class)
ESTIMATORS = [cls for cls in ESTIMATOR_CLASSES if not inspect.isabstract(cls)]


def member_names(cls: type) -> list[str]:
    """The public methods and properties that glasstree defines. Those that scikit-learn adds are left out."""
    names = set()
    for base in cls.__mro__:
        if not base.__module__.startswith("glasstree."):
            continue
        for name, member in vars(base).items():
            is_public = not name.startswith("_") and not name.endswith("_request")
            if is_public and hasattr(member, "__get__"):
                names.add(name)
    return sorted(names)


# Turning one docstring into Markdown


def parse(item: Any) -> NumpyDocString:
    return NumpyDocString(inspect.getdoc(item) or "")


def paragraphs(lines: Iterable[str]) -> list[str]:
    parts = "\n".join(lines).split("\n\n")
    return [part.strip("\n") for part in parts if part.strip()]


def bullet(label: str, blocks: list[str]) -> str:
    """A list item, which starts with its label and goes on with any blocks."""
    body = "\n\n".join(blocks)
    text = f"{label}: {body}" if body else label
    return "- " + textwrap.indent(text, "  ").lstrip()


def entry_bullet(entry: Parameter) -> str:
    """A list item for a parameter, a return value or an error. The last two usually have a type but no name."""
    if not entry.name:
        return bullet(f"`{entry.type}`", paragraphs(entry.desc))
    label = f"`{entry.name}` ({entry.type})" if entry.type else f"`{entry.name}`"
    return bullet(label, paragraphs(entry.desc))


def summary(item: Any) -> list[str]:
    docstring = parse(item)
    return paragraphs(docstring["Summary"]) + paragraphs(docstring["Extended Summary"])


def list_sections(item: Any) -> list[str]:
    docstring = parse(item)
    blocks = []
    for title in LIST_SECTIONS:
        if docstring[title]:
            bullets = "\n".join(entry_bullet(entry) for entry in docstring[title])
            blocks.append(f"**{title}**\n\n{bullets}")
    return blocks


def text_sections(item: Any) -> list[str]:
    docstring = parse(item)
    blocks = []
    for title in TEXT_SECTIONS:
        if docstring[title]:
            blocks.append(f"**{title}**")
            blocks += paragraphs(docstring[title])
    return blocks


def signature(function: Any) -> str:
    """The call as a user writes it, without `self` and without type annotations."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty))
    arguments = str(inspect.Signature(parameters)).replace(repr(1 / 3), "1/3")
    return f"`{function.__name__}{arguments}`"


def describe_callable(item: Any) -> list[str]:
    return [signature(item), *summary(item), *list_sections(item), *text_sections(item)]


def example(item: Any) -> list[str]:
    """The doctest of one object, to open a page with. Showing them all would double the pages' length."""
    blocks = []
    for paragraph in paragraphs(parse(item)["Examples"]):
        is_code = paragraph.startswith(">>>")
        blocks.append(f"```pycon\n{paragraph}\n```" if is_code else paragraph)
    return blocks


def methods_of(cls: type) -> dict[str, list[str]]:
    """The description of each method, by name."""
    members = {name: getattr(cls, name) for name in member_names(cls)}
    return {name: describe_callable(member) for name, member in members.items() if inspect.isfunction(member)}


def attributes_of(cls: type) -> dict[str, list[str]]:
    """The description of each attribute, by name. A property's own docstring is fuller than its class's, so it wins."""
    attributes = {}
    for entry in parse(cls)["Attributes"]:
        attributes[entry.name] = [*paragraphs(entry.desc), f"Type: {entry.type}."]
    for name in member_names(cls):
        member = getattr(cls, name)
        if inspect.isfunction(member):
            continue
        blocks = summary(member)
        for entry in parse(member)["Returns"]:
            blocks += paragraphs([f"Type: {entry.type}.", *entry.desc])
        attributes[name] = blocks
    return attributes


def parameters_of(estimator: type) -> dict[str, list[str]]:
    """The description of each parameter, by name. The names and defaults come from the signature."""
    entries = {entry.name: entry for entry in parse(estimator)["Parameters"]}
    parameters = {}
    for name, parameter in inspect.signature(estimator).parameters.items():
        default = repr(parameter.default).replace("'", '"')
        facts = f"Default: `{default}`."
        if name in entries:
            type_name = entries[name].type.partition(", default")[0]
            parameters[name] = [*paragraphs(entries[name].desc), f"Type: {type_name}. {facts}"]
        else:
            parameters[name] = [facts]
    return parameters


# Describing once what several estimators share


def name_estimators(estimators: list[type]) -> str:
    """A short name for a set of estimators, such as "all classifiers"."""
    if estimators == ESTIMATORS:
        return "all estimators"
    if estimators == [cls for cls in ESTIMATORS if issubclass(cls, ClassifierMixin)]:
        return "all classifiers"
    if estimators == [cls for cls in ESTIMATORS if issubclass(cls, RegressorMixin)]:
        return "all regressors"
    others = [cls for cls in ESTIMATORS if cls not in estimators]
    if 2 * len(others) < len(estimators):
        return "all estimators except " + ", ".join(f"`{cls.__name__}`" for cls in others)
    return ", ".join(f"`{cls.__name__}`" for cls in estimators)


def merge(descriptions: dict[type, list[str]]) -> list[str]:
    """Join several estimators' descriptions of one thing, without repeating the blocks that they share.

    A block that they all have is given as it is. Any other goes into a quotation that names the estimators that it is
    for. So `max_features` gets one explanation, followed by a quotation for each of its two defaults.
    """
    placed: list[tuple[int, str]] = []
    quoted: dict[str, dict[str, int]] = {}  # for each set of estimators, their blocks and the position of each
    for blocks in descriptions.values():
        identical = [estimator for estimator, other in descriptions.items() if other == blocks]
        for position, block in enumerate(blocks):
            sharing = [estimator for estimator, other in descriptions.items() if block in other]
            if len(sharing) == len(descriptions):
                placed.append((position, block))
                continue
            # Pulling out a block that only a few of them share would scatter their descriptions.
            is_usual = 3 * len(sharing) > 2 * len(descriptions)
            audience = name_estimators(sharing if is_usual else identical)
            quoted.setdefault(audience, {}).setdefault(block, position)

    for audience, positions in quoted.items():
        text = "\n\n".join([f"**For {audience}:**", *positions])
        quotation = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
        placed.append((min(positions.values()), quotation))

    in_order = [block for _, block in sorted(placed, key=lambda pair: pair[0])]
    return list(dict.fromkeys(in_order))


def shared_entries(describe: Callable[[type], dict[str, list[str]]]) -> list[str]:
    """A heading and one merged description for each name that `describe` finds in any estimator."""
    descriptions_by_name: dict[str, dict[type, list[str]]] = {}
    for estimator in ESTIMATORS:
        for name, description in describe(estimator).items():
            descriptions_by_name.setdefault(name, {})[estimator] = description

    blocks = []
    for name, descriptions in sorted(descriptions_by_name.items()):
        blocks.append(f"### `{name}`")
        blocks.append(f"*Available in {name_estimators(list(descriptions))}.*")
        blocks += merge(descriptions)
    return blocks


# The pages


def estimators_page() -> list[str]:
    blocks = ["# Estimators", *example(gt.CARTClassifier)]
    blocks.append(
        "This page describes each estimator, and then [their parameters](#parameters) in alphabetical order. All "
        "parameters are passed by keyword. The [overview](python.md) compares the estimators, and "
        "[Methods and attributes](methods.md) says what they can do."
    )
    blocks.append("## The estimator classes")
    for cls in ESTIMATOR_CLASSES:
        blocks += [f"### `{cls.__name__}`", *summary(cls), *text_sections(cls)]
        if inspect.isabstract(cls):
            blocks += example(cls)  # its description refers to the example
    return [*blocks, "## Parameters", *shared_entries(parameters_of)]


def methods_page() -> list[str]:
    blocks = ["# Methods and attributes", *example(gt.CARTClassifier.predict)]
    blocks.append(
        "These are the methods of the [estimators](estimators.md), and the [attributes](#attributes) that they have "
        "once they are fitted. They also inherit scikit-learn's usual methods, such as `get_params`."
    )
    blocks += ["## Methods", *shared_entries(methods_of)]
    return [*blocks, "## Attributes", *shared_entries(attributes_of)]


def pruning_page() -> list[str]:
    blocks = ["# Pruning methods", *example(gt.pruning.CostComplexity)]
    blocks.append(
        "These classes are in `glasstree.pruning`. Pass one as an estimator's `pruning`, as "
        "[Prune a tree](../how-to/prune.md) shows."
    )
    for cls in public_objects(gt.pruning, inspect.isclass):
        blocks += [f"## `{cls.__name__}`", *describe_callable(cls)]
    return blocks


def functions_page() -> list[str]:
    blocks = ["# Functions"]
    blocks.append(
        "This page lists the functions of each public module. For example, `measures.gain` gives the information gain "
        "of a split. Here the outlook divides the 14 days of the tennis table into sunny, overcast and rainy days, and "
        "each pair counts the days with and without play:"
    )
    blocks += example(gt.measures.gain)
    for module in FUNCTION_MODULES:
        blocks.append(f"## `{module.__name__}`")
        for function in public_objects(module, inspect.isfunction):
            blocks += [f"### `{function.__name__}`", *describe_callable(function)]
    return blocks


def results_page() -> list[str]:
    blocks = ["# Results and errors", *example(Node)]
    blocks.append("Methods and functions return the objects on this page. You do not create them yourself.")
    for cls in RESULT_CLASSES:
        blocks += [f"## `{cls.__name__}`", *summary(cls)]
        for name, description in attributes_of(cls).items():
            blocks.append(bullet(f"`{name}`", description))
        for name, description in methods_of(cls).items():
            blocks += [f"### `{cls.__name__}.{name}`", *description]

    blocks.append("## Errors and warnings")
    for cls in public_objects(gt, is_exception_class):
        blocks += [f"### `{cls.__name__}`", f"A subclass of `{cls.__base__.__name__}`.", *summary(cls)]
    return blocks


def pages() -> dict[Path, str]:
    """The text of each generated page, by its path."""
    blocks_by_name = {
        "estimators.md": estimators_page(),
        "methods.md": methods_page(),
        "pruning.md": pruning_page(),
        "functions.md": functions_page(),
        "results.md": results_page(),
    }
    return {FOLDER / name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in blocks_by_name.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
