"""Identifying the heroes and foes of a chat log, from the ids of their actors and tokens."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rollbook.domain.imported.participant import Participant, Role
from rollbook.importers.foundry.chat_message import ChatMessage, Speaker, convert_to_id
from rollbook.importers.foundry.world_documents import WorldDocuments
from rollbook.importers.observations import build_participant

_UUID = re.compile(r"(?:Scene\.(\w+)\.Token\.(\w+)\.?)?(?:Actor\.(\w+))?")
_OTHER_TYPES = ("npc", "vehicle", "group", "party", "familiar", "hazard", "loot")
_MIN_PLAYER_SHARE = 0.25
"""A player also posts a few messages for the GM's actors, such as the damage that they take."""


class Reference(NamedTuple):
    """The ids that a message gives for a character. Any of them may be empty."""

    scene_id: str = ""
    token_id: str = ""
    actor_id: str = ""


def parse_reference(*uuids: str | None) -> Reference:
    """Return the ids in `uuids`, such as `Actor.a` and `Scene.s.Token.t`, of one character."""
    matches = [match.groups() for uuid in uuids if uuid and (match := _UUID.match(uuid))]
    return Reference(*(next(filter(None, ids), "") for ids in zip(*matches, strict=True)))


def get_speaker_reference(message: ChatMessage) -> Reference:
    speaker = message.speaker or Speaker()
    return Reference(*map(convert_to_id, (speaker.scene, speaker.token, speaker.actor)))


class ParticipantDirectory:
    """The participants of one log. A hero is identified by its actor, and a foe by its token.

    Several tokens can share one actor, as six goblins do, and a hero has a token in each scene. So
    does a unique foe or ally, whose actor is linked to its tokens and therefore identifies it.
    """

    def __init__(self, messages: Sequence[ChatMessage], documents: WorldDocuments) -> None:
        self._aliases: dict[str, Counter[str]] = defaultdict(Counter)
        self._authors: dict[str, Counter[str]] = defaultdict(Counter)
        self._actors_by_token: dict[str, Counter[str]] = defaultdict(Counter)
        self._tokens_by_actor: dict[tuple[str, str], set[str]] = defaultdict(set)
        for message in messages:
            reference = get_speaker_reference(message)
            self.add_reference(reference)
            if reference.actor_id and message.speaker:
                self._authors[reference.actor_id][message.user_id] += 1
                if message.speaker.alias and not message.is_secret:
                    self._aliases[reference.actor_id][message.speaker.alias] += 1
        self._gm_ids = self._find_gm_ids(documents)
        self._linked_ids = {actor.id for actor in documents.actors.values() if actor.is_linked}
        self._played_ids = {
            actor_id for actor_id in self._authors if self._is_played_by_players(actor_id)
        }
        self._heroes = {
            actor_id: build_participant(self._find_name(actor_id, documents), actor_id, "hero")
            for actor_id in self._find_hero_ids(documents)
        }
        self._heroes_by_name: dict[str, set[Participant]] = defaultdict(set)
        for actor_id, hero in self._heroes.items():
            for name in filter(None, (hero.name, *self._aliases[actor_id])):
                self._heroes_by_name[name].add(hero)

    def add_reference(self, reference: Reference) -> None:
        """Record that the token of `reference` belongs to its actor."""
        if reference.token_id and reference.actor_id:
            self._actors_by_token[reference.token_id][reference.actor_id] += 1
            self._tokens_by_actor[reference.scene_id, reference.actor_id].add(reference.token_id)

    def is_gm(self, user_id: str) -> bool:
        return user_id in self._gm_ids

    def find_hero(self, name: str) -> Participant | None:
        """Return the hero who speaks under `name`, unless several do."""
        heroes = self._heroes_by_name.get(name, ())
        return next(iter(heroes)) if len(heroes) == 1 else None

    def find_by_name(self, name: str) -> Participant | None:
        """Return the participant that a card gives only by `name`, if the log has known roles."""
        return self.find_hero(name) or (
            build_participant(name, "", "foe") if self._heroes else None
        )

    def find_speaker(self, message: ChatMessage) -> Participant | None:
        alias = message.speaker and message.speaker.alias
        speaker = self.find_participant(get_speaker_reference(message), alias or "")
        return speaker or self.find_hero(alias or "")

    def find_participant(
        self, reference: Reference, name: str = "", scene_id: str = ""
    ) -> Participant | None:
        """Return the participant that `reference` identifies, or None if it has no id.

        `name` is the name that the message gives. If `reference` has only an actor, the token is
        that actor's only one in `scene_id`.
        """
        token_id = reference.token_id
        actor_id = reference.actor_id or self._find_main_actor(token_id)
        if not (token_id or actor_id):
            return None
        if hero := self._heroes.get(actor_id) if actor_id else self.find_hero(name):
            return hero
        if hero := self.find_shape_owner(reference):
            return hero
        tokens = self._tokens_by_actor.get((reference.scene_id or scene_id, actor_id), ())
        if not token_id and len(tokens) == 1:
            (token_id,) = tokens
        role: Role = (
            "ally" if actor_id in self._played_ids else "foe" if self._heroes else "unknown"
        )
        is_linked = actor_id in self._linked_ids
        return build_participant(name, actor_id if is_linked else token_id or actor_id, role)

    def find_shape_owner(self, reference: Reference) -> Participant | None:
        """Return the hero of whom `reference` is another shape, with its own hit points.

        A shape uses the hero's token, or has a name such as `Ilse (Wolf)`.
        """
        actor_id = reference.actor_id or self._find_main_actor(reference.token_id)
        if actor_id in self._heroes:
            return None
        owners = (
            *map(self._heroes.get, self._actors_by_token.get(reference.token_id, ())),
            *(
                self.find_hero(name.rpartition(" (")[0]) or self.find_hero(name.partition(" (")[0])
                for name in self._aliases.get(actor_id, ())
                if " (" in name
            ),
        )
        return next(filter(None, owners), None)

    def _find_main_actor(self, token_id: str) -> str:
        """Return the token's most frequent actor. A shape change gives it another for a while."""
        actors = self._actors_by_token.get(token_id)
        return actors.most_common(1)[0][0] if actors else ""

    def _find_gm_ids(self, documents: WorldDocuments) -> set[str]:
        """Return the GMs' user ids.

        If no user has a GM's role, the user who speaks for the most actors is taken to be the GM.
        """
        if gm_ids := {user.id for user in documents.users.values() if user.is_gm}:
            return gm_ids
        actor_counts = Counter(user_id for authors in self._authors.values() for user_id in authors)
        match actor_counts.most_common(2):
            case [(user_id, highest_count), (_, next_count)] if highest_count > next_count:
                return {user_id}
        return set()

    def _find_hero_ids(self, documents: WorldDocuments) -> list[str]:
        """Return the ids of the players' characters, without their summons and other shapes.

        If no player plays any actor, as at a table with one screen, the actors' type decides.
        """
        players = (user for user in documents.users.values() if not user.is_gm)
        assigned_ids = {convert_to_id(player.character) for player in players} - {""}
        played_ids = {
            actor_id
            for actor_id in self._played_ids - assigned_ids - self._find_shape_ids()
            if (actor := documents.actors.get(actor_id)) is None or actor.type not in _OTHER_TYPES
        }
        return sorted(assigned_ids | played_ids) or [
            actor.id for actor in documents.actors.values() if actor.type == "character"
        ]

    def _find_shape_ids(self) -> set[str]:
        """Return the ids of the actors that are another actor's shape.

        A shape has a name such as `Ilse (Wolf)`, or uses the token of an actor with more messages.
        """
        played_names = {name for id in self._played_ids for name in self._aliases[id]}
        shape_ids = {
            actor_id
            for actor_id in self._played_ids
            for name in self._aliases[actor_id]
            if (base_name := name.rpartition(" (")[0]) in played_names
            and base_name not in self._aliases[actor_id]
        }
        for actors in self._actors_by_token.values():
            shape_ids.update(sorted(actors, key=lambda id: self._authors[id].total())[:-1])
        return shape_ids

    def _is_played_by_players(self, actor_id: str) -> bool:
        authors = self._authors[actor_id]
        player_count = sum(count for user_id, count in authors.items() if not self.is_gm(user_id))
        return bool(self._gm_ids) and player_count >= _MIN_PLAYER_SHARE * authors.total()

    def _find_name(self, actor_id: str, documents: WorldDocuments) -> str:
        if aliases := self._aliases.get(actor_id):
            return aliases.most_common(1)[0][0]
        actor = documents.actors.get(actor_id)
        return actor.name if actor else ""
