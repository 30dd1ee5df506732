"""Sorting against NumPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tempnet_cli.arrays import sorting
from tempnet_cli.arrays.sorted_arrays import argsort_stable


@given(st.lists(st.floats(allow_nan=False) | st.integers(0, 40).map(lambda ulps: -1 - ulps * 2.0**-52)))
def test_argsort_stable_matches_numpy(values):
    assert argsort_stable(np.array(values)).tolist() == np.argsort(values, kind="stable").tolist()


@given(arrays(st.sampled_from([np.int32, np.uint32, np.int64, np.uint64]), st.integers(1, 40)))
def test_radix_sort_matches_numpy(keys):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(sorting, "HAS_SLOW_NUMPY_SORT", True)
        monkeypatch.setattr(sorting, "MIN_RADIX_SORT_SIZE", 1)
        assert sorting.argsort_unstable(keys).tolist() == np.argsort(keys, kind="stable").tolist()
        expected = sorted(keys.tolist())
        sorting.sort_in_place(keys)
        assert keys.tolist() == expected
