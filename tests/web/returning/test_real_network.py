"""The room off loopback: the GM's computer and a phone, each in its own network namespace.

The test runs itself again under `unshare`. That process is the GM's computer, and its browser runs
in a second namespace. Neither namespace has a route to anything else.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import zxingcpp

from tests.conftest import skip_unavailable
from tests.support.browser_users import PHONE_VIEWPORT, BrowserUser, create_context
from tests.support.room_patches import bundle_room_script
from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT, filter_by_type
from tests.support.witnesses import wait_for_offers, wait_until_witnessing

pytestmark = pytest.mark.browser

INSIDE_VARIABLE = "ROLLBOOK_TEST_IN_NAMESPACE"
UNSHARE = ["unshare", "--map-root-user", "--net"]
FIRST_ADDRESS, SECOND_ADDRESS, PHONE_ADDRESS = "192.168.77.20", "192.168.77.21", "192.168.77.50"


class StartedRoom(RoomServer):
    """`rollbook start` on its default port, which is free in a new namespace."""

    def start(self):
        startup_info = self._launch("start", "--json", "--no-browser")
        self.url, self.links = startup_info["url"], {"GM": startup_info["link"]}
        self.gm = self.create_client("GM")

    def restart(self):
        self.stop()
        self.start()


def run_ip(line):
    subprocess.run(["ip", *line.split()], check=True)


@contextmanager
def enter_namespace(namespace_file):
    """Move this thread, and so each process that it starts, into another network namespace."""
    with Path("/proc/thread-self/ns/net").open("rb") as original_file:
        os.setns(namespace_file, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(original_file, os.CLONE_NEWNET)


def connect_phone(request):
    """Create the phone's namespace and its link to this one, and return a browser inside it."""
    with Path("/proc/thread-self/ns/net").open("rb") as gm_namespace:
        run_ip("link set lo up")
        with enter_namespace(gm_namespace):
            os.unshare(os.CLONE_NEWNET)
            gm_path = f"/proc/{os.getpid()}/fd/{gm_namespace.fileno()}"
            run_ip(f"link add name wlan0 type veth peer name eth0 netns {gm_path}")
            run_ip(f"address add {PHONE_ADDRESS}/24 dev wlan0")
            run_ip("link set wlan0 up")
            browser = request.getfixturevalue("browser")
    run_ip(f"address add {FIRST_ADDRESS}/24 dev eth0")
    run_ip("link set eth0 up")
    return browser


def scan_table_link(gm):
    """Let phones in at the address that the room offers, and decode the table's QR code."""
    [address] = gm.get_json("/api/links")["addresses"]
    assert gm.post("/api/network", json={"address": address}).is_success
    rows = gm.post("/api/links", json={"name": "Newcomers"}).json()["qr"]
    margin = ["0" * len(rows)] * 4
    rows = [f"0000{row}0000" for row in (*margin, *rows, *margin)]
    pixels = b"".join(
        b"".join((b"\0" if module == "1" else b"\xff") * 4 for module in row) * 4 for row in rows
    )
    return zxingcpp.read_barcode(memoryview(pixels).cast("B", [len(rows) * 4] * 2)).text


def roll_as_gm(room):
    return filter_by_type(room.gm.run_ok("roll d6")["events"], "rolled")[0]


def rerun_in_namespace(request):
    probe = [*UNSHARE, "ip", "link", "add", "type", "veth"]
    if not (shutil.which("unshare") and subprocess.run(probe, check=False).returncode == 0):
        skip_unavailable("`unshare` and `ip` cannot make a network namespace here")
    result = subprocess.run(
        [*UNSHARE, sys.executable, "-m", "pytest", "-q", "-rs", "--tb=short", request.node.nodeid],
        cwd=ROOT,
        env=os.environ | {INSIDE_VARIABLE: "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0 and "1 skipped" in result.stdout:
        skip_unavailable(result.stdout)
    assert "1 passed" in result.stdout, result.stdout + result.stderr


def test_a_phone_survives_a_lost_link_a_restart_and_a_new_address(request, duel_campaign):
    if not os.environ.get(INSIDE_VARIABLE):
        rerun_in_namespace(request)
        return
    context = create_context(connect_phone(request), PHONE_VIEWPORT)
    duel_campaign.run_ok("session start")
    with StartedRoom(patches=[bundle_room_script]) as room:
        table_link = scan_table_link(room.gm)
        assert table_link.startswith(f"http://{FIRST_ADDRESS}:8620/#rb_")
        phone = BrowserUser(context, table_link, is_seated=False)
        phone.fill_fields(Your_name="Ann")
        phone.click_buttons("#welcome", "Join")
        wait_until_witnessing(phone)
        assert phone.page.evaluate("isSecureContext") is False
        assert roll_as_gm(room)["call"]
        phone.wait_for_text("#open-receipts", "✓ Dice")

        # The phone asks whether a call is still open just before it answers. Cut the link there.
        def cut_link(route):
            run_ip("link set eth0 down")
            route.continue_()

        phone.page.route("**/api/receipts?*", cut_link, times=1)
        with ThreadPoolExecutor() as pool:
            roll = pool.submit(roll_as_gm, room)
            while not roll.done():
                phone.page.wait_for_timeout(50)
        assert not roll.result().get("call")
        run_ip("link set eth0 up")

        room.restart()
        assert room.gm.get_json("/api/links")["origin"] == f"http://{FIRST_ADDRESS}:8620"
        wait_for_offers(1)
        phone.list_feed_numbers(roll.result()["n"])
        assert roll_as_gm(room)["call"]

        run_ip(f"address del {FIRST_ADDRESS}/24 dev eth0")
        run_ip(f"address add {SECOND_ADDRESS}/24 dev eth0")
        assert room.gm.get_json("/api/links")["lost_origin"] == f"http://{FIRST_ADDRESS}:8620"
        room.restart()
        links = room.gm.get_json("/api/links")
        assert (links["reach"], links["lost_origin"]) == (
            "computer",
            f"http://{FIRST_ADDRESS}:8620",
        )
        phone.page.goto(scan_table_link(room.gm))
        phone.fill_fields(Your_name="Ann")
        phone.click_buttons("#welcome", "Join", "ask the GM")
        with room.gm.open_stream() as stream:
            [ask] = next(filter(None, (message.get("seat_requests") for message in stream)))
        room.gm.post(f"/api/seat-requests/{ask['id']}", json={"approve": True})
        phone.wait_for_text("#alarms", "lacks your earlier receipts")
        assert phone.page.url == f"http://{SECOND_ADDRESS}:8620/"

        assert room.gm.delete("/api/network").is_success
        phone.wait_for_text("#connection", "reconnecting")
        room.restart()
        links = room.gm.get_json("/api/links")
        assert (links["reach"], links["lost_origin"]) == ("computer", None)
        assert (phone.errors, room.log) == ([], "")
    report = duel_campaign.run_json("verify")
    assert (report["ok"], report["notable"]["lapsed"]["count"]) == (True, 1)
