"""Joining the modules of `frontend/` into one script, so that a page is one file and installing needs no Node.

It knows only the forms that those modules use. Imports are named and relative, and a declaration exports itself:

    import { element } from "../shared/dom.js";
    export function table(content) {

Each module keeps a scope of its own. Any other form is left as it is, which the browser then refuses.
"""

import json
import re
from graphlib import TopologicalSorter
from pathlib import Path

from glasstree.language import translation

FRONTEND = Path(__file__).with_name("frontend").resolve()

_IMPORT = re.compile(r'^import (?P<names>\{[\w\s,]*\}) from "(?P<path>\.[\w./]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)
_MESSAGE = re.compile(r'\btr\(\s*("(?:[^"\\]|\\.)*")')
_DOC_COMMENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)
_LANGUAGE_MODULE = "shared/language.js"


def bundle(entry: str) -> str:
    """One ES module that exports what `entry` does, with its messages in the present language."""
    sources = _sources_in_order(entry)
    parts = ["const modules = {};"]
    for name, source in sources.items():
        parts.append(_scoped(name, source))
        if name == _LANGUAGE_MODULE:
            parts.append(f'modules["{name}"].setTranslations({_translations_json(sources)});')
    parts.append(f'export const {{ {_exported_names(sources[entry])} }} = modules["{entry}"];')
    return "\n".join(parts)


def style_sheet(*names: str) -> str:
    """These files of `frontend/styles/`, one after another."""
    return "\n".join((FRONTEND / "styles" / name).read_text(encoding="utf-8") for name in names)


def _sources_in_order(entry: str) -> dict[str, str]:
    """Each module comes after those that it imports."""
    sources = {}
    imported_by_module = {}
    waiting = [entry]
    while waiting:
        name = waiting.pop()
        if name in sources:
            continue
        sources[name] = _DOC_COMMENT.sub("", (FRONTEND / name).read_text(encoding="utf-8"))
        imported_by_module[name] = [_resolved(name, match["path"]) for match in _IMPORT.finditer(sources[name])]
        waiting += imported_by_module[name]
    return {name: sources[name] for name in TopologicalSorter(imported_by_module).static_order()}


def _resolved(importer: str, path: str) -> str:
    return ((FRONTEND / importer).parent / path).resolve().relative_to(FRONTEND).as_posix()


def _scoped(name: str, source: str) -> str:
    def as_lookup(match: re.Match[str]) -> str:
        return f'const {match["names"]} = modules["{_resolved(name, match["path"])}"];'

    body = _EXPORT.sub("", _IMPORT.sub(as_lookup, source))
    return f'modules["{name}"] = (() => {{\n{body}return {{ {_exported_names(source)} }};\n}})();'


def _exported_names(source: str) -> str:
    return ", ".join(_EXPORT.findall(source))


def _translations_json(sources: dict[str, str]) -> str:
    messages = [json.loads(literal) for source in sources.values() for literal in _MESSAGE.findall(source)]
    translations = {message: translation(message) for message in messages if translation(message) != message}
    return json.dumps(translations, ensure_ascii=False)
