"""Describes changes to a sheet in English, instead of with the keys of the `adjust` command."""

from collections.abc import Collection, Sequence

from rollbook.domain.rules.characters import Change
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.phrases import fill_template, format_series
from rollbook.projections.text.english import expand_slot_key

_NON_ADVANCEMENT_KEYS = ("player", "npc", "dice", "heals", "primary-power", "secondary-power")
_BOOLEAN_PHRASES = {
    "dead": ("is dead", "is alive"),
    "unconscious": ("is unconscious", "is conscious"),
    "revived": ("is weak from being revived", "is not weak from being revived"),
    "bleeding": ("is bleeding", "is not bleeding"),
    "prone": ("is prone", "is not prone"),
    "unassessed": ("has a wound to be treated", "has no wound to be treated"),
}
"""For each key, the phrase for a new value of `yes`, and the phrase for `no`."""

_AMOUNT_TEMPLATES = {
    "health": ("has {} Health", "has {} Health"),
    "shock": ("has {} shock", "has {} shock"),
    "knockout": ("is knocked out for {} round", "is knocked out for {} rounds"),
    "cover": ("has cover {}", "has cover {}"),
    "bonus-dice": ("has {} bonus die", "has {} bonus dice"),
    "fatigue": ("loses {} die on spells", "loses {} dice on spells"),
    "absorbed-shock": ("has armour that has stopped {} shock",) * 2,
    "absorbed-wounds": (
        "has armour that has stopped {} wound",
        "has armour that has stopped {} wounds",
    ),
    "degraded": ("has armour degraded by {} step", "has armour degraded by {} steps"),
}
"""For each key, the template for a new value of 1, and the template for any other value."""


def describe_sheet_changes(changes: Sequence[Change]) -> Text:
    """Describe `changes`, as in `has 200 Health instead of 123 and is conscious`."""
    is_unharmed = any((change.key, change.new) == ("wound", "unharmed") for change in changes)
    phrases = [
        _describe_change(change)
        for change in changes
        if not (is_unharmed and change.key == "unassessed")
    ]
    return format_series(phrases, max_items=len(phrases))


def describe_advancement(changes: Sequence[Change], old_keys: Collection[str] = ()) -> Text:
    """Describe the gains in `changes`, or return () if there are none.

    For example: `raises Sword from 3 to 4 and gains the silver dagger`. The fields of an action,
    whose keys are `action.NAME.FIELD`, are one gain if none of them is among `old_keys`.
    """
    old_actions = set(map(_parse_action_name, old_keys))
    new_actions = dict.fromkeys(_parse_action_name(change.key) for change in changes if change.new)
    phrases = [
        fill_template("gains {}", UserText(_format_key_label(name)))
        for name in new_actions
        if name and name not in old_actions
    ]
    for change in (change for change in changes if not _parse_action_name(change.key)):
        key, old, new = UserText(_format_key_label(change.key)), change.old, change.new
        if new.isdecimal() and old.isdecimal() and int(new) > int(old):
            phrases.append(fill_template("raises {} from {} to {}", key, old, new))
        elif change.key in ("weapon", "armour") and new != "none":
            gained = [item_key for item_key in new.split(",") if item_key not in old.split(",")]
            suffix = " armour" if change.key == "armour" else ""
            phrases += [
                fill_template("gains the {}{}", _format_key_as_words(item_key), suffix)
                for item_key in gained
                if item_key
            ]
        elif (
            new
            and not old
            and change.key not in _NON_ADVANCEMENT_KEYS
            and not _parse_meter_maximum(new)
        ):
            phrases.append(fill_template("gains {} {}", key, UserText(new)))
        elif (new_maximum := _parse_meter_maximum(new)) > _parse_meter_maximum(old) > 0:
            phrases.append(
                fill_template(
                    "raises {} from {} to {}", key, str(_parse_meter_maximum(old)), str(new_maximum)
                )
            )
    return format_series(phrases, max_items=6)


def is_reverted_by(change: Change, later_change: Change) -> bool:
    """Return whether `later_change` restores the old value or, for a meter, the old maximum."""
    old, new = (_parse_meter_maximum(text) or text for text in (change.old, later_change.new))
    return change.key == later_change.key and old == new


def _parse_action_name(key: str) -> str:
    """Return `dagger` for `action.dagger.hit`, or "" if `key` is not a field of an action."""
    return key.split(".")[1] if key.startswith("action.") else ""


def _format_key_label(key: str) -> str:
    if (slots := expand_slot_key(key)) != key:
        return slots
    return key.upper() if len(key) == 2 else key.replace("-", " ").title()


def _parse_meter_maximum(meter: str) -> int:
    """Return the maximum in `meter`, such as 10 in `7/10`, or 0 if it has none."""
    maximum = meter.partition("/")[2].partition("/")[0]
    return int(maximum) if maximum.isdecimal() else 0


def _describe_change(change: Change) -> Text:
    key, old, new = change.key, change.old, change.new
    if key in _BOOLEAN_PHRASES:
        yes_phrase, no_phrase = _BOOLEAN_PHRASES[key]
        return (yes_phrase if new == "yes" else no_phrase,)
    if key == "fatigue" and new in ("", "0"):
        return ("is not tired",)
    if key in _AMOUNT_TEMPLATES:
        singular, plural = _AMOUNT_TEMPLATES[key]
        new_phrase = fill_template(singular if new == "1" else plural, new or "0")
        return fill_template("{} instead of {}", new_phrase, old or "0")
    if key == "wound":
        return (f"is {_describe_wound_level(new)} instead of {_describe_wound_level(old)}",)
    if key == "ready":
        return fill_template(
            "has {} in hand",
            "nothing" if new == "none" else fill_template("the {}", _format_key_as_words(new)),
        )
    if key == "locked-miracles":
        if new == "none":
            return ("owes no penance",)
        miracles = [
            (UserText(_format_key_as_words(miracle_key).text.title()),)
            for miracle_key in new.split(",")
        ]
        return fill_template("owes a penance for {}", format_series(miracles))
    if new.isdecimal():
        return fill_template(
            "has {} {} instead of {}",
            new,
            UserText(_format_key_label(key)),
            UserText(old or "none"),
        )
    return fill_template(
        "has {} {} instead of {}", _format_key_as_words(key), UserText(new), UserText(old or "none")
    )


def _describe_wound_level(level: str) -> str:
    return (
        level.replace("-", " ") if level in ("unharmed", "out-of-action") else f"{level}ly wounded"
    )


def _format_key_as_words(key: str) -> UserText:
    return UserText(expand_slot_key(key).replace("-", " "))
