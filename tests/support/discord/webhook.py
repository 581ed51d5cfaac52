"""The fake Discord with one incoming webhook, served from a thread for synchronous tests."""

from contextlib import contextmanager

from aiohttp import web
from anyio.from_thread import start_blocking_portal

from tests.support.discord import limits
from tests.support.discord.server import Delivery, FakeDiscord, _build_error, _read_body

WEBHOOK_TOKEN = "not-a-real_WebhookToken"


class FakeWebhook(FakeDiscord):
    """Once `deliveries` has `max_message_count` messages, the webhook is deleted."""

    max_file_size, max_message_count = 20 * 2**20, 1_000

    @property
    def webhook_url(self):
        return f"{self.url}/webhooks/123/{WEBHOOK_TOKEN}"

    async def _follow_up(self, request):
        body, files = await _read_body(request)
        if request.match_info["token"] != WEBHOOK_TOKEN:
            return _build_error(401, 50027, "Invalid Webhook Token")
        if len(self.deliveries) >= self.max_message_count:
            return _build_error(404, 10015, "Unknown Webhook")
        if any(len(content) > self.max_file_size for content in files.values()):
            return _build_error(413, 40005, "Request entity too large")
        limits.check_message(body, files)
        limits.require(request.query.get("wait") == "true", "wait must be true")
        names = [attachment["filename"] for attachment in body["attachments"]]
        limits.require(names == list(files), "attachments must describe the files")
        self._record_delivery(Delivery(int(request.query.get("thread_id", 0)), None, body, files))
        return web.json_response({"id": str(self.generate_id())})


@contextmanager
def serve_webhook():
    """Yield a running `FakeWebhook`. Fail if a request broke one of Discord's limits."""
    discord = FakeWebhook()
    with start_blocking_portal() as portal:
        portal.call(discord.start)
        try:
            yield discord
        finally:
            portal.call(discord.stop)
    assert not discord.violations
