"""The commands in the README and the docs give the output that is shown. A line of … stands for any lines."""

import re
import shlex
import shutil

import pytest
from support.examples import EXAMPLES, PROJECT

PAGES = [
    path
    for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    if "```console" in path.read_text("utf-8")
]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_commands(path, cli):
    shutil.copytree(EXAMPLES, "examples")
    for block in re.findall(r"```console\n(.*?)```", path.read_text("utf-8"), re.DOTALL):
        for command, shown in re.findall(r"^\$ glasstree ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            printed = cli(*shlex.split(command.replace("\\\n", ""))).out
            pattern = "".join(
                "(?:.*\n)*?" if line == "…\n" else re.escape(line) for line in shown.splitlines(keepends=True)
            )
            assert re.fullmatch(pattern, printed), printed


def test_the_links_lead_somewhere():
    for path in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), (path, target)
