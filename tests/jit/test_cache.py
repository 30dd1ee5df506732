"""The kernel cache never runs stale code and never stops a job. These tests also cover Numba's private hooks."""

import importlib
import sys

import numpy as np
import pytest

from tempnet_cli.jit import cache
from tempnet_cli.jit.search import find_lower_bound

CALLEE = """
from tempnet_cli.jit.decorators import compile_kernel
@compile_kernel
def scale(x):
    return {factor} * x
"""
CALLER = """
from cached_callee import scale
from cached_constants import OFFSET
from tempnet_cli.jit.decorators import compile_kernel
@compile_kernel
def transform(x):
    return scale(x) + OFFSET
"""


@pytest.fixture
def run_kernel(tmp_path, monkeypatch):
    """Import the kernels afresh, as a new process would. Return the result, and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def run(factor=2, offset=1):
        sources = {
            "cached_constants": f"OFFSET = {offset}",
            "cached_callee": CALLEE.format(factor=factor),
            "cached_caller": CALLER,
        }
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
        cache._hash_file.cache_clear()
        importlib.invalidate_caches()
        kernel = importlib.import_module("cached_caller").transform
        result = kernel(10)
        for name in sources:
            del sys.modules[name]
        return result, bool(kernel.stats.cache_hits)

    assert run() == (21, False)
    return run


def test_changed_callee_or_constant_invalidates_the_caller(run_kernel):
    assert run_kernel() == (21, True)
    assert run_kernel(factor=3) == (31, False)
    assert run_kernel(factor=3, offset=5) == (35, False)
    assert run_kernel(factor=3, offset=5) == (35, True)


def test_changed_version_or_shared_source_invalidates_every_kernel(run_kernel, monkeypatch):
    assert {cache.__version__, cache._hash_file(find_lower_bound.py_func.__code__.co_filename)} < set(cache._SHARED_KEY)
    monkeypatch.setattr(cache, "_SHARED_KEY", ("next version", *cache._SHARED_KEY[1:]))
    assert run_kernel() == (21, False)


def test_damaged_cache_file_is_replaced(run_kernel, tmp_path):
    (path,) = tmp_path.glob("__pycache__/cached_caller*")
    content = path.read_bytes()
    middle = len(content) // 2
    for damaged in (b"", content[:middle], content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]):
        path.write_bytes(damaged)
        path.chmod(0o444)
        assert run_kernel() == (21, False)
        assert run_kernel() == (21, True)


def test_unwritable_cache_file_is_a_cache_miss(run_kernel, tmp_path):
    (path,) = tmp_path.glob("__pycache__/cached_caller*")
    path.unlink()
    path.mkdir()  # Permissions would not stop root.
    assert run_kernel() == (21, False)


def test_find_lower_bound_matches_searchsorted():
    values = np.array([1, 1, 3, 3, 3, 7])
    for start in range(7):
        for stop in range(start, 7):
            indices = [find_lower_bound(values, start, stop, key) for key in range(9)]
            assert indices == (start + np.searchsorted(values[start:stop], range(9))).tolist()
