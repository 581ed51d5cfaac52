"""A large character map shares sheets between game states, and still behaves like a `dict`."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.domain.core import character_map

CHANGES = st.lists(
    st.tuples(st.integers(0, 200), st.sampled_from(["add", "hurt", "retire"])), max_size=120
)


@given(st.sampled_from([1, 47, 49, 130]), CHANGES)
@settings(max_examples=60)
def test_a_character_map_equals_a_dict_after_the_same_changes(size, changes):
    reference = {character_id: [character_id] for character_id in range(size)}
    versions = [(dict(reference), dict(reference))]
    for step, (choice, change) in enumerate(changes):
        character_id = (
            1_000 + step
            if change == "add" or not reference
            else list(reference)[choice % len(reference)]
        )
        sheet = None if change == "retire" else [character_id, step]
        previous_map, previous_reference = versions[-1]
        reference = {
            key: value for key, value in (reference | {character_id: sheet}).items() if value
        }
        current_map = character_map.set_sheet(previous_map, character_id, sheet)
        assert (list(current_map.items()), len(current_map), character_id in current_map) == (
            list(reference.items()),
            len(reference),
            bool(sheet),
        )
        assert character_map.list_changed_ids(previous_map, current_map) == (
            [character_id] if sheet else []
        )
        assert (current_map == previous_map) == (reference == previous_reference)
        versions.append((current_map, reference))
    assert all(actual == expected and expected == actual for actual, expected in versions)
