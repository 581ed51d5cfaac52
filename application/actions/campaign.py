"""A campaign's house rules."""

import click

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import CompletableType, CompletionContext, parse_pairs
from rollbook.application.commands.reply import Reply
from rollbook.domain.core.errors import BadUsage
from rollbook.domain.core.message import Hint
from rollbook.domain.rules.campaign import SetRules
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
from rollbook.projections.board import align_columns


def _suggest_settings(context: CompletionContext) -> list[str]:
    return [
        f"{house_rule.key}={value}"
        for house_rule in context.system.house_rules
        for value in house_rule.values
    ]


def _build_rules_listing(record: Record) -> Reply:
    game, rules = record.state.game, record.system.house_rules
    rows = [
        (
            f"{house_rule.key}={house_rule.get_value(game)}",
            "any number" if house_rule.numeric else " | ".join(house_rule.values),
            house_rule.meaning,
        )
        for house_rule in rules
    ]
    lines = align_columns(rows) or ["This game has no house rules."]
    return Reply(
        lines, {"rules": {house_rule.key: house_rule.get_value(game) for house_rule in rules}}
    )


@action("rule", build_listing=_build_rules_listing)
@click.argument(
    "settings", type=CompletableType(_suggest_settings), nargs=-1, metavar="[KEY=VALUE]..."
)
def set_rules(draft: Draft, settings: tuple[str, ...]) -> SetRules:
    """List the house rules, or change some for all later commands.

    \b
    Example: rollbook rule ties=attacker
    """
    if not settings:
        raise BadUsage("Nothing would change.", Hint("Give a rule, as KEY=VALUE.", form=""))
    return SetRules(parse_pairs(settings))
