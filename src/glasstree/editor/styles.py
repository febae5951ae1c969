"""The style sheets that the editor needs, in a browser as in a notebook."""

EDITOR_STYLES = ("base.css", "workspace.css", "tree.css", "case.css", "split.css", "editor.css")
