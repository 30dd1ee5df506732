"""A registry of temporary files and directories, so that they can be removed when a signal ends the process."""

import contextlib
import os
import shutil
import threading
from pathlib import Path

_paths: set[Path] = set()
# Held while outputs are renamed to their final paths, so that a signal cannot leave only some of them.
lock = threading.RLock()


def reserve_path(directory: Path, prefix: str) -> Path:
    """Register an unused path in `directory`. The caller creates it, and later calls `remove_path`."""
    path = directory / f"{prefix}{os.urandom(6).hex()}.tmp"
    with lock:
        _paths.add(path)
    return path


def remove_path(path: Path) -> None:
    with lock, contextlib.suppress(OSError):
        _paths.discard(path)
        if path.is_dir():
            # Renamed first, so that a running task cannot add a file during the removal.
            shutil.rmtree(path.rename(path.with_suffix(".old")), ignore_errors=True)
        else:
            path.unlink()


def remove_all() -> None:
    """Call at process exit. The lock is never released, so no other thread can reserve or rename a path afterwards."""
    lock.acquire()
    for path in list(_paths):
        remove_path(path)
