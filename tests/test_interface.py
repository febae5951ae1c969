"""The public interface is that of interface.txt, and the manual names all of it.

A line there may gain optional parameters, at its end. Nothing else in it changes, and no line goes.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from enum import EnumType
from pathlib import Path
from typing import get_args

import typer
from support.examples import PROJECT

import glasstree as gt
from glasstree.cli.app import app
from glasstree.estimators.comparing import Comparison
from glasstree.estimators.scoring import Estimate
from glasstree.render.reasons import Reason
from glasstree.render.steps import Steps
from glasstree.tree.view import Node

MODULES = (gt, gt.pruning, gt.measures, gt.plots, gt.distributed)
RETURNED = (Node, Reason, Steps, Comparison, Estimate)  # which users get, but do not make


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
        for own in command.params:
            hint = get_args(hints[name][own.name])[0]
            choices = [choice for kind in (hint, *get_args(hint)) if isinstance(kind, EnumType) for choice in kind]
            flags = [flag for flag in (*own.opts, *own.secondary_opts) if flag.startswith("-")] or [own.name.upper()]
            yield " ".join(filter(None, ["glasstree", name, *flags, "|".join(choices), "(required)" * own.required]))


def test_the_interface_is_the_pinned_one():
    assert [*python_lines(), *command_lines()] == Path(__file__).with_name("interface.txt").read_text().splitlines()


def test_the_manual_names_every_public_name_parameter_and_flag():
    manual = " ".join(path.read_text("utf-8") for path in PROJECT.glob("docs/*.md"))
    code = " ".join(re.findall(r"`[^`\n]+`|^    .*", manual, re.MULTILINE))
    names = {name for line in python_lines() for name in re.findall(r"(?<=[.( ])[A-Za-z]\w*(?=[(=,)]|$| <)", line)}
    flags = {flag for line in command_lines() for flag in re.findall(r"--[\w-]+", line)}
    assert names - {"set_params", "UserWarning", "None"} - set(re.findall(r"\w+", code)) == set()
    assert flags - set(re.findall(r"--[\w-]+", code)) == set()
