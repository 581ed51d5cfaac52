"""The main path of a session on a phone, in WebKit, the engine that every iPhone uses."""

import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.conftest import skip_unavailable
from tests.support.served_room import TIMEOUT_SECONDS, RoomServer
from tests.support.witnesses import wait_for_offers

pytestmark = pytest.mark.browser


@pytest.fixture
def webkit(tmp_path):
    if not (shutil.which("WebKitWebDriver") and shutil.which("Xvfb")):
        skip_unavailable("webkit2gtk-driver and xvfb are not both installed")
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True
    ) as display_server:
        try:
            env = os.environ | {
                "DISPLAY": f":{int(display_server.stdout.readline())}",
                "HOME": tmp_path,
            }
            service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=env)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                driver.set_window_size(450, 900)
                yield WebKitPhone(driver)
        finally:
            display_server.terminate()


class WebKitPhone:
    def __init__(self, driver):
        self.driver = driver
        self._wait = WebDriverWait(driver, TIMEOUT_SECONDS, 0.1, [WebDriverException])

    def wait_for_text(self, selector, text):
        def has_text(driver):
            return text in driver.find_element(By.CSS_SELECTOR, selector).get_property(
                "textContent"
            )

        self._wait.until(has_text, f"{selector} lacks {text!r}")

    def click_button(self, root_id, label):
        path = f"(//*[@id='{root_id}']//button[starts-with(., '{label}')][not(@disabled)])[last()]"
        self._wait.until(lambda driver: driver.find_element(By.XPATH, path).click() or True, path)

    def type_text(self, selector, text):
        self._wait.until(lambda driver: driver.find_element(By.CSS_SELECTOR, selector)).send_keys(
            text
        )


def test_join_fight_dispute_and_read_the_recap(rb, webkit):
    rb.run_ok("init Cave --preset d20")
    rb.run_ok("rule foe-numbers=open")  # Otherwise a player is shown no odds.
    rb.run_ok("character add Orc hp=900 ac=1 --npc")
    with RoomServer() as room:
        gm = room.create_client("GM")
        link = gm.create_invite_link("Newcomers")
        gm.run_ok("character add Pip hp=33 ac=15 hit=1d20+7 damage=1d6")
        webkit.driver.get(link)
        webkit.type_text("#welcome input", "Ann")
        webkit.click_button("welcome", "Join")
        webkit.click_button("buttons", "Play Pip")
        for line in ("session start", "fight start Cave Pip vs Orc", "initiative Pip=20 Orc=5"):
            gm.run_ok(line)
        webkit.wait_for_text("#turn", "Your turn: Pip")
        wait_for_offers(1)
        webkit.click_button("buttons", "Attack")
        webkit.wait_for_text(".odds", "to succeed")
        webkit.click_button("form", "Attack")
        webkit.wait_for_text("#feed", "✓ witnessed by you")

        webkit.click_button("feed", "Audit #")
        webkit.click_button("dialog", "Dispute")
        webkit.type_text("#dialog input", "Too low")
        webkit.click_button("dialog", "Dispute")
        webkit.wait_for_text("#board", "Ann disputes")
        gm.run_ok(f"ruling {rb.run_json('log --type disputed')['events'][0]['n']} uphold Bad luck")
        webkit.wait_for_text("#alarms", "The GM lets it stand.")
        gm.run_ok("session end")
        webkit.wait_for_text("#alarms", "The session has ended.")
        webkit.wait_for_text("#open-receipts", "✓")

        webkit.driver.get(f"{room.url}/recaps/1")
        webkit.wait_for_text("h1", "Session 1")
        assert room.log == ""
