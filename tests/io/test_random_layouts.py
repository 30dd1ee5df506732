"""A known network, written in a random layout, reads as that network or is refused. `make fuzz` runs many more."""

import datetime as dt
import os

import numpy as np

from tempnet_cli import InputError, Reading, Workspace
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.event_set import load_times
from tempnet_cli.events.loader import read_events

LAYOUT_COUNT = int(os.environ.get("TEMPNET_FUZZ_ROUNDS", "150"))
EPOCH = 1_600_000_000
ENDPOINT_NAMES = ["source target", "from to", "id1 id2", "i j", "tag1 tag2", "sender_key recipient_key", "who whom"]
TIME_NAMES = ["time", "timestamp", "t", "moment"]
ID_FORMATS = ["{}", "{}", "p{}", "{:04}", "u{}@example.org"]
DECOYS = ["row number", "record id", "type", "rssi", "coordinates", "classes", "clock pair", "weight", "note", "end"]
# Zero-padded ids beside a number, and short spells beside the ids.
HARD_SEEDS = (4842, 9956)


def format_times(times, style):
    if style in ("relative", "epoch"):
        return [str(time) for time in times]
    return [f"{dt.datetime.fromtimestamp(time, dt.UTC):%Y-%m-%dT%H:%M:%S}" for time in times]


def make_decoy_columns(generator, kind, source, target, times, style):
    """Return columns that do not change the network, by name."""
    row_count = len(source)

    def draw_integers(low, high):
        return generator.integers(low, high, row_count)

    classes = generator.choice(["A", "B", "C"], 1000)
    return {
        "row number": lambda: {"row": np.arange(row_count) + generator.integers(2)},
        "record id": lambda: {"record": generator.permutation(row_count) + generator.choice([1, 10_000])},
        "type": lambda: {"type": generator.choice(["call", "sms"], row_count)},
        "rssi": lambda: {"rssi": draw_integers(-90, -40)},
        "coordinates": lambda: {name: draw_integers(1, 900) / 8 for name in ("x1", "y1", "x2", "y2")},
        "classes": lambda: {"class1": classes[source], "class2": classes[target]},
        "clock pair": lambda: {name: [f"{hour}:30" for hour in draw_integers(8, 20)] for name in ("open1", "open2")},
        "weight": lambda: {"weight": draw_integers(1, 6)},
        "note": lambda: {"note": [f"n{number}" for number in draw_integers(0, 10**6)]},
        "end": lambda: {"end": format_times(times + draw_integers(1, 50), style)},
    }[kind]()


def write_random_layout(generator, directory):
    """Write one to three files, and return their events as (lower id, higher id, time)."""
    row_count, node_count = generator.choice([40, 150, 400]), generator.choice([8, 30, 200])
    source = generator.integers(node_count, size=row_count)
    target = (source + generator.integers(1, node_count, size=row_count)) % node_count
    style = generator.choice(["relative", "epoch", "date"])
    times = generator.choice([1, 20]) * generator.integers(generator.choice([60, 5000]), size=row_count)
    times = (np.sort(times) if generator.random() < 0.6 else times) + EPOCH * (style != "relative")
    id_format, first_id = generator.choice(ID_FORMATS), generator.choice([0, 1, 1000])
    ids = [[id_format.format(first_id + node) for node in nodes] for nodes in (source, target)]
    groups = [
        dict(zip(generator.choice(ENDPOINT_NAMES).split(), ids, strict=True)),
        {generator.choice(TIME_NAMES): format_times(times, style)},
    ]
    kinds = generator.choice(DECOYS, generator.choice([0, 1, 1, 2, 3]), replace=False)
    groups += [make_decoy_columns(generator, kind, source, target, times, style) for kind in kinds]
    has_header, delimiter = generator.random() < 0.6, generator.choice([",", "\t", ";", " "])
    order = generator.permutation(len(groups))
    for number, rows in enumerate(np.array_split(np.arange(row_count), generator.choice([1, 1, 2, 3]))):
        order = generator.permutation(len(groups)) if generator.random() < 0.3 else order
        columns = [item for index in order for item in groups[index].items()]
        columns = [columns[index] for index in generator.permutation(len(columns))] if has_header else columns
        lines = [[name for name, _ in columns]] * has_header + [
            [str(values[row]) for _, values in columns] for row in rows
        ]
        (directory / f"{number}.txt").write_text("".join(delimiter.join(line) + "\n" for line in lines))
    return sorted((min(pair), max(pair), time) for *pair, time in zip(*ids, times.tolist(), strict=True))


def read_event_list(directory, workspace):
    events = read_events(directory, Reading(), "events", workspace, default_count="steps")
    ids, rows = np.array(events.ids.to_pylist()), []
    for batch, source, target in iterate_endpoints(events.batches):
        rows += zip(ids[source], ids[target], load_times(batch.events, "time").whole.tolist(), strict=True)
    return sorted((min(pair), max(pair), time) for *pair, time in rows)


def test_random_layout_gives_written_network_or_refusal(tmp_path):
    workspace, refused_count, misread_seeds = Workspace(1), 0, []
    for seed in sorted({*range(LAYOUT_COUNT), *HARD_SEEDS}):
        (directory := tmp_path / str(seed)).mkdir()
        expected = write_random_layout(np.random.default_rng(seed), directory)
        try:
            misread_seeds += [seed] * (read_event_list(directory, workspace) != expected)
        except InputError:
            refused_count += 1
    print(f"{refused_count} of {LAYOUT_COUNT} layouts were refused.")
    assert not misread_seeds
    assert refused_count < 0.5 * LAYOUT_COUNT
