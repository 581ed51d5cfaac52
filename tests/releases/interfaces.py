"""The public interface as plain data: flags, signatures, routes and JSON keys.

`test_interface.py` compares it with the one snapshot in `snapshot/`. Before a release, and after a
deliberate break that has its upgrade step in the changelog, write that snapshot again with
`python -m tests.releases.interfaces`.
"""

import inspect
import json
from pathlib import Path

import click

import rollbook
from rollbook.application.parsing.command_line import split_line
from rollbook.cli.command_registry import rollbook as root
from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.releases.freeze import iter_script_lines, read_json, use_scratch_directory, write_json
from tests.support.command_reference import list_all_commands
from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT, Terminal

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshot")
LEDGER_DIRECTORY = ROOT / "tests" / "frozen" / "release-2"
"""The frozen mid-session ledgers on which the snapshot's commands and requests are run."""


def describe_commands():
    """Return each command's arguments and options, keyed by `GAME: NAME`.

    The arguments are in order, and the options are keyed by spelling.
    """
    commands = [("", "", root), *list_all_commands()]
    return {
        f"{game or 'any'}: {name}": _describe_command(command) for game, name, command in commands
    }


def _describe_command(command):
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    return {
        "arguments": [_describe_parameter(parameter) for parameter in arguments],
        "options": {
            spelling: _describe_parameter(option)
            for option in options
            for spelling in (*option.opts, *option.secondary_opts)
        },
    }


def _describe_parameter(parameter):
    return {
        "takes_a_value": not getattr(parameter, "is_flag", False),
        "required": parameter.required,
        "several": parameter.multiple or parameter.nargs == -1,
        "choices": list(getattr(parameter.type, "choices", ())),
    }


def describe_python_api():
    """Return a description of the public classes, functions and methods.

    Each class maps to the names of the public classes in its hierarchy: itself and its ancestors.
    Each function or method maps to its parameters.
    """
    public = {name: getattr(rollbook, name) for name in rollbook.__all__}
    classes = {name: member for name, member in public.items() if inspect.isclass(member)}
    functions = {name: member for name, member in public.items() if name not in classes}
    for name, method in inspect.getmembers(rollbook.Campaign, inspect.isfunction):
        if not name.startswith("_") or name in ("__enter__", "__exit__"):
            functions[f"Campaign.{name}"] = method
    return {
        "classes": {
            name: [class_name for class_name in classes if issubclass(member, classes[class_name])]
            for name, member in classes.items()
        },
        "functions": {name: _describe_signature(member) for name, member in functions.items()},
    }


def _describe_signature(function):
    return [
        {
            "name": parameter.name,
            "by_position": parameter.kind is not parameter.KEYWORD_ONLY,
            "default": None if parameter.default is parameter.empty else repr(parameter.default),
        }
        for parameter in inspect.signature(function).parameters.values()
    ]


def collect_key_paths(value, path="$"):
    """Return every path in the JSON `value`, with the type at that path.

    An example is `$.events[rolled].total: number`. An event's path includes its `type`, so a
    release may add new event types to a list.
    """
    if isinstance(value, dict):
        inner = (collect_key_paths(item, f"{path}.{key}") for key, item in value.items())
        return set().union(*inner) or {f"{path}: object"}
    if isinstance(value, list):
        inner = (collect_key_paths(item, f"{path}[{_get_item_type(item)}]") for item in value)
        return set().union(*inner) or {f"{path}: list"}
    type_names = {str: "text", bool: "boolean", int: "number", float: "number"}
    return {f"{path}: {type_names.get(type(value), 'null')}"}


def find_missing_keys(released, current):
    """Return the keys in `released` that are not in `current`.

    A key that was null or empty does not count as missing if it now has a value.
    """

    def has_been_filled(key):
        path, _, type_name = key.rpartition(": ")
        prefixes = (f"{path}:", f"{path}.", f"{path}[")
        return type_name in ("null", "list", "object") and any(
            current_key.startswith(prefixes) for current_key in current
        )

    return [key for key in released if key not in current and not has_been_filled(key)]


def _get_item_type(item):
    return item.get("type", "") if isinstance(item, dict) else ""


def describe_cli_result(rb, words):
    """Run the command `words`, and return its exit status, error code and JSON keys."""
    result = rb("--json", *words)
    printed = json.loads(result.out)
    code = printed.get("error", {}).get("code")
    return {"status": result.status, "code": code, "keys": sorted(collect_key_paths(printed))}


def describe_http_response(room, tokens, request):
    """Send `request` as its seat, and return the response's status, content type and JSON keys."""
    caller = room.create_client(token=tokens.get(request["seat"], ""))
    method, path = request["request"].split()
    if path.startswith("/api/stream"):
        with caller.open_stream(path.removeprefix("/api/stream")) as stream:
            messages = iter(stream)
            received = {"update": next(messages), "presence": next(messages)}
        return {
            "status": 200,
            "type": "text/event-stream",
            "keys": sorted(collect_key_paths(received)),
        }
    response = caller.request_with_retry(
        method, path, json=request.get("json"), data=request.get("form")
    )
    content_type = response.headers["content-type"].partition(";")[0]
    keys = collect_key_paths(response.json()) if content_type == "application/json" else ()
    return {"status": response.status_code, "type": content_type, "keys": sorted(keys)}


def record_cli_results(game):
    rb = Terminal()
    return [
        {"words": words} | describe_cli_result(rb, words)
        for words in map(split_line, iter_script_lines(game, "answers"))
    ]


def record_http_responses(game, tokens):
    responses = []
    with RoomServer() as room:
        for line in iter_script_lines(game, "requests"):
            seat, method, path, *body = line.split(maxsplit=3)
            request = {"seat": seat, "request": f"{method} {path}"}
            if body:
                request["json"] = json.loads(body[0])
            elif method == "POST":
                request |= {"seat": "nobody", "form": {"token": tokens[seat]}}
            responses.append(request | describe_http_response(room, tokens, request))
    return responses


def write_snapshot():
    SNAPSHOT_DIRECTORY.mkdir(exist_ok=True)
    write_json(SNAPSHOT_DIRECTORY / "commands.json", describe_commands())
    write_json(SNAPSHOT_DIRECTORY / "python-api.json", describe_python_api())
    for game in SYSTEM_NAMES:
        ledger = LEDGER_DIRECTORY / f"{game}.rollbook"
        with use_scratch_directory(LEDGER_DIRECTORY, ledger):
            cli_results = record_cli_results(game)
        with use_scratch_directory(LEDGER_DIRECTORY, ledger):
            responses = record_http_responses(
                game, read_json(ledger.with_suffix(".json"))["tokens"]
            )
        write_json(
            SNAPSHOT_DIRECTORY / f"{game}.json", {"answers": cli_results, "responses": responses}
        )


if __name__ == "__main__":
    write_snapshot()
