"""Feeding batches to worker processes.

`multiprocessing` either forks, which is unsafe under the control room's threads, or re-imports
the program in each worker, which costs more than most snapshots.
"""

import errno
import marshal
import queue
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_WORKER = "import sys; sys.path += sys.argv[1:]; import xreview_tui.snapshot.bulk as b; b.serve()"


Batch = list[Any]


def share(
    name: str, batches: list[Batch], workers: int, work_here: Callable[[Batch], Batch]
) -> Generator[tuple[int, Batch], None, None]:
    """Shares batches between workers and this process, and yields each one's number and results."""
    waiting = deque(enumerate(batches))
    finished: queue.SimpleQueue[tuple[int, Batch]] = queue.SimpleQueue()

    def take() -> Iterator[tuple[int, Batch]]:
        with suppress(IndexError):
            while True:
                yield waiting.popleft()

    def feed(worker: subprocess.Popen[bytes]) -> None:
        for number, batch in take():
            finished.put((number, _ask(worker, name, batch)))

    # Without `site` a worker starts sooner. It is told where this package and RE2 are.
    homes = (spec.origin for package in ("xreview_tui", "re2") if (spec := find_spec(package)))
    folders = [str(Path(home).parents[1]) for home in homes if home]
    with ExitStack() as stack:
        argv, pipe = [sys.executable, "-I", "-S", "-c", _WORKER, *folders], subprocess.PIPE
        processes = [
            stack.enter_context(
                subprocess.Popen(argv, stdin=pipe, stdout=pipe, start_new_session=True)
            )
            for _ in range(workers)
        ]
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        stack.callback(waiting.clear)
        feeders = [threads.submit(feed, process) for process in processes]
        for number, batch in take():
            yield number, work_here(batch)
            while not finished.empty():
                yield finished.get()
        for feeder in feeders:
            feeder.result()
        while not finished.empty():
            yield finished.get()


def _ask(worker: subprocess.Popen[bytes], name: str, batch: Batch) -> Batch:
    assert worker.stdin and worker.stdout
    request = marshal.dumps((name, batch))
    worker.stdin.write(len(request).to_bytes(8, "big") + request)
    worker.stdin.flush()
    size = int.from_bytes(worker.stdout.read(8), "big")
    data = worker.stdout.read(size)
    if not size or len(data) != size:
        raise OSError(errno.EIO, "a snapshot worker stopped")
    reply = marshal.loads(data)
    if not isinstance(reply, list):
        raise OSError(*reply)
    return reply
