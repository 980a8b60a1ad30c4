"""How kernels are compiled. A cache that is stale, broken or full costs time and nothing else."""

import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@cache
def _sources_hash(folder: Path) -> str:
    return sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*.py")))).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger("epsilean").info("Compiling for this machine. Later runs start sooner.")


class _CheckedFile(IndexDataCacheFile):  # type: ignore[misc]
    """Numba would run machine code that is damaged, or that a racing run saved for another key."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (key, sha256(code).digest(), code))

    def load(self, key: Any) -> Any:
        if (stored := super().load(key)) is None:
            return None
        *labels, code = stored
        return pickle.loads(code) if labels == [key, sha256(code).digest()] else None


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFile

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches a kernel's own file only, yet compiles in its siblings and constants."""
        scope = self._py_func.__globals__
        constants = sorted((name, value) for name, value in scope.items() if type(value) is int)
        sources = _sources_hash(Path(scope["__file__"]).parent)
        return (*super()._index_key(signature, codegen), sources, *constants)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own method first imports its whole compiler, and SciPy. Loading needs neither.
            rtsys.initialize(context)
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        except Exception:  # a damaged file can fail to unpickle in any way
            self._forget()
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # the index is written first, and could now name older code
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


def cached(compiled: Any) -> Any:
    """Have a numba function keep its machine code, if there is a folder to keep it in."""
    with suppress(RuntimeError):
        compiled._cache = _Cache(compiled.py_func)
    return compiled


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use. Kernels release the GIL, so plain threads can share the work."""
    return cast(
        Callable[Arguments, Result], cached(njit(nogil=True, error_model="numpy")(function))
    )


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile as part of each kernel that calls it."""
    return cast(Callable[Arguments, Result], njit(inline="always")(function))
