"""The on-disk cache of compiled kernels.

Numba's own cache ignores changes outside a kernel's source file, trusts the contents of its files, and can pair a
new index with old machine code. Here each signature has one file, which starts with a checksum of its payload and of
everything that it was compiled from. Any mismatch or I/O error is a cache miss.

This overrides private parts of Numba, so `pyproject.toml` has an upper bound on its version.
"""

import contextlib
import hashlib
import inspect
import pickle
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from tempnet_cli import __version__
from tempnet_cli.core import progress

UNWRITABLE_NOTICE = "Cannot cache the compiled kernels. Set NUMBA_CACHE_DIR to a writable directory."
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@cache
def _hash_file(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


_SHARED_KEY = (
    *(__version__, numba.__version__, np.__version__),
    *map(_hash_file, sorted(Path(__file__).parent.glob("[a-z]*.py"))),
)


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        _hash_file(function.__code__.co_filename)  # At import, because the file may change before the first call.
        self._cache_file = _ChecksummedFiles(Path(self.cache_path, self._impl.filename_base), function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # `refresh` imports the whole compiler, a quarter of a small job, and machine code needs only the runtime.
        context.refresh = partial(rtsys.initialize, context)  # Numba holds its compiler lock here.
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except OSError:
            progress.print_notice(UNWRITABLE_NOTICE)


class _ChecksummedFiles:
    """Replaces Numba's `IndexDataCacheFile`. A `key` starts with the signature and the CPU."""

    def __init__(self, path_prefix: Path, function: Any) -> None:
        self._path_prefix, self._function = path_prefix, function

    def load(self, key: tuple[Any, ...]) -> Any:
        try:
            content = self._get_path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        return pickle.loads(payload) if checksum == self._compute_checksum(key, payload) else None

    def save(self, key: tuple[Any, ...], data: Any) -> None:
        path, payload = self._get_path(key), serialize.dumps(data)
        path.unlink(missing_ok=True)  # Also replaces a read-only file.
        with contextlib.suppress(FileExistsError), path.open("xb") as file:  # A concurrent job is saving it too.
            file.write(self._compute_checksum(key, payload) + payload)

    def _get_path(self, key: tuple[Any, ...]) -> Path:
        return Path(f"{self._path_prefix}.{hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]}.nbc")

    def _compute_checksum(self, key: tuple[Any, ...], payload: bytes) -> bytes:
        inputs = _SHARED_KEY, key, list(_describe_dependencies(self._function, set()))
        return hashlib.sha256(repr(inputs).encode() + payload).digest()


def _describe_dependencies(function: Any, visited: set[Any]) -> Iterator[object]:
    """Yield the source hashes and constants that `function` and the kernels that it calls are compiled from."""
    visited.add(function)
    yield _hash_file(function.__code__.co_filename)
    names = list(_list_names(function.__code__))
    values = [*function.__annotations__.values(), *map(function.__globals__.get, names)]
    modules = [value for value in values if inspect.ismodule(value) and value.__name__.startswith("tempnet_cli.")]
    for value in values + [vars(module).get(name) for module in modules for name in names]:
        if isinstance(value, numba.core.dispatcher.Dispatcher) and value.py_func not in visited:
            yield from _describe_dependencies(value.py_func, visited)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield value
        elif isinstance(value, type):
            yield getattr(value, "_fields", None)  # Of a named tuple, whose fields are compiled to offsets.


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)
