from unittest.mock import patch

import pytest

from rollbook.application.commands.declaration import Action
from rollbook.application.execution import execution
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.domain.core.errors import Refused
from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.support.discord.running_bot import run_async, run_bot


def build_sample_value(option):
    if option.get("choices"):
        return option["choices"][0]["value"]
    return {3: "1", 4: 1, 5: True}[option["type"]]


@pytest.mark.parametrize("game", SYSTEM_NAMES)
@run_async
async def test_each_action_and_option_reaches_the_rules_only_from_a_seat_that_may_give_it(
    game, tmp_path
):
    actions = [
        declared
        for declared in build_catalogue(game).values()
        if isinstance(declared, Action) and not declared.reads_files
    ]
    reached = set()

    def record_arrival(draft, user, request):
        reached.add((user.seat.role, request.action.name))
        raise Refused("Reached the rules.")

    async with run_bot(tmp_path) as bot:
        await bot.set_up(game)
        with patch.object(execution, "resolve_command", record_arrival):
            for action in actions:
                options, params = bot.gm.get_options(action.name), action.params_by_key
                assert options.keys() == {key for key in params if params[key].opts != ["--words"]}
                samples = {key: build_sample_value(option) for key, option in options.items()}
                required = {key: samples[key] for key in samples if params[key].required}
                for person in (bot.gm, bot.ann):
                    exchange = await bot.finish(person.run_command(action.name, required))
                    assert [item.recipient_id for item in exchange.deliveries] == [person.id]
                if action.player_keys is None:
                    assert exchange.text == f"Only the GM may give /{action.name}."
                elif gm_keys := sorted(samples.keys() - {"for", *action.player_keys}):
                    values = required | {gm_keys[0]: samples[gm_keys[0]]}
                    exchange = await bot.finish(bot.ann.run_command(action.name, values))
                    assert "Reached the rules" not in exchange.text
    assert reached == {("gm", action.name) for action in actions} | {
        ("player", action.name) for action in actions if action.player_keys is not None
    }


@run_async
async def test_options_are_completed_and_read_as_people_type_them(tmp_path):
    async with run_bot(tmp_path) as bot:

        async def complete(person, name, /, **values):
            exchange = await bot.finish(person.run_command(name, values, next(reversed(values))))
            return [choice["value"] for choice in exchange.deliveries[0].body["choices"]]

        await bot.set_up()
        assert [key for key, item in bot.ann.get_options("roll").items() if item["required"]] == [
            "notation"
        ]
        await bot.run_lines(bot.gm, "session start\ncharacter claim Vera --player Ann")
        assert await complete(bot.gm, "kill", name="og") == ["Ogre"]
        assert await complete(bot.ann, "attack", targets="og") == []
        await bot.run(bot.gm, "character reveal", names='"Goblin 1" "Goblin 2"')
        assert await complete(bot.ann, "attack", targets="Pip go") == [
            'Pip "Goblin 1"',
            'Pip "Goblin 2"',
        ]
        assert await complete(bot.ann, "rollbook command", line="dispu") == ["dispute "]

        for targets in ("Goblin 1, Goblin 2", '"Goblin 1" "Goblin 2"'):
            attack = await bot.run(bot.ann, "attack", targets=targets, damage="0")
            assert all(f"Vera attacks Goblin {number}" in attack.text for number in (1, 2))
        await bot.run(bot.gm, "fight end")
        sides = "Vera, Pip vs Goblin 1, Goblin 2"
        fight = await bot.run(bot.gm, "fight start", title="Den", names=sides)
        assert "Vera and Pip vs Goblin 1 and Goblin 2" in fight.text
        scores = 'Goblin 2=9, Vera=7 Pip=5, "Goblin 1"=3'
        initiative = await bot.run(bot.gm, "initiative", scores=scores)
        assert "Goblin 2 (9), Vera (7), Pip (5), Goblin 1 (3)" in initiative.text
        assert 'He said "no  way' in (await bot.run(bot.ann, "post", text='He said "no  way')).text
        assert "not Ann's" in (await bot.run(bot.ann, "roll", notation="d6", by="Pip")).text
        assert "%" in (await bot.run(bot.ann, "rollbook odds", line="attack Vera Pip")).text
