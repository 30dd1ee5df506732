"""Each method against its definition, written out with dense arrays."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from support import capture_error_message, make_random_events, read_table, run_command

from tempnet_cli.backbone.registry import BACKBONE_METHODS

NODE_COUNT, STARTS = 12, [0, 9, 22]
SEEDS = range(3)


def build_tensor(events, directed):
    present = np.zeros((events.time.max() + 1, NODE_COUNT, NODE_COUNT))
    present[events.time, events.source, events.target] = 1
    return present if directed else np.maximum(present, present.transpose(0, 2, 1))


def compute_eadm(present, directed, starts=STARTS):
    parts = [part.sum(0) for part in np.split(present, starts[1:])]
    mean = sum(np.outer(w.sum(1), w.sum(0)) / (w.sum() - (not directed)) for w in parts)
    return stats.poisson.sf(present.sum(0) - 1, mean), mean


def minimize_over_endpoints(w, tail):
    strength_and_degree = [(w.sum(axis, keepdims=True), (w > 0).sum(axis, keepdims=True)) for axis in (0, 1)]
    with np.errstate(all="ignore"):
        return np.minimum(*(np.where(k > 1, tail(s, k, axis), 1) for axis, (s, k) in enumerate(strength_and_degree)))


def compute_tdf(present, directed):
    parts = np.split(present, STARTS[1:])

    def compute_tail(_, degree, axis):
        shares = (len(p) / len(present) * p.sum(0) / p.sum(0).sum(axis, keepdims=True).clip(1) for p in parts)
        return (1 - sum(shares)) ** (degree - 1)

    return minimize_over_endpoints(present.sum(0), compute_tail), None


def compute_svn(present, directed):
    w = present.sum(0).astype(int)
    return stats.hypergeom.sf(w - 1, w.sum(), w.sum(1)[:, None], w.sum(0)), np.outer(w.sum(1), w.sum(0)) / w.sum()


def compute_mlf(present, directed):
    w = present.sum(0)
    total = w.sum() / (1 if directed else 2)
    chance = np.outer(w.sum(1), w.sum(0)) / (total * w.sum())
    return stats.binom.sf(w - 1, total, chance), total * chance


def compute_lans(present, directed):
    w = present.sum(0)
    from_source = (w[:, None, :] > w[:, :, None]).sum(2) / (w > 0).sum(1, keepdims=True).clip(1)
    from_target = (w[None, :, :] > w[:, None, :]).sum(1) / (w > 0).sum(0).clip(1)
    return np.minimum(from_source, from_target), None


def make_polya_formula(a):
    def compute_polya(present, directed):
        w = present.sum(0)
        return minimize_over_endpoints(
            w, lambda s, k, _: stats.betabinom.sf(w - 1, s.astype(int), 1 / a, (k - 1) / a)
        ), None

    return compute_polya


FORMULAS = {
    "eadm": compute_eadm,
    "eadm-1": lambda present, directed: compute_eadm(present, directed, [0]),
    "tdf": compute_tdf,
    "svn": compute_svn,
    "mlf": compute_mlf,
    "lans": compute_lans,
    "polya": make_polya_formula(1),
    "polya --polya-a 0.4": make_polya_formula(0.4),
    "polya --polya-a 3": make_polya_formula(3),
    "disparity": lambda present, _: (
        minimize_over_endpoints(w := present.sum(0), lambda s, k, _: (1 - w / s) ** (k - 1)),
        None,
    ),
    "threshold": lambda present, _: (((w := present.sum(0))[..., None] <= w[w > 0]).mean(2), None),
}


@pytest.fixture
def partition(write):
    return write(pd.DataFrame({"start_time": STARTS}), "intervals.csv")


def select_links(matrix, table):
    return matrix[table.source.astype(int), table.target.astype(int)]


@pytest.mark.parametrize("method", FORMULAS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_p_values_match_the_dense_formula(write, partition, method, directed, seed):
    events = make_random_events(seed)
    options = ["--method", *method.split(), "--all", *["--directed"] * directed]
    options += ["--partition", partition] * (method in ("eadm", "tdf"))
    table = run_command("backbone", write(events), *options).table
    present = build_tensor(events, directed)
    p, expected = FORMULAS[method](present, directed)
    assert len(table) == np.count_nonzero(present.sum(0)) / (1 if directed else 2)
    assert table.weight.tolist() == select_links(present.sum(0), table).tolist()
    np.testing.assert_allclose(table.p_value, select_links(p, table), rtol=1e-9, atol=1e-13)
    if expected is not None:
        np.testing.assert_allclose(table.expected, select_links(expected, table), rtol=1e-12)


@pytest.mark.parametrize("directed", [False, True])
def test_expected_total_and_activities_of_the_eadm(write, partition, tmp_path, directed):
    events, activities = make_random_events(0), tmp_path / "activities.csv"
    options = ["--method", "eadm", "--partition", partition, "--activities", activities, *["--directed"] * directed]
    summary = run_command("backbone", write(events), *options).summary
    present = build_tensor(events, directed)
    mean = compute_eadm(present, directed)[1]
    total = (mean.sum() - mean.trace()) / (1 if directed else 2)
    assert summary["expected_events"] == pytest.approx(total)
    assert summary["relative_error"] == pytest.approx(abs(total / summary["events"] - 1))
    for row in read_table(activities).itertuples():
        w = present[row.start_step : row.end_step].sum(0)
        strength = w.sum(0 if directed and row.direction == "in" else 1)[int(row.node)]
        scale = (w.sum() - (not directed)) * (row.end_step - row.start_step)
        assert row.activity == pytest.approx(strength / np.sqrt(scale))


@pytest.mark.parametrize("method", ["tfm", "etfm"])
@pytest.mark.parametrize("seed", SEEDS)
def test_fitness_models_score_links_by_their_activities(write, partition, tmp_path, method, seed):
    events, activities = make_random_events(seed, rows=200), tmp_path / "activities.csv"
    options = [
        "--method",
        method,
        *["--partition", partition] * (method == "etfm"),
        "--activities",
        activities,
        "--all",
    ]
    result = run_command("backbone", write(events), *options)
    present, mean = build_tensor(events, False), np.zeros((NODE_COUNT, NODE_COUNT))
    for (start, stop), rows in read_table(activities).groupby(["start_step", "end_step"]):
        a = np.zeros(NODE_COUNT)
        a[rows.node.astype(int)] = rows.activity
        x = np.outer(a, a) * (1 - np.eye(NODE_COUNT))
        w = present[start:stop].sum(0)
        if w.max() < stop - start:
            np.testing.assert_allclose(((w - (stop - start) * x) / (1 - x)).sum(1), 0, atol=1e-8)
        mean += (stop - start) * x
    w = present.sum(0)
    p = stats.binom.sf(w - 1, len(present), mean / len(present)) if method == "tfm" else stats.poisson.sf(w - 1, mean)
    np.testing.assert_allclose(result.table.p_value, select_links(p, result.table), rtol=1e-9)
    assert result.summary["expected_events"] == pytest.approx(mean.sum() / 2)


def test_rhythm_agrees_with_a_dense_fixed_point(write):
    events = make_random_events(5, rows=150)
    present = build_tensor(events, False)
    strength, per_step = present.sum((0, 1)), present.sum((1, 2))
    a, rhythm = strength / strength.sum(), per_step / per_step.max()
    for iteration in range(4000):
        x = rhythm[:, None, None] * np.outer(a, a) * (1 - np.eye(NODE_COUNT))
        odds = (1 - present) * x / (1 - x)
        if iteration % 2:
            a *= (strength / odds.sum((0, 1)).clip(1e-300)) ** 0.05
        else:
            rhythm *= (per_step / odds.sum((1, 2)).clip(1e-300)) ** 0.05
    assert x.max() < 1
    table = run_command("backbone", write(events), "--method", "tfm-rhythm", "--all").table
    np.testing.assert_allclose(
        table.p_value, select_links(stats.poisson.sf(present.sum(0) - 1, x.sum(0)), table), rtol=1e-7
    )


def get_options(method, interval_count=3):
    return ["--method", method, "--all", *["--intervals", interval_count] * (method == "eadm-r")]


@pytest.mark.parametrize("method", BACKBONE_METHODS)
def test_results_ignore_row_order_names_and_time_offset(write, method):
    events = make_random_events(7)
    original = run_command("backbone", write(events), *get_options(method))
    shuffled = events.sample(frac=1, random_state=0).rename(columns={"source": "target", "target": "source"})
    shifted = run_command(
        "backbone", write(shuffled.assign(time=shuffled.time - 10**9)), *get_options(method), "--threads", 1
    )
    assert shifted.text == original.text
    names = {node: f"n{(5 * node) % NODE_COUNT}" for node in range(NODE_COUNT)}
    renamed = events.assign(source=events.source.map(names), target=events.target.map(names))
    actual = run_command("backbone", write(renamed), *get_options(method)).table
    p_by_link = {frozenset(row[:2]): row.p_value for row in actual.itertuples(index=False)}
    expected = [
        p_by_link[frozenset((names[int(row.source)], names[int(row.target)]))] for row in original.table.itertuples()
    ]
    np.testing.assert_allclose(original.table.p_value, expected, rtol=1e-7)


@pytest.mark.parametrize("method", BACKBONE_METHODS)
@pytest.mark.parametrize("rows", ["1,2,5", "1,2,5\n1,2,6\n2,1,9", "1,2,5\n3,4,5\n1,3,5"])
def test_tiny_network_has_valid_scores(write, method, rows):
    table = run_command("backbone", write(f"source,target,time\n{rows}\n"), *get_options(method, 1)).table
    assert table.p_value.between(0, 1).all()
    assert table.expected.between(1e-3, 3 + 1e-9).all()


@pytest.mark.parametrize("method", [name for name, method in BACKBONE_METHODS.items() if not method.is_binary])
def test_bipartite_equals_directed_with_disjoint_ids(write, method):
    events = make_random_events(2)
    events.loc[:20, "target"] = events.source[:21]
    directed = run_command(
        "backbone", write(events.assign(target=events.target + 100)), *get_options(method), "--directed"
    ).table
    bipartite = run_command("backbone", write(events), *get_options(method), "--bipartite").table
    if method == "calibrated":  # Its search for the number of tests starts from all pairs, which differ.
        np.testing.assert_allclose(bipartite.pop("p_adjusted"), directed.pop("p_adjusted"), rtol=0.15)
    pd.testing.assert_frame_equal(bipartite.assign(target=(bipartite.target.astype(int) + 100).astype(str)), directed)


@pytest.mark.parametrize("method", ["tfm", "tfm-rhythm", "etfm"])
def test_fitness_models_reject_direction_and_event_counts(write, method):
    for option in (["--directed"], ["--bipartite"], ["--count", "events"]):
        assert "eadm-bb" in capture_error_message("backbone", write(make_random_events(0)), "--method", method, *option)


def test_static_filters_sum_real_weights_and_need_no_time(write):
    links = write("source,target,weight\na,b,2.5\nb,a,5\na,c,0.5\na,d,2\n")
    for method in ("disparity", "polya"):
        first = run_command("backbone", links, "--method", method, "--all").table.iloc[0]
        assert (first.source, first.target, first.weight, first.p_value) == ("a", "b", 7.5, pytest.approx(0.25**2))
    first = run_command("backbone", links, "--method", "mlf", "--all").table.query("target == 'b'").iloc[0]
    assert first.p_value == pytest.approx(stats.beta.cdf(10 * 7.5 / 200, 7.5, 3.5))
    first = run_command("backbone", links, "--method", "polya", "--polya-a", 0.5, "--all").table.iloc[0]
    assert first.p_value == pytest.approx(stats.beta.sf(0.75, 2, 4))
    assert run_command("backbone", links, "--method", "threshold", "--threshold", 2).table.weight.tolist() == [7.5, 2]


def test_disparity_stays_finite_when_one_link_holds_nearly_everything(write):
    table = run_command("backbone", write("source,target,weight\na,b,1e10\na,c,1e-10\n"), "--method", "disparity").table
    assert table.log10_p.tolist() == [pytest.approx(-20)]


def test_counting_models_reject_real_weights(write):
    assert "whole numbers" in capture_error_message("backbone", write("i,j,t,w\n1,2,3,0.5\n"), "--count", "events")


@pytest.mark.parametrize(("max_weight", "intervals"), [(1, 4), (70_000, 4), (1, 70_000)])
def test_eadm_with_counts_and_intervals_past_16_bits(write, max_weight, intervals):
    """Under this memory limit the table of strengths has several blocks, and only some hold a max_weight count."""
    events = make_random_events(0, nodes=300, steps=70_000, rows=30_000).assign(weight=1)
    events.loc[len(events)] = 150, 151, 69_999, max_weight
    options = ["--method", "eadm", "--partition", "equal", "--intervals", intervals, "--count", "events", "--all"]
    table = run_command("backbone", write(events), *options, "--memory-limit", "1MB").table
    interval, strength = events.time * intervals // 70_000, sparse.csr_array((300, intervals))
    for end in (events.source, events.target):
        strength += sparse.csr_array((events.weight * 1.0, (end, interval)), strength.shape)
    mean = ((strength / np.maximum(strength.sum(axis=0) - 1, 1)) @ strength.T).toarray()
    assert table.expected.to_numpy() == pytest.approx(mean[table.source.astype(int), table.target.astype(int)])
