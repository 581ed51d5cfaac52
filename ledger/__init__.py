"""A campaign's record: its hash chain, its stores, its exports, and their verification."""
