"""An unmodified campaign, and tools to rewrite it as a forged ledger or export.

This module follows docs/format.md with only the standard library, and shares no code with the
ledger.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from tests.support.terminal import Terminal

GAMES = ("d100", "bgrade")

SHEETS = {
    "d100": "primary=18 action=15 reaction=16 resistance=13",
    "bgrade": "body=5 dex=3 sword=3 weapon=sword",
}
_FIGHT_SCRIPTS = {
    "d100": "attack Bo Ada --dice 10,90\nattack Ada Bo",
    "bgrade": "declare Ada attack Bo\ndeclare Bo attack Ada\nround\nundo\nround --keep-dice\n"
    "resolve --auto",
}
_HURT_TEMPLATES = {"d100": "hurt Cy {}", "bgrade": "hurt Cy --shock {}"}


def _build_scene_scripts(game):
    """Return each scene's script, by name. The second of their two sessions stays open."""
    format_hurt = _HURT_TEMPLATES[game].format
    return {
        "characters": "\n".join(
            f"character add {name} {SHEETS[game]}" for name in ("Ada", "Bo", "Cy")
        ),
        "start": "session start",
        "mix": 'session mix "red herring"',
        "fight": f"fight start Duel Ada vs Bo\n{_FIGHT_SCRIPTS[game]}\nfight end",
        "roll": "roll 12d20kh1+1d1000000-1d4+3 --by Cy",
        "next roll": "roll 4d6",
        "own words": 'roll 2d100 --by Cy --words "chaussettes porte-bonheur 🧦"',
        "revealed": "roll 1d6 --secret",
        "hit": format_hurt(1),
        "next hit": format_hurt(2),
        "end": "session end",
        "restart": "session start",
        "secrets": "note Hush --secret\nroll 1d6 --secret",
        "sealed roll": "roll 1d8",
        "late hit": format_hurt(1),
        "late roll": "roll 1d10",
        "last roll": "roll 1d12",
        "note": 'note "The end"',
    }


@dataclass
class HonestCampaign:
    """An unmodified ledger and its export, with each scene's event numbers and printed receipt."""

    ledger: Path
    export: bytes
    scenes: dict[str, range]
    receipts: dict[str, str]


def play_honest_campaign(game, directory):
    rb, ledger = Terminal(), directory / f"{game}.rollbook"
    rb.run_ok(f"init Honest --system {game} --ledger", ledger)
    scenes, receipts = {}, {}
    for name, script in _build_scene_scripts(game).items():
        result = rb.run_json("run - --ledger", ledger, stdin=script)
        scenes[name] = range(result["events"][0]["n"], result["events"][-1]["n"] + 1)
        receipts[name] = result["receipt"]
    return HonestCampaign(ledger, rb.run_ok("export --ledger", ledger).encode(), scenes, receipts)


@dataclass
class EditableEvent:
    """An event to tamper with. If `withheld` is set, an export has only its digest."""

    n: int
    privacy: str
    hash: str
    event: dict
    withheld: bool = False

    @property
    def body(self):
        return json.dumps(self.event, separators=(",", ":"), ensure_ascii=False).encode()

    @property
    def text(self):
        prefix = f'{{"hash":"{self.hash}","class":"{self.privacy}",'.encode()
        if self.withheld:
            return prefix + f'"withheld":"{sha256(self.body).hexdigest()}"}}\n'.encode()
        return prefix + b'"event":' + self.body + b"}\n"


class Forgery:
    """An editable copy of a campaign. `forgery[scene]` is the list of that scene's lines."""

    def __init__(self, honest):
        self.honest = honest
        with closing(sqlite3.connect(honest.ledger)) as database:
            query = "SELECT originator_version, topic, state FROM stored_events ORDER BY 1"
            rows = database.execute(query).fetchall()
        withheld_flags = (b'"withheld":' in line for line in honest.export.splitlines())
        self.lines = [
            EditableEvent(n, *topic.split(":"), json.loads(body), withheld)
            for (n, topic, body), withheld in zip(rows, withheld_flags, strict=True)
        ]
        self._scenes = {
            name: [self.lines[n - 1] for n in numbers] for name, numbers in honest.scenes.items()
        }

    @classmethod
    def from_working_directory(cls, rb):
        """Return a copy of the campaign in the working directory."""
        return cls(HonestCampaign(Path("campaign.rollbook"), rb.run_ok("export").encode(), {}, {}))

    def __getitem__(self, scene):
        return self._scenes[scene]

    def remove(self, lines):
        self.lines = [line for line in self.lines if line not in lines]

    def swap(self, earlier, later):
        """Exchange the adjacent scenes `earlier` and `later`."""
        self.lines[earlier[0].n - 1 : later[-1].n] = later + earlier

    def renumber(self):
        new_n_by_old_n = {line.n: n for n, line in enumerate(self.lines, 1)}
        for line in self.lines:
            line.n = line.event["n"] = new_n_by_old_n[line.n]
            if "cause" in line.event:
                line.event["cause"] = new_n_by_old_n[line.event["cause"]]

    def recompute_hashes(self):
        previous_hash = bytes(32)
        for line in self.lines:
            previous_hash = sha256(
                previous_hash + line.privacy.encode() + sha256(line.body).digest()
            ).digest()
            line.hash = previous_hash.hex()

    def write_export(self):
        path = Path("forged.jsonl")
        path.write_bytes(b"".join(line.text for line in self.lines))
        return path

    def write_ledger(self):
        path = Path(shutil.copy(self.honest.ledger, "forged.rollbook"))
        numbers = sorted(line.n for line in self.lines)
        with closing(sqlite3.connect(path)) as database, database:
            (campaign_id,) = database.execute("SELECT originator_id FROM stored_events").fetchone()
            database.execute("DROP TRIGGER events_refuse_delete")
            database.execute("DELETE FROM stored_events")
            database.executemany(
                "INSERT INTO stored_events (originator_id, originator_version, topic, state) "
                "VALUES (?, ?, ?, ?)",
                [
                    (campaign_id, n, f"{line.privacy}:{line.hash}", line.body)
                    for n, line in zip(numbers, self.lines, strict=True)
                ],
            )
        return path


def run_verify(rb, path, *options):
    """Return the report of `verify`, which must exit with 0 exactly when the report is ok."""
    path_args = ("--ledger", path) if Path(path).suffix == ".rollbook" else (path,)
    result = rb("verify --json", *path_args, *options)
    report = json.loads(result.out)
    assert result.status == (0 if report.get("ok") else 1), report
    return report


def get_first_problem_n(report):
    return report["problems"][0]["n"] if report["problems"] else None
