"""The notes, warnings and errors of reading and encoding a table, in Chinese."""

import logging

import pandas as pd
import pytest

import glasstree as gt

pytestmark = pytest.mark.usefixtures("chinese")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save_and_read(text, saved_as="utf-8", **options):
        (tmp_path / "表.csv").write_bytes(text.encode(saved_as))
        return gt.read_table("表.csv", **options)

    return save_and_read


def test_a_gbk_file_is_refused_with_the_option_that_reads_it(read):
    text = "色泽,好瓜\n青绿,是\n乌黑,否\n"
    with pytest.raises(gt.InputError, match=r"^表\.csv 第 1 行：这不是 UTF-8 编码的文本。.*--encoding gbk"):
        read(text, saved_as="gbk")
    assert list(read(text, saved_as="gbk", encoding="gbk")) == ["色泽", "好瓜"]


def test_the_sentences_about_ragged_rows_are_joined_without_spaces(read):
    with pytest.raises(gt.InputError) as raised:
        read("色泽,根蒂,好瓜\n青绿,蜷缩,是\n乌黑,否\n浅白,否\n青绿,硬挺,否\n")
    assert str(raised.value).startswith("表.csv 第 3 行：此行有 2 个单元格，而第 1 行有 3 个。另有 1 行")
    assert "。 " not in str(raised.value)


def test_stray_words_are_quoted_with_their_lines(read):
    incomes = ["暂无"] * 6 + list(range(3000, 3020))
    with pytest.warns(gt.DataWarning, match=r"^“收入”列是数值，但其中还有 '暂无'（第 2 行）、.*）及另外 1 处，"):
        table = read("收入\n" + "\n".join(map(str, incomes)))
    assert table["收入"].isna().sum() == 6


@pytest.mark.parametrize(
    ("cell", "choice"),
    [("1/2/2024", "--date-order dmy 或 --date-order mdy"), ("1,234", "--decimal . 或 --decimal ,")],
)
def test_an_ambiguous_column_names_both_options(read, cell, choice):
    with pytest.raises(gt.InputError, match="有歧义") as raised:
        read(f"甲\t乙\n{cell}\t是\n{cell}\t否\n")
    assert choice in str(raised.value)


def test_each_note_is_logged_once_and_keeps_the_braces_of_a_cell(read, caplog):
    with caplog.at_level(logging.INFO, "glasstree"):
        read("{调查表}\n\n密度;含糖率;好瓜\n0,69;0,46;是\n0,77;0,37;\n")
    assert [message for message in caplog.messages if message.startswith("表.csv")] == [
        "表.csv：分隔符：分号",
        "表.csv：已跳过表格上方的 1 行（第 1 行：'{调查表}'）",
        "表.csv：读取数值时以逗号为小数点",
        "表.csv：视为缺失值：空单元格（1 处）",
    ]


def test_a_place_in_a_workbook_names_its_sheet(tmp_path):
    pd.DataFrame({"日期": ["1/2/2024", "3/4/2024"]}).to_excel(tmp_path / "簿.xlsx", sheet_name="一月", index=False)
    with pytest.raises(gt.InputError, match=r"簿\.xlsx 工作表 '一月' 的 '日期' 列有歧义：'1/2/2024'（第 2 行）"):
        gt.read_table(tmp_path / "簿.xlsx")


def test_faulty_weights_and_counts_are_explained():
    X = [[0.5], [1.5], [2.5]]
    y = ["是", "否", "是"]
    with pytest.raises(gt.InputError, match=r"权重为负数，首次出现在索引 1 处。权重必须"):
        gt.CARTClassifier().fit(X, y, sample_weight=[1, -1, 1])
    with pytest.raises(gt.InputError, match=r"不是整数，首次出现在索引 2 处。频数是"):
        gt.CARTClassifier().fit(X, y, counts=[1, 2, 0.5])


def test_a_column_of_the_wrong_kind_names_both_kinds():
    tree = gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"密度": [0.5, 0.7]}), ["是", "否"])
    with pytest.raises(gt.InputError, match=r"^'密度' 列必须是数值（实际是时长）。"):
        tree.predict(pd.DataFrame({"密度": pd.to_timedelta(["1h"])}))


def test_full_width_commas_between_the_columns_are_named(tmp_path):
    path = tmp_path / "melons.csv"
    path.write_text("色泽，好瓜\n青绿，是\n乌黑，否\n", encoding="utf-8")
    with pytest.raises(gt.InputError, match="全角逗号"):
        gt.read_table(path)
    assert gt.read_table(path, separator="comma").shape == (2, 1)
    path.write_text("评语，原文,好瓜\n甜，脆,是\n", encoding="utf-8")
    assert gt.read_table(path).columns.tolist() == ["评语，原文", "好瓜"]
