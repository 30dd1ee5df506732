"""Large inputs, generated from a seed and cached under results/inputs."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.measure import time_process
from benchmarks.paths import SCRATCH, make_tempnet_command

STEP_COUNT, INTERVAL_COUNT, ROWS_PER_CHUNK = 100_000, 200, 2_000_000


def write_cached_input(name: str, generate_tables: Callable[[], Iterable[pa.Table]]) -> Path:
    path, temp_path = SCRATCH / name, SCRATCH / "incomplete.tmp"
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        with temp_path.open("wb") as file:
            for index, table in enumerate(generate_tables()):
                file.write((",".join(table.column_names) + "\n").encode() * (index == 0))
                pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
        temp_path.rename(path)
    return path


def draw_random_links(
    node_count: int, link_count: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw distinct links between nodes of uneven popularity."""
    popularity = generator.lognormal(0, 0.8, node_count)
    endpoints = np.sort(
        generator.choice(node_count, (link_count + link_count // 20, 2), p=popularity / popularity.sum()), axis=1
    )
    pairs = np.unique((endpoints[:, 0] * node_count + endpoints[:, 1])[endpoints[:, 0] != endpoints[:, 1]])
    return np.divmod(generator.permutation(pairs)[:link_count], node_count)


def write_call_records(event_count: int, *, node_count: int = 500_000, text: bool = False, hub: bool = False) -> Path:
    """Unsorted events on 6 links per node, over 200 intervals of changing rate. A hub has a tenth of them."""

    def generate_tables() -> Iterator[pa.Table]:
        generator = np.random.default_rng(0)
        source, target = draw_random_links(node_count, 6 * node_count, generator)
        if hub:
            source[::10] = node_count // 2
        # Some links are far heavier than the rest.
        weighted = np.repeat(np.arange(len(source)), generator.zipf(3, len(source)).clip(max=1000))
        rate = np.tile([1, 2], INTERVAL_COUNT // 2) * generator.uniform(1, 1.5, INTERVAL_COUNT)
        for start in range(0, event_count, ROWS_PER_CHUNK):
            size = min(ROWS_PER_CHUNK, event_count - start)
            link = generator.choice(weighted, size)
            flipped = generator.random(size) < 0.5
            endpoints = [np.where(flipped, a[link], b[link]) for a, b in ((source, target), (target, source))]
            interval = generator.choice(INTERVAL_COUNT, size, p=rate / rate.sum())
            time = (
                1_600_000_000
                + interval * (STEP_COUNT // INTERVAL_COUNT)
                + generator.integers(STEP_COUNT // INTERVAL_COUNT, size=size)
            )
            if text:
                endpoints = [
                    pc.binary_join_element_wise("user_", pa.array(end).cast(pa.string()), "") for end in endpoints
                ]
                time = pc.replace_substring(pa.array(time, pa.timestamp("s")).cast(pa.string()), " ", "T")
            yield pa.table([*endpoints, time], ["source", "target", "time"])

    return write_cached_input(f"calls-{event_count}-{node_count}{'-text' * text}{'-hub' * hub}.csv", generate_tables)


def write_weighted_network(link_count: int) -> Path:
    generator = np.random.default_rng(0)

    def generate_tables() -> list[pa.Table]:
        columns = [
            *draw_random_links(link_count // 10, link_count, generator),
            generator.zipf(2, link_count).clip(max=10_000),
        ]
        return [pa.table(columns, ["source", "target", "weight"])]

    return write_cached_input(f"network-{link_count}.csv", generate_tables)


def write_repeated_events(snap_file: Path, copy_count: int) -> Path:
    """A `u v t` file as CSV, several times over: each copy has its own nodes, and follows the one before."""

    def generate_tables() -> Iterator[pa.Table]:
        rows = np.loadtxt(snap_file, np.int64)
        shift = [rows[:, :2].max() + 1] * 2 + [np.ptp(rows[:, 2]) + 1]
        return (
            pa.table(list((rows + copy * np.array(shift)).T), ["source", "target", "time"])
            for copy in range(copy_count)
        )

    return write_cached_input(f"{snap_file.name.split('.')[0]}-{copy_count}.csv", generate_tables)


def write_aggregate(events: Path, *options: str) -> list:
    """Return the arguments with which `tempnet recover` reads this file's aggregate."""
    directory = SCRATCH / f"{events.name.split('.')[0]}-aggregate"
    time_process(make_tempnet_command("aggregate", events, *options, output=directory))
    return [directory / "node_activity.csv", "--network", directory / "network.csv"]
