from rollbook.domain.rules.story import Posted
from tests.support.discord.people import wait_until
from tests.support.discord.running_bot import run_async, run_bot
from tests.support.discord.server import TOKEN


def list_posts(ledger):
    steps = ledger.iter_steps(1, ledger.get_head())
    return [
        (step.event.by, "" if step.is_withdrawn else step.apply_amendment().event.text)
        for step in steps
        if isinstance(step.event, Posted)
    ]


@run_async
async def test_a_marked_channels_messages_are_recorded_once_whatever_the_bot_missed(tmp_path):
    async with run_bot(tmp_path) as bot:
        gm, ann = bot.gm, bot.ann

        async def expect_posts(*expected):
            await wait_until(lambda: list_posts(bot.ledger) == list(expected))

        await bot.set_up()
        await bot.run(ann, "character claim", name="Vera")
        unmarked = ann.send_message("Pizza?")
        assert "Only the GM" in (await bot.run(ann, "rollbook posts", record=True)).text
        await bot.run(gm, "rollbook posts", record=True)
        ann.edit_message(unmarked, "Pizza!")
        first, second = ann.send_message("I nock"), gm.send_message('It says\n"Enter"')
        ann.edit_message(first, "I knock")
        await expect_posts(("Ann", "I knock"), ("GM", 'It says\n"Enter"'))

        await bot.kill()
        gm.edit_message(second, "Silence")
        third = ann.send_message("I go in")
        await bot.start()
        await expect_posts(("Ann", "I knock"), ("GM", "Silence"), ("Ann", "I go in"))

        await bot.discord.gateway.drop_connection(can_resume=False)
        ann.send_message("Hello?")
        await wait_until(lambda: bot.discord.gateway.is_connected)
        ann.delete_message(third)
        refused = gm.send_message(f"The token is {TOKEN}")
        await wait_until(lambda: bot.discord.reactions)
        assert {message_id for message_id, _ in bot.discord.reactions} == {int(refused["id"])}

        await bot.run(gm, "rollbook posts", record=False)
        ann.send_message("Good night")
        await bot.run(ann, "roll", notation="d6")
        await expect_posts(("Ann", "I knock"), ("GM", "Silence"), ("Ann", ""), ("Ann", "Hello?"))
        assert len(bot.cards) == 1  # The claim. The channel shows the posts already.
