import random

from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.importers.formats import parse_rolls
from rollbook.importers.keys import find_new_rolls
from rollbook.importers.parsed_rolls import ImportOptions

LONG_FACE_LIST = random.Random(1).choices(range(1, 7), k=60)


class FakeLedger:
    def __init__(self):
        self.keys = set()

    def import_faces(self, text, file="a.csv", **options):
        """Import `text`, which is a file's text or a list of faces, and return the new faces."""
        if not isinstance(text, str):
            text = "".join(f"{face}\n" for face in text)
        parsed = parse_rolls(text, file, ImportOptions(**{"sides": 6} | options))
        added_rolls = find_new_rolls(parsed, self.keys.intersection)
        assert len({roll.origin.key for roll in added_rolls}) == len(added_rolls)
        self.keys |= {roll.origin.key for roll in added_rolls}
        return [face for roll in added_rolls for face in roll.faces]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=9), min_size=1, max_size=6))
def test_a_growing_list_adds_each_roll_once(sessions):
    ledger, all_faces = FakeLedger(), []
    for session_faces in sessions:
        all_faces += session_faces
        assert ledger.import_faces(all_faces) == session_faces
        assert ledger.import_faces(all_faces) == []


def test_a_list_renamed_resaved_or_cut_short_adds_nothing():
    ledger = FakeLedger()
    ledger.import_faces(LONG_FACE_LIST)
    assert (
        ledger.import_faces(
            "# mine\nRoll,\n" + "".join(f"{face},\n" for face in LONG_FACE_LIST), "b.txt"
        )
        == []
    )
    assert ledger.import_faces(LONG_FACE_LIST[:30]) == []


def test_lists_with_a_common_prefix_are_imported_separately():
    ledger = FakeLedger()
    for faces in ([1, 2, 3, *LONG_FACE_LIST], [1, 2, 4, *LONG_FACE_LIST], [1, 2, 5], [1, 2, 6]):
        assert ledger.import_faces(faces) == faces


def test_the_same_faces_by_another_person_or_of_another_die_are_other_rolls():
    ledger = FakeLedger()
    assert (
        ledger.import_faces(LONG_FACE_LIST, default_roller="Ann")
        == ledger.import_faces(LONG_FACE_LIST, default_roller="Bob")
        == LONG_FACE_LIST
    )
    assert ledger.import_faces(LONG_FACE_LIST, default_roller="Ann", sides=8) == LONG_FACE_LIST
    assert ledger.import_faces(LONG_FACE_LIST, default_roller="ANN") == []


def test_dated_rows_may_be_reordered_or_inserted_and_identical_rows_both_count():
    ledger, header = FakeLedger(), "Date,Name,Roll\n"
    twice = "2024-01-13 20:00:15,Ann,3\n" * 2
    assert ledger.import_faces(header + twice + "2024-01-20,Bob,4\n") == [3, 3, 4]
    resaved = "1/20/2024,Bob,4\n1/6/2024,Bob,5\n" + "1/13/2024 20:00,Ann,3\n" * 3
    assert ledger.import_faces(header + resaved) == [5, 3]


def test_keys_never_change():
    """The digests are from sha256sum, of `\\nann\\n3/6` and `2024-01-13T00:00\\nann\\n3/6\\n`."""
    ledger = FakeLedger()
    ledger.import_faces("Date,Name,Roll\n,Ann,3\n2024-01-13,Ann,3\n")
    assert ledger.keys == {"list:05ce6b9e3646aaeda2910019:1", "row:d35f726454a18e1d37077ffa:1"}
