"""Posting recaps and replays to Discord."""
