import shutil
from dataclasses import replace

import pytest

from rollbook.ledger.stores.seats import Seat, SeatStore
from tests.support.discord.people import ALL_PERMISSIONS
from tests.support.discord.running_bot import run_async, run_bot
from tests.support.postgres_fixtures import postgres_url  # noqa: F401


async def check_channels_are_separate(location):
    async with run_bot(location) as bot:
        other_gm = replace(bot.kit, channel_id=200, permissions=ALL_PERMISSIONS)
        await bot.set_up("freeform", name="Same name")
        await bot.set_up("d100", other_gm, name="Same name")
        await bot.run(other_gm, "note", text="Zanzibar")
        (card,) = (await bot.run(bot.gm, "note", text="Quagmire")).deliveries
        await bot.stop()
        await bot.start()

        assert "Only the GM" in (await bot.run(bot.kit, "note", text="Mine")).text
        assert "not for this channel" in (await bot.click(other_gm, card, "Dispute")).text
        assert "a command of freeform" in (await bot.run(other_gm, "next")).text
        assert "no campaign" in (await bot.run(replace(bot.gm, channel_id=300), "show")).text
        line = f"note Mine --ledger {location}/discord-100.rollbook --campaign discord-100"
        assert (await bot.run(other_gm, "rollbook command", line=line)).deliveries[0].recipient_id
        for person in (bot.gm, other_gm):
            await bot.run(person, "export")
        for channel_id, own, other in (100, "Quagmire", "Zanzibar"), (200, "Zanzibar", "Quagmire"):
            sent = repr([item for item in bot.discord.deliveries if item.channel_id == channel_id])
            assert (own in sent, other in sent, "Mine" in sent) == (True, False, False)


@run_async
async def test_channels_in_a_directory_are_separate(tmp_path):
    await check_channels_are_separate(tmp_path)


@pytest.mark.postgres
@run_async
async def test_channels_in_postgresql_are_separate(postgres_url):  # noqa: F811
    await check_channels_are_separate(postgres_url)


@pytest.mark.postgres
@run_async
async def test_channels_in_postgresql_share_one_connection_pool(postgres_url):  # noqa: F811
    import psycopg

    count_sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    async with run_bot(postgres_url) as bot:
        gms = [replace(bot.gm, channel_id=channel_id) for channel_id in range(100, 112)]
        for gm in gms:
            await bot.run(gm, "rollbook setup")
        notes = [gm.run_command("rollbook command", {"line": "note Hello"}) for gm in gms]
        assert {(await bot.finish(note)).text for note in notes} == {"**Note:** Hello"}
        with psycopg.connect(postgres_url) as connection:
            assert connection.execute(count_sql).fetchone()[0] < len(gms)


@run_async
async def test_each_server_has_the_commands_of_its_own_games(tmp_path):
    async with run_bot(tmp_path) as bot:
        other_gm = replace(bot.gm, channel_id=200)
        bot.discord.guild_ids[200] = 7
        await bot.set_up("freeform")
        await bot.set_up("d100", other_gm)
        keys = {"target", "targets"}
        assert bot.gm.get_options("attack").keys() & keys == {"targets"}
        assert other_gm.get_options("attack").keys() & keys == {"target"}


@run_async
async def test_setup_needs_permissions_and_a_copied_ledger_is_not_served(tmp_path):
    async with run_bot(tmp_path) as bot:
        assert "Manage Channels" in (await bot.run(bot.ann, "rollbook setup")).text
        no_files = replace(bot.gm, bot_permissions=ALL_PERMISSIONS - (1 << 15))
        assert "It needs Attach Files." in (await bot.run(no_files, "rollbook setup")).text
        assert not list(tmp_path.iterdir())
        await bot.set_up()
        assert "already" in (await bot.run(bot.gm, "rollbook setup")).text
        await bot.stop()
        shutil.copy(tmp_path / "discord-100.rollbook", tmp_path / "copy.rollbook")
        await bot.start()
        assert (bot.bot.tables, "Channel 100 is not served" in bot.warnings[-1]) == ({}, True)


@run_async
async def test_only_the_owner_binds_an_existing_ledger_and_no_nickname_takes_a_seat(rb, tmp_path):
    rb.create_campaign("Duel --system freeform")
    rb.run_setup_script("character add Ada --player Ann\nsession start")
    async with run_bot(tmp_path / "campaign.rollbook") as bot:
        moderator = replace(bot.kit, permissions=ALL_PERMISSIONS)
        assert "Only the owner" in (await bot.run(moderator, "rollbook setup")).text
        await bot.set_up()
        elsewhere = replace(bot.gm, channel_id=200)
        assert "another channel" in (await bot.run(elsewhere, "rollbook setup")).text
        assert not bot.cards

        SeatStore(bot.ledger.store).issue_token(Seat("player", "Ann"))
        people = [bot.ann, replace(bot.kit, name="GM"), replace(bot.kit, name="Ann")]
        headings = [(await bot.open_panel(person)).text.splitlines()[0] for person in people]
        assert headings == ["Ann 2", "GM 2", "GM 2"]
        assert (
            "Only the GM" in (await bot.run(bot.kit, "rollbook seat", user="3", player="Ann")).text
        )
        await bot.run(bot.gm, "rollbook seat", user="2", player="ann")
        assert "Ada rolls" in (await bot.run(bot.ann, "roll", notation="d6")).text
