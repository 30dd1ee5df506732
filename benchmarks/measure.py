"""Time whole processes."""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

# In seconds. Repeats stop after this total, so a slow peer runs once.
REPEAT_TIME_BUDGET = 20
# A child's peak memory includes its parent's at the fork, so a small process does the forking.
_TIMER_SCRIPT = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    # The last token of its standard output.
    last_token: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def time_process(command: list, environment: dict | None = None) -> Timing:
    arguments = [sys.executable, "-S", "-c", _TIMER_SCRIPT, *map(str, command)]
    process = subprocess.run(
        arguments, capture_output=True, text=True, env=os.environ | (environment or {}), check=False
    )
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{process.stderr}")
    *_, last_token, seconds, kilobytes = ["", *process.stdout.split()]
    return Timing(float(seconds), int(kilobytes) * 1024 / 1e6, last_token)


def time_interleaved(*commands: list, repeats: int = 5) -> list[Timing]:
    """Return each command's median time and peak memory, over interleaved runs after one warm-up run."""
    runs = [[time_process(command)] for command in commands]
    for _ in range(repeats):
        for command, timings in zip(commands, runs, strict=True):
            if sum(timing.seconds for timing in timings) < REPEAT_TIME_BUDGET:
                timings.append(time_process(command))
    warm = [timings[1:] or timings for timings in runs]
    return [
        Timing(statistics.median(timing.seconds for timing in samples), max(timing.megabytes for timing in samples))
        for samples in warm
    ]


def format_ratio(slow: float, fast: float) -> str:
    return f"{slow / fast:,.{2 if slow < 10 * fast else 0}f}×"
