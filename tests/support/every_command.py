"""Every command of the command line, in each of its output forms."""

import shlex

from glasstree.cli.commands.export import Form
from support.every_learner import FEATURES, FLAGS, LEARNERS, ROLES, TABLE, TARGETS

MODEL = "model.json"
DATA = "数据.csv"

# In these, {fit} stands for the table with the options that make the learner.
FITTING = {
    "fit": "fit {fit} -o out.glasstree",
    "fit --json": "fit {fit} --json --no-estimate",
    "fit --report": "fit {fit} --report out.html --no-estimate",
    "fit --picture": "fit {fit} --picture out.svg --no-estimate",
    "fit --round": "fit {fit} --round --no-estimate",
    "steps": "steps {fit}",
    "steps --json": "steps {fit} --json",
    "steps --to markdown": "steps {fit} --arithmetic --depth 1 --to markdown",
    "steps --to html": "steps {fit} --arithmetic --depth 1 --to html",
    "steps --to latex": "steps {fit} --arithmetic --depth 1 --to latex",
    "steps --picture": "steps {fit} --depth 0 --picture out.svg",
    "stability": "stability {fit} --resamples 2 --plot out.svg",
    "stability --json": "stability {fit} --resamples 2 --json",
}
OF_SAVED = {
    "show": "show {model}",
    "show --json": "show {model} --json",
    "show --edits": "show {model} --edits",
    "show --ids": "show {model} --ids --surrogates",
    "show --tree": "show {model} --tree 1",
    "predict": "predict {model} {data}",
    "predict --json": "predict {model} {data} --json",
    "predict --proba": "predict {model} {data} --proba",
    "predict --leaf": "predict {model} {data} --leaf",
    "predict --reasons": "predict {model} {data} --reasons 2 {event}",
    "evaluate": "evaluate {model} {data}",
    "evaluate --json": "evaluate {model} {data} --json",
    "evaluate --plot": "evaluate {model} {data} --plot out.svg",
    "segments": "segments {model} {data} {event}",
    "segments --json": "segments {model} {data} {event} --json",
    "segments -o": "segments {model} {data} {event} -o out.xlsx",
    "refresh": "refresh {model} {data} -o out.json",
    "refresh --json": "refresh {model} {data} --json",
    "explain": "explain {model} {data} --row 8",
    "explain --json": "explain {model} {data} --row 8 --json",
}
EXPORTS = {
    **{f"export --to {form}": f"export {{model}} --to {form}" for form in Form},
    **{f"export --to {form}": f"export {{model}} --to {form} -o out.{form}" for form in ("onnx", "pdf", "png")},
    "export --to curve": "export {model} --to curve -o out.svg",
}
COMMANDS = FITTING | OF_SAVED | EXPORTS


def write_table(learner, roles):
    """The features, the target, and the columns of these roles."""
    targets = TARGETS[learner.target]
    columns = [*FEATURES, *([targets] if isinstance(targets, str) else targets), *map(ROLES.get, roles)]
    TABLE[columns].to_csv(DATA, index=False)


def table_options(learner, roles):
    target = TARGETS[learner.target]
    of_target = (
        "--duration {} --target {} --event 1".format(*target) if learner.target == "survival" else f"--target {target}"
    )
    return " ".join([DATA, of_target, *(f"{FLAGS[role]} {ROLES[role]}" for role in roles)])


def arguments(command, name):
    learner = LEARNERS[name]
    event = {"classes": "--event 坏", "grades": "--event 高"}.get(learner.target, "")
    fit = f"{table_options(learner, learner.roles)} {learner.flags}"
    return shlex.split(COMMANDS[command].format(fit=fit, model=MODEL, data=DATA, event=event))
