"""Fits on worker processes. Starting them is slow, so each test makes the most of its cluster."""

import logging
import os
import signal
import socket

import dask
import pandas as pd
import psutil
import pytest
from dask import dataframe as dd
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.datasets import make_classification
from support.examples import EXAMPLES
from support.partitions import assert_same_tree
from support.random_tables import random_table

import glasstree as gt
from glasstree import distributed, progress
from glasstree.cli import folders

pytestmark = pytest.mark.programs

PENGUINS = ("fit", EXAMPLES / "penguins.csv", "--target", "species", "--pruning", "none", "--no-estimate")


@pytest.fixture(autouse=True)
def on_the_client(in_this_thread):
    with dask.config.set(scheduler=None):
        yield


class Killer(logging.Handler):
    """Ends a worker when growing reaches a depth."""

    def __init__(self, pid):
        super().__init__()
        self.waiting = [pid]
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())
        if "at depth 3" in record.getMessage() and self.waiting:
            os.kill(self.waiting.pop(), signal.SIGKILL)


@pytest.mark.slow
def test_a_cluster_gives_the_local_tree_and_survives_the_loss_of_a_worker(cli):
    X, y = make_classification(20_000, 6, n_informative=4, flip_y=0.05, random_state=0)
    large, pruned = dd.from_pandas(pd.DataFrame(X).assign(y=y), 5), gt.CARTClassifier(max_depth=6)
    binned = distributed.fit(pruned, large, "y")  # on threads
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        for estimator, n_classes in (
            (gt.CARTClassifier(costs={(0, 1): 4}), 2),
            (gt.CARTRegressor(), 0),
            (gt.ID3Classifier(), 3),
        ):
            X, y, weights = random_table(1, n_classes, n_rows=200)
            estimator.set_params(max_depth=4, pruning=None)
            expected, table = clone(estimator).fit(X, y, weights), X.assign(y=y, w=weights).sort_values("five")
            frame = dd.concat([dd.from_pandas(part, 2, sort=False) for part in (table[:0], table[:7], table[7:])])
            assert_same_tree(distributed.fit(estimator, frame, "y", weight="w"), expected)
        assert distributed.predict(expected, frame).compute().tolist() == expected.predict(table).tolist()

        pids = list(client.run(os.getpid).values())
        with progress.listening(killer := Killer(pids[0])):
            again = distributed.fit(pruned, large, "y")
        assert not killer.waiting
        assert {"Surveying the columns: 40%", "Sorting the rows into bins: 40%"} <= set(killer.messages)
        assert pids[0] not in client.run(os.getpid).values()
        assert again.to_text() == binned.to_text()
        pd.testing.assert_frame_equal(again.pruning_path_, binned.pruning_path_, check_exact=True)

        assert cli(*PENGUINS, "--scheduler", cluster.scheduler_address).out == cli(*PENGUINS).out


def test_the_commands_own_cluster_listens_on_loopback_alone_and_is_gone_afterwards(cli, monkeypatch):
    before, hosts, prepare = set(psutil.Process().children(recursive=True)), [], folders.prepare
    workers = set()

    def looking(*arguments):
        started = set(psutil.Process().children(recursive=True)) - before
        workers.update(process for process in started if process.net_connections())
        for process in (psutil.Process(), *workers):
            hosts.extend(own.laddr.ip for own in process.net_connections() if own.status == psutil.CONN_LISTEN)
        return prepare(*arguments)

    monkeypatch.setattr(folders, "prepare", looking)
    assert cli(*PENGUINS, "--dask").out == cli(*PENGUINS).out
    assert set(hosts) == {"127.0.0.1"}
    assert workers
    assert not any(process.is_running() for process in workers)


def test_a_scheduler_that_does_not_answer(cli, monkeypatch):
    monkeypatch.setattr("glasstree.cli.cluster._CONNECT_TIMEOUT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in cli(*PENGUINS, "--scheduler", address, status=2).err
