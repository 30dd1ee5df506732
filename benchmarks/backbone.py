"""EADM+BB against TemporalBackbone, and the Bayesian blocks kernel against astropy."""

import timeit
from functools import partial
from itertools import pairwise

import numpy as np
from astropy.stats import bayesian_blocks

from benchmarks.measure import format_ratio, time_interleaved
from benchmarks.paths import get_data_path, make_peer_command, make_tempnet_command
from tempnet_cli import Reading, aggregate_events
from tempnet_cli.partition.bayesian_blocks import find_block_starts

CASES = [
    ("Primary school, 20 s", "primaryschool.csv.gz", 20, "tij", "2× faster"),
    ("Museum, 60 s", "museum", 60, "tij", "8× faster"),
    ("Stack overflow, 15 min", "sx-mathoverflow.txt.gz", 900, "ijt", "100× faster, under 500 MB"),
]


def make_row(job, ours, theirs, ratio, target):
    return {"Job": job, "tempnet": ours, "Against": theirs, "Ratio": ratio, "Target": target}


def time_kernel(nonempty_steps, counts):
    return min(timeit.repeat(partial(find_block_starts, nonempty_steps, counts, 0.01), number=1, repeat=3))


def generate_rows():
    flat_series_seconds = {}
    for steps in (10**4, 10**5, 10**6, 10**7):
        flat_series_seconds[steps] = time_kernel(np.arange(steps), 1.0 + np.random.default_rng(0).poisson(10, steps))
    for smaller, larger in pairwise(flat_series_seconds):
        against = f"{flat_series_seconds[smaller]:.3g} s for {smaller:,}"
        yield make_row(
            f"kernel, {larger:,} flat steps",
            f"{flat_series_seconds[larger]:.3g} s",
            against,
            format_ratio(flat_series_seconds[larger], flat_series_seconds[smaller]),
            "at most 15×",
        )
    cells = aggregate_events(get_data_path("museum"), reading=Reading(resolution=60, count="steps")).to_pandas(
        "edge_activity"
    )
    nonempty_steps, counts = np.unique((cells.time - cells.time.min()) // 60, return_counts=True)
    ours = time_kernel(nonempty_steps, counts.astype(float))
    theirs = timeit.timeit(partial(bayesian_blocks, nonempty_steps, counts, p0=0.01), number=1)
    yield make_row(
        "kernel, Museum, 60 s",
        f"{ours * 1000:.2g} ms",
        f"astropy: {theirs:.3g} s",
        format_ratio(theirs, ours),
        "100× faster",
    )
    for name, file, seconds, layout, target in CASES:
        ours, theirs = time_interleaved(
            make_tempnet_command("backbone", get_data_path(file), "--method", "eadm-bb", "--resolution", seconds),
            make_peer_command("temporal_backbone", get_data_path(file), seconds, layout, environment="temporal"),
        )
        yield make_row(name, ours, f"TemporalBackbone: {theirs}", format_ratio(theirs.seconds, ours.seconds), target)
