"""Sharing a long job with a second process, to use a second core.

The caller works from the start of the job and the worker from its end, until they meet. The caller
never waits: if the worker is slow or fails, the caller does that work itself, so every error is
raised in the calling process.

`multiprocessing` is not used, because it imports the program's `__main__` module again in the
worker, which would rerun a script that uses the Python API.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import batched
from threading import Thread

MIN_BATCH_COUNT = 25
"""A shorter job ends before a worker has started and repaid its cost."""

_GC_THRESHOLD = 200_000
_PIPE_BYTES = 2**20
"""Each read of the pipe waits for the GIL, so a small pipe would block the worker."""


@contextmanager
def start_worker[K, V](job: Callable[[], Iterable[tuple[K, V]]]) -> Iterator[dict[K, V]]:
    """Run `job` in a worker process, and yield a dict that grows by each pair that it yields.

    `job` and its results must be picklable. The worker is killed when the block exits. With only
    one core, no worker is started and the dict stays empty.
    """
    results: dict[K, V] = {}
    if (os.process_cpu_count() or 1) < 2:
        yield results
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pipesize=_PIPE_BYTES,
    )

    def collect_results() -> None:
        assert process.stdin
        assert process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:  # The worker has ended.
            process.stdin.write(pickle.dumps(job))
            process.stdin.close()
            while True:
                key, value = pickle.load(process.stdout)
                results[key] = value

    collector = Thread(target=collect_results)
    collector.start()
    try:
        yield results
    finally:
        process.kill()
        collector.join()


def map_on_two_cores[T, R](
    function: Callable[[T], R], items: Sequence[T], *, batch_size: int
) -> Iterator[R]:
    """Yield `function(item)` for each of `items`, in order.

    Choose `batch_size` so that a batch takes about 20 ms. `function` may be called twice for an
    item, and the worker may be killed during a call.
    """
    batches = list(batched(items, batch_size, strict=False))
    if len(batches) < MIN_BATCH_COUNT:
        yield from map(function, items)
        return
    index = 0
    with start_worker(partial(_map_backward, function, batches)) as results:
        while index < len(batches) and index not in results:
            yield from map(function, batches[index])
            index += 1
    for worker_index in range(index, len(batches)):
        yield from results[worker_index]


def _map_backward[T, R](
    function: Callable[[T], R], batches: Sequence[Sequence[T]]
) -> Iterator[tuple[int, list[R]]]:
    for index in reversed(range(len(batches))):
        yield index, list(map(function, batches[index]))


def _main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    with open(0, "rb") as request, open(1, "wb") as response:
        for result in pickle.load(request)():
            pickle.dump(result, response)
            response.flush()


if __name__ == "__main__":
    _main()
