"""Arrays that tasks pass to later tasks: in memory up to a budget, and spilled to disk above it."""

import contextlib
import errno
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tempnet_cli.core.array_types import Array
from tempnet_cli.core.errors import TempnetError, format_option

# All spilled arrays that this process refers to, including those unpickled from a cluster's workers.
_spilled_arrays: "weakref.WeakSet[_SpilledArray]" = weakref.WeakSet()
_lock = threading.RLock()


class _SpilledArray:
    def __init__(self, path: Path, offset: int, dtype: np.dtype[Any], length: int) -> None:
        self.path, self.offset, self.dtype, self.length = path, offset, dtype, length
        self.nbytes = length * dtype.itemsize
        self.loaded_values: Array | None = None
        with _lock:
            _spilled_arrays.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _SpilledArray, (self.path, self.offset, self.dtype, self.length)

    def __getitem__(self, rows: slice) -> Array:
        if self.loaded_values is not None:
            return self.loaded_values[rows]
        start, stop, _ = rows.indices(self.length)
        with _require_directory(self.path.parent):
            return np.fromfile(self.path, self.dtype, stop - start, offset=self.offset + start * self.dtype.itemsize)


class StoredArrays:
    """Named arrays in an `ArrayStore`. Spilled ones pickle to a small reference, which a worker can read."""

    def __init__(self, arrays: Mapping[str, Array | _SpilledArray]) -> None:
        self._arrays = dict(arrays)
        self.nbytes = sum(array.nbytes for array in arrays.values())

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def read(self, name: str, rows: slice = slice(None)) -> Array:
        return self._arrays[name][rows]

    def discard(self) -> None:
        for array in self._arrays.values():
            if isinstance(array, _SpilledArray):
                array.path.unlink(missing_ok=True)
        self._arrays.clear()


class ArrayStore:
    def __init__(self, directory: Path, memory_budget: int) -> None:
        self.directory = directory
        self._free_bytes = memory_budget

    def __reduce__(self) -> tuple[type["ArrayStore"], tuple[Path, int]]:
        # What a cluster's worker stores must outlive that worker, so its budget is 0.
        return ArrayStore, (self.directory, 0)

    def put(self, **arrays: Array | None) -> StoredArrays:
        """Store the arrays that are not None. Their memory returns to the budget when they are garbage collected."""
        present = {name: array for name, array in arrays.items() if array is not None}
        nbytes = sum(array.nbytes for array in present.values())
        with _lock:
            if nbytes < self._free_bytes:
                for array in present.values():
                    self._adjust_budget(-array.nbytes)
                    weakref.finalize(array, self._adjust_budget, array.nbytes)
                return StoredArrays(present)
        spilled = {}
        with self.create_file() as (path, file):
            for name, array in present.items():
                spilled[name] = _SpilledArray(path, file.tell(), array.dtype, len(array))
                file.write(np.ascontiguousarray(array).data)
        return StoredArrays(spilled)

    def load_spilled_arrays(self) -> None:
        """Read the spilled arrays that are still referenced into memory, if all of them fit in the budget."""
        with _lock:
            arrays = [array for array in _spilled_arrays if array.path.parent == self.directory and array.path.exists()]
        nbytes = sum(array.nbytes for array in arrays)
        if nbytes < self._free_bytes:
            self._adjust_budget(-nbytes)
            for array in arrays:
                array.loaded_values = array[:]

    @contextlib.contextmanager
    def create_file(self) -> Iterator[tuple[Path, BinaryIO]]:
        path = self.directory / os.urandom(8).hex()
        try:
            with _require_directory(self.directory), path.open("xb") as file:
                yield path, file
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise TempnetError(
                f"the temporary directory {self.directory.parent} is full ({error.strerror}). "
                f"Set {format_option('temp_dir')} to a directory with more free space."
            ) from None

    def _adjust_budget(self, nbytes: int) -> None:
        with _lock:
            self._free_bytes += nbytes


@contextlib.contextmanager
def _require_directory(directory: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        if directory.exists():
            raise
        raise TempnetError(
            f"the data does not fit in {format_option('memory_limit')}, and its temporary directory {directory} has "
            "been removed. Read a result of this size before its workspace closes."
        ) from None
