"""Spreads work that lets go of the GIL over a few threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ocperception.core.checks import check_int

MAX_THREADS = 1024
Result = TypeVar("Result")


def usable_cores() -> int:
    import joblib  # It knows of affinity and of a container's quota.

    return joblib.cpu_count()


def thread_count(threads: int | None) -> int:
    """By default, the cores that this process may use, and no more than `OMP_NUM_THREADS`."""
    if threads is not None:
        return check_int("threads", threads, 1, MAX_THREADS)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(usable_cores(), int(limit) if limit.isdecimal() and int(limit) else MAX_THREADS)


class Workers:
    """Task `i` of every call runs on the same thread, where its data are still in the caches. The caller's is first."""

    def __init__(self) -> None:
        self._pools: list[ThreadPoolExecutor] = []
        self._process = os.getpid()

    def run(self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        if self._process != os.getpid():  # A fork leaves threads behind.
            self._pools, self._process = [], os.getpid()
        while len(self._pools) < len(tasks) - 1:
            self._pools.append(ThreadPoolExecutor(1, "ocperception"))
        results: list[Callable[[], Result]] = []
        for pool, task in zip(self._pools, tasks[1:], strict=False):
            try:
                results.append(pool.submit(task).result)
            except RuntimeError:  # Pools close when the main thread ends, though others may play on.
                results.append(task)
        try:
            return [tasks[0](), *(result() for result in results)]
        except BaseException:  # After Ctrl-C too, no task may run on in data that the caller takes for its own.
            for pool in self._pools:
                pool.shutdown()
            self._pools = []
            raise
