"""A minimal entry point, as a chat bot would be: it has one service for each channel's campaign.

As a program, it plays in all the campaigns that its arguments name at once, and prints JSON.
"""

import asyncio
import json
import secrets
import sys
from contextlib import ExitStack, aclosing

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.queries import table
from rollbook.application.service import CampaignService
from rollbook.application.subscriptions.updates import Update
from rollbook.domain.core.errors import RollbookError
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

GM, ANN = User(Seat("gm", "GM")), User(Seat("player", "Ann"))
SPECTATOR = User(Seat("spectator", "Channel"))


async def handle_message(service, user, line):
    """Execute `line`, and return the type of its last event or the code of its error."""
    overview = await asyncio.to_thread(service.query, user, table.get_overview)
    commitment = overview["table"]["session"]["commitment"]
    submission = Submission(line, words=secrets.token_hex(16), commitment=commitment)
    try:
        result = await asyncio.to_thread(service.execute, user, submission)
    except RollbookError as error:
        return error.code
    return result.steps[-1].event.type


async def collect_posts(messages):
    """Return the text of each event that the channel would show, up to the end of the session."""
    posts = []
    async with aclosing(messages):
        async for message in messages:
            for entry in message.events if isinstance(message, Update) else ():
                if entry["type"] == "session-ended":
                    return posts
                if entry["feed"]["shown"]:
                    posts.append(entry["told"])
    raise AssertionError("The subscription ended before the session did.")


async def run_channel(service, name):
    posts = asyncio.create_task(collect_posts(await service.subscribe(SPECTATOR)))
    preview = await asyncio.to_thread(service.preview, ANN, Submission("post Hi --by Ada"))
    script = [
        (ANN, f"post Hello from {name} --by Ada"),
        (ANN, "roll 1d1+6 --by Ada"),
        (ANN, "kill Ada"),
        (SPECTATOR, "roll d20"),
        (GM, "note The butler did it --secret"),
        (GM, "session end"),
    ]
    replies = [await handle_message(service, user, line) for user, line in script]
    report = {"preview": preview.lines, "replies": replies, "posts": await posts}
    await service.stop_watching()
    return report


async def run_bot(names):
    with ExitStack() as stack:
        records = [stack.enter_context(open_record(Location(f"{name}.rollbook"))) for name in names]
        return await asyncio.gather(
            *map(run_channel, map(CampaignService, records), names, strict=True)
        )


if __name__ == "__main__":
    reports = asyncio.run(run_bot(sys.argv[1:]))
    print(json.dumps({"reports": reports, "modules": list(sys.modules)}))
