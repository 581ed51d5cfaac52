from tests.support.discord.running_bot import CHANNEL_ID, run_async, run_bot


@run_async
async def test_a_card_shows_a_later_undo_ruling_or_amendment(tmp_path):
    async with run_bot(tmp_path) as bot:

        async def get_card_text(card_index):
            await bot.synchronize()
            return list(bot.discord.messages[CHANNEL_ID].values())[card_index]["embeds"][0][
                "description"
            ]

        async def add_card(line):
            await bot.run_lines(bot.gm, line)
            return len(bot.discord.messages[CHANNEL_ID]) - 1, bot.ledger.get_head()

        await bot.set_up()
        await bot.run_lines(bot.gm, "session start")
        roll_card, roll = await add_card("roll 1d20 --by Vera --dice 3")
        dispute_card, _ = await add_card(f"dispute {roll} Cocked")
        _, ruling = await add_card(f"ruling {roll} uphold Flat")
        for card in (roll_card, dispute_card):
            assert (await get_card_text(card)).startswith(f"**Ruled on at #{ruling}: it stands.**")

        post_card, post = await add_card("post Hello")
        await add_card(f"amend {post} Goodbye")
        assert (await get_card_text(post_card)).startswith("**GM:** Goodbye")
        await add_card("undo")
        assert await get_card_text(post_card) == "**GM:** Hello"

        await add_card("note Zanzibar --secret")
        await add_card("undo")
        await bot.synchronize()
        _, undo = await add_card("undo")
        await bot.kill()
        await bot.start()
        assert await get_card_text(post_card) == f"**Undone at #{undo}.**\n~~**GM:** Hello~~"
        public = [delivery for delivery in bot.discord.deliveries if delivery.recipient_id is None]
        assert "Zanzibar" not in repr(public)
