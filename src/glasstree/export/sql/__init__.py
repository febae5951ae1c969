"""A model as a SQL query or expression. `text.py` puts the parts together."""
