"""The documents of a world that its chat messages refer to: users, actors, scenes and settings."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from rollbook.importers.json_records import convert_record
from rollbook.importers.parsed_rolls import InvalidRecordError

_ASSISTANT_GM_ROLE = 3


class _Document(Struct):
    id: str = field(name="_id")


class User(_Document):
    """`character` is the id of the actor that is assigned to the user."""

    name: str
    role: Any = None
    character: Any = None

    @property
    def is_gm(self) -> bool:
        return isinstance(self.role, int) and self.role >= _ASSISTANT_GM_ROLE


class Actor(_Document, rename="camel"):
    name: str
    type: Any = None
    prototype_token: Any = None

    @property
    def is_linked(self) -> bool:
        """Whether all of the actor's tokens are one character, with one pool of hit points."""
        return isinstance(token := self.prototype_token, dict) and token.get("actorLink") is True


class Scene(_Document, rename="camel"):
    name: str
    nav_name: str | None = None

    @property
    def public_name(self) -> str:
        """The name that players see. If the scene has a navigation name, `name` is GM-only."""
        return self.nav_name or self.name


class _Setting(_Document):
    key: str
    value: Any = None


class WorldDocuments:
    """Documents by id. `read_store` is called on the first use of each store, since some are large.

    Without `read_store`, as for messages that were exported on their own, every store is empty.
    """

    def __init__(self, read_store: Callable[[str], Sequence[object]] = lambda _: ()) -> None:
        self._read_store = read_store

    @contextmanager
    def load_in_background(self) -> Iterator[None]:
        """Load every store during the block. That saves time if each is read by a subprocess."""
        with ThreadPoolExecutor() as executor:
            for store_name in ("users", "actors", "scenes", "settings"):
                executor.submit(getattr, self, store_name)
            yield

    @cached_property
    def users(self) -> dict[str, User]:
        return self._load_documents("users", User)

    @cached_property
    def actors(self) -> dict[str, Actor]:
        return self._load_documents("actors", Actor)

    @cached_property
    def scenes(self) -> dict[str, Scene]:
        return self._load_documents("scenes", Scene)

    @cached_property
    def settings(self) -> dict[str, object]:
        """The values of the settings that differ from their defaults, by key."""
        values: dict[str, object] = {}
        for setting in self._load_documents("settings", _Setting).values():
            values[setting.key] = setting.value
            with suppress(InvalidRecordError):  # Most values are JSON, but some are bare strings.
                values[setting.key] = convert_record(setting.value, object, "a setting")
        return values

    def _load_documents[D: _Document](self, store: str, document_type: type[D]) -> dict[str, D]:
        documents = {}
        for record in self._read_store(store):
            with suppress(InvalidRecordError):
                document = convert_record(record, document_type, "a document")
                documents[document.id] = document
        return documents
