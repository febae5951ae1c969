"""Progress reports. They go to the `glasstree` logger at INFO level, so nothing shows unless it is asked for."""

import logging

logger = logging.getLogger("glasstree")
COMPILING = "Compiling for this machine, which is needed only once"


def report(activity: str, done: float | None = None) -> None:
    """Say what is going on and, if it is known, what share of it is done."""
    if done is None:
        logger.info("%s", activity)
    else:
        logger.info("%s: %.0f%%", activity, 100 * done)
