"""Parsing Avrae's rolls in its replies to `!r`, and in its check, attack and spell embeds."""

import re
from collections.abc import Iterator

from rollbook.domain.imported.participant import Role
from rollbook.importers.annotated_dice import ANNOTATED_TERM, parse_annotated_roll
from rollbook.importers.discord.message import BotRoll, Embed, Message
from rollbook.importers.files.cleaning import parse_integer
from rollbook.importers.parsed_rolls import InvalidRecordError

_ROLL = re.compile(
    rf"(?P<expression>(?:[(~]|-?[0-9]+ [-+*/] ){{0,20}}{ANNOTATED_TERM.pattern}[^`\n]{{0,1500}}?)"
    r"(?: = `(?P<total>[^`]*)`|\n\*\*Total(?:\*\*:|:\*\*) (?P<below>\S+)|$)",
    re.IGNORECASE | re.MULTILINE,
)
_OMITTED_FACES = re.compile(
    r"[0-9]d[0-9]+\w*\.\.\.|results omitted|Output truncated|\.\.\.\n\*\*Total"
)
_MENTION = re.compile(r"(?:@(?P<name>[^\n]+?)|<@!?(?P<id>[0-9]+)>) *(?::game_die:|🎲)? *\n")
_LABEL = re.compile(r"\*\*_*([^*]+?)_*(?:\*\*:|:\*\*)")
EMBED_TITLE = re.compile(
    r"(?:An? )?(?P<who>.+?) (?:makes|attacks with|casts|uses|rolls) (?:an? |the )?(?P<what>.+?)!?"
)
_COMBAT_JOIN = re.compile(r"(.+) was added to combat with initiative")
_TARGET_ROLL_LABEL = re.compile(r"\b(Save|Check|Contest)\b")
NON_TARGET_FIELD_NAME = re.compile(r"Meta|(Attack|Check|Save|Iteration) [0-9]+|")


def iter_avrae_rolls(message: Message) -> Iterator[BotRoll | InvalidRecordError]:
    content, requester_name = message.content, ""
    if mention := _MENTION.match(content):
        mentioned_names = (
            user.display_name for user in message.mentions if user.id == mention["id"]
        )
        content = content[mention.end() :]
        requester_name = mention["name"] or next(mentioned_names, "")
    comment = re.match(r"([^\n]+): Rolling ", content)
    for line_prefix, match in _iter_roll_matches(content):
        if isinstance(match, InvalidRecordError):
            yield match
        elif join_match := _COMBAT_JOIN.match(line_prefix):
            yield _parse_roll(match, "Initiative", join_match[1], role="unknown")
        else:
            label = comment[1] if comment else _find_label(line_prefix)
            yield _parse_roll(match, "" if label == "Result" else label, requester_name)
    for embed in message.embeds:
        yield from _iter_embed_rolls(embed)


def get_actor_role(title: re.Match[str]) -> Role:
    """Return the role of the actor in an `EMBED_TITLE`. Avrae gives only a monster an article."""
    return "foe" if title.start("who") else "unknown"


def _iter_embed_rolls(embed: Embed) -> Iterator[BotRoll | InvalidRecordError]:
    """Yield the rolls in `embed`.

    A field's name is a target's name. Saves and checks in the field belong to that target, and the
    other rolls to the actor.
    """
    title = EMBED_TITLE.fullmatch(embed.title or "")
    actor, action = (title["who"], title["what"]) if title else ("", embed.title or "")
    parts = [("", embed.description or ""), *((field.name, field.value) for field in embed.fields)]
    for field_name, text in parts:
        for line_prefix, match in _iter_roll_matches(text):
            if isinstance(match, InvalidRecordError):
                yield match
                continue
            roll_label = _find_label(line_prefix)
            is_target_roll = (
                bool(_TARGET_ROLL_LABEL.search(roll_label)) and f"({actor})" not in roll_label
            )
            if is_target_roll and not NON_TARGET_FIELD_NAME.fullmatch(field_name):
                yield _parse_roll(
                    match,
                    f"{roll_label} against {action}",
                    field_name,
                    is_target_roll=True,
                    role="unknown",
                )
            else:
                roll_label = re.sub(r" \(.*", "", roll_label).lower()
                yield _parse_roll(
                    match,
                    f"{action} ({roll_label})" if roll_label else action,
                    actor,
                    role=title and get_actor_role(title),
                )


def _iter_roll_matches(text: str) -> Iterator[tuple[str, re.Match[str] | InvalidRecordError]]:
    """Yield each roll in `text`, with the text that precedes it on its line."""
    omissions = list(_OMITTED_FACES.finditer(text))
    for omission in omissions:
        yield "", InvalidRecordError("a roll whose faces Avrae hid or cut short", omission[0])
    for match in _ROLL.finditer(text):
        if not match["expression"].endswith("..."):
            yield text[: match.start()].rpartition("\n")[2], match


def _find_label(line_prefix: str) -> str:
    return match[1] if (match := _LABEL.search(line_prefix)) else ""


def _parse_roll(
    match: re.Match[str],
    label: str,
    roller_name: str,
    *,
    is_target_roll: bool = False,
    role: Role | None = None,
) -> BotRoll | InvalidRecordError:
    expression = match["expression"]
    if expression.count("(") > expression.count(")"):  # An inline roll is in parentheses.
        expression = expression.removeprefix("(")
    try:
        roll = parse_annotated_roll(
            expression, parse_integer(match["total"] or match["below"] or ""), label
        )
    except InvalidRecordError as error:
        return error
    line = match.string[match.string.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
    return BotRoll(roll, roller_name, is_target_roll, role, line)
