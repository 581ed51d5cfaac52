"""An invented Foundry world with one fight, which the demo imports.

`examples/drowned-bell` is a copy of it, written by `write_demo_world`.
"""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from rollbook.application.imports.demo_messages import (
    GM_ID,
    SCENE_ID,
    ChatLogBuilder,
    Dice,
    Document,
    Item,
    Token,
)

START_TIME = datetime(2023, 3, 11, 18, 30, tzinfo=UTC)

_MANIFEST = {
    "id": "drowned-bell",
    "title": "The Drowned Bell",
    "system": "dnd5e",
    "coreVersion": "10.291",
}
_PLAYER_ROLE, _GM_ROLE = 1, 4
_HEROES_BY_PLAYER = {"Kit": "Vera", "Ann": "Mira", "Cy": "Osric"}

_AXE = Item("Battleaxe", "slashing", attack_bonus=5)
_MACE = Item("Mace", "bludgeoning", attack_bonus=4)
_FIRE_BOLT = Item("Fire Bolt", "fire", attack_bonus=5, spell_level=0)
_CURE_WOUNDS = Item("Cure Wounds", "healing", spell_level=1)
_CLAPPER = Item("Iron Clapper", "bludgeoning", attack_bonus=6)
_BITE = Item("Bite", "piercing", attack_bonus=4)


def write_demo_world(directory: Path) -> None:
    log = ChatLogBuilder(START_TIME)
    add_belfry_fight(log)
    write_world(directory, log.messages)


def add_belfry_fight(log: ChatLogBuilder) -> None:
    """Add four rounds, in which Vera falls, is healed, and then ends the fight."""
    suffix = len(log.messages)  # Each fight in one log has its own foes.
    vera = Token("Vera", "tokenVera", "userKit", armor_class=16, hit_points=28)
    mira = Token("Mira", "tokenMira", "userAnn", armor_class=12, hit_points=17)
    osric = Token("Osric", "tokenOsric", "userCy", armor_class=17, hit_points=24)
    warden = Token("Bell Warden", f"tokenWarden{suffix}", GM_ID, armor_class=14, hit_points=45)
    eel = Token("Mud Eel", f"tokenEel{suffix}", GM_ID, armor_class=12, hit_points=13)

    log.add_skill_check(mira, "History", 16, 5)
    log.add_post(mira, "The bell has been under water for a century, and it is ringing.")
    log.add_post(warden, "You are late for the service.")
    initiative = ((warden, 17, 1), (vera, 14, 1), (mira, 10, 2), (eel, 7, 2), (osric, 5, 0))
    for token, face, bonus in initiative:
        log.add_initiative(token, face, bonus)

    log.add_attack(warden, _CLAPPER, vera, 13, Dice(8, [5, 3], 4))
    log.add_attack(vera, _AXE, warden, 12, Dice(8, [6], 3))
    log.add_attack(mira, _FIRE_BOLT, eel, 15, Dice(10, [7]))
    log.add_attack(eel, _BITE, mira, 11, Dice(6, [3], 2))
    log.add_attack(osric, _MACE, eel, 14, Dice(6, [4], 2))

    log.add_attack(warden, _CLAPPER, vera, 20, Dice(8, [7, 4, 6, 2], 4))
    log.add_death_save(vera, 6)
    log.add_attack(mira, _FIRE_BOLT, warden, 16, Dice(10, [10]))
    log.add_healing(osric, _CURE_WOUNDS, vera, Dice(8, [5], 3))

    log.add_attack(warden, _CLAPPER, osric, 4)
    log.add_attack(vera, _AXE, warden, 3)
    log.add_attack(mira, _FIRE_BOLT, warden, 11, Dice(10, [4]))
    log.add_attack(osric, _MACE, warden, 18, Dice(6, [5], 2))

    log.add_attack(warden, _CLAPPER, osric, 15, Dice(8, [6, 1], 4))
    log.add_attack(vera, _AXE, warden, 20, Dice(8, [8, 5], 3))

    log.add_post(vera, "Next time, we knock before we go in.")
    for hero in (vera, mira, osric):
        log.add_short_rest(hero)


def write_world(directory: Path, messages: Sequence[Document]) -> None:
    """Write a world in which the demo's heroes have the chat log `messages`."""
    players = [
        {"_id": f"user{name}", "name": name, "role": _PLAYER_ROLE, "character": f"actor{hero}"}
        for name, hero in _HEROES_BY_PLAYER.items()
    ]
    stores: dict[str, Sequence[Document]] = {
        "messages": messages,
        "users": [{"_id": GM_ID, "name": "Gamemaster", "role": _GM_ROLE}, *players],
        "actors": [
            {"_id": f"actor{hero}", "name": hero, "type": "character"}
            for hero in _HEROES_BY_PLAYER.values()
        ],
        "scenes": [{"_id": SCENE_ID, "name": "The flooded belfry"}],
    }
    (directory / "data").mkdir(parents=True, exist_ok=True)
    (directory / "world.json").write_text(json.dumps(_MANIFEST, indent=2) + "\n", newline="\n")
    for name, documents in stores.items():
        text = "".join(json.dumps(document) + "\n" for document in documents)
        (directory / "data" / f"{name}.db").write_text(text, newline="\n")
