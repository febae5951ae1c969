"""What the help pages lead with, and how they group the options. Every text is translated where it is shown."""

from glasstree.cli.options import Algorithm
from glasstree.language import tr_noop

# A job, and a command that does it.
JOBS = {
    tr_noop("Decide among classes"): "glasstree fit penguins --picture tree.svg",
    tr_noop("Rank by the chance of an event"): "glasstree fit loans.csv --target status --event bad",
    tr_noop("Predict an amount"): "glasstree fit houses.csv --target price --algorithm model-tree",
    tr_noop("Study the time to an event"): "glasstree fit trial.csv --duration days --target died",
    tr_noop("Learn how a tree is grown"): "glasstree steps watermelon-2.0 --textbook zhou --arithmetic",
    tr_noop("Find the algorithm that suits a table"): "glasstree compare penguins",
}

COMMAND_GROUPS = {
    tr_noop("Make a tree:"): ("fit", "compare", "edit", "steps", "stability"),
    tr_noop("Use a saved model:"): ("show", "predict", "explain", "evaluate", "segments", "refresh", "export"),
    tr_noop("Other commands:"): ("datasets", "warm-up"),
}

ALGORITHMS = {
    Algorithm.CART: tr_noop("Splits in two, pruned by cross-validation, as in rpart. Start here."),
    Algorithm.CHAID: tr_noop("Several branches and a p-value for each split, as in SPSS. It suits surveys."),
    Algorithm.CTREE: tr_noop("Splits in two for as long as a test is significant, as in partykit."),
    Algorithm.MODEL_TREE: tr_noop("A few segments with a short formula in each, for a price or a scorecard."),
    Algorithm.DISTILLED: tr_noop("One tree that imitates a forest. It is slower, and often more accurate."),
    Algorithm.OBLIQUE: tr_noop("Splits on sums of columns, for measurements that go together."),
    Algorithm.ID3: tr_noop("The textbooks' first tree, by information gain. Only for classes."),
    Algorithm.C45: tr_noop("Quinlan's C4.5, as in Weka's J48. Only for classes."),
    Algorithm.C50: tr_noop("Its successor, which also makes rule sets and boosts. Only for classes."),
    Algorithm.FOREST: tr_noop("A random forest. It cannot be read, but shows how much accuracy one tree gives up."),
}

# These are for the commands that fit a tree. Elsewhere, the same flags mean something slightly different.
FITTING_GROUPS = {
    tr_noop("What to predict:"): ("--target", "--task", "--event", "--duration", "--exposure", "--cost"),
    tr_noop("The columns:"): ("--ignore", "--categorical", "--ordered"),
    tr_noop("The rows:"): ("--weight", "--count", "--group", "--time-order"),
    tr_noop("The tree:"): (
        "--algorithm",
        "--max-leaves",
        "--max-depth",
        "--pruning",
        "--round",
        "--max-loss",
        "--interval",
        "--times",
        "--textbook",
        "--set",
    ),
    tr_noop("Checking it:"): ("--estimate", "--stability", "--validation", "--validation-rows", "--resamples"),
    tr_noop("The output:"): (
        "--output",
        "--report",
        "--picture",
        "--plot",
        "--arithmetic",
        "--every-split",
        "--depth",
        "--to",
        "--json",
    ),
}

# These come last, since they are seldom needed.
FILE_GROUPS = {
    tr_noop("Reading a file:"): (
        "--sheet",
        "--encoding",
        "--separator",
        "--header",
        "--na",
        "--decimal",
        "--date-order",
        "--merge-spellings",
    ),
    tr_noop("A table larger than memory:"): ("--dask", "--scheduler"),
}
