"""Reading and writing users' files.

A table passes through three steps, once and in this order:

1. `opening` recognises the format, and its reader in `formats/` splits the file into a `RawTable` of named columns.
2. `columns` gives each column that is needed its type.
3. The caller gets pandas objects: `reading` returns the whole table, `training` the rows to fit on, and `matching`
   the columns of a saved model.

Each step returns its notes, which say what it understood, together with its result. Nothing here prints.
"""
