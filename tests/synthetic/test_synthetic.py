"""The generator, and the methods' accuracy on its planted links."""

import numpy as np
import pytest
from support import capture_error_message, run_command

from tempnet_cli import (
    InputError,
    Reading,
    Recipe,
    Workspace,
    compare_backbones,
    compare_synthetic,
    find_backbone,
    scan_resolutions,
    synthesize,
)
from tempnet_cli.synthetic.activity_driven import draw_contacts, iterate_activities


def run_study(methods, repeats, reading=None, **recipe):
    return (
        compare_synthetic(Recipe(**recipe), methods, repeats=repeats, reading=reading).to_pandas().set_index("method")
    )


def test_contact_probability_is_the_product_of_activities():
    activity, steps = np.array([1, 0.9, 0.55, 0.3, 0.26, 0.05, 0.011]), 200_000
    step, pair = np.hstack(list(draw_contacts(activity, steps, np.random.default_rng(0), Workspace())))
    assert len(np.unique(pair * steps + step)) == len(pair)
    counts, probability = np.bincount(pair, minlength=49).reshape(7, 7), np.triu(np.outer(activity, activity), 1)
    assert (np.abs(counts - steps * probability) <= 4 * np.sqrt(steps * probability * (1 - probability))).all()


def test_activities_follow_the_power_law_and_equation_19():
    activities = iterate_activities(Recipe(nodes=200_000, min_activity=0.01), np.random.default_rng(0))
    first, second = next(activities), next(activities)
    assert (first > 0.1).mean() == pytest.approx((0.1**-1.1 - 1) / (0.01**-1.1 - 1), rel=0.03)
    assert np.polyfit(first, second, 1)[0] == pytest.approx(0.4, abs=0.01)
    shuffled = iterate_activities(Recipe(shuffle_activities=True), np.random.default_rng(0))
    first, second = next(shuffled), next(shuffled)
    assert sorted(first) == sorted(second)
    assert (first != second).any()


def test_planted_links_have_extra_events_at_the_preponderance():
    network = synthesize(Recipe(nodes=60, min_activity=1e-3, backbone_fraction=0.1, preponderance=0.2))
    weights = network.to_pandas().groupby(["source", "target"]).size()
    truth = network.to_pandas("truth")
    assert len(truth) == round(0.1 * len(weights))
    assert weights[list(map(tuple, truth.to_numpy()))].median() == pytest.approx(1000, rel=0.03)


def test_contact_durations_have_the_requested_mean():
    events = synthesize(Recipe(nodes=300, min_activity=0.002, backbone_fraction=0, mean_duration=3)).to_pandas()
    is_start = events.groupby(["source", "target"]).time.diff() != 1
    assert len(events) / is_start.sum() == pytest.approx(3, rel=0.05)


def test_synthesize_does_not_depend_on_the_chunk_size():
    recipe = Recipe(nodes=60, steps=1500, intervals=2, min_activity=0.1, backbone_fraction=0.5, mean_duration=2)
    expected = synthesize(recipe)
    with Workspace(memory_limit="1MB") as workspace:
        result = synthesize(recipe, workspace=workspace)
        assert len(list(result.parts())) > 5
        assert [result.to_arrow(name) for name in result.names] == [expected.to_arrow(name) for name in result.names]
        assert result.summary == expected.summary


@pytest.mark.parametrize(
    ("options", "message"),
    [({"nodes": 2.5}, "nodes=2.5 must be an integer"), ({"steps": 5}, "intervals=10 must be an integer from 1 to 5")],
)
def test_synthesize_names_an_invalid_option(options, message):
    with pytest.raises(InputError, match=message):
        synthesize(**options)


def test_synth_cost_depends_on_event_count_not_pair_count():
    summary = run_command(
        "synth", "--nodes", 200_000, "--steps", 10**7, "--intervals", 2, "--min-activity", 1e-8, "--preponderance", 0
    ).summary
    assert 100 < summary["events"] < 10**5
    assert "--memory-limit" in capture_error_message("synth", "--nodes", 10**6, "--memory-limit", "1GB")


@pytest.mark.parametrize(
    ("preponderance", "precision", "recall"),
    [
        (0.025, [0.483, 0.510, 0.490, 0.991], [0.991, 0.984, 0.986, 0.999]),
        (0.01, [0.365, 0.379, 0.361, 0.987], [0.617, 0.584, 0.594, 0.602]),
    ],
)
def test_precision_and_recall_match_table_1(preponderance, precision, recall):
    table = run_study(["svn", "tfm", "eadm-1", "eadm-bb"], 100, preponderance=preponderance)
    np.testing.assert_allclose(table.precision, precision, atol=0.04)
    np.testing.assert_allclose(table.recall, recall, atol=0.04)


def test_eadm_nodes_is_accurate_with_shuffled_activities():
    table = run_study(["eadm-bb", "eadm-nodes"], 20, shuffle_activities=True)
    assert table.precision["eadm-bb"] < 0.25
    assert min(table.precision["eadm-nodes"], table.recall["eadm-nodes"]) >= 0.98


def test_eadm_nodes_matches_eadm_bb_on_sparse_networks():
    table = run_study(["eadm-bb", "eadm-nodes"], 100, intervals=20, min_activity=1 / 250, preponderance=0.002)
    difference = table.loc["eadm-nodes"] - table.loc["eadm-bb"]
    assert min(difference.precision, difference.recall) > -0.02


def test_counting_episodes_removes_false_links_of_long_contacts():
    null = {"backbone_fraction": 0, "mean_duration": 3}
    assert run_study(["eadm-bb"], 2, **null).false_links.item() > 20
    assert run_study(["eadm-bb"], 20, Reading(count="episodes"), **null).networks_with_false_links.item() <= 1


@pytest.mark.parametrize("duration", [1, 4, 15])
def test_recommended_resolution_has_nearly_the_best_f1(duration):
    parameters = {"min_activity": 0.003 * duration**0.5, "preponderance": 0.0006 * duration, "backbone_fraction": 0.02}
    f1_losses = []
    for seed in range(4):
        network = synthesize(Recipe(steps=40_000, intervals=5, mean_duration=duration, **parameters), seed=seed)
        scan = scan_resolutions(network.to_arrow(), method="eadm-bb").to_pandas()
        backbones = [
            find_backbone(network.to_arrow(), "eadm-bb", reading=Reading(resolution=resolution)).to_arrow()
            for resolution in scan.resolution
        ]
        f1 = compare_backbones(backbones, truth=network.to_arrow("truth")).to_pandas().f1
        f1_losses.append(f1.max() - f1[scan.recommended].item())
        assert f1.iloc[-1] < 0.7
        assert duration == 1 or f1.iloc[0] < 0.7
    assert np.mean(f1_losses) < 0.03
