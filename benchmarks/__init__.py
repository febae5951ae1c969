"""glasstree timed beside its peers, in one run, on the same tables. Run `python -m benchmarks --help`."""
