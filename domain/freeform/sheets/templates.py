"""Templates: stored traits, from which `character add NAME template=KEY` builds a sheet.

Only the GM's copy of the record holds them. A command that names one is therefore stored with the
template's traits instead, so that the players' copy verifies.
"""

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, GmStateEvent
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.sheets.traits import WORDS, apply_traits
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.rules.characters import AddCharacter, SetCharacter, TraitPairs
from rollbook.domain.system import Rules

MAX_TEMPLATES = 5_000


class DefineTemplates(Command, frozen=True, tag="templates-define"):
    """Store each name's traits as a template. It replaces any template of the same name."""

    templates: tuple[tuple[str, TraitPairs], ...]


class TemplatesDefined(GmStateEvent, frozen=True, tag="templates-defined"):
    templates: dict[str, dict[str, str]]

    def apply(self, game: FreeformState) -> FreeformState:
        return replace(game, templates=game.templates | self.templates)


def parse_template(game: FreeformState, name: str, pairs: TraitPairs) -> dict[str, str]:
    """Return the traits of a template. Raise `Refused` if they would not build a sheet."""
    traits = {
        names.make_key(limits.normalize_name(key, "A key")): limits.validate_optional_text(
            text, key
        )
        for key, text in pairs
        if names.make_key(key) not in ("player", "npc", "dice")
    }
    apply_traits(game, Sheet(id=0, name=name), traits)
    return traits


def expand_template(game: FreeformState, command: AddCharacter | SetCharacter) -> Command:
    """Return `command` with the traits of the template that it names, under its own.

    `template=3` is only a stat. A new character is the GM's, unless `command` says whose it is.
    """
    given = {names.make_key(key): text for key, text in command.traits}
    query = given.get("template", "")
    if not (WORDS.match(query) or names.make_key(query) in game.templates):
        return command
    if not game.templates:
        raise Refused(
            "This campaign has no templates.",
            Hint(
                t"Read some with {CommandLine('character import FILE --templates')}.",
                form="Import some first.",
            ),
            code="unknown-name",
        )
    template = game.templates[names.resolve_name(query, game.templates, "template")]
    if isinstance(command, AddCharacter) and given.keys().isdisjoint(("npc", "player")):
        template = template | {"npc": "yes"}
    inherited = ((key, given.get(key, text)) for key, text in template.items())
    own = (pair for pair in command.traits if names.make_key(pair[0]) != "template")
    return replace(command, traits=tuple(dict.fromkeys((*inherited, *own))))


def define_templates(decision: Decision[FreeformState], command: DefineTemplates) -> None:
    game = decision.game
    templates = {
        names.make_key(limits.normalize_name(name)): parse_template(game, name, pairs)
        for name, pairs in command.templates
    }
    template_count = len(game.templates.keys() | templates.keys())
    limits.parse_integer(template_count, "The number of templates", 0, MAX_TEMPLATES)
    decision.emit(TemplatesDefined(templates))


RULES: Rules = {DefineTemplates: define_templates}
EVENTS = (TemplatesDefined,)
