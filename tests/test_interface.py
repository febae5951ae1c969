"""The public interface is that of interface.txt, and the manual names all of it.

No line of that file ever changes or goes. When a call gains optional parameters, or a flag is no longer required, its
new form is added as a line.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from enum import EnumType
from pathlib import Path
from typing import get_args

import pytest
import typer
from support.examples import PROJECT

import glasstree as gt
from glasstree.cli.app import app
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

MODULES = (gt, gt.datasets, gt.pruning, gt.measures, gt.plots, gt.distributed)
# Users get these, but do not make them.
RETURNED = (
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


def call(function):
    own = [item for item in inspect.signature(function).parameters.values() if item.name != "self"]
    return str(inspect.Signature([item.replace(annotation=item.empty) for item in own]))


def members(kind):
    """scikit-learn's own are left out, since they change with its version."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("glasstree.")]
    names = {name for base in ours for name in vars(base)} - {name for name in dir(kind) if name.endswith("_request")}
    stored = {field.name for field in fields(kind)} if is_dataclass(kind) else set()
    for name in sorted(names | stored if kind in RETURNED else names - stored):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{kind.__name__}.{name}{call(member) if inspect.isfunction(member) else ''}"


def python_lines():
    for module in MODULES:
        for name in module.__all__:
            item, place = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(item) and issubclass(item, Exception):
                yield f"{place} < {item.__base__.__name__}"
            elif callable(item):
                yield place + call(item)
                yield from members(item) if inspect.isclass(item) else ()
    for kind in RETURNED:
        yield from members(kind)


def command_lines():
    hints = {own.callback.__name__: own.callback.__annotations__ for own in app.registered_commands}
    for name, command in typer.main.get_command(app).commands.items():
        if not command.params:
            yield f"glasstree {name}"
        for own in command.params:
            hint = get_args(hints[name][own.name])[0]
            choices = [choice for kind in (hint, *get_args(hint)) if isinstance(kind, EnumType) for choice in kind]
            flags = [flag for flag in (*own.opts, *own.secondary_opts) if flag.startswith("-")] or [own.name.upper()]
            yield " ".join(filter(None, ["glasstree", name, *flags, "|".join(choices), "(required)" * own.required]))


def parameters(line):
    """Those that can be given by position, in order, and those that only a name can give."""
    listed = re.split(r", (?=[*\w]+(?:[=,]|$))", line.partition("(")[2].removesuffix(")"))
    star = listed.index("*") if "*" in listed else len(listed)
    return [own for own in listed[:star] if own], set(listed[star + 1 :])


def still_holds(pinned, current):
    """Whether every call of the pinned form means the same in the current one."""
    if pinned.startswith("glasstree "):  # a flag may become optional, or gain choices
        (old_flag, _, old_choices), (flag, _, choices) = pinned.rpartition(" "), current.rpartition(" ")
        keeps_choices = flag == old_flag and set(old_choices.split("|")) <= set(choices.split("|"))
        return keeps_choices or current == pinned.removesuffix(" (required)")
    if "(" not in pinned or pinned.partition("(")[0] != current.partition("(")[0]:
        return pinned == current
    (old_ordered, old_named), (ordered, named) = parameters(pinned), parameters(current)
    added = [*ordered[len(old_ordered) :], *(named - old_named)]
    return ordered[: len(old_ordered)] == old_ordered and old_named <= named and all("=" in own for own in added)


@pytest.mark.parametrize(
    ("current", "holds"),
    [
        ("f(X, y=None, *, a=1, b='x')", True),
        ("f(X, y=None, z=0, *, a=1)", True),
        ("f(X, z=0, y=None, *, a=1)", False),
        ("f(X, y=None, *, a=2)", False),
        ("f(X, y=None, *, a=1, b)", False),
        ("g(X, y=None, *, a=1)", False),
    ],
)
def test_only_optional_parameters_may_be_added(current, holds):
    assert still_holds("f(X, y=None, *, a=1)", current) == holds


def test_a_flag_may_gain_choices_but_lose_none():
    assert still_holds("glasstree fit --to a|c", "glasstree fit --to a|b|c")
    assert not still_holds("glasstree fit --to a|c", "glasstree fit --to a|b")
    assert not still_holds("glasstree fit --to a|c", "glasstree show --to a|c")
    assert not still_holds("glasstree fit --to", "glasstree fit --from")


def test_the_interface_is_the_pinned_one():
    current = [*python_lines(), *command_lines()]
    pinned = Path(__file__).with_name("interface.txt").read_text().splitlines()
    assert [line for line in current if line not in pinned] == []
    assert [line for line in pinned if not any(still_holds(line, own) for own in current)] == []


def test_the_manual_names_every_public_name_parameter_and_flag():
    manual = " ".join(path.read_text("utf-8") for path in PROJECT.glob("docs/**/*.md"))
    code = " ".join(re.findall(r"`[^`\n]+`|^    .*", manual, re.MULTILINE))
    names = {name for line in python_lines() for name in re.findall(r"(?<=[.( ])[A-Za-z]\w*(?=[(=,)]|$| <)", line)}
    flags = {flag for line in command_lines() for flag in re.findall(r"--[\w-]+", line)}
    assert names - {"set_params", "UserWarning", "None"} - set(re.findall(r"\w+", code)) == set()
    assert flags - set(re.findall(r"--[\w-]+", code)) == set()
