"""A model as PMML. `document.py` puts the parts together."""
