"""A model in forms that other programs read."""
