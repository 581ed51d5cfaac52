"""A program that was written against the documented interface keeps working."""

import shutil

import pytest

import rollbook
from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.releases import interfaces
from tests.releases.freeze import read_json
from tests.releases.interfaces import LEDGER_DIRECTORY, SNAPSHOT_DIRECTORY
from tests.support.room_patches import disable_rate_limits
from tests.support.served_room import RoomServer


@pytest.fixture(params=SYSTEM_NAMES)
def snapshot(request, rb):
    """Copy a game's frozen ledger to the working directory, and return its snapshot and tokens."""
    game = request.param
    shutil.copyfile(LEDGER_DIRECTORY / f"{game}.rollbook", "campaign.rollbook")
    shutil.copytree(LEDGER_DIRECTORY / "examples", "examples")
    tokens = read_json(LEDGER_DIRECTORY / f"{game}.json")["tokens"]
    return read_json(SNAPSHOT_DIRECTORY / f"{game}.json") | {"tokens": tokens}


def assert_parameter_is_compatible(current, expected, context):
    assert current["takes_a_value"] == expected["takes_a_value"], context
    assert expected["required"] or not current["required"], context
    assert current["several"] or not expected["several"], context
    if current["choices"]:
        assert expected["choices"], context
        assert set(current["choices"]) >= set(expected["choices"]), context


def assert_result_is_compatible(current, expected, context):
    assert interfaces.find_missing_keys(expected["keys"], current.pop("keys")) == [], context
    assert current == {key: expected[key] for key in current}, context


def test_every_command_takes_the_arguments_and_options_that_it_took():
    current_api = interfaces.describe_commands()
    for name, expected in read_json(SNAPSHOT_DIRECTORY / "commands.json").items():
        current = current_api[name]
        for index, argument in enumerate(expected["arguments"]):
            assert_parameter_is_compatible(current["arguments"][index], argument, (name, index))
        for spelling, option in expected["options"].items():
            assert_parameter_is_compatible(current["options"][spelling], option, (name, spelling))
        added = current["arguments"][len(expected["arguments"]) :]
        added += [
            current["options"][spelling]
            for spelling in current["options"].keys() - expected["options"].keys()
        ]
        assert not any(parameter["required"] for parameter in added), name


def test_every_python_name_takes_the_arguments_that_it_took():
    expected = read_json(SNAPSHOT_DIRECTORY / "python-api.json")
    current = interfaces.describe_python_api()
    for name, bases in expected["classes"].items():
        assert set(current["classes"][name]) >= set(bases), name
    for name, parameters in expected["functions"].items():
        current_parameters = current["functions"][name]
        by_position = [parameter for parameter in parameters if parameter["by_position"]]
        assert current_parameters[: len(by_position)] == by_position, name
        assert all(parameter in current_parameters for parameter in parameters), name
        assert all(
            parameter["default"] for parameter in current_parameters if parameter not in parameters
        ), name


def test_every_command_answers_with_the_status_and_the_keys_that_it_had(rb, snapshot):
    for expected in snapshot["answers"]:
        assert_result_is_compatible(
            interfaces.describe_cli_result(rb, expected["words"]), expected, expected["words"]
        )


def test_every_route_answers_with_the_status_and_the_keys_that_it_had(snapshot):
    with RoomServer(patches=[disable_rate_limits]) as room:
        for expected in snapshot["responses"]:
            current = interfaces.describe_http_response(room, snapshot["tokens"], expected)
            assert_result_is_compatible(current, expected, (expected["seat"], expected["request"]))


def test_the_python_api_answers_with_the_keys_that_it_had(snapshot):
    keys = {" ".join(result["words"]): result["keys"] for result in reversed(snapshot["answers"])}
    with rollbook.open() as campaign:
        results_by_command = {
            "show": campaign.state(),
            "show Ada": campaign.state("Ada"),
            "show --at 20": campaign.state(at=20),
            "log": {"events": list(campaign.events())},
            "verify": campaign.verify(),
            "roll d6 --for luck --id once": campaign.execute("roll d6 --for luck", id="once"),
        }
    for line, result in results_by_command.items():
        assert (
            interfaces.find_missing_keys(keys[line], interfaces.collect_key_paths(result)) == []
        ), line


@pytest.mark.parametrize(
    ("current", "missing"),
    [
        ({"a": [{"type": "x", "n": 1}, {"type": "y"}], "b": {"c": 2}, "new": 3}, []),
        ({"a": [{"type": "x", "number": 1}], "b": None}, ["$.a[x].n: number"]),
        ({"a": [{"type": "x", "n": "1"}], "b": None}, ["$.a[x].n: number"]),
        ({"a": [{"type": "x", "n": 1}], "bb": None}, ["$.b: null"]),
    ],
)
def test_a_key_may_be_added_or_filled_but_not_renamed_or_given_another_type(current, missing):
    expected = interfaces.collect_key_paths({"a": [{"type": "x", "n": 1}], "b": None})
    assert interfaces.find_missing_keys(expected, interfaces.collect_key_paths(current)) == missing
