"""How a tree was grown and pruned, step by step. `steps.py` puts the parts together."""
