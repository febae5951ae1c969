"""Print each part's figures as Markdown. A program that is not installed is skipped with a note."""

import argparse
import os
import platform
from importlib.metadata import PackageNotFoundError, version

from benchmarks import (
    accuracy,
    categories,
    editing,
    editor,
    files,
    fitting,
    growth,
    model_trees,
    ranking,
    reading,
    scale,
    shapley,
    small,
    stability,
    tested_trees,
    waiting,
)
from glasstree.estimators.warming import warm_up

TIMED = {"fitting": fitting, "small": small, "growth": growth, "waiting": waiting, "reading": reading, "files": files}
TIMED |= {"editing": editing, "editor": editor, "shap": shapley}
PARTS = TIMED | {"accuracy": accuracy, "categories": categories, "ranking": ranking, "scale": scale}
PARTS |= {"model-trees": model_trees, "tested-trees": tested_trees, "stability": stability}
PACKAGES = (
    "glasstree",
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "ydf",
    "xgboost-cpu",
    "lightgbm",
    "cubist",
    "dask",
    "pyspark",
    "shap",
)

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument(
    "--part",
    action="append",
    choices=PARTS,
    help=f"a part to run; you can repeat this option (default: {', '.join(TIMED)})",
)
parser.add_argument(
    "--only", default="", metavar="TEXT", help="run only the fits or learners with this text in their name"
)
parser.add_argument("--rounds", type=int, default=3, help="report the fastest of this many rounds")
parser.add_argument(
    "--rows", type=int, default=30_000_000, help="the rows of the larger table in --part scale, at 160 bytes each"
)
parser.add_argument("--c50-rscript", default="Rscript", metavar="PATH", help="an Rscript that has the R package C50")
parser.add_argument("--partykit-rscript", default="Rscript", metavar="PATH", help="one with partykit and rpart")
parser.add_argument("--risk-tables", metavar="FOLDER", help="tables with an event, each as NAME/data.csv")
parser.add_argument("--amount-tables", metavar="FOLDER", help="tables with a numeric target, likewise")
parser.add_argument("--survival-tables", metavar="FOLDER", help="tables with the columns time and event, likewise")
options = parser.parse_args()

versions = [f"Python {platform.python_version()}"]
for package in PACKAGES:
    try:
        versions.append(f"{package} {version(package)}")
    except PackageNotFoundError:
        versions.append(f"no {package}")
print(f"{platform.machine()}, {os.cpu_count()} cores. {', '.join(versions)}.")
warm_up()
for name in options.part or TIMED:
    print(f"\n## {PARTS[name].__doc__.rstrip('.')}\n", flush=True)
    PARTS[name].run(options)
