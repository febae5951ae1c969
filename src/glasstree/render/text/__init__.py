"""A model as text for a terminal: a tree, its rules, or several trees."""
