"""The role that is inferred for a participant whose log gives none."""

import pytest

from rollbook.domain.imported.observations import AttackObserved
from rollbook.domain.imported.participant import Participant
from rollbook.importers.identities import Identities


@pytest.mark.parametrize(
    ("opponent_role", "expected_role"), [("hero", "foe"), ("ally", "foe"), ("foe", "hero")]
)
def test_a_participant_is_on_the_other_side_from_their_opponent(opponent_role, expected_role):
    stranger = Participant("Stranger")
    attack = AttackObserved(actor=stranger, targets=(Participant("Wolf", role=opponent_role),))
    assert Identities([], [attack]).resolve_participant(stranger).role == expected_role
