"""A worker is another process, which does not know the user's language unless each task brings it."""

import logging

import pandas as pd
import pytest
from dask import dataframe as dd
from distributed import Client, LocalCluster

import glasstree as gt
from glasstree import distributed

pytestmark = pytest.mark.programs

TABLE = pd.DataFrame({"色泽": ["青绿", "乌黑"] * 4, "权重": 1.0, "好瓜": ["否", "是"] * 4})


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster, Client(cluster):
        yield


def fit(table, learner=None, **options):
    learner = gt.CARTClassifier(pruning=None) if learner is None else learner
    return distributed.fit(learner, dd.from_pandas(table, npartitions=2), "好瓜", weight="权重", **options)


@pytest.mark.slow
def test_a_worker_follows_the_language_from_call_to_call():
    table = TABLE.assign(权重=[1.0] * 7 + [-1.0])
    gt.set_language("zh")
    with pytest.raises(gt.InputError, match=r"^在分区 1 中："):
        fit(table)
    gt.set_language("en")
    with pytest.raises(gt.InputError, match=r"^In partition 1: "):
        fit(table)


def test_warnings_come_back_from_workers_in_chinese(chinese):
    validation = dd.from_pandas(TABLE.assign(色泽=["青绿", "乌黑"] * 3 + ["青绿", "浅白"]), npartitions=1)
    with pytest.warns(gt.DataWarning, match="浅白.*缺失值"):
        fit(TABLE, gt.CARTClassifier(pruning="reduced_error"), validation=validation)


def test_a_lazy_prediction_is_in_the_language_that_it_was_asked_in(chinese):
    model = fit(TABLE, gt.CARTClassifier(pruning=None, unseen="raise"))
    rows = pd.DataFrame({"色泽": ["浅白"]})
    with pytest.raises(gt.InputError, match="取值") as local:
        model.predict(rows)
    predictions = distributed.predict(model, dd.from_pandas(rows, npartitions=1))
    gt.set_language("en")
    with pytest.raises(gt.InputError) as on_worker:
        predictions.compute()
    assert str(on_worker.value) == str(local.value)
