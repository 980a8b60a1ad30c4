"""Shares blocks of rows among threads.

The threads last for one call. No pool outlives it, so a process can fork at any time between calls.
"""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


@lru_cache(maxsize=1)
def _native_pools(modules_loaded: int) -> Any:
    """Find the native libraries. That is slow, so it is redone only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def thread_count() -> int:
    """Return the usable cores, or fewer if `OMP_NUM_THREADS` or `threadpoolctl` asks for fewer."""
    from joblib import cpu_count

    pools = _native_pools(len(sys.modules))
    limits = pools.select(user_api="openmp").info() or pools.info()
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    counts = [cpu_count(), *(pool["num_threads"] for pool in limits if pool["num_threads"])]
    return max(1, min([*counts, int(requested)] if requested.isdecimal() else counts))


def map_in_threads(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return the results in order. After an error or an interrupt no further task starts."""
    threads = min(thread_count(), len(tasks)) if len(tasks) > 1 else 1
    if threads == 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(threads, thread_name_prefix="epsilean") as pool:
        return list(pool.map(function, tasks))
