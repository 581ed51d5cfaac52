import time

from rollbook.domain.core.roll import Rolled
from tests.support.discord.running_bot import CHANNEL_ID, run_async, run_bot
from tests.support.discord.server import build_account

AVRAE = build_account(7, "Avrae", is_bot=True)
ATTACK = {
    "title": "Wren attacks with a Spear!",
    "fields": [
        {
            "name": "GO1",
            "value": "**To Hit**: 1d20 (14) + 5 = `19`\n**Damage**: 1d6 (4) + 3 [piercing] = `7`",
        }
    ],
    "footer": {"text": "GO1: <Bloodied>"},
}
FIGHT = [
    {"content": "Everyone roll for initiative!"},
    {"content": "GO1 was added to combat with initiative 1d20 (8) + 2 = `10`."},
    {"content": "**Initiative 15 (round 1)**: Wren (<@2>)\n```md\nWren <20/20 HP> (AC 14)```"},
    {"embeds": [ATTACK]},
    {"content": "Combat ended."},
]


@run_async
async def test_last_nights_fight_becomes_a_replay_and_a_recap(tmp_path):
    async with run_bot(tmp_path) as bot:
        await bot.set_up()
        add_message, last_night = bot.discord.add_message, time.time() - 20 * 3_600
        other_roll = {"content": "<@2> :game_die:\n**Result**: 1d20 (20)\n**Total**: 20"}
        add_message(CHANNEL_ID, AVRAE, other_roll, last_night - 7 * 86_400)
        add_message(CHANNEL_ID + 1, AVRAE, other_roll, last_night)
        add_message(CHANNEL_ID, build_account(2, "Avrae"), other_roll, last_night - 1)
        for index, fields in enumerate([*FIGHT, *[{"content": "Good night"}] * 120]):
            add_message(CHANNEL_ID, AVRAE, fields, last_night + index)

        assert "Only the GM" in (await bot.run(bot.ann, "rollbook avrae")).text
        report, replay, *recap = (await bot.run(bot.gm, "rollbook avrae")).deliveries
        assert (report.recipient_id, replay.recipient_id) == (bot.gm.id, None)
        assert b"Wren" in replay.files["replay.html"]
        assert b"GO1" in recap[-1].files["recap.html"]
        head = bot.ledger.get_head()
        events = bot.ledger.iter_events(1, head)
        assert [event.total for event in events if isinstance(event, Rolled)] == [10, 19, 7]

        await bot.run(bot.gm, "rollbook avrae")
        await bot.synchronize()
        assert (bot.ledger.get_head(), len(bot.cards)) == (head, 1)
