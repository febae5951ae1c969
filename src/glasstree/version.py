"""The version of glasstree, which any layer may need."""

__version__ = "0.2.0"
