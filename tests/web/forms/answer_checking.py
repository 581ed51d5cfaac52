"""Fills in forms with the page's own form model, which runs in Node.js."""

import shutil
import subprocess
from pathlib import Path

import msgspec

from tests.conftest import skip_unavailable

_CHECKER_PATH = Path(__file__).with_name("check-answers.js")


def list_silent_changes(controls):
    """Return each way in which a form of `controls` changes an answer with no warning."""
    if not (node_path := shutil.which("node")):
        skip_unavailable("Node.js is not installed")
    output = subprocess.check_output(
        [node_path, _CHECKER_PATH], input=msgspec.json.encode(controls)
    )
    return msgspec.json.decode(output)
