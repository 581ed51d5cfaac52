import asyncio
import os
import sys
from unittest.mock import patch

import pytest

from rollbook.bot.transport.errors import DiscordError
from tests.support.discord.people import wait_until
from tests.support.discord.running_bot import run_async, run_bot
from tests.support.discord.server import TOKEN, Failure


def test_the_first_run_explains_how_to_make_the_application(rb, monkeypatch):
    monkeypatch.delenv("ROLLBOOK_DISCORD_TOKEN", raising=False)
    result = rb("discord")
    assert (result.status, "New Application" in result.err) == (1, True)
    monkeypatch.setenv("ROLLBOOK_DISCORD_TOKEN", "client-secret")
    result = rb("discord --api-url http://127.0.0.1:9")
    assert ("Reset Token" in result.err, "client-secret" in result.err) == (True, False)


@run_async
async def test_a_wrong_token_an_outage_and_a_missing_intent_each_get_their_message(tmp_path):
    async with run_bot(tmp_path, starts=False) as bot:
        with pytest.raises(DiscordError, match="does not accept the token"):
            await bot.start(f"{TOKEN}-expired")
        bot.discord.failures.append(Failure("/gateway/bot", 503, count=4))
        with (
            patch("hikari.impl.rate_limits.ExponentialBackOff.__next__", return_value=0),
            pytest.raises(DiscordError, match="Discord cannot be reached"),
        ):
            await bot.start()

        bot.discord.gateway.allows_message_content = False
        await bot.start()
        assert "switch on Message Content Intent" in bot.warnings[-1]
        await bot.set_up()
        for name, values in ("rollbook posts", {"record": True}), ("rollbook avrae", {}):
            assert "Message Content Intent" in (await bot.run(bot.gm, name, **values)).text


@run_async
async def test_the_command_binds_a_ledger_and_loses_nothing_when_it_is_killed(rb, tmp_path):
    rb.create_campaign("Duel --system d100")
    async with run_bot(tmp_path, starts=False) as bot:
        command = f"-m rollbook discord --channel 100 --gm 1 --api-url {bot.discord.url}".split()
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            *command,
            env=os.environ | {"ROLLBOOK_DISCORD_TOKEN": TOKEN},
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            assert b"serves 1 channel" in await process.stdout.readline()
            assert b"client_id=900000000000000001&" in await process.stdout.readline()
            await wait_until(lambda: "'note'" in str(bot.discord.list_commands(100)))
            for number in range(12):
                bot.gm.run_command("note", {"text": f"Note {number}."})
            await wait_until(lambda: len(bot.cards) >= 3)
        finally:
            process.kill()
            await process.wait()

        bot.discord.nonce_lifetime = 0
        await bot.start()
        await bot.synchronize()
        steps = bot.ledger.iter_steps(1, bot.ledger.get_head())
        recorded = [step.event.text for step in steps if step.event.type == "noted"]
        assert [card.text for card in bot.cards] == [f"**Note:** {text}" for text in recorded]
    assert TOKEN.encode() not in (tmp_path / "campaign.rollbook").read_bytes()
