"""No secret is in anything that the bot sends to the channel or to a player.

Twin campaigns differ only in their secrets, and get the same random sequence of interactions.
"""

import json
import random
import re

import pytest

from tests.support.discord.running_bot import run_async, run_bot

SECRETS = [("Zanzibar", "Lurker", 987_651), ("Quagmire", "Phantom", 123_457)]


def list_gm_commands(word, name, face):
    return [
        ("roll", {"notation": "1d999983", "dice": str(face), "for": word, "secret": True}),
        ("roll", {"notation": "1d999983", "dice": str(face), "by": name}),
        ("note", {"text": word, "secret": True}),
        ("note", {"text": word, "on": "Ada"}),
        ("give", {"name": name, "item": word}),
        ("condition add", {"name": name, "text": word}),
        ("rollbook command", {"line": f"note {word} --secret"}),
        ("rollbook odds", {"line": f"give {name} {word}"}),
        ("kill", {"name": word}),
        ("show", {}),
        ("show", {"name": name}),
        ("play", {}),
        ("recap", {"secrets": True}),
        ("roll", {"notation": "1d20", "dice": "7", "by": "Ada"}),
        ("undo", {}),
    ]


async def look_as_player(bot, event_number):
    ann = bot.ann
    await bot.run(ann, "audit", event=event_number)
    await bot.run(ann, "star", event=str(event_number))
    await bot.finish(ann.run_command("give", {"name": ""}, focused="name"))
    await bot.finish(ann.run_command("rollbook command", {"line": "give "}, focused="line"))


async def play_twin(directory, game, seed, secrets):
    """Return all that was sent to the GM alone, and all that was sent to anyone else."""
    directory.mkdir()
    generator, commands = random.Random(seed), list_gm_commands(*secrets)
    async with run_bot(directory) as bot:
        await bot.set_up(game)
        traits = "primary=10 action=10 reaction=10 resistance=10" if game == "d100" else ""
        await bot.run_lines(
            bot.gm,
            f"""character add Ada {traits} --player Ann
            character add Brute {traits} --npc
            character add {secrets[1]} {traits} --hidden
            session start
            fight start Cellar Ada vs Brute""",
        )
        await bot.synchronize()
        for name, values in generator.sample(commands, len(commands)):
            head = bot.ledger.get_head()
            await bot.finish(bot.gm.run_command(name, values))
            await look_as_player(bot, generator.randint(head, bot.ledger.get_head()))
        for closing_line in ("fight end", "session end"):
            await bot.run_lines(bot.gm, closing_line)
            await bot.synchronize()
            if closing_line == "fight end":  # The end of the session reveals the secret dice.
                for name in ("play", "show", "recap", "replay", "fairness", "export"):
                    await bot.run(bot.ann, name)
                await bot.run(bot.ann, "recap", secrets=True)
                await bot.run(bot.ann, "show", name="Ada")
    deliveries = bot.discord.deliveries
    for_gm = [delivery for delivery in deliveries if delivery.recipient_id == bot.gm.id]
    return for_gm, [delivery for delivery in deliveries if delivery not in for_gm]


def normalize_deliveries(deliveries):
    """Return the distinct texts, without hashes, ids and times."""
    texts = (json.dumps(delivery.body, ensure_ascii=False) for delivery in deliveries)
    texts = (re.sub(r"[0-9a-f]{8,}|-board-\d+", "", text) for text in texts)
    return {re.sub(r"\d{4}-\d\d-\d\d|( to )?\d\d(\\*:\d\d)+", "", text) for text in texts}


@pytest.mark.parametrize(("game", "seed"), [("freeform", 1), ("d100", 2), ("bgrade", 3)])
@run_async
async def test_nothing_sent_to_players_depends_on_a_secret(game, seed, tmp_path):
    seen_by_players = []
    for secrets in SECRETS:
        for_gm, for_players = await play_twin(tmp_path / secrets[0], game, seed, secrets)
        for secret in map(str, secrets):
            assert secret in repr(for_gm)
            assert secret.lower() not in repr(for_players).lower()
        seen_by_players.append(normalize_deliveries(for_players))
    differences = seen_by_players[0] ^ seen_by_players[1]
    assert not differences, "\n".join(sorted(differences))
