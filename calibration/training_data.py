"""The distribution of simulated problems that each corrector is trained on."""

from calibration import examples
from calibration.simulate import draw_log_uniform, simulate_events
from calibration.simulate_trips import simulate_trips
from tempnet_cli.recovery.learned.solver import build_model

# For each kind of corrector: the share of mobility systems, and the share of the others that is directed.
TRIP_SHARES = {"exact": 0, "directed": 0.55, "noisy": 0.05, "binary": 0.04}
DIRECTED_SHARES = {"exact": 0, "directed": 1, "noisy": 0.15, "binary": 0.15}


def simulate_example(generator, kind, workspace):
    """Return an example that is neither trivial nor large, and its model."""
    has_trips = generator.random() < TRIP_SHARES[kind]
    while True:
        events = simulate_trips(generator) if has_trips else simulate_events(generator)
        directed = has_trips or generator.random() < DIRECTED_SHARES[kind]
        totals = generator.random() < (0.35 if directed else 0.15)
        example = examples.build_example(*events, totals=totals, directed=directed)
        if kind in ("noisy", "binary"):
            example = add_imperfections(example, generator) if kind == "noisy" else examples.make_binary(example)
        elif generator.random() < 0.08 and not totals:
            example = examples.randomize_weights(example, generator)
        if not example.problem.link_count:
            continue
        model = build_model(example.problem, "exact" if kind == "directed" else kind, workspace)
        cell_count, max_cell_count = len(model.support.link), draw_log_uniform(generator, 8000, 80_000)
        min_cell_count = max(500, generator.uniform(0.7, 3) * len(model.problem.node))
        if min_cell_count < cell_count < max_cell_count * (1 + has_trips):
            return example, model


def add_imperfections(example, generator):
    has_missing_links, has_background, has_laplace_noise = generator.random(3) < [0.45, 0.15, 0.35]
    rounded = generator.random() < 0.5
    if has_missing_links:
        example = examples.remove_links(example, generator, generator.uniform(0, 0.35))
    if has_background:
        example = examples.add_background(example, generator, draw_log_uniform(generator, 0.01, 0.4))
    if has_laplace_noise:
        scale, on_zeros = draw_log_uniform(generator, 0.2, 25), generator.random() < 0.7
        return examples.add_laplace_noise(example, generator, scale, rounded=rounded, on_zeros=on_zeros)
    if not (has_missing_links or has_background) or generator.random() < 0.25:
        return examples.add_relative_noise(example, generator, generator.uniform(0.02, 0.35), rounded=rounded)
    return example
