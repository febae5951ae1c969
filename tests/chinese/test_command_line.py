"""The command line in Chinese: --language, the help, Typer's errors and our own messages."""

import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from rich.cells import cell_len

import glasstree as gt
from glasstree.cli.app import app
from glasstree.language import VARIABLE, current_language
from glasstree.system_errors import describe_os_error

COMMANDS = list(typer.main.get_command(app).commands)
ENGLISH_WORDS = re.compile(r"(?<![-\w])(the|this|is|of|default|required|usage|options|error|example)\b", re.IGNORECASE)


@pytest.mark.parametrize(
    "arguments",
    [
        ("--language", "zh", "fit", "--help"),
        ("fit", "--language", "zh", "--help"),
        ("fit", "--help", "--language=zh-CN"),
    ],
)
def test_the_language_may_come_anywhere_and_holds_for_one_call(cli, arguments):
    assert cli(*arguments).out.startswith("用法：glasstree fit [选项]")
    assert VARIABLE not in os.environ
    assert current_language() == "en"
    assert cli("fit", "--help").out.startswith("Usage: glasstree fit [OPTIONS]")


def test_the_flag_comes_before_the_variable_and_set_language(cli, monkeypatch):
    monkeypatch.setenv(VARIABLE, "zh")
    assert cli("--help").out.startswith("用法")
    gt.set_language("zh")
    assert cli("--help", "--language", "en").out.startswith("Usage")
    assert (os.environ[VARIABLE], current_language()) == ("zh", "zh")


def test_an_unknown_language_is_an_error_as_a_flag_and_one_warning_as_a_variable(cli, monkeypatch):
    assert "must be one of 'en', 'zh', not 'fr'" in cli("datasets", "--language", "fr", status=2).err
    monkeypatch.setenv(VARIABLE, "fr")
    assert cli("datasets").err.count("GLASSTREE_LANGUAGE is ignored") == 1
    assert not cli("datasets", "--language", "zh").err


def test_what_follows_two_hyphens_is_not_the_flag(cli):
    assert "--language: No such file" in cli("show", "--", "--language", status=2).err


@pytest.mark.parametrize("columns", [60, 80, 120])
@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_help_is_all_chinese_and_fits_the_terminal(cli, monkeypatch, command, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    page = cli(*command.split(), "--help", "--language", "zh").out
    assert not ENGLISH_WORDS.findall(page)
    # A command to be copied stays on one line.
    wrapped_lines = [line for line in page.splitlines() if not re.search(r"示例：|^    glasstree |\|", line)]
    assert max(map(cell_len, wrapped_lines)) <= columns
    flags = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", cli(*command.split(), "--help").out, re.MULTILINE))
    assert flags <= set(re.findall(r"--[\w-]+", page))


def test_the_explanations_of_options_line_up(cli):
    _, _, options = cli("predict", "--help", "--language", "zh").out.partition("选项：\n")
    rows = [line for line in options.splitlines() if line.startswith(" ")]
    terms = [re.match(r"(  -.*?)? {2,}", line)[0] for line in rows]
    assert len({cell_len(term) for term in terms}) == 1
    assert "[默认：guard]" in options.replace("\n", "")


def test_the_help_loads_no_heavy_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import glasstree.__main__"
    command = [sys.executable, "-c", script, "fit", "--help", "--language", "zh"]
    out = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "--target 列名" in out
    assert not {"numba", "numpy", "pandas", "sklearn"} & set(out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fitt", "没有 'fitt' 这个命令。"),
        ("--versoin", "'--version'"),
        ("explain model.json loan", "缺少 --row。"),
        ("fit loan --targt 类别", "没有 --targt 这个选项。"),
        ("fit loan --target", "--target 后面需要一个值。"),
        ("fit loan --json=1", "--json 不接受值。"),
        ("fit loan a b", "有多余的参数：a b"),
        ("fit loan --textbook wang", "--textbook 必须是 zhou、li 之一。"),
        ("fit loan --max-leaves 0", "--max-leaves 必须是不小于 1 的整数。"),
        ("segments model.json --min-auc 高", "--min-auc 必须是 0 到 1 之间的数。"),
        ("explain model.json loan --row 三", "--row 必须是一个整数。"),
        ("fit absent.csv", "absent.csv：文件或文件夹不存在。请检查路径。"),
        ("fit loan -o tree.png", "文件名必须以 .json 或 .glasstree 结尾"),
        ("fit lona", "找不到名为 'lona' 的文件或数据集。"),
    ],
)
def test_a_mistake_is_explained_in_chinese(cli, arguments, message):
    outcome = cli("--language", "zh", *arguments.split(), status=2)
    last_line = outcome.err.splitlines()[-1]
    assert last_line.startswith("错误：")
    assert message in last_line
    assert not ENGLISH_WORDS.findall(outcome.err)


def test_the_systems_usual_errors_are_translated_and_a_librarys_own_text_is_kept(chinese):
    assert describe_os_error(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "a.csv")) == "a.csv：磁盘空间不足。"
    assert describe_os_error(OSError(errno.EIO, "Bad footer")) == "Bad footer."


def test_notes_and_results_are_in_chinese_and_a_programs_columns_are_not(cli, monkeypatch):
    monkeypatch.setenv(VARIABLE, "zh")
    assert "周志华《机器学习》表 4.1" in cli("datasets").out
    fitted = cli("fit", "watermelon-2.0-holdout", "--textbook", "zhou", "--pruning", "pre", "-o", "model.json")
    assert "留出第 4、5、8、9、11、12、13 号样本作为验证集。" in fitted.err
    assert "已保存 model.json" in fitted.err
    assert "7 个样本" in cli("evaluate", "model.json", "watermelon-2.0-holdout").out

    cli("datasets", "watermelon-2.0", "-o", "melons.csv")
    predicted = cli("predict", "model.json", "melons.csv", "-o", "predicted.csv")
    assert re.fullmatch("melons.csv：[^A-Za-z]+。\n已将 17 行写入 predicted.csv\n", predicted.err)
    assert Path("predicted.csv").read_text("utf-8").splitlines()[0].endswith(",prediction")
