"""A mock of chardet's ranking, so that tests do not depend on the models of one version."""

from unittest.mock import patch


def mock_ranking(**confidence_by_encoding):
    """Return a context manager in which chardet ranks every input as given, best first."""
    ranking = [
        {"encoding": encoding, "confidence": confidence}
        for encoding, confidence in confidence_by_encoding.items()
    ]
    return patch("chardet.detect_all", return_value=ranking)
