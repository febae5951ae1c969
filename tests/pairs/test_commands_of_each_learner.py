"""Every learner with every command and each of its output forms.

A result is made in Chinese, which runs all that English does. Refusals and exports are made in both.
"""

import json
from pathlib import Path

import pytest
import typer
from matplotlib import pyplot
from support import pairs
from support.every_command import COMMANDS, FITTING, MODEL, arguments, write_table
from support.every_learner import LEARNERS, fitted
from support.every_output import words_of_workbook
from support.pairs import ALL, ENSEMBLES, NUMBERS, RULE_SETS, SURVIVAL, Outcome, Refusal

from glasstree.cli.app import app


def forms_of(*commands):
    return [form for form in COMMANDS if form.split()[0] in commands]


def exports(*forms):
    return [f"export --to {form}" for form in forms]


PICTURES = exports("svg", "png", "pdf", "dot", "mermaid", "curve")
ARITHMETIC = ["steps --to markdown", "steps --to html", "steps --to latex"]
CODE = exports("sql", "python", "pmml", "onnx", "script")

REFUSALS = [
    Refusal(["fit --picture", *forms_of("steps", "stability", "refresh")], ENSEMBLES, "single tree.* Fit one"),
    Refusal(["predict --leaf"], ENSEMBLES, "single tree.* Leave it out"),
    Refusal(PICTURES, RULE_SETS, "is a rule set. Fit it with rules=False"),
    Refusal(["show --ids"], RULE_SETS, "no depth, surrogates or ids. Leave them out"),
    Refusal(["show --tree"], RULE_SETS, "no trees. See"),
    Refusal([*PICTURES, *exports("rules"), "show --ids"], pairs.SEVERAL_TREES, "single tree.* --tree N"),
    Refusal(forms_of("segments"), ENSEMBLES, "leaves of one tree.* --algorithm distilled"),
    Refusal(["predict --proba"], NUMBERS | SURVIVAL, "for class.* (Leave it out|--times)"),
    Refusal(["evaluate --plot"], SURVIVAL, "censored time.* draw the tree"),
    Refusal(["evaluate --plot"], NUMBERS | pairs.THREE_CLASSES, "with an event.* --event"),
    Refusal([*forms_of("evaluate", "refresh"), "predict --reasons"], {"two-targets"}, "target.* in Python"),
    Refusal(forms_of("segments"), {"two-targets"}, "single target.* Fit one for each"),
    Refusal(forms_of("steps"), pairs.DISTILLED, "synthetic samples.* Use CART"),
    Refusal(ARITHMETIC, pairs.TESTED | pairs.MODEL_TREES, "shows each column's.* Leave out"),
    Refusal(["predict --reasons"], RULE_SETS | pairs.OBLIQUE | pairs.MODEL_TREES, "no SHAP values.* explain gives"),
    Refusal(exports("script"), ALL - {"edited"}, "no edits to repeat. Make some"),
]


def run(cli, form, name, language, is_refused):
    """What the command prints and writes. A file that holds no text is only checked to be there."""
    words = arguments(form, name)
    printed = cli(*words, "--language", language, status=2 if is_refused else 0)
    pyplot.close("all")  # a command leaves that to the end of its process
    texts = [printed.out]
    for path in [Path(word) for word in words if word.startswith("out.") and not is_refused]:
        content = path.read_bytes()
        assert content
        if path.suffix in (".html", ".svg", ".onnx"):
            texts.append(content.decode(errors="replace"))
        if path.suffix == ".xlsx":
            texts.append(words_of_workbook(path))
        path.unlink()
    if "--json" in words and not is_refused:
        assert json.loads(printed.out)
    is_code = form in CODE and not is_refused
    return Outcome(is_refused, "\n".join(texts if is_code else [*texts, printed.err]))


@pytest.mark.slow
@pytest.mark.parametrize("name", LEARNERS)
def test_each_command_works_or_is_refused_with_the_reason(name, cli):
    learner = LEARNERS[name]
    write_table(learner, learner.roles)
    fitted(name).save(MODEL)
    faults = {}
    for form in COMMANDS:
        if form in FITTING and learner.flags is None:
            continue
        refusal = pairs.expected_refusal(REFUSALS, name, form)
        in_chinese = run(cli, form, name, "zh", is_refused=refusal is not None)
        if refusal is not None:
            in_english = run(cli, form, name, "en", is_refused=True)
            faults[form] = pairs.faults_of(in_english, refusal, "en") + pairs.english_in(in_chinese.text)
        elif form in CODE:
            faults[form] = [] if in_chinese == run(cli, form, name, "en", is_refused=False) else ["other code"]
        else:
            faults[form] = pairs.english_in(in_chinese.text)
    assert {form: found for form, found in faults.items() if found} == {}


def test_every_command_is_tried():
    elsewhere = {"compare": "test_roles.py", "edit": "pages/test_edit_command.py"}
    without_a_model = {"datasets", "warm-up"}
    tried = {form.split()[0] for form in COMMANDS}
    assert set(typer.main.get_command(app).commands) == tried | set(elsewhere) | without_a_model
