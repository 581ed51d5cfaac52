"""No secret appears in any output for players.

Two campaigns ("twins") differ only in their secrets. Every output for players must contain none of
the secret strings, and must be the same for both, apart from hashes and ids. This applies to secret
dice until their session ends, and to the text that came with them permanently.
"""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from tests.ledger.verify.forging import GAMES, SHEETS
from tests.support.terminal import Terminal


class Secrets(NamedTuple):
    word: str
    character_name: str
    sides: int
    face: int
    check: dict[str, str]


FIRST_SECRETS = Secrets(
    "Zanzibar", "Lurker", 999_983, 987_651, {"d100": "action --dice 93", "bgrade": "dex --dice 777"}
)
SECOND_SECRETS = Secrets(
    "Quagmire", "Ada", 12, 2, {"d100": "reaction --dice 4", "bgrade": "body --dice 12345"}
)

ATTACK_SCRIPTS = {
    "d100": "attack Ada Lurker --dice 10,90",
    "bgrade": "declare Ada attack Lurker\nround --dice Ada=123456\nresolve --auto",
    "freeform": "roll d20 --by Ada --target 10 --dice 12",
}
CHECK_WITH_TEXT = {
    "d100": "check Ada action --target 50 --for {} --dice 93",
    "bgrade": "check Ada dex --for {} --dice 777",
    "freeform": 'roll "wits+1d4[{0}] # {0}" --by Ada --target 10 --dice 12,3',
}

RECAP_FORMATS = ("markdown", "html", "discord", "bbcode", "text")
PLAYER_VIEWS = [
    "export",
    "export --format csv",
    "log --players",
    "log --players --session 1",
    "log --players --fight 1",
    "log --players --sitting 1",
    "log --players --who Lurker",
    "log --players --type rolled",
    "log --players --grep zanzi",
    "log --players --last 3",
    "fairness",
    "fairness --who Lurker",
    "fairness --sitting 1",
    "replay",
    "replay --struck",
    "replay --format html",
    "recap",
]
PLAYER_COMMANDS = [
    *PLAYER_VIEWS,
    *(f"{view} --json" for view in PLAYER_VIEWS if view != "recap"),
    # A recap's JSON includes the whole text that is printed without `--json`.
    *(f"recap --format {format_name} --json" for format_name in RECAP_FORMATS),
    *(f"recap --sitting 1 --format {format_name} --json" for format_name in RECAP_FORMATS),
]


class TwinCampaign(NamedTuple):
    """A played campaign. `secret_strings` must appear in no output for players."""

    ledger: Path
    export: Path
    event_count: int
    secret_strings: list[str]

    def run_command(self, line, *args, export=False):
        """Run a command on the ledger or the export, and return its exit status and output."""
        result = Terminal()(line, *args, "--ledger", self.export if export else self.ledger)
        return result.status, result.out + result.err


def build_chat_log(secrets):
    """Return two Foundry messages. The second is a whisper by an otherwise unknown speaker."""

    def format_message(message_id, speaker, flavor, sides, face, whisper):
        die = {"class": "Die", "number": 1, "faces": sides, "results": [{"result": face}]}
        roll = {"class": "Roll", "formula": f"1d{sides}", "total": face, "terms": [die]}
        fields = {"_id": message_id, "timestamp": 1_742_583_900_000, "speaker": {"alias": speaker}}
        return json.dumps(fields | {"flavor": flavor, "whisper": whisper, "rolls": [roll]})

    whispered = format_message(
        "b", f"{secrets.word}ian", secrets.word, secrets.sides, secrets.face, ["gm"]
    )
    return f"{format_message('a', 'Ada', 'Climbing', 20, 11, [])}\n{whispered}\n"


def play_open_session(game, secrets, directory):
    rb, ledger, export = Terminal(), directory / "campaign.rollbook", directory / "campaign.jsonl"

    def run_script(script, author="GM"):
        rb.run_ok("run - --ledger", ledger, "--as", author, stdin=script)

    secret_commands = (
        f"roll 1d{secrets.sides} --by {secrets.character_name} --for {secrets.word} --secret",
        f"roll 1d{secrets.sides} --by {secrets.character_name} --dice {secrets.face} --secret",
        f"check {secrets.character_name} {secrets.check[game]} --secret",
        f"note Ada fears {secrets.word} --secret",
    )
    rb.run_ok(f"init Hush --system {game} --ledger", ledger)
    run_script("\n".join(f"character add {name} {SHEETS[game]}" for name in ("Ada", "Lurker")))
    (directory / "chat.db").write_text(build_chat_log(secrets))
    rb.run_ok("import", directory / "chat.db", "--ledger", ledger)
    run_script(f"thread open {secrets.word} --secret")
    run_script(f"session start\nfight start Ambush Ada vs Lurker\n{ATTACK_SCRIPTS[game]}")
    run_script("\n".join(secret_commands), author=secrets.word)
    run_script(f"undo\n{ATTACK_SCRIPTS[game]}\nroll 1d20 --by Lurker --dice 7")
    run_script("\n".join(secret_commands), author=secrets.word)
    event_count = rb.run_json("export -o", export, "--ledger", ledger)["events"]
    with closing(sqlite3.connect(ledger)) as database:
        (seed,) = database.execute("SELECT seed FROM seeds").fetchone()
    blinds = re.findall(r'"blind":"(\w+)"', rb.run_ok("export --gm --ledger", ledger))
    return TwinCampaign(
        ledger, export, event_count, [secrets.word, seed, *blinds, f"d{secrets.sides}"]
    )


def play_ended_session(game, secrets, directory):
    """Play secret commands that differ only in their free text, and end the session."""
    rb, ledger, export = Terminal(), directory / "campaign.rollbook", directory / "campaign.jsonl"
    word, sheet = secrets.word, SHEETS.get(game, "wits=3")
    secret_commands = f"""
        roll d20 --by Lurker --for {word} --dice 7 --secret --id {word}
        roll "2d6[{word}]+1 to {word} # {word}" --dice 3,4 --secret
        amend last {word}
        {CHECK_WITH_TEXT[game].format(word)} --secret
    """
    script = f"""
        character add Ada {sheet}
        character add Lurker {sheet}
        session start
        fight start Ambush Ada vs Lurker
        {ATTACK_SCRIPTS[game]}
        {secret_commands}
        {secret_commands.replace("--id ", "--id again-")}
        undo
        roll d6 --dice 2
        session end
        amend last {word}
    """
    rb.run_ok(f"init Hush --system {game} --ledger", ledger)
    (directory / "chat.db").write_text(build_chat_log(secrets))
    rb.run_ok("run - --ledger", ledger, stdin=script)
    rb.run_ok("import", directory / "chat.db", "--ledger", ledger)
    event_count = rb.run_json("export -o", export, "--ledger", ledger)["events"]
    return TwinCampaign(ledger, export, event_count, [word])


@pytest.fixture(
    scope="module",
    params=[*product([play_open_session], GAMES), *product([play_ended_session], CHECK_WITH_TEXT)],
    ids=lambda param: f"{param[0].__name__}-{param[1]}",
)
def twins(request, tmp_path_factory):
    play_campaign, game = request.param
    with patch("rollbook.ledger.draft.datetime") as clock:
        clock.now.return_value = datetime(2026, 3, 14, 20, 0, tzinfo=UTC)
        return [
            play_campaign(game, secrets, tmp_path_factory.mktemp("hush"))
            for secrets in (FIRST_SECRETS, SECOND_SECRETS)
        ]


def mask_hashes(text):
    """Return `text` with its hashes and ids masked, which differ between any two campaigns."""
    return re.sub(r"[0-9a-f]{8,}|sha256-[\w+/=]+", "HASH", text)


def find_leaked_secrets(campaign, text):
    return [secret for secret in campaign.secret_strings if secret.lower() in text.lower()]


def assert_no_leak(twins, first_output, second_output):
    assert find_leaked_secrets(twins[0], first_output) == []
    assert mask_hashes(first_output) == mask_hashes(second_output)


@pytest.mark.parametrize("line", PLAYER_COMMANDS)
def test_a_view_for_players_leaks_nothing(twins, line):
    (status, first_output), (_, second_output) = (twin.run_command(line) for twin in twins)
    assert status == 0, first_output
    assert_no_leak(twins, first_output, second_output)


@pytest.mark.parametrize("format_flag", ["", "--json"], ids=["text", "json"])
def test_no_audit_of_any_event_leaks_to_players(twins, format_flag):
    for n in range(1, twins[0].event_count + 1):
        (status, first_output), (_, second_output) = (
            twin.run_command(f"audit {n} --players {format_flag}") for twin in twins
        )
        assert status in (0, 1)
        assert_no_leak(twins, first_output, second_output)


def test_a_what_if_that_replays_secret_commands_leaks_nothing(twins):
    rolls = json.loads(twins[0].run_command("log --players --fight 1 --type rolled --json")[1])[
        "events"
    ]
    faces = ",".join("2" for _ in rolls[0]["dice"][0]["faces"])
    line = f"audit {rolls[0]['n']} --players --what-if {faces}"
    (status, first_output), (_, second_output) = (twin.run_command(line) for twin in twins)
    assert status == 0, first_output
    assert_no_leak(twins, first_output, second_output)


@pytest.mark.parametrize("format_name", ["html", "markdown"])
def test_the_site_leaks_nothing(twins, tmp_path, format_name):
    sites = []
    for campaign, site_directory in zip(
        twins, (tmp_path / "ours", tmp_path / "theirs"), strict=True
    ):
        status, output = campaign.run_command(
            f"recap --format {format_name} --site", site_directory
        )
        assert status == 0, output
        files = sorted(path for path in site_directory.rglob("*") if path.is_file())
        sites.append(
            "".join(
                f"{file.relative_to(site_directory)}\n{file.read_text('utf-8')}" for file in files
            )
        )
    assert "Ambush" in sites[0]
    assert_no_leak(twins, *sites)


@pytest.mark.parametrize(
    "view", ["export", "export --format csv", "fairness", "replay", "replay --format html", "recap"]
)
@pytest.mark.parametrize(
    "twins", [(play_open_session, game) for game in GAMES], indirect=True, ids=GAMES
)
def test_the_gm_sees_the_secrets_but_not_the_seed_and_a_players_export_has_none(twins, view):
    campaign = twins[0]
    seed = campaign.secret_strings[1]
    visible_secrets = find_leaked_secrets(campaign, campaign.run_command(f"{view} --gm")[1])
    assert visible_secrets
    assert seed not in visible_secrets
    status, text = campaign.run_command(f"{view} --gm", export=True)
    assert (status, find_leaked_secrets(campaign, text)) == (0, [])


def test_the_end_of_a_session_reveals_its_dice_but_no_purpose_note_or_whisper(duel_campaign):
    Path("chat.db").write_text(build_chat_log(FIRST_SECRETS))
    duel_campaign.run_ok("import chat.db")
    duel_campaign.run_script(
        "roll 1d977 --for Stealth --secret\nnote Zanzibar --secret\nsession end"
    )
    for view in ("export", "export --format csv", "log --players"):
        text = duel_campaign.run_ok(view)
        assert ("d977" in text, "Stealth" in text, "Zanzibar" in text) == (True, False, False)
    for format_name in RECAP_FORMATS:
        assert not re.search(
            "Stealth|Zanzibar", duel_campaign.run_ok(f"recap 1 --format {format_name}")
        )
