"""What each surrogate method conserves and randomizes, and that its output is exact and deterministic."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support import capture_error_message, make_random_events, run_command

from tempnet_cli import InputError, Workspace, make_surrogate
from tempnet_cli.synthetic.surrogates.registry import SURROGATE_METHODS

WINDOW = 25
KINDS = [{}, {"directed": True}, {"bipartite": True}]


def make_contacts(directed=False, bipartite=False):
    """Return spells that neither overlap nor touch on any link, with a planted tie between nodes 1 and 2."""
    events = make_random_events(3, nodes=25, steps=100, rows=900)
    if not (directed or bipartite):
        events[["source", "target"]] = np.sort(events[["source", "target"]])
    events = events.drop_duplicates().assign(time=lambda frame: 5 * frame.time, target=events.target + 100 * bipartite)
    generator = np.random.default_rng(0)
    return events.assign(
        time=events.time + generator.integers(0, 2, len(events)) * (events.time > 0),
        end=lambda frame: frame.time + generator.integers(1, 4, len(events)),
        weight=generator.integers(1, 9, len(events)) / 2,
    )


def randomize(events, method, **options):
    window = {"window": WINDOW} if "window" in SURROGATE_METHODS[method].parameters else {}
    end = "end" if "end" in events else None
    surrogate = make_surrogate(events, method, end=end, **window, **options).to_pandas()
    return surrogate.astype({"source": int, "target": int})


def count_rows(events, *columns):
    return Counter(events[list(columns)].itertuples(index=False, name=None))


def count_endpoints(events, is_directed):
    sides = (("source", 0), ("target", is_directed))
    return Counter(
        (events[side][row], label, events.time[row] // WINDOW) for side, label in sides for row in events.index
    )


def list_timelines(events, *keys):
    groups = events.groupby([*keys, "source", "target"])[["time", "end", "weight"]]
    return sorted(sorted(group.itertuples(index=False, name=None)) for _, group in groups)


def list_node_timelines(events):
    rows = events.melt(["time", "end", "weight"]).assign(target=lambda frame: frame.time // WINDOW)
    return list_timelines(rows.rename(columns={"value": "source"}))


def get_max_link_count(events):
    return max(count_rows(events, "source", "target").values())


def find_episodes(events):
    events = events.sort_values(["source", "target", "time"])
    episodes = events.groupby((events.groupby(["source", "target"]).time.diff() != 1).cumsum())
    return episodes.first().assign(length=episodes.size())


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_relabel_conserves_link_and_node_timelines_within_each_window(kind):
    events = make_contacts(**kind)
    surrogate = randomize(events, "relabel", **kind)
    assert list_timelines(surrogate, surrogate.time // WINDOW) == list_timelines(events, events.time // WINDOW)
    assert list_node_timelines(surrogate) == list_node_timelines(events)
    assert "bipartite" not in kind or surrogate.source.max() < 100 <= surrogate.target.min()
    assert get_max_link_count(surrogate) < get_max_link_count(events) / 2


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_rewire_conserves_spells_and_node_counts_within_each_window(kind):
    events = make_contacts(**kind)
    surrogate = randomize(events, "rewire", **kind)
    assert count_endpoints(surrogate, bool(kind)) == count_endpoints(events, bool(kind))
    assert count_rows(surrogate, "time", "end", "weight") == count_rows(events, "time", "end", "weight")
    assert (surrogate.source != surrogate.target).all()
    assert not (surrogate.groupby(["source", "target"]).end.shift() >= surrogate.time).any()
    unchanged = count_rows(surrogate, "source", "target", "time") & count_rows(events, "source", "target", "time")
    assert unchanged.total() < len(events) / 3


def test_rewire_moves_sampled_contacts_whole_and_never_merges_them():
    spells = make_contacts()
    events = spells.loc[spells.index.repeat(spells.end - spells.time), ["source", "target", "time"]]
    events["time"] += events.groupby(level=0).cumcount()
    before, after = find_episodes(events.reset_index(drop=True)), find_episodes(randomize(events, "rewire"))
    assert count_rows(after, "time", "length") == count_rows(before, "time", "length")
    assert count_endpoints(after, False) == count_endpoints(before, False)
    assert count_rows(after, "source", "target") != count_rows(before, "source", "target")


def test_rewire_samples_all_matchings_equally():
    events = pd.DataFrame({"source": [0, 2, 4] * 1500, "target": [1, 3, 5] * 1500})
    surrogate = randomize(
        events.assign(time=events.index // 3 * WINDOW + events.index % 3 * 2, end=lambda f: f.time), "rewire"
    )
    counts = Counter(frozenset(pairs) for pairs in (6 * surrogate.source + surrogate.target).to_numpy().reshape(-1, 3))
    assert len(counts) == 15
    assert all(abs(count - 100) < 40 for count in counts.values())


@pytest.mark.parametrize("has_repeats", [False, True])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_shuffle_times_conserves_link_weights_and_times(kind, has_repeats):
    events = pd.concat([make_contacts(**kind)] * (1 + has_repeats))
    surrogate = randomize(events, "shuffle-times", **kind)
    assert count_rows(surrogate, "source", "target", "weight") == count_rows(events, "source", "target", "weight")
    assert count_rows(surrogate, "time", "end") == count_rows(events, "time", "end")
    assert surrogate.duplicated(["source", "target", "time"]).any() == has_repeats
    unchanged = count_rows(surrogate, "source", "target", "time") & count_rows(events, "source", "target", "time")
    assert unchanged.total() < len(events) / 4


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_shuffle_timelines_conserves_links_and_timelines(kind):
    events = make_contacts(**kind)
    surrogate = randomize(events, "shuffle-timelines", **kind)
    before, after = (count_rows(each, "source", "target") for each in (events, surrogate))
    assert before.keys() == after.keys()
    assert before != after
    assert list_timelines(surrogate) == list_timelines(events)


@pytest.mark.parametrize("method", SURROGATE_METHODS)
def test_surrogate_depends_on_seed_but_not_on_row_order_or_workspace(method):
    events = make_random_events(1, nodes=80, steps=30, rows=12_000).assign(weight=lambda frame: frame.index % 3 + 1)
    expected = make_surrogate(events, method).to_arrow()
    shuffled = events.sample(frac=1, random_state=0)
    with Workspace(threads=2, memory_limit="6MB") as workspace:
        result = make_surrogate([shuffled[:5000], shuffled[5000:]], method, workspace=workspace)
        assert len(list(result.parts())) > 1
        assert result.to_arrow() == expected
    assert make_surrogate(events, method, seed=1).to_arrow() != expected


@pytest.mark.parametrize(
    "times",
    [
        ["-3", "0", "1700000000123456789"],
        ["-0.25", "0.0000001", "12.1"],
        ["-20.300000000000000004", "-3", "-0.5", "0.1234567890123456", "1700000000.000000001"],
        ["1969-12-31 23:59:59.250", "2020-01-31 08:00:00.000"],
        ["1500-01-01 00:00:00.000000001Z", "2020-01-31 08:00:00.123456789Z"],
    ],
)
def test_surrogate_writes_times_exactly(write, times):
    path = write("source,target,time\n" + "".join(f"a,007,{time}\n" for time in times))
    text = run_command("surrogate", path).text
    parse = str if ":" in text else Fraction
    rows = [line.split(",") for line in text.splitlines()[1:]]
    assert [(source, target, parse(time)) for source, target, time in rows] == [
        ("007", "a", parse(time)) for time in times
    ]
    assert run_command("surrogate", write(text, "again.csv")).text == text


def test_surrogate_rejects_unused_options_and_inputs_above_the_memory_limit(write):
    path = write(make_contacts())
    message = capture_error_message("surrogate", path, "--method", "shuffle-times", "--window", 5)
    assert "shuffle-times does not use --window 5" in message
    assert "relabel, which streams" in capture_error_message(
        "surrogate", path, "--method", "rewire", "--memory-limit", "100KB"
    )
    with pytest.raises(InputError, match="does not use resolution=5"):
        make_surrogate(path, resolution=5)
