"""A person who uses the fake Discord. They can do only what Discord's own client allows."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.support.discord.limits import SELECT, SUBCOMMAND
from tests.support.discord.server import BOT_ID, Exchange, FakeDiscord, build_account

ALL_PERMISSIONS = 2**47 - 1
COMMAND, COMPONENT, COMPLETION, MODAL_SUBMIT = 2, 3, 4, 5
_VALUE_TYPES = {3: str, 4: int, 5: bool, 6: str}


async def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was false for {timeout} s."
        await asyncio.sleep(0.005)
    return result


@dataclass
class Person:
    """Each interaction returns its `Exchange` at once, and the bot's answers arrive there."""

    discord: FakeDiscord
    id: int
    name: str
    channel_id: int
    permissions: int = 0
    bot_permissions: int = ALL_PERMISSIONS

    def get_options(self, name):
        """Return the registered options of the slash command `name`, by their names."""
        options = self.discord.list_commands(self.channel_id)
        for word in name.split():
            by_name = {option["name"]: option for option in options}
            assert word in by_name, f"There is no /{name}. Choose from: {', '.join(by_name)}"
            options = by_name[word].get("options") or []
        assert all(option["type"] != SUBCOMMAND for option in options), "Give a subcommand."
        return {option["name"]: option for option in options}

    def run_command(self, name, values, focused=None):
        """Give a slash command or, with the name of a `focused` option, ask for completions."""
        declared, options = self.get_options(name), []
        for key, value in values.items():
            assert key in declared, f"/{name} has only these options: {', '.join(declared)}"
            assert type(value) is _VALUE_TYPES[declared[key]["type"]], f"{key} has the wrong type."
            choices = [choice["value"] for choice in declared[key].get("choices") or ()]
            assert not choices or value in choices, f"{key} is one of {choices}."
            options.append({"name": key, "type": declared[key]["type"], "value": value})
            options[-1] |= {"focused": True} if key == focused else {}
        required_keys = {key for key, option in declared.items() if option.get("required")}
        if focused:
            assert declared[focused].get("autocomplete"), f"{focused} has no completion."
        else:
            assert required_keys <= values.keys(), f"/{name} requires {required_keys}."
        first_word, _, second_word = name.partition(" ")
        if second_word:
            options = [{"name": second_word, "type": SUBCOMMAND, "options": options}]
        data = {"id": "1", "name": first_word, "type": 1, "options": options}
        return self.interact(COMPLETION if focused else COMMAND, data)

    def click(self, delivery, label):
        assert delivery.recipient_id in (None, self.id), "The message is someone else's."
        assert label in delivery.buttons, f"The buttons are {list(delivery.buttons)}."
        component, value = delivery.buttons[label]
        data = {"custom_id": component["custom_id"], "component_type": component["type"]}
        return self.interact(COMPONENT, data | ({"values": [value]} if value else {}))

    def submit_modal(self, modal, answers):
        """Submit `modal` with `answers` by label: a text, or the labels of a select's options."""
        labels = modal.body["components"]
        unknown_labels = answers.keys() - {label["label"] for label in labels}
        assert not unknown_labels, f"The inputs are {[label['label'] for label in labels]}."
        components = [
            {"type": label["type"], "component": _fill_input(label, answers.get(label["label"]))}
            for label in labels
        ]
        data = {"custom_id": modal.body["custom_id"], "components": components}
        return self.interact(MODAL_SUBMIT, data)

    def interact(self, interaction_type, data):
        account = build_account(self.id, self.name)
        payload = {
            "id": str(self.discord.generate_id()),
            "application_id": str(BOT_ID),
            "type": interaction_type,
            "token": f"interaction-{secrets.token_hex(8)}",
            "guild_id": str(self.discord.guild_ids[self.channel_id]),
            "channel_id": str(self.channel_id),
            "member": {"user": account, "nick": None, "permissions": str(self.permissions)},
            "app_permissions": str(self.bot_permissions),
            "attachment_size_limit": 10 * 2**20,
            "data": data,
        }
        exchange = self.discord.exchanges[payload["token"]] = Exchange(payload)
        self.discord.gateway.dispatch("INTERACTION_CREATE", payload)
        return exchange

    def send_message(self, text):
        account = build_account(self.id, self.name)
        return self.discord.add_message(self.channel_id, account, {"content": text})

    def edit_message(self, message, text):
        message |= {"content": text, "edited_timestamp": datetime.now(UTC).isoformat()}
        self.discord.dispatch_message("MESSAGE_UPDATE", message)

    def delete_message(self, message):
        del self.discord.messages[self.channel_id][int(message["id"])]
        ids = {key: message[key] for key in ("id", "channel_id")}
        self.discord.dispatch_message("MESSAGE_DELETE", ids)


def _fill_input(label, answer):
    component = label["component"]
    if component["type"] != SELECT:
        key, value = "value", component.get("value", "") if answer is None else answer
    elif answer is None:
        key, value = "values", [item["value"] for item in component["options"] if item["default"]]
    else:
        values = {option["label"]: option["value"] for option in component["options"]}
        chosen = [answer] if isinstance(answer, str) else answer
        assert values.keys() >= set(chosen), f"{label['label']} offers {list(values)}."
        key, value = "values", [values[option_label] for option_label in chosen]
    assert value or not component["required"], f"{label['label']} is required."
    return {"type": component["type"], "custom_id": component["custom_id"], key: value}
