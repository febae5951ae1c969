"""`glasstree warm-up`: compile everything now."""

from glasstree.cli.console import note
from glasstree.cli.help_pages import command_help
from glasstree.language import tr, tr_noop


@command_help(
    tr_noop("Compile all the inner loops now, so that no later command waits for that."),
    tr_noop(
        "Run it once after installing, or while building a container image. Set NUMBA_CACHE_DIR to choose where the "
        "compiled code is kept."
    ),
    example="glasstree warm-up",
)
def warm_up() -> None:
    from glasstree.estimators import warming

    folder = warming.warm_up()
    note(tr("The compiled code is in {folder}", folder=folder))
