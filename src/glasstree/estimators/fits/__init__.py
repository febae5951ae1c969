"""From an estimator's parameters and a table to a prepared fit, which can be run, rehearsed and scored."""
