"""The help leads with the user's job, and groups what it lists."""

import re
import shlex
import shutil

import pandas as pd
import pytest
import typer
from support.examples import DATASET_FILES, EXAMPLES

from glasstree.cli.app import app
from glasstree.cli.help_topics import FILE_GROUPS, FITTING_GROUPS, JOBS
from glasstree.cli.options import Algorithm

COMMANDS = typer.main.get_command(app).commands


def sections(page):
    """By heading, the terms under it."""
    blocks = re.findall(r"^(\S.*):\n((?:  .*\n)+)", page, re.MULTILINE)
    return {heading: re.findall(r"^  (?:-\w, )?(\S+)", block, re.MULTILINE) for heading, block in blocks}


def test_the_jobs_come_first_and_every_command_follows_once(cli):
    found = sections(cli("--help").out)
    assert next(iter(found)) == "Start with your job"
    listed = [*found["Make a tree"], *found["Use a saved model"], *found["Other commands"]]
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize(
    "example", [*list(JOBS.values())[:-1], pytest.param([*JOBS.values()][-1], marks=pytest.mark.slow)]
)
def test_the_command_of_each_job_runs(cli, example):
    shutil.copy(EXAMPLES / "loans.csv", "loans.csv")
    pd.DataFrame({"area": range(60), "price": range(100, 220, 2)}).to_csv("houses.csv", index=False)
    pd.read_csv(DATASET_FILES / "gbsg.csv").rename(columns={"time": "days", "event": "died"}).to_csv(
        "trial.csv", index=False
    )
    assert re.search(r"lea(f|ves)|segments", cli(*shlex.split(example)[1:]).out)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_listed_once(cli, name):
    terms = [term for terms in sections(cli(name, "--help").out).values() for term in terms]
    options = [option for option in COMMANDS[name].params if option.param_type_name == "option"]
    flags = [max(option.opts, key=len) for option in options]
    assert sorted(term for term in terms if term.startswith("--")) == sorted([*flags, "--help"])


def test_fit_groups_all_its_options_and_describes_every_algorithm(cli):
    found = sections(cli("fit", "--help").out)
    assert found["Other options"] == ["--help"]
    assert found["The rows"] == ["--weight", "--count", "--group", "--time-order"]
    assert sorted(found["Algorithms"]) == sorted(Algorithm)


def test_the_groups_name_only_flags_that_exist():
    flags = {flag for command in COMMANDS.values() for option in command.params for flag in option.opts}
    assert {flag for group in (FITTING_GROUPS | FILE_GROUPS).values() for flag in group} <= flags
