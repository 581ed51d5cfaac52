"""A foe's hit points and AC reach the GM alone, although anyone can expand a public response."""

import re

from tests.support.discord.running_bot import run_async, run_bot


@run_async
async def test_a_foes_numbers_are_in_no_message_that_a_player_sees(tmp_path):
    async with run_bot(tmp_path) as bot:
        gm, ann = bot.gm, bot.ann
        await bot.set_up()
        await bot.run_lines(gm, "session start\ncharacter claim Vera --player Ann")
        await bot.run(gm, "character add", name="Troll", traits="hp=70707 ac=-4141", npc=True)
        await bot.run_lines(gm, "character set Troll ac=-5151")
        for name, values in (
            ("fight start", {"title": "Den", "names": "Vera vs Troll"}),
            ("initiative", {"scores": "Vera=9, Troll=1"}),
        ):
            (card,) = (await bot.run(gm, name, **values)).deliveries
            assert card.recipient_id is None
        assert "70,700/70,707" in (await bot.run(gm, "hurt", name="Troll", amount="7")).text
        assert "70700/70707" in (await bot.open_panel(gm)).text
        await bot.run(ann, "attack", targets="Troll")
        await bot.run(ann, "rollbook odds", line="attack Vera Troll")
        await bot.synchronize()
        for event_number in range(20, bot.ledger.get_head() + 1):
            await bot.run(ann, "audit", event=event_number)
        await bot.run(ann, "show", name="Troll")
        await bot.run_lines(gm, "undo")
        await bot.synchronize()
        for name in ("play", "show", "recap", "replay"):
            await bot.run(ann, name)
    for delivery in bot.discord.deliveries:
        if delivery.recipient_id != gm.id:
            shown = [delivery.text, delivery.body.get("command"), delivery.files]
            assert not re.search(
                r"(?<![0-9a-f])(70,?70[07]|4,?141|5,?151)(?![0-9a-f])", repr(shown)
            )
