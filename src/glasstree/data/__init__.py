"""The schema, and the encoding of any table into arrays."""
