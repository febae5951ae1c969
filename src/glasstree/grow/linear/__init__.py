"""Linear tests: the search for a direction in each node, and the grower that offers it beside the columns."""
