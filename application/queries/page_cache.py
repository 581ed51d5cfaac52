"""The last line of a site's page, from which a later run determines whether to reuse the page.

The line is an HTML comment. It holds the notes that other pages need from this one, as JSON, and a
seal: a digest of the page, the notes, and the `inputs` from which they were generated.
"""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import msgspec

from rollbook.projections import pages

_COMMENT_START, _COMMENT_END = b"<!-- rollbook ", b" -->\n"
_PACKAGES = ("application", "domain", "ledger", "projections")
_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")
_LIBRARIES = ("rollbook", "icepool", "jinja2", "markupsafe", "msgspec")


def seal_page(page: str, notes: object, inputs: object) -> bytes:
    """Append `notes` and the seal to `page`. `inputs` is any JSON value, and is only hashed."""
    unsealed = page.encode() + _COMMENT_START + pages.encode_embedded_json(notes).encode()
    return unsealed + b" " + _compute_seal(unsealed, inputs) + _COMMENT_END


def read_cached_notes[Notes](
    content: bytes, notes_type: type[Notes], inputs: object
) -> Notes | None:
    """Return the notes in `content`.

    Return None if `content`, `inputs` or the code has changed since the page was sealed.
    """
    unsealed, _, seal = content.removesuffix(_COMMENT_END).rpartition(b" ")
    if not content.endswith(_COMMENT_END) or seal != _compute_seal(unsealed, inputs):
        return None
    try:
        return msgspec.json.decode(unsealed.rpartition(_COMMENT_START)[2], type=notes_type)
    except msgspec.MsgspecError, UnicodeDecodeError:
        return None


def split_seal(content: bytes) -> tuple[bytes, bytes]:
    """Split `content` into the page and its last line, which is empty if it is not sealed."""
    offset = content.rfind(_COMMENT_START) if content.endswith(_COMMENT_END) else len(content)
    return content[:offset], content[offset:]


@cache
def compute_code_digest() -> str:
    """Hash the code that generates the pages. Two installs from git may share a version number."""
    root = Path(pages.__file__).parents[2]
    digest = sha256(msgspec.json.encode([sys.version_info[:2], *map(version, _LIBRARIES)]))
    for package in _PACKAGES:
        sources = (path for path in (root / package).rglob("*") if path.suffix in _SOURCE_SUFFIXES)
        for path in sorted(sources, key=Path.as_posix):
            digest.update(sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _compute_seal(unsealed: bytes, inputs: object) -> bytes:
    digest = sha256(msgspec.json.encode([compute_code_digest(), inputs]))
    digest.update(unsealed)
    return digest.hexdigest()[:32].encode()
