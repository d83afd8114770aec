"""Sharing numpy work among the cores; numpy lets go of the interpreter while it computes."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_MAX_THREADS = 4  # beyond that, memory is the limit


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[..., Result], *columns: Sequence[Any]) -> Iterator[Result]:
    """`map` on several threads. It runs only a little ahead of its reader, who can so pause or stop it."""
    threads = min(_MAX_THREADS, available_cores(), len(columns[0]))
    if threads <= 1:
        yield from map(function, *columns)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for arguments in zip(*columns, strict=True):
            pending.append(pool.submit(function, *arguments))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
