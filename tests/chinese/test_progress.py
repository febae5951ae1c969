"""Activities are marked in English, and shown in the user's language."""

import logging

from glasstree import progress


def test_the_status_is_in_chinese(chinese):
    seconds = [0.0]
    status = progress.Status(clock=lambda: seconds[0])
    assert status.text() == "正在处理"
    with progress.listening(status), progress.step("Checking the export"):
        progress.report("Running the export", 0.01)
        seconds[0] = 5.0
        progress.report("Running the export", 0.2)
        assert status.text() == "正在核对导出结果：20%，还需约 20 秒"


def test_a_record_keeps_its_activity_for_listeners_to_compare(chinese, caplog):
    with caplog.at_level(logging.INFO, "glasstree"):
        progress.report(progress.COMPILING)
    (record,) = caplog.records
    assert record.activity == progress.COMPILING
    assert record.getMessage().startswith("正在为本机编译")


def test_a_notice_may_hold_the_users_braces(chinese, caplog):
    with caplog.at_level(logging.INFO, "glasstree"):
        progress.report("{西瓜}.csv：{")
    assert caplog.messages == ["{西瓜}.csv：{"]


def test_the_bar_is_in_chinese(chinese, capsys):
    with progress.bar(), progress.step("Checking the export"):
        pass
    assert "正在核对导出结果" in capsys.readouterr().err
