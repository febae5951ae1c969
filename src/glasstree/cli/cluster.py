"""The Dask cluster that a command runs on."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from glasstree.cli.console import note
from glasstree.cli.options import Cluster
from glasstree.errors import InputError, counted, needs_extra

_LOOPBACK = "127.0.0.1"
_PATIENCE = 10  # seconds


@contextmanager
def running(cluster: Cluster) -> Iterator[None]:
    with needs_extra("dask"):
        from distributed import Client, KilledWorker, LocalCluster

    with ExitStack() as stack:
        if cluster.scheduler is None:
            local = LocalCluster(
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,  # workers report a lost heartbeat as an error when they are shut down
            )
            client = stack.enter_context(Client(stack.enter_context(local)))
        else:
            try:
                client = stack.enter_context(Client(cluster.scheduler, timeout=_PATIENCE))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {cluster.scheduler} ({error}). Give its address, such as "
                    "tcp://10.0.0.1:8786, or use --dask for this machine."
                ) from error
        n_workers = len(client.nthreads())
        note(f"Dask: {counted(n_workers, 'worker')}." + " Waiting for one to join." * (not n_workers))
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Dask's workers died again and again on the same task, most likely for lack of memory. Give them "
                "more, or write the table in smaller files or row groups."
            ) from error
