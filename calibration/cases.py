"""The real data that `learned` is checked on. No benchmark case comes from any of these files."""

from functools import cache

import numpy as np

from benchmarks.paths import get_data_path
from tempnet_cli import aggregate_events

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 604800
SCHOOL, BABOONS, ENRON = "primaryschool.csv.gz", "baboons_proximity_data.txt.gz", "enron.csv.gz"
EMAIL, STACK = "email-Eu-core-temporal.txt.gz", "sx-mathoverflow.txt.gz"
SMS, CALLS = "copenhagen/sms.csv", "copenhagen/calls.csv"
# A file, a resolution in seconds, the days to keep, and the share of nodes to keep.
CASES = [
    (SCHOOL, 5 * MINUTE, 1, 0.5), (SCHOOL, 20 * MINUTE, 2, 0.4), (SCHOOL, HOUR, 2, 0.3),
    (SCHOOL, 2 * HOUR, 2, 0.15),
    (BABOONS, 10 * MINUTE, 10, 1), (BABOONS, HOUR, 28, 1), (BABOONS, 4 * HOUR, 28, 1),
    ("museum", 5 * MINUTE, 8, 1), ("museum", 30 * MINUTE, 14, 1), ("museum", HOUR, 30, 0.5),
    (ENRON, DAY, 1400, 1), (ENRON, WEEK, 1400, 1), (ENRON, 4 * WEEK, 1400, 1),
    (EMAIL, HOUR, 100, 1), (EMAIL, DAY, 300, 0.3), (EMAIL, DAY, 30, 1), (EMAIL, WEEK, 520, 0.3),
    (SMS, DAY, 28, 1), (SMS, WEEK, 28, 1), (CALLS, WEEK, 28, 1),
    (STACK, DAY, 100, 1), (STACK, 6 * HOUR, 40, 1), (STACK, WEEK, 700, 0.25), (STACK, DAY, 2400, 0.2),
]  # fmt: skip


@cache
def load_events(file, resolution, day_count=np.inf, node_share=1, self_loops=False):
    """Return the source, target and step of each event. Step 0 starts at the first event."""
    since = "1999-01-01" if file == ENRON else None
    result = aggregate_events(get_data_path(file), since=since, resolution=1, directed=True, self_loops=self_loops)
    events = result.to_pandas("edge_activity")
    seconds = events.time - events.time.min()
    seconds = (seconds.dt.total_seconds() if file == ENRON else seconds).to_numpy(int)
    ids, endpoints = np.unique(events[["source", "target"]].to_numpy(str), return_inverse=True)
    is_kept = np.random.default_rng(0).random(len(ids)) < node_share
    copies = events.weight.to_numpy(int) * (is_kept[endpoints].all(axis=1) & (seconds < day_count * DAY))
    return [np.repeat(column, copies) for column in (*endpoints.T, seconds // resolution)]
