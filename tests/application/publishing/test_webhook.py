"""`recap --post` and `replay --post`, against the fake Discord."""

import time
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from rollbook.application.publishing.messages import ChatMessage
from rollbook.application.publishing.webhook import WebhookError, send_messages
from rollbook.application.webhook_url import validate_webhook_url
from rollbook.cli.console.shell import _open_history
from rollbook.domain.core.errors import BadUsage
from tests.support.discord.server import Failure
from tests.support.discord.webhook import WEBHOOK_TOKEN, serve_webhook
from tests.support.terminal import ROOT

MESSAGES = [ChatMessage("one"), ChatMessage("two", {"a.png": b"12", "b.html": b"12345"})]


@pytest.fixture
def discord():
    with serve_webhook() as discord:
        yield discord


def test_a_post_has_the_players_story_the_chart_and_the_replay(duel_campaign, discord, monkeypatch):
    rb = duel_campaign
    rb.run_script("""
        session start
        fight start Duel Leslie vs Russell
        note Zanzibar --secret
        post @everyone duck --by Leslie
        attack Russell Leslie --with primary --dice 90,75,20
        fight end
        session end
        passage add Unforgettable
    """)
    result = rb.run_json("recap --post", discord.webhook_url)
    assert result["posted"] == len(discord.deliveries) == 2
    story, ending = discord.deliveries
    assert "duck" in story.text
    assert "Unforgettable" in story.text
    assert (list(story.files), list(ending.files)) == (["chart.png", "replay.html"], ["recap.html"])
    assert story.files["replay.html"].decode() == rb.run_ok("replay --format html")
    picture = Image.open(BytesIO(story.files["chart.png"]))
    side_colours = {(0x16, 0x67, 0xB8), (0xB8, 0x4A, 0x0E)}
    assert side_colours <= {colour for _, colour in picture.getcolors(2**16)}

    monkeypatch.setenv("ROLLBOOK_WEBHOOK", f"{discord.webhook_url}?thread_id=7")
    rb.run_ok("recap")
    assert "Posted fight 1" in rb.run_ok("replay --post")
    heading, replay_story = discord.deliveries[2:]
    assert (heading.channel_id, heading.files) == (7, story.files)
    assert "Unforgettable" in replay_story.text
    rb.run_ok("recap --brief --post")
    assert discord.deliveries[4].text.startswith("Previously")
    for line in ("recap --gm --post", "replay --gm --post"):
        assert "only the players' view" in rb.run_refused(line, status=2)
    assert len(discord.deliveries) == 5
    assert "Zanzibar" not in repr(discord.deliveries)


def test_an_imported_fight_is_posted(rb, discord):
    rb.create_campaign("Bell --preset d20")
    rb.run_ok("import", str(ROOT / "examples/drowned-bell"))
    for command in ("recap", "replay"):
        discord.deliveries.clear()
        rb.run_ok(f"{command} --post", discord.webhook_url)
        assert any("replay.html" in delivery.files for delivery in discord.deliveries)


def test_the_token_reaches_no_event_error_or_history(duel_campaign, discord):
    rb, url = duel_campaign, discord.webhook_url
    for line in ("note", "roll 1d6 --for", "recap", "replay", "recap 1", "recap --site x --post"):
        result = rb(line, url)
        assert result.status
        assert WEBHOOK_TOKEN[:5] not in result.out + result.err
    assert "out of the record" in rb.run_refused("run -", stdin=f"post see {url}")
    history = _open_history()
    history.store_string(f"recap --post {url}")
    assert Path(history.filename).read_text().endswith("/webhooks/123/***\n")


@pytest.mark.parametrize(
    "text",
    ["3", "https://discord.com/channels/1/2", "https://discord.com.example/api/webhooks/1/a"],
)
def test_only_a_webhooks_url_is_accepted(text):
    url = "https://discord.com/api/webhooks/1/a-B_c"
    assert validate_webhook_url(f" {url}\n") == url
    with pytest.raises(BadUsage):
        validate_webhook_url(text)


def test_a_rate_limit_is_waited_out_and_an_oversized_file_is_left_out(discord):
    discord.failures.append(Failure("webhooks", 429, count=2, retry_after=0.1))
    discord.max_file_size, start = 4, time.monotonic()
    (warning,) = send_messages(discord.webhook_url, MESSAGES)
    assert time.monotonic() - start >= 0.2
    assert warning.startswith("b.html (0.0 MiB) is too large")
    assert [(item.text, list(item.files)) for item in discord.deliveries] == [
        ("one", []),
        ("two", ["a.png"]),
    ]


def test_each_failure_has_its_own_message(discord):
    def get_error(url=discord.webhook_url):
        with pytest.raises(WebhookError) as caught:
            send_messages(url, MESSAGES)
        assert WEBHOOK_TOKEN not in caught.value.message
        return f"{caught.value.code}: {caught.value.message}"

    discord.failures += [Failure("webhooks", 503), Failure("webhooks", 429, retry_after=600)]
    assert get_error().startswith("unreachable: Discord has an outage (HTTP 503).")
    assert get_error().endswith("Try again in 600 seconds.")
    assert get_error(f"{discord.webhook_url}x").startswith("unknown-webhook")
    discord.max_message_count = 1
    assert get_error().startswith("partly-sent: Discord has confirmed only 1 of 2 messages.")
    assert "has been deleted" in get_error()
    assert len(discord.deliveries) == 1
    with serve_webhook() as stopped:
        pass
    assert get_error(stopped.webhook_url).startswith("unreachable: Discord cannot be reached.")
