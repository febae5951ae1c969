"""The editor: a draft behind a page, in a browser or in a notebook."""
