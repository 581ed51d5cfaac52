"""Stored tags, field names, types and defaults never change, whatever their names in Python."""

from tests.ledger.stored_schema import list_stored_fields, read_pinned_fields


def test_no_stored_field_is_removed_renamed_or_given_another_type_or_default():
    assert sorted(read_pinned_fields() - list_stored_fields()) == []


def test_every_stored_field_is_pinned():
    unpinned = sorted(list_stored_fields() - read_pinned_fields())
    assert unpinned == [], "Run `python -m tests.ledger.stored_schema` to pin these fields."
