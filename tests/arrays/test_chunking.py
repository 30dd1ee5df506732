"""Properties of the chunks of random rows."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempnet_cli.arrays.chunking import split_by_count, split_by_size

row_lengths = st.lists(st.integers(0, 20), max_size=30)


@given(row_lengths, st.integers(1, 50))
def test_split_by_size_covers_each_row_once_within_the_size(lengths, chunk_size):
    chunks = split_by_size(np.cumsum([0, *lengths]), chunk_size)
    assert [row for chunk in chunks for row in range(*chunk)] == list(range(len(lengths)))
    assert all(start < stop and sum(lengths[start : stop - 1]) < chunk_size for start, stop in chunks)


@given(row_lengths, st.integers(1, 9))
def test_split_by_count_balances_the_work(lengths, chunk_count):
    work = [sum(lengths[slice(*chunk)]) for chunk in split_by_count(np.cumsum([0, *lengths]), chunk_count)]
    assert (len(work), sum(work)) == (chunk_count, sum(lengths))
    assert max(work) <= sum(lengths) / chunk_count + max(lengths, default=0)
