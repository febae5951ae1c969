"""The working behind a model, as data."""
