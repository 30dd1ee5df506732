"""Run tasks on a thread pool or on an existing `dask.distributed` cluster, with results in input order."""

import contextlib
import json
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tempnet_cli import __version__
from tempnet_cli.core import progress
from tempnet_cli.core.errors import InputError, TempnetError, format_option

Item = TypeVar("Item")
Output = TypeVar("Output")

# In seconds. A batch queue may take minutes to start the first worker, or to replace the last one.
CONNECT_TIMEOUT, SCHEDULER_FILE_TIMEOUT, FIRST_WORKER_TIMEOUT, WORKER_REPLACEMENT_TIMEOUT = 5.0, 60.0, 600.0, 60.0
POLL_INTERVAL = 1.0


def map_in_order(
    submit: Callable[[Item], Future[Output]],
    items: Iterable[Item],
    max_pending_count: int,
    wait_for_result: Callable[[Future[Output]], Output] = Future.result,
) -> Iterator[Output]:
    """Yield the result of each submitted item in order, with a bounded number of tasks submitted ahead."""
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > max_pending_count:
                yield wait_for_result(pending.popleft())
        while pending:
            yield wait_for_result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


class Cluster:
    """A Dask client whose workers have this version of tempnet and can read `shared_directory`."""

    def __init__(self, scheduler: str, shared_directory: Path) -> None:
        self._option = format_option("scheduler", scheduler)
        try:
            import distributed
        except ImportError:
            raise InputError(
                f"{format_option('scheduler')} requires Dask. Run pip install '.[cluster]' in tempnet's "
                "source directory, or pip install 'dask[distributed]'."
            ) from None
        for name in ("distributed", "distributed.client"):  # They would log a traceback beside each of our errors.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = self._read_address(scheduler)
        try:
            self._client = distributed.Client(self._address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except ValueError as error:
            raise InputError(f"{self._option} is not an address or a scheduler file: {error}") from None
        except OSError:
            raise TempnetError(
                f"no Dask scheduler responded at {self._address} within {CONNECT_TIMEOUT:g} s. "
                f"Check {format_option('scheduler')}."
            ) from None
        try:
            with self._convert_errors():
                self.thread_count = self._wait_for_workers(FIRST_WORKER_TIMEOUT)
                self._check_workers(shared_directory)
        except TempnetError:
            self.close()
            raise

    def map(self, task: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        def submit(item: Item) -> Any:
            # One partial, so that Dask does not search the arguments for task graphs.
            return self._client.submit(partial(task, item), pure=False)

        with self._convert_errors():
            yield from map_in_order(submit, items, 4 * self.thread_count, self._wait_for_result)

    def close(self) -> None:
        self._client.close()

    def _wait_for_result(self, future: Any) -> Any:
        """Dask itself would wait forever once the last worker has left."""
        while True:
            try:
                return future.result(timeout=POLL_INTERVAL)
            except TimeoutError:
                if future.status == "error":
                    return future.result()
                self._wait_for_workers(WORKER_REPLACEMENT_TIMEOUT)

    def _wait_for_workers(self, timeout: float) -> int:
        """Wait until the cluster has a worker, and return its number of threads."""
        deadline = time.monotonic() + timeout
        while not (thread_count := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise TempnetError(
                    f"the Dask scheduler at {self._address} has had no workers for {timeout:g} s. "
                    "Check the workers' logs and time limits."
                )
            progress.print_notice(f"Waiting up to {timeout:g} s for a worker to join the scheduler at {self._address}.")
            time.sleep(POLL_INTERVAL / 10)
        return int(thread_count)

    @contextlib.contextmanager
    def _convert_errors(self) -> Iterator[None]:
        import distributed

        try:
            yield
        except Exception as error:
            # A lost scheduler surfaces as any of several types, depending on the call that notices it.
            if self._client.status != "running" or isinstance(error, distributed.comm.CommClosedError):
                raise TempnetError(f"lost the connection to the Dask scheduler at {self._address}.") from error
            if isinstance(error, distributed.KilledWorker | distributed.CancelledError):
                raise TempnetError(f"the cluster at {self._address} could not finish a task: {error}") from None
            raise

    def _check_workers(self, shared_directory: Path) -> None:
        try:
            reports = self._client.run(_inspect_worker, shared_directory)
        except ImportError:
            raise TempnetError("the workers cannot import tempnet. Install it in their environment.") from None
        for worker, (version, has_directory) in reports.items():
            if version != __version__:
                raise TempnetError(f"worker {worker} has tempnet {version}, but the client has {__version__}.")
            if not has_directory:
                raise InputError(
                    f"worker {worker} cannot access {shared_directory.parent}. Set {format_option('temp_dir')} to a "
                    "directory that this machine and all workers share."
                )

    def _read_address(self, scheduler: str) -> str:
        """Return an address unchanged. For a scheduler file, wait until it is completely written."""
        path = Path(scheduler)
        if not path.is_file() and ":" in scheduler and path.suffix != ".json":
            return scheduler
        deadline = time.monotonic() + SCHEDULER_FILE_TIMEOUT
        while True:
            try:
                return str(json.loads(path.read_bytes())["address"])
            except (OSError, ValueError, KeyError, TypeError) as error:
                is_incomplete = isinstance(error, FileNotFoundError | json.JSONDecodeError)
                if not is_incomplete or time.monotonic() > deadline:
                    raise InputError(f"{self._option} is not a readable Dask scheduler file: {error}") from None
            progress.print_notice(f"Waiting up to {SCHEDULER_FILE_TIMEOUT:g} s for the scheduler file {path}.")
            time.sleep(POLL_INTERVAL / 10)


def _inspect_worker(directory: Path) -> tuple[str, bool]:
    return __version__, directory.is_dir()
