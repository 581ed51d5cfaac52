"""Try the bot by hand, against the fake Discord.

    python -m tests.support.discord serve        prints how to start the bot, and keeps running
    python -m tests.support.discord WHO ACTION   acts as WHO, and prints what WHO sees

WHO is any name, with `@N` for another channel than 100. Gina owns the application and may manage
channels. The port is FAKE_DISCORD_PORT, or 8630. The actions:

    /roll notation:1d20 for:Climbing     a slash command
    help [/roll]                         the commands, or the options of one
    complete /attack targets:Go          the completions of the last option
    click Audit                          the newest button or option whose label begins so
    form 'Reason:It was cocked' ...      submit the open modal; separate several choices with |
    say TEXT, edit TEXT, delete          write a message, or change WHO's last one
    look                                 what is new
    drop                                 cut the bot's connection, which it then resumes
"""

import asyncio
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from aiohttp import web

from tests.support.discord.people import ALL_PERMISSIONS, Person, wait_until
from tests.support.discord.server import OWNER_ID, TOKEN, FakeDiscord

PORT = int(os.environ.get("FAKE_DISCORD_PORT", "8630"))


class ManualClient:
    def __init__(self, discord):
        self._discord, self._ids = discord, {"Gina": OWNER_ID}
        self._read_counts, self._last_messages = Counter(), {}
        self._download_directory = Path(tempfile.mkdtemp(prefix="fake-discord-"))

    async def handle_request(self, request):
        who, verb, *words = await request.json()
        name, _, channel = who.partition("@")
        account_id = self._ids.setdefault(name, len(self._ids) + 1)
        permissions = ALL_PERMISSIONS if account_id == OWNER_ID else 0
        person = Person(self._discord, account_id, name, int(channel or 100), permissions)
        if verb == "help":
            commands = self._discord.list_commands(person.channel_id)
            return web.Response(text="\n".join(_iter_help_lines(commands, words)))
        try:
            if exchange := await self._act(person, verb, words):
                await wait_until(lambda: exchange.deliveries, timeout=10)
        except (AssertionError, ValueError, KeyError) as error:
            return web.Response(text=f"Discord's client: {error}")
        await asyncio.sleep(1.2)  # The turn order, and other processes' events, are polled.
        visible = self._list_visible(person)
        unread, self._read_counts[who] = visible[self._read_counts[who] :], len(visible)
        texts = [*map(self._format_delivery, unread), *self._discord.violations]
        return web.Response(text="\n\n".join(texts) or "Nothing new.")

    async def _act(self, person, verb, words):
        text, visible = " ".join(words), self._list_visible(person)
        match verb:
            case "click":
                for delivery in reversed(visible):
                    for label in delivery.buttons:
                        if label.casefold().lstrip("☆ ").startswith(text.casefold()):
                            return person.click(delivery, label)
                raise ValueError(f"No button begins with {text}.")
            case "form":
                modals = [delivery for delivery in visible if "title" in delivery.body]
                assert modals, "No modal is open."
                pairs = (word.partition(":")[::2] for word in words)
                answers = {key: value.split("|") if "|" in value else value for key, value in pairs}
                return person.submit_modal(modals[-1], answers)
            case "say":
                self._last_messages[person.id] = person.send_message(text)
            case "edit":
                person.edit_message(self._last_messages[person.id], text)
            case "delete":
                person.delete_message(self._last_messages.pop(person.id))
            case "drop":
                await self._discord.gateway.drop_connection()
            case "complete":
                name, values = _parse_command(person, words)
                return person.run_command(name, values, focused=next(reversed(values)))
            case _ if verb != "look":
                return person.run_command(*_parse_command(person, [verb, *words]))
        return None

    def _list_visible(self, person):
        return [
            delivery
            for delivery in self._discord.deliveries
            if delivery.channel_id == person.channel_id
            and delivery.recipient_id in (None, person.id)
        ]

    def _format_delivery(self, delivery):
        body = delivery.body
        if "choices" in body:
            return f"Completions: {[choice['value'] for choice in body['choices']]}"
        if "title" in body:
            return "\n".join([f"Modal: {body['title']}", *map(_format_input, body["components"])])
        public_heading = "(edited in the channel)" if delivery.is_edit else "(in the channel)"
        lines = ["(only you see this)" if delivery.recipient_id else public_heading]
        lines.append(delivery.text)
        lines += [embed["footer"]["text"] for embed in body.get("embeds", ()) if "footer" in embed]
        lines.append(" ".join(f"[{label}]" for label in delivery.buttons))
        for name, content in delivery.files.items():
            (self._download_directory / name).write_bytes(content)
            lines.append(f"Attached: {self._download_directory / name}")
        return "\n".join(filter(None, lines))


def _format_input(label):
    component = label["component"]
    options = [item["label"] + "*" * item["default"] for item in component.get("options", ())]
    details = " | ".join(options) or component.get("value") or component.get("placeholder", "")
    requirement = " (required)" * component["required"]
    return f"  {label['label']}{requirement}: {details}  {label.get('description', '')}"


def _parse_command(person, words):
    """Parse `/fight start title:The cellar names:Ada`. A value runs up to the next option."""
    words = " ".join(words).removeprefix("/").split(" ")
    name_length = next((index for index, word in enumerate(words) if ":" in word), len(words))
    name, texts = " ".join(words[:name_length]), {}
    options = person.get_options(name)
    for word in words[name_length:]:
        key, colon, value = word.partition(":")
        if colon and (key in options or not texts):
            texts[key] = value
        else:
            texts[next(reversed(texts))] += f" {word}"
    parsers = {4: int, 5: lambda text: text.lower() in ("true", "yes")}
    return name, {
        key: parsers.get(options.get(key, {}).get("type"), str)(text) for key, text in texts.items()
    }


def _iter_help_lines(options, words):
    for word in " ".join(words).removeprefix("/").split():
        options = (
            next((item.get("options") for item in options if item["name"] == word), None) or []
        )
    for option in options:
        requirement = " (required)" if option.get("required") else ""
        yield f"{option['name']}{requirement}: {option['description']}"


async def serve():
    discord = FakeDiscord()
    await discord.start(PORT, [web.post("/manual", ManualClient(discord).handle_request)])
    command = f"ROLLBOOK_DISCORD_TOKEN={TOKEN} rollbook discord --api-url {discord.url}"
    sys.stdout.write(f"Start the bot with:\n{command}\n")
    sys.stdout.flush()
    await asyncio.Event().wait()


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        asyncio.run(serve())
    elif len(sys.argv) > 2:
        opener = build_opener(ProxyHandler({}))
        response = opener.open(f"http://127.0.0.1:{PORT}/manual", json.dumps(sys.argv[1:]).encode())
        sys.stdout.write(f"{response.read().decode()}\n")
    else:
        sys.exit(__doc__)
