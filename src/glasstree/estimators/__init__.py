"""The scikit-learn estimators, with one module for each family, and the functions that choose among them.

`base/` has the classes that they derive from, and `fits/` turns their parameters and a table into a fit.
"""
