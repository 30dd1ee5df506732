"""The threads, memory, temporary directory and cluster of one run."""

import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from pathlib import Path
from typing import Self, TypeVar

from tempnet_cli.core import progress
from tempnet_cli.core.errors import InputError, TempnetError, format_option
from tempnet_cli.runtime import temp_files
from tempnet_cli.runtime.array_store import ArrayStore
from tempnet_cli.runtime.executors import Cluster, map_in_order
from tempnet_cli.runtime.resource_limits import get_cpu_limit, get_memory_limit, parse_size

Item = TypeVar("Item")
Output = TypeVar("Output")

# The interpreter with its libraries loaded.
BASELINE_BYTES = 250_000_000
# An upper bound on a task's temporary arrays, per input row.
TASK_BYTES_PER_ROW = 100


class Workspace:
    """The threads, memory, temporary directory and cluster that a run may use. Results do not depend on them.

    Use it as a context manager, or call `close`, to remove the temporary files at a known time.

    Parameters
    ----------
    threads : int, optional
        Number of threads. The default is the CPU limit of this process.
    memory_limit : int or str, optional
        Bytes, or a size such as "2GB". The default is the memory limit of this process.
    temp_dir : path, optional
        Directory for data above `memory_limit`. The default is that of `tempfile`.
    scheduler : str or path, optional
        Address or scheduler file of a Dask cluster, whose workers must share `temp_dir`.

    Raises
    ------
    InputError
        If an argument is invalid, or `temp_dir` is not writable.
    TempnetError
        If the scheduler does not respond, or has no usable workers.

    Examples
    --------
    >>> from tempnet_cli import Workspace, find_partition
    >>> with Workspace(threads=2, memory_limit="1GB") as workspace:
    ...     result = find_partition("sample_data/contacts.csv", workspace=workspace)
    >>> workspace.memory_limit, result.summary["intervals"]
    (1000000000, 5)
    """

    def __init__(
        self,
        threads: int | None = None,
        memory_limit: str | int | None = None,
        temp_dir: str | Path | None = None,
        scheduler: str | Path | None = None,
    ) -> None:
        if threads is not None and (isinstance(threads, bool) or not isinstance(threads, Integral) or threads < 1):
            raise InputError(f"{format_option('threads', threads)} is not a positive integer.")
        for name, value in (("temp_dir", temp_dir), ("scheduler", scheduler)):
            if not isinstance(value, str | os.PathLike | None):
                raise InputError(f"{format_option(name, value)} is not a string or a path.")
        self.threads: int = int(threads or get_cpu_limit())
        self.memory_limit = get_memory_limit() if memory_limit is None else parse_size(memory_limit)
        self.temp_dir = Path(temp_dir or tempfile.gettempdir()).absolute()
        self.scheduler = os.fspath(scheduler) if scheduler else None
        available_bytes = max(self.memory_limit - BASELINE_BYTES, 0)
        # A quarter each for the array store and for running tasks; the rest is for result tables.
        self.task_bytes = max(available_bytes // (4 * self.threads), 1 << 20)
        self.store = ArrayStore(self._create_directory(), available_bytes // 4)
        self._remove_directory = weakref.finalize(self, temp_files.remove_path, self.store.directory)
        self._pool = ThreadPoolExecutor(self.threads)
        self._cluster = None
        try:
            self._cluster = Cluster(self.scheduler, self.store.directory) if self.scheduler else None
        except TempnetError:
            self.release_resources()
            raise
        self.parallel_tasks = self._cluster.thread_count if self._cluster else self.threads

    def __repr__(self) -> str:
        return (
            f"Workspace(threads={self.threads}, memory_limit={self.memory_limit}, "
            f"temp_dir={str(self.temp_dir)!r}, scheduler={self.scheduler!r})"
        )

    def map(self, task: Callable[[Item], Output], items: Sequence[Item], label: str) -> Iterable[Output]:
        """Run `task` on each item, on the cluster if there is one. Results come lazily and in order."""
        results = self._cluster.map(task, items) if self._cluster else self.map_local(task, items)
        return progress.track_progress(results, label, len(items))

    def map_local(self, task: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        """As `map`, on this process's threads, for tasks that share its memory."""
        return map_in_order(lambda item: self._pool.submit(task, item), items, self.threads)

    def run_local(self, task: Callable[[Item], None], items: Iterable[Item]) -> None:
        """As `map_local`, for tasks that fill arrays in place."""
        list(self.map_local(task, items))

    def compute_rows_per_task(self, row_count: int) -> int:
        """Return the most rows per task that fit in memory and leave no thread idle."""
        return min(self.task_bytes // TASK_BYTES_PER_ROW, 1 << 20, max(row_count // self.parallel_tasks + 1, 1 << 17))

    def require_memory(self, nbytes: int, purpose: str, remedy: str = "") -> None:
        """Raise `InputError` if `nbytes` exceeds the memory limit, before the system would kill the process."""
        if nbytes > self.memory_limit:
            raise InputError(
                f"{purpose} needs about {nbytes / 1e6:,.0f} MB, and the memory limit is "
                f"{self.memory_limit / 1e6:,.0f} MB. "
                f"Raise {format_option('memory_limit')}{remedy and ', or ' + remedy}."
            )

    def close(self) -> None:
        """Remove the temporary files and disconnect from the cluster. Results that fit in memory stay readable."""
        try:
            self.store.load_spilled_arrays()
        finally:
            self.release_resources()

    def release_resources(self) -> None:
        """As `close`, when no result will be read afterwards."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = ThreadPoolExecutor(self.threads)  # It starts threads only if a result is read later.
        self._remove_directory()
        if self._cluster:
            self._cluster.close()
            self._cluster = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _create_directory(self) -> Path:
        directory = temp_files.reserve_path(self.temp_dir, "tempnet-")
        try:
            directory.mkdir(mode=0o700)
        except OSError as error:
            raise InputError(
                f"cannot use {self.temp_dir} for temporary files: {error.strerror}. Set {format_option('temp_dir')}."
            ) from None
        return directory
