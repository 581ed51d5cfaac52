"""Behaviour specific to PostgreSQL: URLs, several campaigns, privileges and server outages."""

import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.rules.story import Note
from rollbook.ledger.location import Location, open_record
from tests.support.ledger_files import (
    connect_to_ledger,
    execute_sql,
    read_stored_events,
    tamper_with_ledger,
)
from tests.support.postgres_fixtures import dedicated_server, postgres_url  # noqa: F401
from tests.support.served_room import RoomServer
from tests.support.terminal import PROGRAM, filter_by_type

pytestmark = pytest.mark.postgres

LIST_TABLES_SQL = "SELECT tablename FROM pg_tables WHERE schemaname = 'rollbook'"


@pytest.fixture
def url(postgres_url, rb, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ROLLBOOK_LEDGER", postgres_url)
    return postgres_url


@pytest.fixture
def guest(url):
    """Yield the name and URL of a role with no privileges,
    whose password needs percent-encoding.
    """
    name, password, parts = f"guest_{os.urandom(4).hex()}", "p@ss/w:rd? #100%", urlsplit(url)
    execute_sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
    login = f"{name}:{quote(password, safe='')}@{parts.netloc.rpartition('@')[2]}"
    yield name, parts._replace(netloc=login).geturl()
    execute_sql(url, f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


def build_note_writer(text):
    return lambda draft: draft.execute(Note(text))


def list_campaigns(rb):
    return [campaign["campaign"] for campaign in rb.run_json("campaigns")["campaigns"]]


# Several campaigns


def test_the_only_campaign_needs_no_name_and_one_of_several_does(url, rb, monkeypatch):
    rb.run_ok('init "Castle Dread" --system bgrade')
    rb.run_ok("note first")
    rb.run_ok("init Duel --system d100 --campaign Tuesdays")
    assert "Castle Dread and Tuesdays. Name one with --campaign" in rb.run_refused("show", status=3)
    assert "Did you mean Tuesdays?" in rb.run_refused("note lost --campaign tuesday", status=3)
    rb.run_ok("note second --campaign castle-dread")
    monkeypatch.setenv("ROLLBOOK_CAMPAIGN", "TUESDAYS")
    rb.run_ok("roll d6")
    rows = [
        (campaign["campaign"], campaign["name"], campaign["system"], campaign["events"])
        for campaign in rb.run_json("campaigns")["campaigns"]
    ]
    castle_event_count = rb.run_json("verify --campaign castle_dread")["events"]
    assert rows == [
        ("Castle Dread", "Castle Dread", "bgrade", castle_event_count),
        ("Tuesdays", "Duel", "d100", 6),
    ]


def test_campaigns_keep_their_events_seeds_ids_and_caches_apart(url, rb):
    names = ["NULL", 'O\'Hara, "the" (100%s) \\ {城}?']
    for name in names:
        rb.run_ok("init --system freeform", name)
        assert filter_by_type(
            rb.run_json("roll d6 --id same --campaign", name)["events"], "session-started"
        )
    rb.run_ok("reindex --campaign", names[0])
    for name in names:
        rb.run_ok("session end --campaign", name)
        assert rb.run_json("verify --campaign", name)["proven"] == 1
    assert list_campaigns(rb) == names


def test_a_name_is_taken_in_any_spelling(url, rb):
    rb.run_ok('init "Castle Dread" --system d100')
    assert "never overwrites" in rb.run_refused("init castle-dread --system bgrade")
    assert len(read_stored_events(url)) == 2


def test_a_damaged_or_newer_campaign_does_not_hide_the_others(url, rb):
    for name in "ABC":
        rb.run_ok("init --system d100", name)
    tamper_with_ledger(url, "UPDATE stored_events SET state = '' WHERE originator_id = 'a'")
    execute_sql(url, f"UPDATE campaigns SET format = {CURRENT_FORMAT + 1} WHERE name = 'B'")
    assert list_campaigns(rb) == ["A", "B", "C"]
    assert "Upgrade" in rb.run_refused("roll d6 --campaign B", status=3)


# Tables


def test_a_command_other_than_init_creates_no_tables(url, rb):
    assert "holds no campaign" in rb.run_refused("roll d6", status=3)
    assert list_campaigns(rb) == execute_sql(url, LIST_TABLES_SQL) == []


def test_a_failed_init_leaves_no_campaign(url, rb):
    rb.run_refused("init Duel --system d100 --rule no-such=rule")
    assert list_campaigns(rb) == read_stored_events(url) == []
    rb.run_ok("init Duel --system d100")


def test_concurrent_inits_create_the_tables_once_and_cannot_share_a_name(url, rb):
    names = ["Same", "Same", "One", "Two"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    inits = [
        subprocess.Popen([*PROGRAM, "init", name, "--system", "d100"], **quiet) for name in names
    ]
    assert sorted(init.wait(300) for init in inits) == [0, 0, 0, 1]
    assert list_campaigns(rb) == ["One", "Same", "Two"]
    assert len(read_stored_events(url)) == 6


def test_other_programs_tables_of_the_same_names_are_left_alone(url, rb):
    foreign_tables = ("stored_events", "campaigns", "marks", "seeds", "snapshots")
    for table in foreign_tables:
        execute_sql(url, f"CREATE TABLE public.{table} AS SELECT 'theirs' AS owner")
    rb.run_ok("init Duel --system d100")
    rb.run_ok("roll d6")
    rb.run_ok("reindex")
    assert all(
        execute_sql(url, f"SELECT * FROM public.{table}") == [("theirs",)]
        for table in foreign_tables
    )


def test_a_schema_of_our_name_with_anothers_tables_is_not_adopted(url, rb):
    execute_sql(url, "CREATE SCHEMA rollbook; CREATE TABLE rollbook.stored_events (theirs TEXT)")
    assert "not Rollbook's" in rb.run_refused("init Duel --system d100", status=3)
    assert execute_sql(url, LIST_TABLES_SQL) == [("stored_events",)]


def test_a_user_needs_only_the_rights_that_the_docs_name(url, guest, rb):
    name, guest_url = guest
    assert "rights" in rb.run_refused("init Duel --system d100 --ledger", guest_url, status=3)
    rb.run_ok("init Duel --system d100")
    assert "rights" in rb.run_refused("show --ledger", guest_url, status=3)
    execute_sql(url, f"GRANT USAGE ON SCHEMA rollbook TO {name}")
    execute_sql(url, f"GRANT SELECT ON ALL TABLES IN SCHEMA rollbook TO {name}")
    assert rb.run_json("verify --ledger", guest_url)["ok"]
    assert "rights" in rb.run_refused("roll d6 --ledger", guest_url, status=3)
    execute_sql(url, f"GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA rollbook TO {name}")
    for command in ("roll d6", "reindex", "init Other --system d100"):
        rb.run_ok(command, "--ledger", guest_url)


def grant_as_documented(url, name):
    execute_sql(url, f"GRANT USAGE ON SCHEMA rollbook TO {name}")
    execute_sql(
        url, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA rollbook TO {name}"
    )


@pytest.mark.parametrize("from_first_release", [False, True])
def test_the_documented_privileges_suffice_to_serve_after_the_owner_has_served(
    url, guest, rb, from_first_release
):
    name, guest_url = guest
    rb.run_ok("init Duel --system d100")
    if from_first_release:
        execute_sql(url, "DROP TABLE IF EXISTS seats")
    grant_as_documented(url, name)
    with RoomServer() as first:
        token = first.get_token("GM")
    with RoomServer("--ledger", guest_url) as second:
        second.create_client(token=token).run_ok("roll d6")


def test_a_table_that_a_guest_makes_later_is_open_to_the_owner_and_their_grants(url, guest, rb):
    name, guest_url = guest
    execute_sql(url, f"GRANT CREATE ON DATABASE {urlsplit(url).path[1:]} TO {name}")
    rb.run_ok("init Duel --system d100 --ledger", guest_url)
    execute_sql(url, "DROP TABLE IF EXISTS seats")
    with RoomServer():
        pass
    privilege_query = "SELECT has_table_privilege('seats', 'SELECT WITH GRANT OPTION')"
    assert execute_sql(guest_url, privilege_query) == [(True,)]


def test_the_rooms_links_go_into_a_backup_and_come_back_from_it(url, rb):
    rb.run_ok("init Duel --system d100")
    rb.run_ok("session start")
    with RoomServer("--player", "Ann") as room:
        token = room.get_token("Ann")
    rb.run_ok("backup copy")
    assert "links still work" in rb.run_ok("restore copy --campaign Again")
    for location_options in (("--ledger", "copy"), ("--campaign", "Again")):
        with RoomServer(*location_options) as room:
            room.create_client(token=token).run_ok("roll d6")


def test_a_limit_of_connections_is_named_as_the_cause(url, guest, rb, monkeypatch):
    monkeypatch.setattr("rollbook.ledger.stores.postgres.database.RECONNECT_TIMEOUT_SECONDS", 0)
    name, guest_url = guest
    rb.run_ok("init Duel --system d100")
    grant_as_documented(url, name)
    with open_record(Location(guest_url)) as campaign:
        execute_sql(url, f"ALTER ROLE {name} CONNECTION LIMIT 0")
        assert "raise the limit" in rb.run_refused("show --ledger", guest_url, status=3)
        with pytest.raises(LedgerError, match="raise the limit"):
            campaign.get_head()


def test_a_locked_campaign_blocks_only_its_own_writers(url, rb, monkeypatch):
    monkeypatch.setattr("rollbook.ledger.stores.postgres.recorder.LOCK_TIMEOUT_SECONDS", 0.2)
    rb.run_ok("init Locked --system d100")
    rb.run_ok("init Free --system d100")
    with closing(connect_to_ledger(url)) as other, other.transaction():
        other.execute("SELECT FROM campaigns WHERE name = 'Locked' FOR UPDATE")
        assert "is locked" in rb.run_refused("roll d6 --campaign Locked", status=3)
        rb.run_ok("show --campaign Locked")
        rb.run_ok("roll d6 --campaign Free")


def test_a_watcher_is_not_woken_by_another_campaign(url, rb):
    rb.run_ok("init Mine --system d100")
    rb.run_ok("init Yours --system d100")
    with open_record(Location(url, "Mine")) as mine, mine.store.watch_changes() as wait:
        rb.run_ok("note hello --campaign Yours")
        assert not wait(0.3)


# URLs


def test_a_url_may_have_options_another_scheme_or_no_password(url, rb, monkeypatch):
    parts = urlsplit(url)
    rb.run_ok("init Duel --system d100")
    rb.run_ok("roll d6 --ledger", url.replace("postgresql://", "POSTGRES://"))
    named = parts._replace(query="sslmode=prefer&application_name=den").geturl()
    with open_record(Location(named)) as campaign:
        assert campaign.store.query("SHOW application_name") == [("den",)]
    monkeypatch.setenv("PGPASSWORD", parts.password or "")
    rb.run_ok("roll d6 --ledger", url.replace(f":{parts.password}@", "@"))


@pytest.mark.parametrize(
    ("url_template", "expected_text"),
    [
        ("{user}:hunter2@{host}:{port}{path}", "password authentication failed"),
        ("{user}@{host}:{port}{path}?password=hunter2", "password authentication failed"),
        ("{user}:{password}@{host}:{port}/nowhere", '"nowhere" does not exist'),
        ("{user}:hunter2@127.0.0.1:{closed}{path}", "refused"),
        ("{user}:hunter2@{host}:{port}{path}?sslmode=sometimes", "sslmode"),
        ("{user}:hunter2@{host}:{port}{path}?colour=red", "cannot be read"),
        ("{user}:hunter2@{host}:{port}{path}?sslmode=allow&colour=red", "no option 'colour'"),
        ("{user}:hunter2@{host}:{port}{path}?schema=public", "in the schema `rollbook`"),
        ("{user}@{host}:{port}{path}?password=a&hunter2=b", "cannot be read"),
        ("{user}:a/b?hunter2=c@{host}:{port}{path}", "cannot be read"),
        ("{user}:a@hunter2@{host}:{port}{path}", "%40"),
        ("{user}:1/hunter2@{host}:{port}{path}", "%2F"),
        ("{user}:hunter2%zz@{host}:{port}{path}", "%25"),
        ("{user}:hunter2%ff@{host}:{port}{path}", "cannot be read"),
        ("{user}:hunter2@[::1{path}", "cannot be read"),
        ("{user}:hunter2{path}", "cannot be read"),
    ],
)
def test_a_wrong_url_says_why_and_never_shows_the_password(url, rb, url_template, expected_text):
    parts = urlsplit(url)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        invalid_url = "postgresql://" + url_template.format(
            user=parts.username,
            password=parts.password,
            host=parts.hostname,
            port=parts.port,
            path=parts.path,
            closed=unused.getsockname()[1],
        )
        for command in ("show", "init Duel --system d100", "campaigns"):
            message = rb.run_refused(command, "--ledger", invalid_url, status=3)
            assert expected_text in message
            assert message.count("\n") == 1
            assert "hunter2" not in message
            assert parts.password not in message


def test_no_success_shows_the_password(url, rb):
    commands = ["init Duel --system d100", "campaigns", "backup copy", "restore copy --campaign B"]
    results = [rb(command) for command in commands] + [rb("restore copy --campaign C --json")]
    assert all(result.status == 0 for result in results)
    assert urlsplit(url).password not in repr(results)


def test_a_server_that_never_responds_times_out(url, rb):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        invalid_url = f"postgresql://gm:hunter2@127.0.0.1:{silent.getsockname()[1]}/tables"
        result = rb("show --json --ledger", invalid_url)
    error = json.loads(result.out)["error"]
    assert (result.status, error["code"]) == (3, "unreachable")
    assert "timeout" in error["message"]


# Server outages


def test_a_crash_of_the_server_loses_nothing_and_open_programs_carry_on(
    dedicated_server,  # noqa: F811
    rb,
    monkeypatch,
):
    monkeypatch.setenv("ROLLBOOK_LEDGER", dedicated_server.url)
    rb.run_ok("init Duel --system d100")
    rb.run_ok("roll d6")
    with (
        open_record(Location(dedicated_server.url)) as campaign,
        campaign.store.watch_changes() as wait,
    ):
        campaign.write(build_note_writer("before"))
        assert wait(60)
        dedicated_server.crash()
        assert not wait(0.2)
        assert "Cannot connect" in rb.run_refused("roll d6", status=3)
        monkeypatch.setattr("rollbook.ledger.stores.postgres.database.RECONNECT_TIMEOUT_SECONDS", 0)
        with pytest.raises(LedgerError, match="is lost"):
            campaign.write(build_note_writer("refused"))

        monkeypatch.setattr(
            "rollbook.ledger.stores.postgres.database.RECONNECT_TIMEOUT_SECONDS", 120
        )
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(campaign.write, build_note_writer("during"))
            dedicated_server.start()
            waiting.result()
        assert wait(60)
        assert not wait(0.1)
        rb.run_ok("note after")
        assert wait(60)
    rb.run_ok("session end")
    notes = filter_by_type(rb.run_json("log")["events"], "noted")
    assert [note_event["text"] for note_event in notes] == ["before", "during", "after"]
    assert rb.run_json("verify")["proven"] == 1


def test_connections_cut_at_any_moment_lose_and_repeat_nothing(url, rb):
    rb.run_ok("init Duel --system d100")
    terminate_sql = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'rollbook'"""
    with open_record(Location(url)) as campaign, ThreadPoolExecutor(1) as pool:
        for n in range(12):
            writes = [pool.submit(campaign.write, build_note_writer(f"{n}-{i}")) for i in range(4)]
            execute_sql(url, terminate_sql)
            for write in writes:
                write.result()
    notes = filter_by_type(rb.run_json("log --last 500")["events"], "noted")
    assert [note_event["text"] for note_event in notes] == [
        f"{n}-{i}" for n in range(12) for i in range(4)
    ]
    assert rb.run_json("verify")["ok"]
