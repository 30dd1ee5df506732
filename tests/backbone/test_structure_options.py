"""Groups, signs and triads against dense versions of their definitions, and on networks with a known result."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import capture_error_message, make_random_events, needs_data, run_command

from reproduce import structure
from reproduce.null_families import generate_family
from reproduce.structure import get_rows
from tempnet_cli import InputError, Workspace, find_backbone, find_triads, make_surrogate
from tempnet_cli.stats.tails import compute_poisson_lower_tail

STARTS = [0, 9, 22]
PARTITION = pd.DataFrame({"start_time": STARTS})
TRIO_COLUMNS = ("node_a", "node_b", "node_c")


def make_attributes(groups):
    return pd.DataFrame({"id": range(len(groups)), "team": groups})


def count_dense_cells(events, directed=False):
    node_count = events[["source", "target"]].max(axis=None) + 1
    cells = np.zeros((events.time.max() + 1, node_count, node_count))
    np.add.at(cells, (events.time, events.source, events.target), 1)
    return cells if directed else cells + cells.transpose(0, 2, 1)


def fit_dense_means(weights, groups, saturation=0.0):
    """Scale x until x / (1 + x · saturation) has the margins of `weights`, and its sum for each pair of groups."""
    member = np.equal.outer(groups, groups).astype(float)
    x = 1e-3 * (1 - np.eye(len(weights)))
    for add in (
        lambda m: m.sum(0, keepdims=True),
        lambda m: m.sum(1, keepdims=True),
        lambda m: member @ m @ member,
    ) * 150:
        x *= add(weights) / np.maximum(add(x / (1 + x * saturation)), 1e-300)
    return x / (1 + x * saturation)


def fit_both_dense_means(steps, groups):
    """Return the means of the two fits for one interval's binary steps."""
    step_count = np.count_nonzero(steps.sum((1, 2)))
    return [fit_dense_means(steps.sum(0), groups, dead_time / step_count) for dead_time in (0, 0.25)]


@pytest.mark.parametrize("directed", [False, True])
def test_group_means_match_the_dense_block_model(directed):
    events, groups = make_random_events(1, rows=900), np.arange(12) % 3
    options = {"count": "steps", "directed": directed, "partition": PARTITION, "all_links": True}
    table = find_backbone(events, node_attributes=make_attributes(groups), group="team", **options).to_pandas()
    parts = np.split(np.minimum(count_dense_cells(events, directed), 1), STARTS[1:])
    expected = sum(np.maximum(*fit_both_dense_means(part, groups)) for part in parts)
    np.testing.assert_allclose(table.expected, expected[table.source, table.target], rtol=0.02)
    ungrouped = find_backbone(events, **options).to_pandas()
    assert not np.allclose(ungrouped.expected, expected[ungrouped.source, ungrouped.target], rtol=0.1)


def generate_teams(seed):
    """Return 40 nodes in 4 teams that mostly meet within, with the ties (0, 4) within and (1, 2) between teams."""
    generator = np.random.default_rng(seed)
    source, target = generator.integers(40, size=(2, 16000))
    is_kept = (source != target) & ((source % 4 == target % 4) | (generator.random(16000) < 0.02))
    pairs = np.concatenate([np.column_stack([source, target])[is_kept], [[0, 4], [1, 2]] * 60])
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(time=generator.integers(2000, size=len(pairs)))


def test_group_leaves_only_the_ties_that_teams_do_not_explain(write):
    events, nodes = generate_teams(0), write(make_attributes(np.arange(40) % 4), "nodes.csv")
    options = ["--node-attributes", nodes, "--group", "team", "--signed", "--control", 1, "--describe"]
    result = run_command("backbone", write(events), *options)
    assert get_rows(result.table, "source", "target", "sign") == {("0", "4", 1), ("1", "2", 1)}
    assert (result.summary["groups"], result.summary["control_significant"]) == (4, 0)
    assert "permuted within groups" in result.messages
    assert "Karrer & Newman (2011)" in result.messages
    assert find_backbone(events).summary["significant"] > 50


def test_surrogate_relabels_within_groups():
    events = generate_teams(1)
    options = {"node_attributes": make_attributes(np.arange(40) % 4), "group": "team"}
    surrogate = make_surrogate(events, **options).to_pandas()

    def count_team_pairs(table):
        return np.unique(np.sort(table[["source", "target"]] % 4), axis=0, return_counts=True)[1].tolist()

    assert (
        count_team_pairs(surrogate) == count_team_pairs(events) != count_team_pairs(make_surrogate(events).to_pandas())
    )
    assert ((surrogate.source == 1) & (surrogate.target == 2)).sum() < 10
    with pytest.raises(InputError, match="rewire does not use group"):
        make_surrogate(events, "rewire", **options)


@needs_data
def test_group_explains_a_school_relabelled_within_classes():
    events, classes = structure.read_school()
    generator = np.random.default_rng(99)
    null = structure.relabel_within_groups(events, classes, structure.SCHOOL_WINDOW, generator)
    planted, ties = structure.plant_school_ties(null, classes, 1, generator)
    result = find_backbone(planted, node_attributes=classes.reset_index(), group="class")
    found, expected = get_rows(result.to_pandas(), "source", "target"), ties["within"] | ties["between"]
    assert found <= expected
    assert len(found) >= 0.9 * len(expected)
    assert 900 <= int(result.summary["gap"]) <= 1500


def compute_dense_lower_means(events, method, directed, groups):
    cells = np.minimum(count_dense_cells(events, directed), 1)
    total = 0
    for part in np.split(cells, STARTS[1:]):
        weights, slot_count = part.sum(0), np.count_nonzero(part.sum((1, 2)))
        if method == "eadm":
            total += np.outer(weights.sum(1), weights.sum(0)) / (weights.sum() - (not directed))
        else:
            total += 0.9 * slot_count * -np.expm1(-np.minimum(*fit_both_dense_means(part, groups)) / slot_count)
    return cells.sum(0), total


@pytest.mark.parametrize(
    ("method", "directed", "group_count"),
    [("eadm", False, 1), ("eadm", True, 1), ("calibrated", False, 1), ("calibrated", True, 2)],
)
def test_negative_links_match_a_dense_test_of_all_pairs(method, directed, group_count):
    events, groups = make_random_events(3, nodes=20, steps=120, rows=3000), np.arange(20) % group_count
    # Remove a fifth of the pairs, and thin another fifth.
    residue = (events.source * events.target + events.source + events.target) % 5
    events = events[(residue > 1) | ((residue == 1) & (events.index % 4 == 0))]
    options = {"count": "steps", "directed": directed, "partition": PARTITION, "correction": "none", "alpha": 0.05}
    options |= {"node_attributes": make_attributes(groups), "group": "team"} if group_count > 1 else {}
    result = find_backbone(events, method, signed=True, **options)
    table = result.to_pandas().query("sign == -1")
    weights, means = compute_dense_lower_means(events, method, directed, groups)
    is_pair = ~np.eye(20, dtype=bool) if directed else np.triu(np.ones((20, 20), bool), 1)
    p_values, found = np.where(is_pair, stats.poisson.cdf(weights, means), 1), get_rows(table, "source", "target")
    assert set(map(tuple, np.argwhere(p_values < 0.045))) <= found <= set(map(tuple, np.argwhere(p_values < 0.055)))
    assert table.weight.tolist() == weights[table.source, table.target].tolist()
    assert table.weight.min() == 0
    np.testing.assert_allclose(table.expected, means[table.source, table.target], rtol=0.02)
    np.testing.assert_allclose(table.log10_p, stats.poisson.logcdf(table.weight, table.expected) / np.log(10))
    unsigned = find_backbone(events, method, **options)
    pd.testing.assert_frame_equal(
        result.to_pandas().query("sign == 1").drop(columns="sign").reset_index(drop=True), unsigned.to_pandas()
    )
    lower_test_count = np.count_nonzero(means[is_pair] >= -np.log(0.05))
    assert result.summary["tests"] - unsigned.summary["tests"] == pytest.approx(lower_test_count, abs=2)
    assert result.summary["links"] == unsigned.summary["links"]


def test_lower_tail_is_accurate_where_the_probability_underflows():
    counts, means = np.array([0.0, 3, 40, 900, 5]), np.array([2000.0, 5000, 3000, 1000, 5])
    expected = [
        special.logsumexp(stats.poisson.logpmf(np.arange(w + 1), m)) for w, m in zip(counts, means, strict=True)
    ]
    with Workspace(threads=1) as workspace:
        np.testing.assert_allclose(compute_poisson_lower_tail(counts, means, workspace), [*expected[:4], 0])


def test_planted_avoidance_is_found_and_constant_contact_is_not_avoidance():
    events, pairs = structure.plant_avoidance(generate_family("lasting", 0, step_count=2000).events, 0)
    # The two busiest nodes stay in contact throughout, which is one encounter.
    hubs = sorted(pd.concat([events.source, events.target]).value_counts().index[:2])
    events = pd.concat([events, pd.DataFrame({"source": hubs[0], "target": hubs[1], "time": range(2000)})])
    table = find_backbone(events, signed=True, all_links=True).to_pandas()
    assert get_rows(table[table.significant], "source", "target", "sign") == {
        (*pair, -1) for pair in pairs - {tuple(hubs)}
    }
    assert table[(table.source == hubs[0]) & (table.target == hubs[1])].weight.tolist() == [1]


def list_dense_trios(cells, gap):
    """Count each trio's encounters by the definition, one step at a time."""
    encounter, last_start = np.zeros_like(cells), np.full(cells.shape[1:], -np.inf)
    for step, is_active in enumerate(cells > 0):
        is_start = is_active & (step > last_start + gap) & ~((cells[step - 1] > 0) & (gap > 0) & (step > 0))
        last_start = np.where(is_start, step, last_start)
        encounter[step] = last_start
    counts = {}
    for trio in combinations(range(cells.shape[1]), 3):
        rows, columns = np.transpose(list(combinations(trio, 2)))
        last = None
        for step in np.flatnonzero(cells[:, rows, columns].all(axis=1)):
            if last is None or (step > last + gap and (encounter[step, rows, columns] > last).all()):
                counts[trio], last = counts.get(trio, 0) + 1, step
    return counts


@pytest.mark.parametrize(("gap", "group_count"), [(0, 1), (1, 2), (3, 1)])
def test_triads_match_the_dense_definition(gap, group_count):
    events, groups = make_random_events(1, rows=900), np.arange(12) % group_count
    options = {"node_attributes": make_attributes(groups), "group": "team"} if group_count > 1 else {}
    result = find_triads(events, gap=gap, partition=PARTITION, alpha=1, correction="none", **options)
    table, cells = result.to_pandas(), np.minimum(count_dense_cells(events), 1)
    counts, nodes = list_dense_trios(cells, gap), table[list(TRIO_COLUMNS)].to_numpy()
    assert (result.summary["trios"], result.summary["tests"]) == (len(counts), 220)
    assert dict(zip(map(tuple, nodes), table.weight, strict=True)) == counts
    parts, links = np.split(cells, STARTS[1:]), (nodes, np.roll(nodes, 1, 1))
    means = [np.maximum(*fit_both_dense_means(part, groups))[links] for part in parts]
    tie_factor = (cells.sum(0)[links] / sum(means)).max(axis=1, initial=1)
    expected = 0
    for part, mean in zip(parts, means, strict=True):
        totals = part.sum((1, 2)) / 2
        coincidence = (totals[totals >= 3] ** 3).sum() / totals.sum() ** 3
        slot_count = (np.minimum(np.diff(np.flatnonzero(totals)), gap + 1).sum() + gap + 1) // (gap + 1)
        expected += np.minimum(tie_factor * coincidence * mean.prod(axis=1), slot_count)
    np.testing.assert_allclose(table.expected, expected, rtol=0.03)
    np.testing.assert_allclose(table.p_value, stats.poisson.sf(table.weight - 1, table.expected))


def test_planted_trios_are_found_and_a_long_contact_with_a_hub_is_not(write, tmp_path):
    null = generate_family("lasting", 1, step_count=1500).events
    events, trios = structure.plant_trios(null, 1, mean_duration=3)
    # Two nodes stay in contact throughout, and a hub meets each of them independently.
    generator = np.random.default_rng(0)
    hub = pd.concat([null.source, null.target]).mode()[0]
    contacts = [(100, 101, time) for time in range(1500)]
    contacts += [(hub, node, time) for node in (100, 101) for time in generator.choice(1500, 200)]
    events = pd.concat([events, pd.DataFrame(contacts, columns=events.columns)])
    result = run_command("triads", write(events), "--describe", "--plot", tmp_path / "triads.svg")
    assert get_rows(result.table, *TRIO_COLUMNS) == trios
    assert list(result.table) == [*TRIO_COLUMNS, "weight", "expected", "p_value", "log10_p", "p_adjusted"]
    assert "5 trios were significant" in result.messages
    assert ", ".join(map(str, min(trios))) in (tmp_path / "triads.svg").read_text()
    assert get_rows(find_triads(events, gap=0).to_pandas(), *TRIO_COLUMNS) > trios


def test_results_do_not_depend_on_row_order_or_resources():
    events = structure.plant_trios(generate_teams(2), 0)[0]
    options = {
        "node_attributes": make_attributes(np.arange(40) % 4),
        "group": "team",
        "alpha": 0.5,
        "correction": "none",
    }
    with Workspace(threads=3, memory_limit="20MB") as workspace:
        for function, extra in ((find_backbone, {"signed": True}), (find_triads, {"gap": 2})):
            expected = function(events, **options, **extra).to_arrow()
            assert expected.num_rows > 5
            assert function(events[::-1], workspace=workspace, **options, **extra).to_arrow() == expected


def test_network_without_triangles_gives_an_empty_table(write):
    result = run_command("triads", write("source,target,time\na,b,0\nb,c,0\na,c,1\n"))
    assert result.table.empty
    assert "No step has a triangle" in result.messages


def test_inapplicable_options_are_rejected(write):
    path = write(make_random_events(0))
    assert "svn does not use --signed" in capture_error_message("backbone", path, "--method", "svn", "--signed")
    assert "eadm-bb does not use --group" in capture_error_message(
        "backbone", path, "--method", "eadm-bb", "--group", 2
    )
    assert "has one episode" in capture_error_message("backbone", path, "--signed", "--count", "episodes")
    assert "is bipartite" in capture_error_message("triads", write("user,item,time\na,b,0\n", "ratings.csv"))
    with pytest.raises(InputError, match="triads does not use directed=True"):
        find_triads(path, directed=True)
