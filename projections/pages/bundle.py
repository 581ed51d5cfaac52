"""Bundles a script and the modules that it imports into one script, for single-file pages.

Bundling is done in Python so that Rollbook runs without Node. Only the syntax that Rollbook's own
modules use is supported, and any other import or export raises `ValueError`:

    import { a, b } from "./relative/path.js";
    export function a / export async function a / export class A / export const a

Each module keeps its own scope. Circular imports are not supported.
"""

import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter

from markupsafe import Markup

from rollbook.projections.pages import read_asset

_IMPORT = re.compile(r'^import (\{\s*\w+(?:,\s*\w+)*,?\s*\}) from "(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|(?:async )?function\*?) (\w+))", re.MULTILINE)
_UNSUPPORTED = re.compile(r"^import\b.*|^export\b.*|\bimport\(|</script|<!--", re.MULTILINE)


@cache
def bundle_script(entry_path: str) -> Markup:
    """Return the text of a `<script type="module">`. `entry_path` is relative to `projections/`."""
    imports: dict[str, list[str]] = {}
    pending_names = [entry_path]
    while pending_names:
        name = pending_names.pop()
        if name not in imports:
            imports[name] = [
                _resolve_import_path(name, path) for _, path in _IMPORT.findall(read_asset(name))
            ]
            pending_names += imports[name]
    sorted_names = TopologicalSorter(imports).static_order()
    modules = [_wrap_module(name, str(read_asset(name))) for name in sorted_names]
    return Markup("\n".join(["\nconst modules = {};\n", *modules]))


def _wrap_module(name: str, source: str) -> str:
    """Wrap `source` in an immediately invoked function that returns the module's exports."""
    exported_names = ", ".join(match[2] for match in _EXPORT.finditer(source))
    body = _EXPORT.sub(r"\1", source)
    for match in _IMPORT.finditer(source):
        names, path = match.groups()
        body = body.replace(
            match[0], f'const {names} = modules["{_resolve_import_path(name, path)}"];'
        )
    if unsupported := _UNSUPPORTED.search(body):
        raise ValueError(
            f"{name} cannot be bundled, because of unsupported syntax: {unsupported[0]}"
        )
    return f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exported_names} }};\n}})();\n'


def _resolve_import_path(importer: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), path))
