"""The room serves its scripts, styles and images, and no other file."""

import re
from posixpath import dirname, join, normpath

import pytest

from tests.support.served_room import RoomServer

ASSET_REFERENCE = re.compile(r'(?:from |src=|href=)"([^"]+\.(?:js|css|svg))"')
MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


@pytest.fixture
def client(duel_campaign):
    with RoomServer() as served:
        yield served.create_client()
        assert served.log == ""


def test_every_asset_that_the_page_loads_is_served_and_never_cached(client):
    pending_paths = ASSET_REFERENCE.findall(client.get("/").text)
    visited_paths = set()
    while pending_paths:
        path = pending_paths.pop()
        if path in visited_paths:
            continue
        visited_paths.add(path)
        response = client.get(path)
        assert response.status_code == 200, path
        assert response.headers["content-type"].startswith(MEDIA_TYPES[path.rpartition(".")[2]])
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["x-content-type-options"] == "nosniff"
        links = ASSET_REFERENCE.findall(response.text)
        pending_paths += [normpath(join(dirname(path), link)) for link in links]
    assert {"/static/witness/witness.js", "/projections/pages/checker/check.js"} <= visited_paths


def test_python_templates_and_files_outside_the_asset_directories_are_not_served(client):
    for path in (
        "/projections/pages/bundle.py",
        "/projections/pages/base.html",
        "/static/access-error.html",
        "/static/feed",
        "/static/%2e%2e/static_files.py",
        "/projections/pages/%2e%2e/replay/script/main.js",
        "/static/%00.js",
    ):
        assert client.get(path).status_code == 404, path
