"""`glasstree warm-up`: compile everything now."""

from glasstree.cli.console import note


def warm_up() -> None:
    """Compile all the inner loops now, so that no later command waits for that.

    Run it once after installing, or while building a container image. Set NUMBA_CACHE_DIR to choose where the compiled
    code is kept.

    Example: glasstree warm-up
    """
    from glasstree.estimators import warming

    folder = warming.warm_up()
    note(f"The compiled code is in {folder}")
