"""Recovery against scikit-learn and NumPy, and at the size of Stack overflow."""

import numpy as np
import pyarrow as pa

from benchmarks.inputs import write_aggregate, write_cached_input
from benchmarks.measure import format_ratio, time_interleaved
from benchmarks.paths import SCRATCH, get_data_path, make_peer_command, make_tempnet_command

PENALTIES = 1e-2, 1e-3, 1e-4


def build_row(job, measured, name, reference, target, slower=False):
    ratio = (
        f"{format_ratio(measured.seconds, reference.seconds)} its time"
        if slower
        else f"{format_ratio(reference.seconds, measured.seconds)} faster"
    )
    return {"Job": job, "tempnet": measured, "Against": f"{name}: {reference}", "Ratio": ratio, "Target": target}


def generate_rows():
    college = write_aggregate(get_data_path("CollegeMsg.txt.gz"), "--resolution", "1d")
    files = college[0], college[2], SCRATCH / "out.csv"
    for penalty in PENALTIES:
        lasso, sparse, learned, sklearn = time_interleaved(
            *(
                make_tempnet_command("recover", *college, "--method", method, "--penalty", penalty)
                for method in ("lasso", "sparse")
            ),
            make_tempnet_command("recover", *college),
            make_peer_command("recovery", *files, penalty),
        )
        yield build_row(f"College, `lasso` at {penalty}", lasso, "scikit-learn", sklearn, "3× faster")
        yield build_row(f"College, `sparse` at {penalty}", sparse, "scikit-learn", sklearn, "3× faster")
        yield build_row("College, `learned`", learned, f"scikit-learn at {penalty}", sklearn, "no slower")
    least_norm, pinv = time_interleaved(
        make_tempnet_command("recover", *college, "--method", "least-norm"),
        make_peer_command("recovery", *files, "pinv"),
        repeats=3,
    )
    yield build_row("College, `least-norm`", least_norm, "`pinv`", pinv, "4× faster")
    stack = get_data_path("sx-mathoverflow.txt.gz"), "--resolution", "1d"
    aggregate, *timings = time_interleaved(
        make_tempnet_command("aggregate", *stack, output="aggregate"),
        *(
            make_tempnet_command("recover", *write_aggregate(*stack), "--method", method)
            for method in ("learned", "sparse")
        ),
        repeats=3,
    )
    for method, measured in zip(("learned", "sparse"), timings, strict=True):
        yield build_row(
            f"Stack overflow, `{method}`", measured, "`aggregate`", aggregate, "at most 30×, under 2 GB", slower=True
        )
    light, heavy = time_interleaved(
        *(make_tempnet_command("recover", *write_aggregate(write_burst_events(size))) for size in (100, 100_000))
    )
    yield build_row("a node with 100,000 events in a step", heavy, "with 100", light, "stays quick", slower=True)


def write_burst_events(size):
    """Random events, and in one step `size` more of one node."""
    source, target, time = np.random.default_rng(0).integers(60, size=(3, 20_000 + size))
    source[20_000:], time[20_000:] = 0, 30
    return write_cached_input(
        f"burst-{size}.csv", lambda: [pa.table({"source": source, "target": target, "time": time})]
    )
