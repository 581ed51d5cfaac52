"""Scoring passages, and selecting those that fit the recap's length."""
