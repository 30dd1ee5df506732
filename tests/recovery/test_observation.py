"""Observation models and uncertainty of `learned`, on simulated events and on public data."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import logistic
from support import needs_data

from calibration import examples
from calibration import recovery_robustness as robustness
from calibration.recovery_robustness import compute_average_precision, compute_calibration_error, solve_problem
from tempnet_cli import InputError, Workspace
from tempnet_cli.recovery.learned import solver
from tempnet_cli.recovery.learned.belief_propagation import BeliefPropagation
from tempnet_cli.recovery.learned.noise import NoiseModel
from tempnet_cli.recovery.observation import drop_probable_zeros, estimate_laplace_scale
from tempnet_cli.recovery.pipeline import RecoveryPipeline


@pytest.fixture(scope="module")
def clean():
    """Bursts on the links of a sparse network, with lognormal rates. The training simulator is not used."""
    generator = np.random.default_rng(0)
    source = generator.integers(60, size=200)
    target, rate = (source + generator.integers(1, 12, 200)) % 60, generator.lognormal(0, 1, 200)
    link, step = generator.choice(200, 2000, p=rate / rate.sum()), generator.integers(80, size=2000)
    burst_size = generator.geometric(0.25, 2000)
    return examples.build_example(*(np.repeat(values, burst_size) for values in (source[link], target[link], step)))


def degrade(example, input_name):
    return robustness.INPUTS[input_name](example, np.random.default_rng(1))


@pytest.mark.parametrize("input_name", robustness.INPUTS)
def test_auto_selects_observation_model_and_reports_honest_uncertainty(clean, input_name):
    example = degrade(clean, input_name)
    cells, summary = solve_problem(example.problem)
    truth, is_clean = example.get_truth(cells), input_name == "clean"
    assert summary["observation"] == {"clean": "exact", "on/off": "binary"}.get(input_name, "noisy")
    assert cells.exact.any() == is_clean == (summary["inexact_reason"] is None)
    assert (cells.weight[cells.exact] == truth[cells.exact]).all()
    assert (cells.probability[cells.exact] == 1).all()
    assert ((cells.lower <= cells.weight) & (cells.weight <= cells.upper)).all()
    assert np.mean((cells.lower <= truth) & (truth <= cells.upper)) >= 0.88
    # Additive noise hides how common single events are, so probabilities then rest on the training distribution.
    max_error = 0.1 if input_name in ("Laplace noise, scale 1", "10% background") else 0.06
    assert compute_calibration_error(cells.probability, truth > 0) < max_error
    # The negative control: the same probabilities on other cells.
    assert compute_calibration_error(np.sort(cells.probability), truth > 0) > 0.1
    assert summary["expected_pearson"] == pytest.approx(example.compute_pearson(cells, cells.weight), abs=0.07)


@pytest.mark.parametrize("input_name", ["20% noise", "20% of links missing"])
def test_noisy_model_beats_exact_model_on_imperfect_input(clean, input_name):
    example = degrade(clean, input_name)
    noisy, exact = (solve_problem(example.problem, observation=name)[0] for name in ("noisy", "exact"))
    assert example.compute_pearson(noisy, noisy.weight) > example.compute_pearson(exact, exact.weight) + 0.01
    assert not exact.exact.any()


@pytest.mark.parametrize("sd", [0, 0.05, 0.2])
def test_relative_noise_is_estimated(clean, sd):
    example = examples.add_relative_noise(clean, np.random.default_rng(1), sd)
    assert solve_problem(example.problem, observation="noisy")[1]["relative_noise"] == pytest.approx(
        sd, rel=0.2, abs=0.01
    )


def test_activity_of_missing_links_stays_unplaced(clean):
    example = degrade(clean, "20% of links missing")
    missing_share = 1 - example.true_weight[example.true_keys & 0xFFFFFFFF < example.problem.link_count].sum() / (
        example.true_weight.sum()
    )
    assert solve_problem(example.problem)[1]["unplaced_share"] == pytest.approx(missing_share, abs=0.05)


def test_dense_network_has_exact_cells_only_if_asserted():
    """A leaf's cell is determined, but the dense core could absorb the activity of any missing link."""
    source, target = np.tile(np.triu_indices(20, 1), 3)
    example = examples.build_example(np.append(source, 0), np.append(target, 20), np.zeros(len(source) + 1, int))
    cells, summary = solve_problem(example.problem)
    assert "missing unnoticed" in summary["inexact_reason"] and not cells.exact.any()
    assert solve_problem(example.problem, observation="exact")[0].exact.sum() == 1


def test_laplace_scale_is_estimated_and_pure_noise_is_dropped(clean):
    problem = examples.add_laplace_noise(clean, np.random.default_rng(1), 2).problem
    assert estimate_laplace_scale(problem.activity) == pytest.approx(2, rel=0.1)
    noise = problem.select_entries(problem.activity < 0)
    noise.activity[::2] *= -1
    noise.activity[1::2] *= 1.5
    assert len(drop_probable_zeros(noise, 2).activity) < 10


def test_belief_propagation_with_likelihood_is_exact_on_a_tree():
    """Two cells on a path of three entries, against enumeration."""
    problem = examples.build_example(np.array([0, 1]), np.array([1, 2]), np.array([0, 0])).problem
    observed, prior = np.array([1.3, 3.6, 2.2]), 0.6 ** np.arange(10)
    with Workspace() as workspace:
        support = solver.build_model(problem, "noisy", workspace).support
        noise = NoiseModel(support, observed, laplace_scale=0.2, is_continuous=True)
        beliefs = BeliefPropagation(support.endpoints, support.entry_step, noise.max_count, np.zeros(3), True)
        beliefs.prior[:] = np.concatenate([prior[: int(limit) + 1] for limit in beliefs.max_value])
        noise.set_likelihood(beliefs, 0.0)
        for _ in range(30):
            beliefs.propagate(workspace)
    values = np.array(list(product(range(10), repeat=2)))
    sums = values @ [[1, 1, 0], [0, 1, 1]]
    scale = np.hypot(noise.relative_sd * sums, noise.additive_sd) * np.sqrt(3) / np.pi + 0.01
    joint = (logistic.pdf(observed, sums, scale) * (sums <= noise.max_count)).prod(axis=1) * prior[values].prod(axis=1)
    mean = np.average(values, 0, joint)
    expected = np.average(values > 0, 0, joint), mean, np.average((values - mean) ** 2, 0, joint)
    assert np.array(beliefs.compute_moments()) == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("method", ["learned", "sparse"])
def test_memory_limit_is_checked_before_any_cell_is_stored(monkeypatch, method):
    source, target = np.tile(np.triu_indices(150, 1), 2)
    problem = examples.build_example(source, target, np.arange(len(source)) % 2).problem
    monkeypatch.setattr(Workspace, "map", None)
    with Workspace(memory_limit="251MB") as workspace, pytest.raises(InputError, match=f"{method} recovery needs"):
        RecoveryPipeline(problem, workspace, method)


@needs_data
def test_accuracy_on_six_public_cases():
    scores = {name: [] for name in ("learned", "totals", "sparse", "lasso", "least-norm")}
    for case in robustness.CASES.values():
        for name, values in scores.items():
            example = examples.build_example(*robustness.load_events(*case), totals=name == "totals")
            cells = solve_problem(example.problem, "learned" if name == "totals" else name)[0]
            values.append(example.compute_pearson(cells, cells.weight))
            if cells.exact is not None:
                assert (cells.weight == example.get_truth(cells))[cells.exact].all()
    learned, totals, sparse, *others = map(np.array, scores.values())
    assert (np.mean([sparse, learned, totals], axis=1) >= [0.61, 0.764, 0.85]).all()
    assert (learned >= np.max([sparse, *others], axis=0) - 0.02).all()


@needs_data
def test_binary_model_beats_ones_as_counts_on_public_data():
    example = robustness.make_example("High school", "on/off")
    binary, counts = (solve_problem(example.problem, observation=name)[0] for name in ("auto", "exact"))
    assert compute_average_precision(example, binary) > 1.1 * compute_average_precision(example, counts)
