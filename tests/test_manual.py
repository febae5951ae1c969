"""The manual's examples print what it shows, its links work, and its generated pages are up to date.

A `console` block holds commands, each followed by its output. The output of a `python` block is the `text` block right
under it, and without one it must print nothing. In any output, a line of … stands for any lines, and … within a line
for any text. The examples of a page run in order, and share their files and variables.

A page named `x.zh.md` is the Chinese translation of `x.md`, and is kept in step with it.
"""

import re
import runpy
import shlex
import shutil

import pytest
from matplotlib import pyplot
from support.examples import EXAMPLES, PROJECT

from glasstree.ensemble import distilling, teachers

PAGES = [PROJECT / "README.md", PROJECT / "README.zh.md", *sorted(PROJECT.glob("docs/**/*.md"))]
CHINESE_PAGES = [page for page in PAGES if page.name.endswith(".zh.md")]

EXAMPLE = re.compile(r"```(python|console)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
# A command, which goes on after a backslash, and then the lines up to the next command.
COMMAND = re.compile(r"^\$ glasstree ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\(([^)#]*)#?([^)]*)\)")

PAGES_WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))]


def page_name(page):
    return page.relative_to(PROJECT).as_posix()


def is_shown(printed, shown):
    """Whether a page shows this output. Spaces at the end of a line are ignored, since pandas pads with them."""
    pattern = ""
    for line in shown.splitlines():
        if line == "…":
            pattern += r"(?:.*\n)*?"
        else:
            pattern += re.escape(line).replace("…", ".*") + r" *\n"
    return re.fullmatch(pattern, printed) is not None


def anchors(page):
    """The anchors that GitHub gives to the headings of a page."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def heading_levels(page):
    prose = EXAMPLE.sub("", page.read_text("utf-8"))
    return re.findall(r"^(#+) ", prose, re.MULTILINE)


def arguments_of(command):
    return shlex.split(command.replace("\\\n", ""))


def commands_of(page):
    """The commands of a page, each on one line. A file that one writes may have a translated name, so that is cut."""
    lines = [" ".join(arguments_of(command)) for command, _ in COMMAND.findall(page.read_text("utf-8"))]
    return [re.sub(r"(-o|--picture) \S+\.", r"\1 *.", line) for line in lines]


@pytest.fixture
def in_the_project(cli, monkeypatch):
    shutil.copytree(EXAMPLES, "examples")
    # These make compare quick. So the manual cannot show the rows of its table that are about distilled trees.
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)
    monkeypatch.setattr(teachers, "_TREES", 3)
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    ("printed", "shown", "expected"),
    [
        ("a 1.0  \n", "a 1.0\n", True),
        ("a 1.5\n", "a 1.0\n", False),
        ("a\n", "", False),
        ("a\nb\n", "a\n", False),
        ("a\nb\nc\nd\n", "a\n…\nd\n", True),
        ("a 0.3 s\n", "a … s\n", True),
        ("a 0.3\nb s\n", "a … s\n", False),
    ],
)
def test_only_an_ellipsis_hides_output(printed, shown, expected):
    assert is_shown(printed, shown) == expected


@pytest.mark.usefixtures("in_the_project")
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=page_name)
def test_the_examples_print_what_is_shown(page, cli, capfd):
    variables = {"__name__": "__main__"}
    for language, source, output_below in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(source, variables)
            printed = capfd.readouterr().out
            assert is_shown(printed, output_below), printed
            continue
        commands = COMMAND.findall(source)
        assert commands, source
        for command, shown in commands:
            printed = cli(*arguments_of(command)).out
            assert is_shown(printed, shown), printed


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_links_lead_somewhere(page):
    for target, anchor in LINK.findall(page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            assert anchor in anchors(linked), (target, anchor)


@pytest.mark.parametrize("page", CHINESE_PAGES, ids=page_name)
def test_a_chinese_page_is_in_step_with_the_english_one(page):
    english = page.with_name(page.name.replace(".zh.md", ".md"))
    assert heading_levels(page) == heading_levels(english)
    commands = commands_of(page)
    assert [command for command in commands if " --language zh" not in command] == []
    assert [command.replace(" --language zh", "") for command in commands] == commands_of(english)


def test_the_index_lists_every_page():
    index = PROJECT / "docs" / "README.md"
    listed = {(index.parent / target).resolve() for target, _ in LINK.findall(index.read_text("utf-8"))}
    assert [page for page in PAGES if page != index and page.resolve() not in listed] == []


def test_the_reference_is_what_the_docstrings_say():
    generator = runpy.run_path(str(PROJECT / "docs" / "make_reference.py"))
    for page, text in generator["pages"]().items():
        assert page.read_text("utf-8") == text, "run make reference"
