"""Feeding batches to worker processes.

`multiprocessing` either forks, which is unsafe under the control room's threads, or re-imports
the program in each worker, which costs more than most snapshots.
"""

import errno
import marshal
import queue
import subprocess
import sys
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_WORKER = "import sys; sys.path += sys.argv[1:]; import xreview_tui.snapshot.bulk as b; b.serve()"


def share(name: str, batches: list[list[Any]], workers: int) -> Generator[list[Any], None, None]:
    idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()

    def ask(batch: list[Any]) -> list[Any]:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            request = marshal.dumps((name, batch))
            worker.stdin.write(len(request).to_bytes(8, "big") + request)
            worker.stdin.flush()
            size = int.from_bytes(worker.stdout.read(8), "big")
            data = worker.stdout.read(size)
        finally:
            idle.put(worker)
        if not size or len(data) != size:
            raise OSError(errno.EIO, "a snapshot worker stopped")
        reply = marshal.loads(data)
        if not isinstance(reply, list):
            raise OSError(*reply)
        return reply

    # Without `site` a worker starts sooner. It is told where this package and RE2 are.
    homes = (spec.origin for name in ("xreview_tui", "re2") if (spec := find_spec(name)))
    folders = [str(Path(home).parents[1]) for home in homes if home]
    with ExitStack() as stack:
        for _ in range(workers):
            argv = [sys.executable, "-I", "-S", "-c", _WORKER, *folders]
            pipe = subprocess.PIPE
            worker = subprocess.Popen(argv, stdin=pipe, stdout=pipe, start_new_session=True)
            idle.put(stack.enter_context(worker))
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(ask, batches)
