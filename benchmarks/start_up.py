"""Start-up time of `--help`, and of a first run with a cold kernel cache."""

import sys
import tempfile

from benchmarks.measure import format_ratio, time_interleaved, time_process
from benchmarks.paths import SAMPLE, TEMPNET, make_tempnet_command


def generate_rows():
    ours, click = time_interleaved([TEMPNET, "--help"], [sys.executable, "-c", "import click"], repeats=21)
    measured = f"{ours.seconds * 1000:.0f} ms, {format_ratio(ours.seconds, click.seconds)} `import click`"
    yield {"Job": "`tempnet --help`", "Measured": measured, "Target": "at most 2×"}
    with tempfile.TemporaryDirectory() as cache:
        first = time_process(make_tempnet_command("backbone", SAMPLE), {"NUMBA_CACHE_DIR": cache})
    yield {"Job": "first `backbone`, which compiles", "Measured": f"{first.seconds:.1f} s", "Target": "under 15 s"}
