"""Filling in templates. An HTML page is one self-contained file, which loads nothing from the network."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from glasstree.language import current_language, join_sentences, tr, tr_context, tr_plural
from glasstree.render.bundling import bundle, style_sheet
from glasstree.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def page(
    template: str,
    *,
    styles: Sequence[str] = ("base.css", "document.css"),
    script: str | None = None,
    **content: Any,
) -> str:
    """An HTML page from one of this package's templates. `styles` and `script` name files of `frontend/`."""
    code = None if script is None else bundle(script)
    content |= {"style": style_sheet(*styles), "script": code, "script_hash": _allowed_script(code)}
    return filled("glasstree.render", template, **content)


def _allowed_script(code: str | None) -> str:
    """The page's security policy lets no other script run, whatever a table's text might hold."""
    if code is None:
        return "'none'"
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"


def filled(package: str, template: str, **content: Any) -> str:
    """Fill in a template of any package. Values are escaped only in HTML, and other files end with a line break."""
    is_html = template.endswith(".html")
    environment = _environment(package, is_html, current_language())
    text = environment.get_template(template).render(content)
    return text if is_html else f"{text}\n"


@cache
def _environment(package: str, is_html: bool, language: str) -> "Environment":
    """It keeps the templates that it has compiled, which takes far longer than filling them in."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package),
        autoescape=is_html,
        undefined=StrictUndefined,
        trim_blocks=not is_html,
    )
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    environment.filters |= {"printable": printable, "repr": repr}
    environment.globals |= {"tr": tr, "tr_context": tr_context, "tr_plural": tr_plural}
    environment.globals |= {"join_sentences": join_sentences, "language": language}
    return environment
