"""Going through a finished tree: rows down it, sums up it, and cuts across it."""
