"""Random mobility systems: trips between stations, by a gravity model with daily cycles.

Each purpose of travel has its own origins, destinations, daily profile and group size. Some trips return later.
Every rate and shape is drawn anew for each system.
"""

import numpy as np

from calibration.simulate import draw_delays, draw_log_uniform


def simulate_trips(generator):
    """Return the source, target and step of each trip."""
    node_count, step_count = int(draw_log_uniform(generator, 10, 70)), int(draw_log_uniform(generator, 40, 900))
    trip_count = np.clip(node_count * step_count * draw_log_uniform(generator, 0.15, 3), 500, 30_000)
    district = np.minimum(generator.geometric(generator.uniform(0.3, 1), node_count), 4)
    position = generator.normal(size=(node_count, 2)) + draw_log_uniform(generator, 0.5, 8) * district[:, None]
    distance = np.linalg.norm(position[:, None] - position, axis=2)
    size = generator.lognormal(0, generator.uniform(0.3, 1.1), node_count)
    period = generator.choice([4, 8, 12, 24, 48])
    shares = generator.dirichlet(np.full(generator.integers(1, 5), 2.0))
    purposes = [_draw_purpose(generator, distance, size, period, step_count, trip_count * share) for share in shares]
    source, target, time = map(np.concatenate, zip(*purposes, strict=True))
    is_inside = time < step_count
    return source[is_inside], target[is_inside], time[is_inside].astype(int)


def _draw_purpose(generator, distance, size, period, step_count, trip_count):
    node_count = len(size)
    origin, destination = size * generator.lognormal(0, generator.uniform(0, 1), (2, node_count))
    pair_effect = generator.normal(0, generator.uniform(0.1, 0.8), distance.shape)
    symmetric_share = generator.uniform(0.3, 1)
    rate = np.exp(pair_effect + symmetric_share * pair_effect.T - generator.uniform(0.2, 2) * distance)
    rate *= np.tanh(distance / draw_log_uniform(generator, 0.05, 2))  # Short distances are walked.
    rate += np.eye(node_count) * rate.mean() * draw_log_uniform(generator, 0.05, 8) * (generator.random() < 0.7)
    rate *= origin[:, None] * destination
    time = np.arange(step_count)
    profile = np.exp(generator.uniform(0.5, 4) * np.sin(2 * np.pi * time / period + generator.uniform(0, 3)))
    profile *= np.where(time // period % 7 < 5, 1, draw_log_uniform(generator, 0.1, 3))
    profile *= generator.lognormal(0, generator.uniform(0, 0.4), step_count)
    extra_riders, return_share = draw_log_uniform(generator, 0.02, 1), generator.uniform(0, 0.9)
    group_count = int(trip_count / (1 + extra_riders) / (1 + return_share)) + 1
    source, target = np.divmod(generator.choice(rate.size, group_count, p=rate.ravel() / rate.sum()), node_count)
    start = generator.choice(step_count, group_count, p=profile / profile.sum()) + generator.random(group_count)
    returns = np.flatnonzero(generator.random(group_count) < return_share)
    stay = period * generator.uniform(0, 0.4) + draw_delays(generator, period / 30, len(returns))
    riders = generator.geometric(1 / (1 + extra_riders), group_count)
    columns = (source, target[returns]), (target, source[returns]), (start, start[returns] + stay)
    return [np.repeat(np.concatenate(column), np.append(riders, riders[returns])) for column in columns]
