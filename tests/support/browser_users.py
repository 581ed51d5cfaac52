"""Users of the room, each with a browser context: a GM on a laptop, and players on phones."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.room_patches import bundle_room_script
from tests.support.served_room import TIMEOUT_SECONDS, RoomServer

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)

LAPTOP_VIEWPORT, PHONE_VIEWPORT = {"width": 1280, "height": 720}, {"width": 375, "height": 720}

_DISABLE_DOUBLE_TAP_GUARD_JS = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("#room #actions .primary { animation: none !important }");
  document.adoptedStyleSheets = [sheet];
}"""


class BrowserUser:
    """One user's page.

    `errors` collects uncaught exceptions and content security policy violations.
    """

    def __init__(self, context, link, *, is_seated=True):
        self.errors = []
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        context.on("weberror", lambda error: self.errors.append(error.error))
        context.on("console", self._record_policy_violation)
        self.page = context.new_page()
        self.page.goto(link)
        if is_seated:
            self.wait_for_text("#connection", "live")

    def _record_policy_violation(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def wait_for_text(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def click_buttons(self, selector, *labels):
        """Click the first button that matches each of `labels`, inside `selector`."""
        for label in labels:
            self.page.locator(selector).get_by_role("button", name=label).first.click()

    def click_and_submit(self, label, selector="#actions"):
        """Click a submit button, wait for its command to be stored, and return the request body."""
        with self.page.expect_response("**/api/commands") as response_info:
            self.page.locator(selector).get_by_role("button", name=label).last.click()
        assert response_info.value.ok, response_info.value.text()
        self.wait_for_text(
            "#outcome", f"Recorded at #{response_info.value.json()['events'][0]['n']}"
        )
        return response_info.value.request.post_data_json

    def perform_action(self, label, *choices, odds=""):
        """Open the form named `label`, click `choices`, submit it, and return the request body.

        If `odds` is given, wait for that text in the preview before submitting.
        """
        self.click_buttons("#buttons", label)
        self.click_buttons("#form", *choices)
        if odds:
            self.wait_for_text(".odds", odds)
        return self.click_and_submit(label)

    def type_command(self, line):
        """Send `line` as a slash command from the message box, and return the request body."""
        self.page.get_by_label("Message or command").fill(f"/{line}")
        return self.click_and_submit("Send", selector="#composer")

    def fill_fields(self, **answers):
        """Fill in text boxes. Each keyword is a box's label, with `_` for a space."""
        for label, answer in answers.items():
            self.page.get_by_role("textbox", name=label.replace("_", " ")).last.fill(answer)

    def open_audit(self, n):
        self.page.locator(f'#feed [data-n="{n}"] button').click()
        self.wait_for_text("#dialog", f"Audit of #{n}")

    def dispute_event(self, n, reason):
        self.open_audit(n)
        self.click_buttons("#dialog", "Dispute")
        self.fill_fields(What_is_wrong=reason)
        self.click_and_submit("Dispute", selector="#dialog")

    def list_feed_numbers(self, last_n):
        """Wait for event `last_n` in the feed, and return the numbers of all the events in it."""
        expect(self.page.locator(f'#feed [data-n="{last_n}"]')).to_have_count(1)
        lines = self.page.locator("#feed [data-n]")
        return lines.evaluate_all("lines => lines.map(line => Number(line.dataset.n))")

    def download_file(self, label, output_directory):
        if not self.page.get_by_role("button", name=label).is_visible():
            self.page.locator("#open-receipts").click()
            self.page.get_by_text("Checking without this page").click()
        with self.page.expect_download() as download_info:
            self.click_buttons("#dialog", label)
        download_info.value.save_as(
            output_directory / download_info.value.suggested_filename.rpartition("-")[2]
        )


def create_context(browser, viewport=LAPTOP_VIEWPORT, **options):
    """Return a browser context without animations, which every click would have to wait for."""
    context = browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
    context.add_init_script(_DISABLE_DOUBLE_TAP_GUARD_JS)
    return context


def create_bundled_room(*options, patches=(), **server_options):
    """Return a `RoomServer` whose page loads its script in one request."""
    return RoomServer(*options, patches=[bundle_room_script, *patches], **server_options)


@contextmanager
def open_room_with_users(browser, *names, is_corrupt=False, is_bundled=True, **server_options):
    """Start a room, and yield it followed by a `BrowserUser` for each of `names`.

    On exit, assert that no page had an error and that the server logged nothing. With `is_corrupt`,
    the server may log an error without a traceback, because it may have read the corrupt event.
    A test that imports one of the page's modules by its URL must set `is_bundled` to False.
    """
    create_room = create_bundled_room if is_bundled else RoomServer
    with create_room(**server_options) as room:
        viewports = [LAPTOP_VIEWPORT if name == "GM" else PHONE_VIEWPORT for name in names]
        contexts = [create_context(browser, viewport) for viewport in viewports]
        try:
            users = [
                BrowserUser(context, room.links[name])
                for context, name in zip(contexts, names, strict=True)
            ]
            yield room, *users
        finally:
            for context in contexts:
                context.close()
        assert [error for user in users for error in user.errors] == []
        is_warning = room.log.startswith("Error: ") and "Traceback" not in room.log
        assert room.log == "" or (is_corrupt and is_warning), room.log
