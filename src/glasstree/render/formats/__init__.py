"""Figures, formulas, documents and sheets, and the formats they are written in. Nothing here knows about trees."""
