"""The working has no English left in it, but for the symbols of its formulas."""

import re

import pytest

SYMBOLS = {"CART", "Ent", "Gain", "Gini", "SSE", "index", "log", "min", "ratio"}


@pytest.mark.parametrize(
    "arguments",
    [
        "watermelon-2.0-holdout --textbook zhou --pruning pre",
        "watermelon-2.0-holdout --textbook zhou --algorithm cart --pruning reduced-error",
        "watermelon-2.0-missing --textbook zhou --algorithm c45 --pruning pessimistic",
        "watermelon-3.0 --algorithm c50",
        "loan --textbook li --algorithm c45 --pruning entropy-loss",
        "loan --textbook li --algorithm cart --pruning cost-complexity",
        "regression-6 --textbook li --pruning reduced-error",
    ],
)
@pytest.mark.parametrize("flags", [[], ["--arithmetic"]], ids=["figures", "arithmetic"])
def test_no_english_is_left(cli, arguments, flags):
    printed = cli("steps", *arguments.split(), *flags, "--language", "zh").out
    assert "结点 0：根结点" in printed
    assert set(re.findall("[A-Za-z]{3,}", re.sub("X_val|--validation-rows", "", printed))) - SYMBOLS == set()


def test_each_book_has_its_own_terms(cli):
    command = ("steps", "loan", "--algorithm", "c45", "--arithmetic", "--language", "zh", "--textbook")
    assert re.search(r"Gain_ratio\(D, a\) = .* 增益率", cli(*command, "zhou").out)
    assert re.search(r"g_R\(D, A\) = .* 信息增益比", cli(*command, "li").out)
