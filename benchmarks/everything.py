"""Every command and method on a small, a real and a ten times larger input, by command and by API.

The API's time is that of a second call in one process, on a DataFrame, so it has no start-up and no files.
"""

import sys

from benchmarks.inputs import write_aggregate, write_repeated_events
from benchmarks.measure import format_ratio, time_process
from benchmarks.paths import SAMPLE, SCRATCH, get_data_path, make_tempnet_command
from tempnet_cli.backbone.registry import BACKBONE_METHODS
from tempnet_cli.partition.registry import PARTITION_METHODS
from tempnet_cli.recovery.registry import RECOVERY_METHODS

_SECOND_CALL = """
import time, pandas
from tempnet_cli import *
first, *others = map(pandas.read_csv, {files!r})
for _ in range(2):
    start = time.perf_counter()
    result = {call}
    rows = sum(map(len, result.parts()))
print(time.perf_counter() - start)
"""
# astropy's blocks are quadratic and least-norm's output is dense, so ten times the input is a hundred times the job.
QUADRATIC_JOBS = ("partition bb-astropy", "recover least-norm")


def list_jobs(events, resolution, messages, scale):
    """Yield each job's name, command arguments, API call, and the files that the call reads."""
    step, reading = ["--resolution", resolution], f"reading=Reading(resolution={resolution!r})"
    for command, methods in (("backbone", BACKBONE_METHODS), ("partition", PARTITION_METHODS)):
        for name, method in methods.items():
            has_intervals = name == "eadm-r" or "intervals" in method.parameters
            call = f"find_{command}(first, {name!r}, {'intervals=100, ' * has_intervals}{reading})"
            yield (
                f"{command} {name}",
                [command, events, "--method", name, *["--intervals", 100] * has_intervals, *step],
                call,
                [events],
            )
    yield "surrogate", ["surrogate", events], "make_surrogate(first)", [events]
    for method in ("rewire", "shuffle-times", "shuffle-timelines"):
        yield (
            f"surrogate {method}",
            ["surrogate", events, "--method", method],
            f"make_surrogate(first, {method!r})",
            [events],
        )
    yield "triads", ["triads", events, *step], f"find_triads(first, {reading})", [events]
    length = "1" if events == SAMPLE else "1d"
    yield "audit", ["audit", messages, "--resolution", length], f"audit_release(first, [{length!r}])", [messages]
    yield "resolution", ["resolution", events], "scan_resolutions(first)", [events]
    yield "compare methods", ["compare", "methods", events, *step], f"compare_methods(first, {reading})", [events]
    yield "aggregate", ["aggregate", events, *step], f"aggregate_events(first, {reading})", [events]
    parts = write_aggregate(messages, "--resolution", "1" if events == SAMPLE else "1d")
    nodes, links, edges = parts[0], parts[2], parts[0].with_name("edge_activity.csv")
    for method in RECOVERY_METHODS:
        yield (
            f"recover {method}",
            ["recover", *parts, "--method", method],
            f"recover_edges(first, *others, {method!r})",
            [nodes, links],
        )
    yield "compare activities", ["compare", "activities", edges, edges], "compare_activities(first, first)", [edges]
    yield "compare backbones", ["compare", "backbones", links, links], "compare_backbones([first, first])", [links]
    size, recipe = (
        ["--steps", 5000 * scale // 10, "--min-activity", 0.045],
        f"Recipe(steps={500 * scale}, min_activity=0.045)",
    )
    yield "synth", ["synth", *size], f"synthesize({recipe})", [SAMPLE]
    yield (
        "compare synthetic",
        ["compare", "synthetic", "--repeats", 4, *size],
        f"compare_synthetic({recipe}, repeats=4)",
        [SAMPLE],
    )
    yield (
        "backbone --plot",
        ["backbone", events, *step, "--plot", SCRATCH / "out.png"],
        f"find_backbone(first, {reading}); result.plot()",
        [events],
    )


def time_job(arguments, call, files):
    command = time_process(
        make_tempnet_command(*arguments, output="aggregate" if arguments[0] == "aggregate" else "out.csv")
    )
    script = _SECOND_CALL.format(files=list(map(str, files)), call=call)
    return command, float(time_process([sys.executable, "-c", script]).last_token)


def generate_rows():
    email, college = get_data_path("email-Eu-core-temporal.txt.gz"), get_data_path("CollegeMsg.txt.gz")
    real = [
        list_jobs(
            write_repeated_events(email, copy_count), "1h", write_repeated_events(college, copy_count), 10 * copy_count
        )
        for copy_count in (1, 10)
    ]
    sizes = list_jobs(SAMPLE, "1", SAMPLE, 1), *real
    for small, *larger in zip(*sizes, strict=True):
        name = small[0]
        time_job(*small[1:])  # Compiles what this job needs.
        timings = [time_job(*job[1:]) for job in (small, *larger[: 1 if name in QUADRATIC_JOBS else 2])]
        cells = [f"{command}; {api:.2g} s" for command, api in timings]
        growth = format_ratio(timings[2][1], timings[1][1]) if len(timings) == 3 else ""
        yield {
            "Job": f"`{name}`",
            **dict(zip(("Sample", "Real", "Real × 10"), [*cells, ""], strict=False)),
            "API growth": growth,
        }
