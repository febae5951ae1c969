"""A tree's leaves as ranked segments, and how new rows compare with the training rows in them, as data."""
