"""Every message can be translated, and is. After adding one, run `make messages` and fill it in."""

import ast
import re
from functools import cache
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from support.examples import PROJECT

import glasstree as gt
from glasstree import language

SOURCE = PROJECT / "src" / "glasstree"
EXTRACTORS = [("**.py", "python"), ("**.html", "jinja2"), ("**.js", "javascript")]
KEYWORDS = {"tr": None, "tr_noop": None, "tr_plural": (1, 2), "tr_context": ((1, "c"), 2)}
N_MESSAGE_ARGUMENTS = {"tr": 1, "tr_noop": 1, "tr_plural": 2, "tr_context": 2}
TRANSLATED = [code for code in language.LANGUAGES if code != language.ENGLISH]

THREE_WORDS = re.compile(r"(?<![\w<=\"'/.-])[A-Za-z][a-z]*,? [a-z]+,? [a-z]{2,}\b(?![=(_-])")
NOT_FOR_USERS = {
    "__init__.py": "Python's own error for a missing attribute",
    "cli/outputs.py": "lists of suffixes",
    "cli/usage_errors.py": "patterns of Typer's own messages",
    "editing/script.py": "exported code",
    "estimators/base/descriptions.py": "docstrings",
    "estimators/base/docstrings.py": "docstrings",
    "estimators/learners.py": "the index of a DataFrame, which render/comparison.py translates",
    "export/annotations.py": "comments in exported code",
    "export/pmml/fields.py": "the units of an exported field",
    "export/sql/outputs.py": "a comment in exported code",
    "render/comparison.py": "a pattern of that index",
    "render/formats/latex.py": "LaTeX",
    "render/picture/graphs.py": "Mermaid",
    "tables/formats/readstat.py": "the program of another process",
    "tree/building.py": "an error in glasstree's own code",
    "validation/given.py": "a pattern of scikit-learn's own warning",
}


@cache
def messages():
    """By context and English text, the English of each plural form."""
    found = {}
    for _, _, text, _, context in extract_from_dir(SOURCE, EXTRACTORS, keywords=KEYWORDS):
        forms = text if isinstance(text, tuple) else (text,)
        found[context, forms[0]] = forms
    return found


@cache
def modules():
    return {path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}


def catalogue(code):
    with (language.CATALOGUES / f"{code}.po").open("rb") as file:
        entries = [entry for entry in read_po(file) if entry.id]
    return {(entry.context, entry.id[0] if entry.pluralizable else entry.id): entry for entry in entries}


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def called_name(node):
    return getattr(node.func, "id", None) if isinstance(node, ast.Call) else None


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_message_has_a_translation_with_the_same_fields(code):
    entries = catalogue(code)
    assert len(messages()) > 1000
    assert messages().keys() ^ entries.keys() == set(), "run make messages"
    faulty = []
    for key, english in messages().items():
        entry = entries[key]
        forms = entry.string if entry.pluralizable else [entry.string]
        has_right_fields = fields(forms[-1]) == fields(english[-1]) and all(
            fields(form) <= fields(forms[-1]) for form in forms
        )
        if entry.fuzzy or not all(forms) or not has_right_fields:
            faulty.append(key)
    assert faulty == []


def faults_of_calls(tree):
    """A message must be written out, and must be given each of its fields."""
    for node in ast.walk(tree):
        name = called_name(node)
        if name in ("InputError", "warn") and node.args and isinstance(node.args[0], ast.Constant | ast.JoinedStr):
            texts = [part.value for part in ast.walk(node.args[0]) if isinstance(part, ast.Constant)]
            if re.search("[A-Za-z]{2}", "".join(texts)):
                yield node.lineno
        if name not in KEYWORDS or name == "tr_noop":
            continue
        texts = node.args[: N_MESSAGE_ARGUMENTS[name]]
        if any(isinstance(text, ast.JoinedStr | ast.BinOp) for text in texts):
            yield node.lineno
        given = {keyword.arg for keyword in node.keywords} | ({"n"} if name == "tr_plural" else set())
        needed = {field for text in texts if isinstance(text, ast.Constant) for field in fields(text.value)}
        if None not in given and not needed <= given:
            yield node.lineno


def unmarked_sentences(tree):
    marked = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
            marked.add(node.value)
        elif called_name(node) in KEYWORDS:
            marked.update(node.args[: N_MESSAGE_ARGUMENTS[called_name(node)]])
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if (
            is_text
            and node not in marked
            and THREE_WORDS.search(node.value)
            and not node.value.startswith("glasstree ")
        ):
            yield node.value


def test_the_checks_find_what_they_are_for():
    wrong = ['InputError("No.")', 'warn(f"{name} is odd")', 'tr(f"{a}")', 'tr("{a} or {b}", a=1)', 'tr("a" + b)']
    right = ['InputError(tr("No."))', 'tr_plural("{n} row", "{n} rows of {a}", 2, a=1)', "tr(constant)"]
    assert list(faults_of_calls(ast.parse("\n".join(wrong + right)))) == [1, 2, 3, 4, 5]
    source = 'heading = f"{n} of the rows"\nother = tr("It is a leaf.")\nstyle = "upper left"'
    assert list(unmarked_sentences(ast.parse(source))) == [" of the rows"]


def test_every_call_can_be_translated():
    assert [(name, line) for name, tree in modules().items() for line in faults_of_calls(tree)] == []


def test_no_sentence_is_left_unmarked():
    found = {name: list(unmarked_sentences(tree)) for name, tree in modules().items()}
    assert {name: texts for name, texts in found.items() if texts and name not in NOT_FOR_USERS} == {}
    assert [name for name in NOT_FOR_USERS if not found[name]] == []


def test_the_chinese_has_the_books_terms(chinese):
    terms = [
        language.tr_context("information gain", "gain"),
        *map(language.tr, ["gain ratio", "Gini index", "Pre-pruning"]),
    ]
    assert terms == ["信息增益", "增益率", "基尼指数", "预剪枝"]
    assert language.tr("Reduced-error pruning").startswith("后剪枝")


def test_the_variable_decides_until_a_language_is_set(monkeypatch):
    monkeypatch.setenv("GLASSTREE_LANGUAGE", "zh_CN.UTF-8")
    assert language.tr("entropy") == "信息熵"
    gt.set_language("en")
    assert language.tr("entropy") == "entropy"
    with pytest.raises(gt.InputError, match="must be one of 'en', 'zh', not 'klingon'"):
        gt.set_language("klingon")


def test_another_language_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "pl.po").write_text(
        'msgid ""\nmsgstr "Language: pl\\nContent-Type: text/plain; charset=utf-8\\n"\n\n'
        'msgid "{n} leaf"\nmsgid_plural "{n} leaves"\n'
        'msgstr[0] "{n} liść"\nmsgstr[1] "{n} liście"\nmsgstr[2] "{n} liści"\n',
        encoding="utf-8",
    )
    monkeypatch.setattr(language, "CATALOGUES", tmp_path)
    with language.using_language("pl"):
        assert [language.tr_plural("{n} leaf", "{n} leaves", n) for n in (1, 3, 5)] == ["1 liść", "3 liście", "5 liści"]
        assert language.tr("entropy") == "entropy"
