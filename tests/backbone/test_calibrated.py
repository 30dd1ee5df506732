"""The calibrated method against a dense version of its definition, and on networks with a known backbone."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import capture_error_message, make_random_events, needs_data, run_command

from benchmarks.paths import DATA
from reproduce.null_families import FAMILIES, generate_family, relabel_nodes
from tempnet_cli import InputError, Workspace, find_backbone, scan_resolutions

STARTS = [0, 9, 22]
PARTITION = pd.DataFrame({"start_time": STARTS})


def get_links(result):
    table = result.to_pandas()
    return set(zip(table.source, table.target, strict=True))


def fit_dense_means(weights, saturation=0.0):
    """Scale the off-diagonal matrix x until x / (1 + x · saturation) has the margins of `weights`."""
    x = 1e-3 * (1 - np.eye(len(weights)))
    for axis in (0, 1) * 300:
        fitted = (x / (1 + x * saturation)).sum(axis, keepdims=True)
        x *= weights.sum(axis, keepdims=True) / np.maximum(fitted, 1e-300)
    return x / (1 + x * saturation)


def compute_dense_null(events, count, directed):
    """Return the weights, and each interval's trials and means, as dense arrays."""
    cells = np.zeros((events.time.max() + 1, 12, 12))
    np.add.at(cells, (events.time, events.source, events.target), 1)
    cells = cells if directed else cells + cells.transpose(0, 2, 1)
    cells = cells if count == "events" else np.minimum(cells, 1)
    trials, means = [], []
    for part in np.split(cells, STARTS[1:]):
        weights, step_count = part.sum(0), np.count_nonzero(part.sum((1, 2)))
        limit = np.minimum.outer(weights.sum(1), weights.sum(0))
        mean = np.maximum(fit_dense_means(weights), fit_dense_means(weights, 0.25 / step_count * (count != "events")))
        slots = np.maximum(step_count, np.ceil(2 * mean - 0.5))
        trials.append(limit if count == "events" else np.minimum(limit, slots))
        means.append(np.minimum(mean, trials[-1]))
    return cells.sum(0), np.array(trials), np.array(means)


def compute_dense_tails(trials, means):
    masses = np.ones(1)
    for n, mean in zip(trials[trials > 0], means[trials > 0], strict=True):
        masses = np.convolve(masses, stats.binom.pmf(np.arange(n + 1), n, mean / n))
    return np.cumsum(masses[::-1])[::-1]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("count", ["events", "steps"])
def test_means_tails_and_error_rate_match_the_dense_definition(count, directed):
    events = make_random_events(1)
    result = find_backbone(events, all_links=True, count=count, directed=directed, partition=PARTITION)
    table, (weights, trials, means) = result.to_pandas(), compute_dense_null(events, count, directed)
    assert table.weight.tolist() == table.events.tolist() == weights[table.source, table.target].tolist()
    np.testing.assert_allclose(table.expected, means.sum(0)[table.source, table.target], rtol=5e-3)
    pairs = [(i, j) for i in range(12) for j in range(12) if i < j or (directed and i > j)]
    tails = {(i, j): compute_dense_tails(trials[:, i, j], means[:, i, j]) for i, j in pairs}
    exact = [tails[row.source, row.target][row.weight] for row in table.itertuples()]
    np.testing.assert_allclose(table.log10_p, np.log10(exact), rtol=0.02, atol=0.03)
    threshold = result.summary["p_threshold"]
    expected_rejections = sum(tail[tail <= threshold].max(initial=0) for tail in tails.values())
    assert 0.004 < expected_rejections <= 0.01
    assert result.summary["tests"] < len(pairs)


@pytest.mark.parametrize("gap", [0, 1, 2, 7])
def test_encounters_match_a_loop_over_each_link(gap):
    events, expected = make_random_events(2, steps=200), {}
    for link, times in events.groupby(
        [events[["source", "target"]].min(axis=1), events[["source", "target"]].max(axis=1)]
    ).time:
        kept = []
        for time in sorted(set(times)):
            if not kept or gap == 0 or (time - kept[-1] > gap and time - 1 not in set(times)):
                kept.append(time)
        expected[link] = len(kept), times.nunique()
    result = find_backbone(events, all_links=True, gap=gap)
    assert {(row.source, row.target): (row.weight, row.events) for row in result.to_pandas().itertuples()} == expected
    assert [result.summary["encounters"], result.summary["events"]] == np.sum(list(expected.values()), axis=0).tolist()


def test_activities_reproduce_the_expected_weights():
    result = find_backbone(make_random_events(3), all_links=True, count="events", directed=True, partition=PARTITION)
    table, fit = result.to_pandas(), result.to_pandas("activities")
    fit["activity"] *= np.sqrt(fit.end_step - fit.start_step)
    wide = fit.pivot_table("activity", ["direction", "node"], "start_step", fill_value=0)
    products = (wide.loc["out"].loc[table.source].to_numpy() * wide.loc["in"].loc[table.target].to_numpy()).sum(axis=1)
    np.testing.assert_allclose(table.expected, products, rtol=1e-5)


@pytest.mark.parametrize(
    ("family", "kind"),
    [(family, "undirected") for family in FAMILIES] + [("shuffled", "directed"), ("lasting", "bipartite")],
)
def test_null_network_has_no_links_and_planted_ties_are_found(family, kind):
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    step_count = 4000 if family in ("small", "visitors", "sparse") else 1000
    assert not get_links(find_backbone(generate_family(family, 0, kind=kind, step_count=step_count).events, **options))
    events, ties = generate_family(family, 1, has_ties=True, kind=kind, step_count=step_count)
    links = get_links(find_backbone(events, **options))
    assert len(links & ties) >= (0.4 if family == "visitors" else 0.9) * len(ties)
    assert len(links - ties) <= 1


@pytest.mark.parametrize("directed", [False, True])
def test_star_has_no_links(directed):
    """Every event involves the hub, so the strengths determine every weight."""
    generator = np.random.default_rng(0)
    leaf = generator.zipf(1.5, 20_000).clip(max=50)
    events = pd.DataFrame({"source": 0, "target": leaf, "time": generator.integers(10**6, size=len(leaf))})
    events.loc[::2, ["source", "target"]] = events.loc[::2, ["target", "source"]].to_numpy()
    assert find_backbone(events, directed=directed).summary["smallest_p"] > 0.05


def make_conversations(seed, session_length):
    """Random pairs, each with a burst of events within a session. No pair recurs except by chance."""
    generator = np.random.default_rng(seed)
    source, target, start = generator.integers([60, 60, 200_000], size=(1500, 3)).repeat(12, axis=0).T
    events = pd.DataFrame(
        {"source": source, "target": target, "time": start + generator.integers(session_length, size=len(start))}
    )
    return events[source != target]


@pytest.mark.parametrize("session_length", [30, 600, 8000])
def test_gap_follows_the_length_of_bursts(session_length):
    events = make_conversations(0, session_length)
    result = find_backbone(events)
    assert session_length / 2 <= int(result.summary["gap"]) <= 2 * session_length
    assert result.summary["significant"] == 0
    assert find_backbone(events, gap=0).summary["significant"] > 50


def test_reported_gap_reproduces_the_result_under_any_memory_limit():
    events = pd.concat([make_conversations(1, 100), generate_family("small", 0, has_ties=True).events * [1, 1, 50]])
    result = find_backbone(events, all_links=True)
    assert result.summary["significant"] > 0
    for gap in (result.summary["gap"], "auto"):
        with Workspace(threads=1, memory_limit=1) as workspace:
            assert (
                find_backbone(events[::-1], all_links=True, gap=gap, workspace=workspace).to_arrow()
                == result.to_arrow()
            )


def test_sampling_period_above_the_resolution_gives_the_same_encounters():
    events = generate_family("heavy-tailed", 0, step_count=500).events
    fine = find_backbone(events * [1, 1, 20], resolution=1).summary
    assert fine["encounters"] == find_backbone(events).summary["encounters"] < fine["events"]


@pytest.mark.parametrize(
    "rows", ["a,b,0", "a,b,0\na,b,1\na,b,2", "a,b,5\nc,d,5\na,c,5", "a,b,0\nb,c,1\na,c,900000000000000"]
)
@pytest.mark.parametrize("options", [[], ["--directed"], ["--gap", 3], ["--drop-empty-steps"]])
def test_tiny_input_has_an_empty_backbone(write, rows, options):
    table = run_command("backbone", write(f"source,target,time\n{rows}\n"), "--all", *options).table
    assert not table.significant.any()
    assert table.p_value.between(0.1, 1).all()


def test_control_separates_a_miscalibrated_method_from_the_default(write):
    path = write(make_conversations(2, 300))
    default, published = (
        run_command("backbone", path, "--control", 2, "--method", name) for name in ("calibrated", "eadm-bb")
    )
    assert default.summary["control_significant"] == 0 < published.summary["control_significant"]
    assert "0 of 2 surrogates had any" in default.messages
    assert f"became {default.summary['encounters']:,} encounters (gap {default.summary['gap']})" in default.messages
    assert "--gap or --correction fdr-bh" in default.messages
    assert f"gap of {default.summary['gap']} units" in default.summary["description"]
    assert published.text == run_command("backbone", path, "--method", "eadm-bb").text


def test_scan_of_gaps_recommends_the_default_gap():
    events = make_conversations(3, 300)[:6000]
    result = scan_resolutions(events, method="calibrated", control=1)
    table, default = result.to_pandas(), find_backbone(events).summary
    assert table[table.recommended][["gap", "encounters"]].to_numpy().tolist() == [
        [default["gap"], default["encounters"]]
    ]
    assert table.encounters.is_monotonic_decreasing
    assert table.control_significant.iloc[0] > 0 == table[table.recommended].control_significant.item()
    assert result.plot().axes[0].get_xlabel() == "Gap"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--count", "steps", "--gap", 5], "calibrated does not use --gap 5"),
        (["--method", "eadm-bb", "--gap", 5], "eadm-bb does not use --gap 5"),
        (["--p0", 0.1], "calibrated does not use --p0 0.1"),
        (["--method", "svn", "--partition", "bb"], "svn does not use --partition bb"),
        (["--method", "mdl", "--alpha", 0.1], "mdl does not use --alpha 0.1"),
    ],
)
def test_unused_option_is_an_error(write, options, message):
    assert message in capture_error_message("backbone", write(make_random_events(0)), *options)


def test_api_error_names_the_parameter():
    with pytest.raises(InputError, match=r"calibrated does not use polya_a=2\b"):
        find_backbone(make_random_events(0), polya_a=2)


@needs_data
def test_relabelled_primary_school_has_no_links():
    events = pd.read_csv(DATA / "primaryschool.csv.gz", sep="\t", names=["time", "source", "target"], usecols=[0, 1, 2])
    assert not get_links(find_backbone(relabel_nodes(events, 1200, 0)[0]))
    fine, coarse = get_links(find_backbone(events)), get_links(find_backbone(events, resolution=60))
    assert len(fine & coarse) >= 0.85 * len(fine | coarse) > 500
