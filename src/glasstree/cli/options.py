"""Arguments and options that mean the same in several commands.

The dataclasses are groups of options. A command takes a whole group as one parameter; see `option_groups.py`.
"""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from glasstree.errors import InputError
from glasstree.language import tr, tr_noop


def option(metavar: str, help: str, **settings: Any) -> Any:
    """An option that is named after its parameter, and whose help explains any default in words.

    Mark `help` with `tr_noop`. It is translated when it is shown, so it can have no fields.
    """
    return typer.Option(metavar=metavar, help=help, show_default=False, **settings)


Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help=tr_noop(
            "A table: CSV or other delimited text, xlsx, xls, ods, Parquet, SPSS, Stata, SAS, JSON Lines, LIBSVM, "
            "ARFF or C4.5's .names. Give - to read standard input, or a name that glasstree datasets lists."
        ),
        show_default=False,
    ),
]
ModelPath = Annotated[
    Path,
    typer.Argument(metavar="MODEL", help=tr_noop("A model file, as saved by glasstree fit -o."), show_default=False),
]
AsJson = Annotated[bool, typer.Option("--json", help=tr_noop("Write the result as JSON, for other programs to read."))]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help=tr_noop("Write to this file instead of the screen.")),
]
ModelOutput = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="MODEL",
        help=tr_noop("Save the model in this file: as JSON, or compactly if the name ends in .glasstree."),
    ),
]
Picture = Annotated[Path | None, option("FILE", tr_noop("Also draw the tree, in a .png, .svg or .pdf file."))]
TreeNumber = Annotated[
    int | None,
    typer.Option(
        "--tree", metavar="N", min=1, help=tr_noop("Use only tree N of a forest or boosted model, counting from 1.")
    ),
]
TrueValues = Annotated[
    str | None,
    option("COLUMN", tr_noop("The column with the true values, if its name is not the same as in training.")),
]
Weight = Annotated[str | None, option("COLUMN", tr_noop("The column that holds the weight of each row."))]
Count = Annotated[
    str | None, option("COLUMN", tr_noop("The column that says how many identical cases each row stands for."))
]
Exposure = Annotated[
    str | None,
    option("COLUMN", tr_noop("The column with the exposure, if its name is not the same as in training.")),
]
Duration = Annotated[
    str | None,
    option("COLUMN", tr_noop("The column with the survival times, if its name is not the same as in training.")),
]
Times = Annotated[
    str | None,
    option(
        "365,730", tr_noop("For a survival tree, the times at which to give the survival, in its own unit of time.")
    ),
]
MaxLeaves = Annotated[int | None, option("N", tr_noop("Allow at most this many leaves."), min=1)]


@dataclass(frozen=True)
class Reading:
    """How to read a file, where that cannot be told from the file itself."""

    sheet: Annotated[
        str | None, option("NAME", tr_noop("The sheet of a workbook, by name or by number, counting from 1."))
    ] = None
    encoding: Annotated[
        str | None, option("NAME", tr_noop("The encoding of a text file that is not UTF-8, such as cp1252 or gbk."))
    ] = None
    separator: Annotated[
        str | None, option("MARK", tr_noop("What separates the cells: one character, or the word tab or space."))
    ] = None
    header: Annotated[
        bool | None,
        option("", tr_noop("Whether the table has a row of column names. Without one, they are column1, column2, …")),
    ] = None
    na: Annotated[
        list[str] | None,
        option(
            "WORD",
            tr_noop("A word that marks a missing value. It replaces the usual ones, such as ? and NA. Repeatable."),
        ),
    ] = None
    decimal: Annotated[str | None, option(".|,", tr_noop("The decimal mark in numbers."))] = None
    date_order: Annotated[
        str | None, option("dmy|mdy", tr_noop("Whether a date such as 01/02/2024 has the day or the month first."))
    ] = None
    merge_spellings: Annotated[
        bool,
        typer.Option(
            "--merge-spellings", help=tr_noop("Merge categories that differ only by case or stray punctuation.")
        ),
    ] = False


class Algorithm(StrEnum):
    CART = "cart"
    C45 = "c45"
    C50 = "c50"
    ID3 = "id3"
    CTREE = "ctree"
    CHAID = "chaid"
    OBLIQUE = "oblique"
    MODEL_TREE = "model-tree"
    DISTILLED = "distilled"
    FOREST = "forest"


class Book(StrEnum):
    """The choices of --textbook."""

    ZHOU = "zhou"
    LI = "li"


class TaskName(StrEnum):
    """The choices of --task."""

    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Problem:
    """What is to be predicted, and from what."""

    target: Annotated[
        str | None,
        option("COLUMN", tr_noop("The column to predict. It is required for a file, but a dataset has its own.")),
    ] = None
    ignore: Annotated[list[str] | None, option("COLUMN", tr_noop("Leave this column out. Repeatable."))] = None
    categorical: Annotated[
        list[str] | None,
        option("COLUMN", tr_noop("Treat this column's values as categories, even numbers. Repeatable.")),
    ] = None
    ordered: Annotated[
        list[str] | None,
        option(
            "COLUMN=a,b,c",
            tr_noop(
                "Give this column's categories an order, so that it is split by threshold. Put a category that has a "
                "comma in double quotes. Repeatable."
            ),
        ),
    ] = None
    task: Annotated[
        TaskName | None,
        typer.Option(
            help=tr_noop("Whether to predict a class or a number. By default, a numeric target means regression.")
        ),
    ] = None
    event: Annotated[
        str | None,
        option(
            "CLASS",
            tr_noop(
                "The class whose chance is wanted, such as bad. The tree then ranks the rows by that chance. With "
                "--duration, it is the status that means the event, unless that is 1 or true."
            ),
        ),
    ] = None
    duration: Annotated[
        str | None,
        option(
            "COLUMN",
            tr_noop(
                "Fit a survival tree. This column has the time until the event or the end of follow-up, and the target "
                "is the status that says which it was."
            ),
        ),
    ] = None
    weight: Weight = None
    count: Count = None
    exposure: Annotated[
        str | None,
        option(
            "COLUMN",
            tr_noop("The column with the exposure, such as years insured. The target is a count, predicted as a rate."),
        ),
    ] = None
    group: Annotated[
        str | None,
        option(
            "COLUMN", tr_noop("The column that groups the rows, such as by patient. Only whole groups are held out.")
        ),
    ] = None
    time_order: Annotated[
        str | None,
        option("COLUMN", tr_noop("The column that orders the rows in time. Trees are then tested only on later rows.")),
    ] = None
    cost: Annotated[
        list[str] | None,
        option(
            "ACTUAL:PREDICTED=5",
            tr_noop("The cost of mistaking one class for another. Other mistakes cost 1. Repeatable."),
        ),
    ] = None

    @property
    def needs_classes(self) -> bool:
        """Whether some option makes sense only if the target holds classes."""
        return bool(self.cost) or (self.event is not None and self.duration is None)


# The table of pruning methods cannot be read here, since importing it loads Numba and scikit-learn and would make
# --help slow. So the help gives examples, and the error for an unknown name lists every method.
_PRUNING_HELP = tr_noop(
    "How to prune: auto (the default) for the algorithm's own method, none, or the name of a method. The classic ones "
    "are cost_complexity, error_based, pessimistic, reduced_error, entropy_loss and pre."
)
_ALGORITHM_HELP = tr_noop(
    "One of the algorithms below. The default is cart, or with --textbook, id3 for classes. With --duration it is "
    "ctree, and cart and distilled also work. ctree and chaid take --set alpha=0.01, and chaid --set exhaustive=true."
)
_INTERVAL_HELP = tr_noop(
    "Give each predicted number a range that should hold this share of new rows, such as 0.9. It needs a single tree."
)
_TEXTBOOK_HELP = tr_noop(
    "Follow Zhou Zhihua's Machine Learning or Li Hang's Statistical Learning Methods: the book's variant of id3, c45 "
    "or cart, its ties and its notation, and no pruning unless --pruning asks for it."
)


@dataclass(frozen=True)
class Learner:
    """Which tree to fit."""

    algorithm: Annotated[Algorithm | None, option("NAME", _ALGORITHM_HELP, case_sensitive=False)] = None
    textbook: Annotated[Book | None, typer.Option(case_sensitive=False, help=_TEXTBOOK_HELP)] = None
    pruning: Annotated[str | None, option("NAME", _PRUNING_HELP)] = None  # as auto, but the user did not choose it
    max_leaves: MaxLeaves = None
    max_depth: Annotated[
        int | None, option("N", tr_noop("Allow at most this many tests on the way to a leaf."), min=0)
    ] = None
    interval: Annotated[float | None, option("SHARE", _INTERVAL_HELP)] = None
    times: Times = None
    validation: Annotated[Path | None, option("FILE", tr_noop("A table to use as the validation set for pruning."))] = (
        None
    )
    validation_rows: Annotated[
        str | None, option("4,5,8-12", tr_noop("Hold out these rows of DATA as the validation set, counting from 1."))
    ] = None
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PARAMETER=VALUE",
            help=tr_noop(
                "Set any parameter of the Python estimator, such as criterion=entropy, min_samples_leaf=5 or "
                "pruning__standard_errors=1. To force the first split, use root_feature=COLUMN. Repeatable."
            ),
        ),
    ] = None


@dataclass(frozen=True)
class DraftLearner(Learner):
    """The rules by which a draft grows. Its validation rows are only scored, and choose nothing."""

    validation: Annotated[
        Path | None, option("FILE", tr_noop("A table of other rows, whose scores are shown beside the training rows'."))
    ] = None


@dataclass(frozen=True)
class Cluster:
    """Where to work on a table that does not fit in memory."""

    dask: Annotated[
        bool,
        typer.Option(
            "--dask", help=tr_noop("Start a Dask cluster on this machine, for a very large file or a folder of files.")
        ),
    ] = False
    scheduler: Annotated[
        str | None,
        option("ADDRESS", tr_noop("Like --dask, but use the running cluster whose scheduler has this address.")),
    ] = None

    @property
    def is_requested(self) -> bool:
        return self.dask or self.scheduler is not None


def check_not_with_json(as_json: bool, value_by_flag: dict[str, object]) -> None:
    """Refuse --json together with any of these flags. A flag whose value is None or False was not given."""
    if not as_json:
        return
    for flag, value in value_by_flag.items():
        if value is not None and value is not False:
            raise InputError(tr("{flag} does not go with --json. Leave one of them out.", flag=flag))
