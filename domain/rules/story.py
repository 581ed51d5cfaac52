"""Text that participants write: notes, posts, scene titles, stars on events, and amendments."""

from msgspec import field

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event, Privacy, TextEvent, omit_none
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules


class Note(Command, frozen=True, tag="note"):
    """Add a note. A `secret` note is never revealed.

    `on` is the id of the character that the note is about.
    """

    text: str
    secret: bool = False
    on: int | None = None

    @property
    def privacy(self) -> Privacy:
        return "G" if self.secret or self.hidden else "P"


class Post(Command, frozen=True, tag="post"):
    """Add a post.

    With no `character_id` it is narration, or with `aside` it is out of character.
    """

    text: str
    character_id: int | None = field(default=None, name="who")
    aside: bool = False

    @property
    def actor_id(self) -> int | None:
        return self.character_id


class StartScene(Command, frozen=True, tag="scene"):
    title: str


class Star(Command, frozen=True, tag="star"):
    event: int


class Amend(Command, frozen=True, tag="amend"):
    """Replace the text of `event`. An empty `text` withdraws the original text.

    The amendment of a secret is `hidden`. `secret`, which lasts only until the session ends, occurs
    in records of format 2 and earlier.
    """

    event: int
    text: str = ""
    secret: bool = False

    @property
    def is_secret(self) -> bool:
        return self.secret


class Noted(TextEvent, frozen=True, tag="noted"):
    on: int | None = None

    @property
    def privacy(self) -> Privacy:
        return "G" if self.blind else "P"

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.on)


class Posted(TextEvent, frozen=True, tag="posted"):
    """A post that the person `by` wrote, speaking as `character_id` if that is set."""

    by: str
    character_id: int | None = field(default=None, name="who")
    aside: bool = False

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id)


class SceneStarted(TextEvent, frozen=True, tag="scene-started"):
    """A scene began, with `text` as its title. It ends with the next scene or the session."""


class _EventRemark(Event, frozen=True):
    """A remark by the person `by` on the earlier event numbered `event`."""

    event: int
    by: str

    @property
    def referenced_event(self) -> int:
        return self.event


class Starred(_EventRemark, frozen=True, tag="starred"):
    pass


class Amended(_EventRemark, frozen=True, tag="amended"):
    """The text of `event` was replaced with `text`, or withdrawn if `text` is empty."""

    text: str = ""


def add_note(decision: AnyDecision, command: Note) -> None:
    if command.on is not None:
        decision.game.get_character(command.on)
    decision.emit(Noted(limits.validate_text(command.text, "A note", multiline=True), command.on))


def add_post(decision: AnyDecision, command: Post) -> None:
    if command.character_id is not None:
        decision.game.get_character(command.character_id)
    text = limits.validate_text(command.text, "A post", multiline=True)
    decision.emit(Posted(text, decision.command_event.author, command.character_id, command.aside))


def start_scene(decision: AnyDecision, command: StartScene) -> None:
    title = limits.validate_text(command.title, "A scene's title").strip()
    decision.require_session()  # Refuses if none is open.
    decision.emit(SceneStarted(title))


def star_event(decision: AnyDecision, command: Star) -> None:
    decision.emit(
        Starred(_validate_earlier_event(decision, command.event), decision.command_event.author)
    )


def amend_event(decision: AnyDecision, command: Amend) -> None:
    if command.secret and decision.record.session is None:
        raise Refused("An amendment can be secret only while a session is open.")
    text = command.text and limits.validate_text(command.text, "The new text", multiline=True)
    decision.emit(
        Amended(
            _validate_earlier_event(decision, command.event), decision.command_event.author, text
        )
    )


def _validate_earlier_event(decision: AnyDecision, event: int) -> int:
    return limits.parse_integer(event, "The event", 1, decision.command_event.n - 1)


RULES: Rules = {
    Note: add_note,
    Post: add_post,
    StartScene: start_scene,
    Star: star_event,
    Amend: amend_event,
}
EVENTS = (Noted, Posted, SceneStarted, Starred, Amended)
