"""Parsing a binary file in a subprocess, with a memory limit and a timeout.

A small workbook or LevelDB file can decompress to more data than fits in memory, and the libraries
that read them have no limits of their own.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
lazy import resource

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import MEGABYTE

BASE_TIMEOUT_SECONDS, TIMEOUT_SECONDS_PER_MEGABYTE = 20, 5
BASE_MEMORY_LIMIT, MEMORY_LIMIT_PER_BYTE = 512 * MEGABYTE, 40


def run_in_subprocess[T](
    unpack: Callable[[str], T], path: str, *, file_size: int, display_name: str
) -> T:
    """Return `unpack(path)`, run in a subprocess whose limits grow with `file_size`, in bytes.

    Raise `BadFile`, with `display_name` in its message, if a limit is exceeded or `unpack` raises
    `BadFile`.
    """
    timeout_seconds = BASE_TIMEOUT_SECONDS + TIMEOUT_SECONDS_PER_MEGABYTE * file_size // MEGABYTE
    memory_limit = BASE_MEMORY_LIMIT + MEMORY_LIMIT_PER_BYTE * file_size
    hint = "It is damaged, or far larger than it looks. Save or copy it again."
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((unpack, path, memory_limit)),
            capture_output=True,
            timeout=timeout_seconds,
        )
    except subprocess.TimeoutExpired:
        raise BadFile(
            f"{display_name} cannot be unpacked within the limit of {timeout_seconds} "
            f"seconds. {hint}",
            code="limit",
        ) from None
    if process.returncode:
        raise BadFile(
            f"{display_name} cannot be unpacked within the limit of "
            f"{memory_limit // MEGABYTE:,} MB of memory. "
            f"{hint}",
            code="limit",
        )
    result: T | BadFile = pickle.loads(process.stdout)
    if isinstance(result, BadFile):
        raise BadFile(t"{display_name} {result.content}", code=result.code)
    return result


def _main() -> None:
    with open(0, "rb") as request, open(1, "wb") as response:
        unpack, path, memory_limit = pickle.load(request)
        if sys.platform != "win32":
            with suppress(ValueError):  # The hard limit is lower, or the OS does not support it.
                resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
        try:
            result = unpack(path)
        except BadFile as error:
            result = error
        pickle.dump(result, response)


if __name__ == "__main__":
    _main()
