"""The report: one page about a model, with a tree that can be explored."""
