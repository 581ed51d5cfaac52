"""Fixtures for an unmodified campaign in each game, which is played once, and a copy to forge."""

from functools import cache

import pytest

from tests.ledger.verify.forging import GAMES, Forgery, play_honest_campaign


@pytest.fixture(scope="session")
def get_honest_campaign(tmp_path_factory):
    return cache(lambda game: play_honest_campaign(game, tmp_path_factory.mktemp("honest")))


@pytest.fixture(params=GAMES)
def record(request, rb, get_honest_campaign):
    return Forgery(get_honest_campaign(request.param))


@pytest.fixture
def d100_record(rb, get_honest_campaign):
    """Return a d100 copy alone, for behaviour that is the same in every game."""
    return Forgery(get_honest_campaign("d100"))
