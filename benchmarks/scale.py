"""Tens and hundreds of millions of events. The inputs take 16 GB of disk."""

import contextlib
import os
import sys
import tempfile
import threading

from benchmarks.inputs import write_call_records
from benchmarks.measure import format_ratio, time_interleaved, time_process
from benchmarks.paths import SCRATCH, make_tempnet_command


def make_backbone_command(events, *options):
    return make_tempnet_command("backbone", events, "--method", "eadm-bb", *options, output="out.parquet")


def make_row(job, ours, against, ratio, target, disk=0):
    return {
        "Job": job,
        "tempnet": ours,
        "Peak disk": f"{disk / 1e6:,.0f} MB",
        "Against": against,
        "Ratio": ratio,
        "Target": target,
    }


@contextlib.contextmanager
def monitor_temp_directory():
    """Yield a temporary directory, and a list that receives its size twice a second."""
    sizes, stop_event = [0], threading.Event()

    def sample_size():
        while not stop_event.wait(0.5):
            with contextlib.suppress(FileNotFoundError):
                sizes.append(
                    sum(
                        file.stat().st_size
                        for subdirectory in os.scandir(directory)
                        for file in os.scandir(subdirectory)
                    )
                )

    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        threading.Thread(target=sample_size, daemon=True).start()
        yield directory, sizes
        stop_event.set()


def generate_rows():
    baseline = None
    for name, text in (("20 million events", False), ("with text ids and ISO times", True)):
        events = write_call_records(20_000_000, text=text)
        read = [sys.executable, "-c", f"import pyarrow.csv; pyarrow.csv.read_csv({str(events)!r})"]
        ours, theirs = time_interleaved(make_backbone_command(events), read)
        baseline = baseline or ours
        yield make_row(
            name, ours, f"`read_csv`: {theirs}", format_ratio(ours.seconds, theirs.seconds), "at most 4×, under 1.5 GB"
        )
        (back_to_back,) = time_interleaved(read)
        yield make_row(
            "the same",
            ours,
            f"`read_csv` back to back: {back_to_back}",
            format_ratio(ours.seconds, back_to_back.seconds),
            "",
        )
    events, limit = write_call_records(20_000_000), ("--memory-limit", "1500MB")
    default, published = time_interleaved(
        make_tempnet_command("backbone", events, *limit, output="out.parquet"),
        make_backbone_command(events, *limit),
        repeats=3,
    )
    ratio = format_ratio(default.seconds, published.seconds)
    yield make_row("20 million, `calibrated`", default, f"`eadm-bb`: {published}", ratio, "at most 2×, under 1.5 GB")
    for name, options in (
        ("200 million, `--memory-limit 2GB`", {}),
        ("with a hub", {"hub": True}),
        ("with 10× the nodes and links, `--memory-limit 5GB`", {"node_count": 5_000_000}),
    ):
        events = write_call_records(200_000_000, **options)
        with monitor_temp_directory() as (directory, sizes):
            ours = time_process(
                make_backbone_command(
                    events, "--memory-limit", "5GB" if "node_count" in options else "2GB", "--temp-dir", directory
                )
            )
        target = "under 5 GB" if "node_count" in options else "at most 13×, under 2 GB"
        yield make_row(name, ours, "20 million", format_ratio(ours.seconds, baseline.seconds), target, max(sizes))
