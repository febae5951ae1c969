"""Filling in templates. An HTML page is one self-contained file, which loads nothing from the network."""

from typing import Any

from glasstree.language import current_language, join_sentences, tr, tr_context, tr_plural
from glasstree.text import printable


def page(template: str, **content: Any) -> str:
    """An HTML page from one of this package's templates."""
    return filled("glasstree.render", template, **content)


def filled(package: str, template: str, **content: Any) -> str:
    """Fill in a template of any package. Values are escaped only in HTML, and other files end with a line break."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    is_html = template.endswith(".html")
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=is_html,
        undefined=StrictUndefined,
        trim_blocks=not is_html,
    )
    environment.filters |= {"printable": printable, "repr": repr}
    environment.globals |= {"tr": tr, "tr_context": tr_context, "tr_plural": tr_plural}
    environment.globals |= {"join_sentences": join_sentences, "language": current_language()}
    text = environment.get_template(template).render(content)
    return text if is_html else f"{text}\n"
