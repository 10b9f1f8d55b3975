"""Works on several parts at once. This pays where Polars or NumPy does the work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

# Each thread holds a part in memory, and Polars has threads of its own.
_THREADS = min(os.cpu_count() or 1, 4)


def in_threads(work: Callable[[_Part], _Result], parts: Iterable[_Part]) -> Iterator[_Result]:
    """As `map`, with a few parts begun ahead. An error is raised in its part's turn."""
    parts = iter(parts)
    if len(first := list(islice(parts, 2))) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[_Result]] = deque()
        for part in chain(first, parts):
            running.append(pool.submit(work, part))
            if len(running) > _THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def submit(work: Callable[[], _Result]) -> Future[_Result]:
    """Start some work beside the caller's."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
