"""Which parameters the forms offer, and the reason for each one that no form does."""

from rollbook.application.commands.permissions import can_set_parameter

_REFUSED_IN_FIGHT = "The rules refuse it in a fight, which is the only time to declare."
_NO_PURPOSE_NEEDED = "Play is waiting for this roll. Reword can add a purpose afterwards."
_OWNER_IS_SET_APART = "Add a hero, Add a foe or NPC, and Hand to a player set the owner."

REASONS_BY_GAME = {
    "any": {
        "character set --player": _OWNER_IS_SET_APART,
        "rest --all": "The form names those who rest, and starts with every hero.",
    },
    "d100": {
        "character add --name": "A player's form is Roll up a character while a GM is present.",
        "character add --traits": "A player's new sheet is blank.",
        "character roll --npc": _OWNER_IS_SET_APART,
        "character roll --player": _OWNER_IS_SET_APART,
        "character roll --new": "The GM adds the character first, and then rolls its stats.",
        "character roll --for": _NO_PURPOSE_NEEDED,
    },
    "bgrade": {
        "round --for": _NO_PURPOSE_NEEDED,
        "choose --auto": "It is a choice followed by Finish with defaults.",
        "round --auto": "It is Roll the round followed by Resolve with defaults.",
        "declare --calm": _REFUSED_IN_FIGHT,
        "declare --denounced": _REFUSED_IN_FIGHT,
        "declare --resisted": _REFUSED_IN_FIGHT,
        "pick --hammer": "Picking a set turns the Hammer Time die to its face.",
    },
    "freeform": {
        "initiative --for": _NO_PURPOSE_NEEDED,
    },
}
"""Why no form offers a parameter, keyed by the action's name and the parameter's key."""

_KEYS_SENT_BY_PAGE = {"words"}
"""The page sends a player's `words` beside every action, and witnesses supply the GM's."""


def iter_offered_parameters(control):
    """Yield each parameter that `control` sets or asks for, as `ACTION --KEY`."""
    keys = list(control.get("values", ()))
    for field in control.get("fields", ()):
        keys += [field["key"]] if "key" in field else [flag["value"] for flag in field["options"]]
    return (f"{control['action']} --{key}" for key in keys)


def list_unoffered_parameters(seat, actions, offered_parameters):
    """Return the parameters of `actions` that `seat` may set and that no form offers to it."""
    return {
        f"{action.name} --{key}"
        for action in actions
        for key in action.params_by_key.keys() - _KEYS_SENT_BY_PAGE
        if not action.reads_files and can_set_parameter(seat, action, key)
    } - offered_parameters
