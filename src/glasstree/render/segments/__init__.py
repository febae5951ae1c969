"""A tree's segments as a DataFrame, as JSON, as text and as the sheets of a workbook."""
