"""Whole HTML pages. Each is one file that asks the network for nothing."""

from typing import Any

from glasstree.text import printable


def page(template: str, **content: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(loader=PackageLoader("glasstree.render"), autoescape=True, undefined=StrictUndefined)
    environment.filters["printable"] = printable
    return environment.get_template(template).render(content)
