"""An evening of each game, from set-up to recap."""

import pytest

import rollbook
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled
from tests.support.discord.people import wait_until
from tests.support.discord.running_bot import CHANNEL_ID, run_async, run_bot

FOE_TRAITS = {
    "freeform": "hp=90 ac=10 hit=1d20 damage=1",
    "d100": "primary=10 action=10 reaction=10 resistance=10",
    "bgrade": "template=cultist",
}


async def play_first_attack(bot, game):
    """Have Ann's character attack, and return the interaction that her dice are drawn from."""
    if game == "freeform":
        await bot.run(bot.gm, "initiative")
        return await bot.run(bot.ann, "attack", targets="Brute 2")
    if game == "d100":
        return await bot.run(bot.ann, "attack", target="Brute 2")
    declaration = await bot.run(bot.ann, "declare", verb="attack", details='"Brute 2"')
    await bot.run(bot.gm, "declare", name="Brute 2", verb="do", details="waits")
    await bot.run(bot.gm, "round", auto=True)
    return declaration


def list_events(ledger, event_type):
    events = ledger.iter_events(1, ledger.get_head())
    return [event for event in events if isinstance(event, event_type)]


@pytest.mark.parametrize("game", FOE_TRAITS)
@run_async
async def test_an_evening_runs_from_setup_to_recap_and_verifies(game, tmp_path, rb):
    path = tmp_path / "campaign.rollbook"
    async with run_bot(path) as bot:
        gm, ann, gateway = bot.gm, bot.ann, bot.discord.gateway
        await bot.set_up(game, name="The Toll")
        setup_head = bot.ledger.get_head()
        panel = await bot.click(ann, bot.discord.deliveries[-1], "My actions")
        claim_label = next(label for label in panel.buttons if label.startswith("Play "))
        hero = claim_label.removeprefix("Play ")
        assert f"Ann now plays {hero}" in (await bot.click(ann, panel, claim_label)).text
        await bot.click(gm, await bot.open_panel(gm), "Start the session")
        await bot.run(gm, "character add", name="Brute", traits=FOE_TRAITS[game], npc=True, count=2)
        await bot.run(gm, "fight start", title="The bridge", names=hero, against="Brute 2")

        attack = await play_first_attack(bot, game)
        assert [delivery.recipient_id for delivery in attack.deliveries] == [None]
        own_rolls = [roll for roll in list_events(bot.ledger, Rolled) if roll.words]
        assert hero in [roll.roller_name for roll in own_rolls]
        assert {roll.words for roll in own_rolls} == {attack.payload["id"]}

        # A command that is given while the connection is down arrives twice after the resume.
        await gateway.drop_connection()
        roll = ann.run_command("roll", {"notation": "1d1+41", "for": "the resume"})
        await bot.finish(roll)
        gateway.repeat_event(-3)
        assert (gateway.resume_count, "= **42**" in roll.text) == (1, True)

        modal = await bot.click(ann, roll.deliveries[0], "Dispute")
        dispute = await bot.submit_modal(ann, modal, {"What is wrong with it?": "It was cocked"})
        await bot.synchronize()

        await bot.kill()
        rb.run_ok("scene Afterwards --ledger", path)
        await bot.start()
        await wait_until(lambda: "Afterwards" in bot.cards[-1].text)

        # The buttons from before the restart still work, for the seats that have them.
        rule_label = next(label for label in dispute.buttons if label.startswith("Rule on"))
        assert "not for you" in (await bot.click(ann, dispute, rule_label)).text
        modal = await bot.click(gm, dispute, rule_label)
        await bot.submit_modal(gm, modal, {"Verdict": "Let it stand", "Reason": "It lay flat"})
        assert not bot.ledger.state.record.disputes
        await bot.click(ann, roll.deliveries[0], "☆ Star for the recap")
        await bot.run_lines(gm, "fight end\nsession end")
        await bot.synchronize()

        reports = {name: await bot.run(ann, name) for name in ("recap", "replay", "fairness")}
        assert "The bridge" in reports["recap"].text
        for name, exchange in reports.items():
            (message,) = (item for item in exchange.deliveries if f"{name}.html" in item.files)
            assert message.recipient_id is None
            assert b"The Toll" in message.files[f"{name}.html"]
        (export,) = (await bot.run(ann, "export")).deliveries
        (tmp_path / "export.jsonl").write_bytes(export.files["campaign.jsonl"])

        request_numbers = [
            event.n for event in list_events(bot.ledger, CommandRecorded) if not event.part_of
        ]
        receipts = [card.body["embeds"][0]["footer"]["text"].split()[-1] for card in bot.cards]
        expected_ends = [n - 1 for n in request_numbers if n - 1 > setup_head]
        assert [int(receipt.partition(":")[0]) for receipt in receipts] == [
            *expected_ends,
            bot.ledger.get_head(),
        ]
        assert sum("the resume" in card.text for card in bot.cards) == 1
        boards = [
            message["embeds"][0]["description"]
            for message in bot.discord.messages[CHANNEL_ID].values()
            if message["embeds"] and "footer" not in message["embeds"][0]
        ]
        assert boards == ["*This fight is over.*"]
        assert any("**Brute 2**" in delivery.text for delivery in bot.discord.deliveries)

    for source in (path, tmp_path / "export.jsonl"):
        rb.run_ok("verify --ledger", source, "--receipt", receipts[-1])
    with rollbook.open(path) as campaign:
        assert campaign.verify()["proven"] > 0
