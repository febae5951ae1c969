"""The Dask cluster that a command runs on."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from glasstree.cli.console import note
from glasstree.cli.options import Cluster
from glasstree.errors import InputError, needs_extra
from glasstree.language import join_sentences, tr, tr_plural

_LOOPBACK = "127.0.0.1"  # a local cluster must not be reachable from other machines
_CONNECT_TIMEOUT = 10  # seconds


@contextmanager
def running(cluster: Cluster) -> Iterator[None]:
    """Start a local cluster or connect to the given one. Within the block, Dask's tasks run there."""
    with needs_extra("dask"):
        from distributed import Client, KilledWorker, LocalCluster

    with ExitStack() as stack:
        if cluster.scheduler is None:
            local_cluster = LocalCluster(
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,  # workers report a lost heartbeat as an error when they are shut down
            )
            stack.enter_context(local_cluster)
            client = stack.enter_context(Client(local_cluster))
        else:
            try:
                client = stack.enter_context(Client(cluster.scheduler, timeout=_CONNECT_TIMEOUT))
            except (OSError, ValueError) as error:
                message = tr(
                    "No Dask scheduler answers at {address} ({error}). Give its address, such as "
                    "tcp://10.0.0.1:8786, or use --dask for this machine.",
                    address=cluster.scheduler,
                    error=error,
                )
                raise InputError(message) from error
        _note_workers(len(client.nthreads()))
        try:
            yield
        except KilledWorker as error:
            message = tr(
                "Dask's workers died again and again on the same task, most likely for lack of memory. Give them "
                "more, or write the table in smaller files or row groups."
            )
            raise InputError(message) from error


def _note_workers(n_workers: int) -> None:
    message = tr_plural("Dask: {n:,} worker.", "Dask: {n:,} workers.", n_workers)
    if n_workers == 0:
        message = join_sentences([message, tr("Waiting for one to join.")])
    note(message)
