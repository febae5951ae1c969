"""How long a user of the command line waits: for a first command, for a later one, and after Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.learners import timed

EXAMPLES = Path(__file__).parent.parent / "examples"
LONG_FIT = """
import signal
import glasstree as gt
from benchmarks.tables import synthetic
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
model, table = gt.CARTClassifier(n_jobs={}), synthetic(2_000_000)
model.fit(*synthetic(100))
print(flush=True)
try:
    while True:  # a fast machine would end one fit before the signal
        model.fit(*table)
except KeyboardInterrupt:
    print(flush=True)
"""


def after_interrupt(n_jobs, delay):
    with subprocess.Popen([sys.executable, "-c", LONG_FIT.format(n_jobs)], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(delay)
        process.send_signal(signal.SIGINT)
        return timed(process.stdout.readline)[0]


def seconds(*arguments, rounds, cache=None):
    """The least time of a Python command. Without a folder of compiled code, each round starts with an empty one."""
    times = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as empty:
            variables = {"NUMBA_CACHE_DIR": cache or empty, "PYTHONDONTWRITEBYTECODE": ""}  # an install has bytecode
            settings = {"env": os.environ | variables, "capture_output": True, "check": True}
            times.append(timed(partial(subprocess.run, [sys.executable, *arguments], **settings))[0])
    return min(times)


def run(options):
    rounds = options.rounds
    importing = seconds("-c", "import numba, pandas, sklearn.base, typer", rounds=2 * rounds)

    def show(wait, *arguments, rounds=rounds, cache=None):
        took = seconds("-m", "glasstree", *arguments, rounds=rounds, cache=cache)
        print(f"| {wait} | {took:.2f} | {took / importing:.1f} |", flush=True)

    print("| Wait | Seconds | As a multiple of the import |\n|---|--:|--:|")
    print(f"| Importing glasstree's dependencies | {importing:.2f} | 1.0 |")
    show("`glasstree --help`", "--help")
    with tempfile.TemporaryDirectory() as folder:
        X, y = tables.synthetic(5000)
        table = Path(folder, "table.csv")
        pd.DataFrame(X).add_prefix("x").assign(y=np.where(y, "yes", "no")).to_csv(table, index=False)
        demo = ("fit", EXAMPLES / "penguins.csv", "--target", "species")
        large = ("fit", table, "--target", "y")
        for algorithm in ("id3", "c45", "cart"):
            show(f"First command: {algorithm} on the watermelons", "fit", "watermelon-3.0", "--algorithm", algorithm)
        homework = ("steps", "watermelon-2.0", "--textbook", "zhou", "--arithmetic", "--language", "zh", "--to", "html")
        show("First command: the watermelon homework, as a page in Chinese", *homework)
        show("First command: the demo, with its estimate", *demo)
        show("First command: CART on 5,000 × 20, with its estimate", *large)
        show("`glasstree warm-up`", "warm-up", rounds=1, cache=folder)
        show("The demo, after the warm-up", *demo, cache=folder)
        show("CART on 5,000 × 20, after the warm-up", *large, cache=folder)
    longest = max(after_interrupt(n_jobs, delay) for n_jobs in (1, 2) for delay in (0.3, 1.5, 9))
    print(f"| From Ctrl-C to the end of a fit on 2,000,000 rows, the longest of six tries | {longest:.2f} | |")
