"""Discord's published limits on what a bot sends. Each function raises `LimitError`.

They follow the developer documentation and the OpenAPI specification of API v10.
"""

import re

EPHEMERAL = 64
ACTION_ROW, BUTTON, SELECT, TEXT_INPUT, LABEL = 1, 2, 3, 4, 18
SUBCOMMAND = 1


class LimitError(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise LimitError(problem)


def count_units(text):
    return len(text.encode("utf-16-le")) // 2


def check_text(owner, key, max_length, *, required=True):
    if required or owner.get(key) is not None:
        text = owner.get(key)
        is_valid = isinstance(text, str) and text.strip() and count_units(text) <= max_length
        require(is_valid, f"{key} must have 1 to {max_length} characters: {text!r}")


def check_unique(items, key):
    values = [item[key] for item in items]
    require(len(set(values)) == len(values), f"each {key} must be unique: {values}")


def check_commands(commands):
    require(len(commands) <= 100, "an application has at most 100 commands")
    check_unique(commands, "name")
    for command in commands:
        require(_check_option(command) <= 8_000, f"{command['name']} exceeds 8,000 characters")


def _check_option(option):
    """Check a command or an option, and return its total number of characters."""
    require(re.fullmatch(r"[-_a-z0-9]{1,32}", option["name"]), f"bad name {option['name']!r}")
    check_text(option, "description", 100)
    children, choices = option.get("options") or [], option.get("choices") or []
    require(len(children) <= 25, f"{option['name']} has more than 25 options")
    check_unique(children, "name")
    required = [bool(child.get("required")) for child in children]
    require(required == sorted(required, reverse=True), "required options must come first")
    require(len({child["type"] == SUBCOMMAND for child in children}) < 2, "mixed subcommands")
    require(not (choices and option.get("autocomplete")), "choices exclude autocomplete")
    require(option.get("type") in (3, 4, 10) or not option.get("autocomplete"), "bad autocomplete")
    check_choices(choices)
    texts = [option["name"], option["description"], *(c["name"] + c["value"] for c in choices)]
    return sum(map(len, texts)) + sum(map(_check_option, children))


def check_choices(choices):
    require(len(choices) <= 25, "at most 25 choices")
    for choice in choices:
        check_text(choice, "name", 100)
        check_text(choice, "value", 100)


def check_message(message, files):
    """Also require Rollbook's own rule, that a message can notify nobody."""
    require(message.get("allowed_mentions") == {"parse": []}, "allowed_mentions must be empty")
    embeds, rows = message.get("embeds") or [], message.get("components") or []
    require(message.get("content") or embeds or files, "a message cannot be empty")
    check_text(message, "content", 2_000, required=False)
    check_text(message, "nonce", 25, required=False)
    require(len(embeds) <= 10 and len(files) <= 10, "at most 10 embeds and 10 files")
    require(sum(map(len, files.values())) <= 10 * 2**20, "files exceed 10 MiB")
    for embed in embeds:
        check_text(embed, "description", 4_096)
        check_text(embed.get("footer", {}), "text", 2_048, required=False)
    texts = [embed["description"] + embed.get("footer", {}).get("text", "") for embed in embeds]
    require(sum(map(count_units, texts)) <= 6_000, "embeds exceed 6,000 characters")
    require(len(rows) <= 5, "at most 5 rows")
    for row in rows:
        types = [component["type"] for component in row["components"]]
        is_buttons = set(types) == {BUTTON} and len(types) <= 5
        require(row["type"] == ACTION_ROW and (is_buttons or types == [SELECT]), "bad row")
    _check_components([component for row in rows for component in row["components"]])


def check_modal(modal):
    check_text(modal, "title", 45)
    check_text(modal, "custom_id", 100)
    require(1 <= len(modal["components"]) <= 5, "a modal has 1 to 5 components")
    for label in modal["components"]:
        component = label["component"]
        require(label["type"] == LABEL and component["type"] in (SELECT, TEXT_INPUT), "bad input")
        check_text(label, "label", 45)
        check_text(label, "description", 100, required=False)
        is_required = component.get("required", True)
        require(component.get("min_values", 1) or not is_required, "required, with min_values 0")
    _check_components([label["component"] for label in modal["components"]])


def _check_components(components):
    check_unique(components, "custom_id")
    for component in components:
        check_text(component, "custom_id", 100)
        if component["type"] == BUTTON:
            check_text(component, "label", 80)
        elif component["type"] == TEXT_INPUT:
            check_text(component, "value", 4_000, required=False)
            check_text(component, "placeholder", 100, required=False)
        else:
            _check_select(component)


def _check_select(select):
    options, max_values = select["options"], select.get("max_values", 1)
    require(1 <= max_values <= len(options) <= 25, "a select has 1 to 25 options")
    require(sum(bool(option.get("default")) for option in options) <= max_values, "defaults")
    check_text(select, "placeholder", 150, required=False)
    check_unique(options, "value")
    for option in options:
        check_text(option, "label", 100)
        check_text(option, "value", 100)
        check_text(option, "description", 100, required=False)
