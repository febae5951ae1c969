"""Saving a model as a file, and loading it again. `format.py` defines the fields."""
