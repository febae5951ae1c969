"""Filling in templates. An HTML page is one file that asks the network for nothing."""

from typing import Any

from glasstree.text import printable


def page(template: str, **content: Any) -> str:
    return filled("glasstree.render", template, **content)


def filled(package: str, template: str, **content: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    is_page = template.endswith(".html")
    environment = Environment(
        loader=PackageLoader(package), autoescape=is_page, undefined=StrictUndefined, trim_blocks=not is_page
    )
    environment.filters |= {"printable": printable, "repr": repr}
    return environment.get_template(template).render(content) + "\n" * (not is_page)
