"""Parsing and traversing other programs' HTML."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode


def parse_html(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html.encode(errors="replace"))


def get_classes(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def iter_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Yield the ancestor elements of `node`, starting with its parent."""
    while (parent := node.parent) and parent.is_element_node:
        yield parent
        node = parent
