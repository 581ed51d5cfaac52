from unittest.mock import patch

from tests.support.discord.people import wait_until
from tests.support.discord.running_bot import CHANNEL_ID, run_async, run_bot
from tests.support.discord.server import DEFERRED, TOKEN, Failure


@run_async
async def test_each_card_is_posted_once_whichever_request_fails(rb, tmp_path):
    async with run_bot(tmp_path / "campaign.rollbook") as bot:
        discord, expected = bot.discord, []
        discord.nonce_lifetime = 0
        await bot.set_up()

        async def expect_card(text):
            expected.append(text)
            await wait_until(lambda: bot.cards and text in bot.cards[-1].text)

        for failure in (
            Failure("POST /api/v10/channels", 429),
            Failure("POST /api/v10/channels", 429, retry_after=90),
            Failure("POST /api/v10/channels", 403),
            Failure("POST /api/v10/channels", 403, is_applied=True),
        ):
            discord.failures.append(failure)
            rb.run_ok(f"note Terminal{len(expected)}")
            await expect_card(f"Terminal{len(expected)}")
        for is_applied in (False, True):
            discord.failures.append(Failure("/callback", 404, is_applied=is_applied))
            bot.gm.run_command("note", {"text": f"Slash{len(expected)}"})
            await expect_card(f"Slash{len(expected)}")

        with patch("rollbook.bot.transport.responder.DEFER_AFTER_SECONDS", 0):
            slow = await bot.run(bot.gm, "note", text="Slow")
        await expect_card("Slow")
        assert (slow.response_type, slow.deliveries[0].recipient_id) == (DEFERRED, bot.gm.id)

        await bot.kill()
        await bot.start()
        head = bot.ledger.get_head()
        discord.gateway.dispatch("INTERACTION_CREATE", slow.payload)
        await wait_until(lambda: "already been acknowledged" in bot.warnings[-1])
        await bot.synchronize()
        assert bot.ledger.get_head() == head
        assert [card.text for card in bot.cards] == [f"**Note:** {text}" for text in expected]
        terminal = "\n".join(bot.warnings)
        assert "rate-limiting the bot for 90 seconds" in terminal
        assert "Channel 100: The bot lacks a permission" in terminal


@run_async
async def test_users_text_neither_pings_nor_formats_nor_breaks_a_limit(tmp_path):
    async with run_bot(tmp_path) as bot:
        await bot.set_up()
        text = "# @everyone <@2> **b** ||s|| [a](https://example.com) `c`"
        assert (await bot.run(bot.gm, "post", text=text)).text == (
            "**GM:** \\# @\u200beveryone \\<@\u200b2\\> \\*\\*b\\*\\* \\|\\|s\\|\\| "
            "\\[a\\](https\\://example.com) \\`c\\`"
        )
        name = "🐉*" * 40
        await bot.run(bot.gm, "character add", name=name, traits="hp=5", player="Ann")
        await bot.run(bot.gm, "character add", name="Rat_" * 18, traits="hp=1", count=60, npc=True)
        await bot.run(bot.gm, "session start")
        await bot.run(bot.gm, "fight start", title="*" * 80, names=name, against="Rat_" * 18)
        assert "It is recorded" not in (await bot.run(bot.gm, "initiative")).text
        assert sum(card.text.count(" for initiative ") for card in bot.cards) == 61
        (post,) = (await bot.run(bot.ann, "post", text="*🐉" * 3_000)).deliveries
        audit = await bot.click(bot.ann, post, next(iter(post.buttons)))
        assert "*🐉" * 3_000 in next(iter(audit.files.values())).decode()
        await bot.click(bot.ann, await bot.open_panel(bot.ann), "Attack")
        await bot.open_panel(bot.gm)

        head = bot.ledger.get_head()
        assert "the bot's token" in (await bot.run(bot.gm, "note", text=f"({TOKEN})")).text
        assert bot.ledger.get_head() == head


@run_async
async def test_the_turn_order_is_one_message_which_is_posted_again_if_deleted(tmp_path):
    async with run_bot(tmp_path) as bot:
        messages = bot.discord.messages[CHANNEL_ID]

        def find_boards(turn):
            return [message for message in messages.values() if f"▶ **{turn}" in str(message)]

        await bot.set_up()
        script = "session start\nfight start Den Vera vs Ogre\ninitiative Vera=9 Ogre=1"
        await bot.run_lines(bot.gm, script)
        (board,) = await wait_until(lambda: find_boards("Vera"))
        await bot.run(bot.gm, "next")
        assert await wait_until(lambda: find_boards("Ogre")) == [board]
        bot.gm.delete_message(board)
        await bot.run(bot.gm, "next")
        assert len(await wait_until(lambda: find_boards("Vera"))) == 1


@run_async
async def test_a_long_backlog_is_one_notice_and_its_latest_card(rb, tmp_path):
    async with run_bot(tmp_path / "campaign.rollbook") as bot:
        await bot.set_up()
        head = bot.ledger.get_head()
        await bot.stop()
        rb.run_setup_script("\n".join(f"note Number{number}" for number in range(1, 102)))
        await bot.start()
        await bot.synchronize()
        _, notice, card = bot.discord.deliveries
        assert notice.text.startswith(rf"Events \#{head + 1} to \#{head + 200} are recorded")
        assert card.text == "**Note:** Number101"
