import logging

from rollbook.bot.console import Console


def test_a_library_warning_is_printed_once_and_without_tokens():
    lines = []
    with Console("bot-token", lines.append).capture_library_logs():
        for delay in (1, 2):
            url = "/webhooks/7/interaction-token/messages"
            logging.getLogger("hikari.rest").warning("%s %s waits %d s", "bot-token", url, delay)
    assert lines == ["Discord: [token] /webhooks/7/[token]/messages waits 1 s"]
