"""Random social systems, from people in a room to a mailing list, on which the corrector is trained.

A host meets guests, chosen among those who are present by ties that drift. A message links the host to each guest, and
a gathering links the guests too. Meetings recur, and each contact is a burst of events. Every rate and shape is drawn
anew for each system.
"""

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets, concatenate_ranges, expand_row_indices

MAX_GUESTS, MAX_GATHERING_SIZE = 100, 8


def simulate_events(generator):
    """The source, target and step of each event."""
    node_count, step_count = int(draw_log_uniform(generator, 12, 1200)), int(draw_log_uniform(generator, 6, 300))
    meeting_count = int(np.clip(node_count * step_count * draw_log_uniform(generator, 0.03, 4), 150, 6000))
    activity, presence = (
        generator.lognormal(0, generator.uniform(0.2, 1.8), node_count),
        draw_presence(generator, node_count, step_count),
    )
    probability = (presence * activity).ravel()
    step, host = np.divmod(
        generator.choice(len(probability), meeting_count, p=probability / probability.sum()), node_count
    )
    log_popularity = generator.uniform(0, 1.1) * np.log(activity) + generator.normal(
        0, generator.uniform(0, 0.8), node_count
    )
    log_weight = (
        draw_log_affinity(generator, node_count, host, step)
        + (log_popularity + generator.uniform(0.4, 1) * np.log(presence)).astype("f4")[step]
    )
    source, target, meeting, guests = draw_contacts(generator, host, log_weight)
    occasion, contact, time = draw_recurrences(generator, meeting, step + generator.random(meeting_count))
    source, target, guests, first = source[contact], target[contact], guests[contact], step[meeting[contact]]
    # A meeting recurs with most of the same pairs, if they are present again.
    event_step = np.minimum(time.astype(int), step_count - 1)
    present = np.minimum(*(presence[event_step, node] / presence[first, node] for node in (source, target)))
    kept = generator.random(len(event_step)) < min(generator.uniform(0.5, 1.3), 1) * present ** generator.uniform(
        0, 0.7
    )
    intensity = generator.lognormal(0, generator.uniform(0, 0.7), (node_count, node_count))
    length = intensity[source, target] * intensity[target, source] / guests ** max(generator.uniform(-0.5, 1.5), 0)
    contact, repeat_index = repeat_indices(
        (kept | (event_step == first)) * draw_burst_sizes(generator, occasion, length)
    )
    source, target, time = source[contact], target[contact], time[contact]
    if generator.random() < 0.4:  # A sensor reports a pair once at each tick, for as long as the contact lasts.
        ticks = int(draw_log_uniform(generator, 5, 400))
        tick = (np.minimum(time, step_count) * ticks).astype(int) + repeat_index
        pair = np.minimum(source, target) * node_count + np.maximum(source, target)
        distinct = np.unique(tick * node_count**2 + pair, return_index=True)[1]
        source, target, time = source[distinct], target[distinct], tick[distinct] / ticks
        repeat_index = repeat_index[distinct]
    else:
        time += (repeat_index > 0) * draw_delays(generator, draw_log_uniform(generator, 0.003, 0.5), len(time))
    # The first event of a contact goes from the host to the guest, and later ones may be replies.
    is_reply = (repeat_index > 0) & (generator.random(len(time)) < generator.uniform(0, 0.8))
    source, target = np.where(is_reply, target, source), np.where(is_reply, source, target)
    is_inside = time < step_count
    return source[is_inside], target[is_inside], time[is_inside].astype(int)


def draw_presence(generator, node_count, step_count):
    """Return each node's rate multiplier in each step: its lifetime, its spells of presence, and a daily cycle."""
    time = np.arange(step_count)[:, None]
    # The nodes of a cohort share their lifetime.
    cohort = np.arange(node_count) // (1 if generator.random() < 0.7 else generator.integers(2, 6))
    lifetime = (
        step_count
        * draw_log_uniform(generator, 0.02, 10)
        * generator.lognormal(0, generator.uniform(0.1, 1.5), node_count)
    )
    age = (abs(time - generator.uniform(0, step_count, node_count)) / lifetime)[:, cohort]
    presence = np.exp(-np.minimum(age ** generator.choice([1, 4]), 50))
    for _ in range(2):
        spell = (time / draw_log_uniform(generator, 1, 30) + generator.random(node_count)).astype(int)
        level = generator.gamma(draw_log_uniform(generator, 0.4, 50), size=(spell.max() + 1, node_count))
        presence *= np.take_along_axis(level, spell, axis=0)
    rhythm = np.exp(generator.uniform(0, 2.5) * np.sin(time * 2 * np.pi / draw_log_uniform(generator, 3, 100)))
    return presence * rhythm * generator.lognormal(0, generator.uniform(0, 0.6), (step_count, 1)) + 1e-30


def draw_log_affinity(generator, node_count, host, step):
    """Return each host's log affinity for each node in its step, from random pair effects, groups and distance."""

    def draw_pair_effects():
        values = generator.standard_normal((node_count, node_count), "f4")
        return ((values + values.T) * 0.7)[host]

    repeat_index = (step / draw_log_uniform(generator, 0.5, 60)).astype("f4")[:, None]
    affinity = generator.uniform(0, 1) ** 1.5 * 2.8 * draw_pair_effects()
    affinity += (
        max(generator.uniform(-0.7, 2), 0)
        * 1.4
        * np.sin(repeat_index * (1 + draw_pair_effects() / 3) + 9 * draw_pair_effects())
    )
    for _ in range(2):
        group = np.arange(node_count) // int(draw_log_uniform(generator, 2, 80))
        affinity += (group[host, None] == group) * np.float32(max(generator.uniform(-4, 5), 0))
    walk_step, distance_decay = draw_log_uniform(generator, 0.003, 1), max(generator.uniform(-3, 4), 0)
    for _ in range(2):
        walk = generator.normal(0, walk_step, (step.max() + 1, node_count)).cumsum(axis=0) + generator.uniform(
            0, 7, node_count
        )
        position = np.sin(walk).astype("f4")
        affinity -= distance_decay * abs(position[step] - position[step, host, None])
    affinity[np.arange(len(host)), host] = -np.inf
    return affinity


def draw_contacts(generator, host, log_weight):
    """The two nodes of each contact, its meeting, and how many guests that has."""
    meeting_count, node_count = log_weight.shape
    mixing = min(generator.uniform(0.2, 1.2), 1) * (generator.random() < 0.5)
    max_guest_count = min(node_count - 1, MAX_GATHERING_SIZE if mixing else MAX_GUESTS)
    log_weight = np.log(generator.standard_exponential(log_weight.shape, "f4") + 1e-30) - log_weight
    nearest = np.argpartition(log_weight, max_guest_count - 1, axis=1)[:, :max_guest_count]
    order = np.take_along_axis(log_weight, nearest, axis=1).argsort(axis=1)
    members = np.column_stack([host, np.take_along_axis(nearest, order, axis=1)])
    host_scale = generator.lognormal(0, generator.uniform(0, 1.2), node_count)
    guests = 1 + draw_heavy_tailed_counts(generator, draw_log_uniform(generator, 0.01, 2.5) * host_scale[host])
    first, second = (
        np.triu_indices(max_guest_count + 1, 1)
        if mixing
        else (np.zeros(max_guest_count, int), np.arange(1, max_guest_count + 1))
    )
    met = (second <= guests[:, None]) & ((first == 0) | (generator.random((meeting_count, len(first))) < mixing))
    meeting, pair = np.nonzero(met)
    return members[meeting, first[pair]], members[meeting, second[pair]], meeting, guests[meeting]


def draw_recurrences(generator, meeting, time):
    """Each time that a contact's meeting is held: a number for the occasion, the contact, and the time."""
    occasions = 1 + draw_heavy_tailed_counts(generator, np.full(len(time), draw_log_uniform(generator, 0.01, 1.5)))
    firsts = np.cumsum(occasions) - occasions
    delay = draw_delays(generator, draw_log_uniform(generator, 0.1, 10), occasions.sum())
    delay[firsts] = 0
    contact, repeat_index = repeat_indices(occasions[meeting])
    occasion = firsts[meeting[contact]] + repeat_index
    return occasion, contact, time[meeting[contact]] + delay[occasion]


def draw_burst_sizes(generator, occasion, length):
    """The events in each contact. The pairs of one occasion share its length, exactly or loosely."""
    occasions, scale = occasion.max() + 1, draw_log_uniform(generator, 0.01, 8)
    if generator.random() < 0.2:
        return 1 + draw_heavy_tailed_counts(generator, np.full(occasions, scale))[occasion]
    return 1 + draw_heavy_tailed_counts(
        generator, scale * length * generator.lognormal(0, generator.uniform(0, 1.2), occasions)[occasion]
    )


def draw_log_uniform(generator, low, high):
    return float(np.exp(generator.uniform(np.log(low), np.log(high))))


def draw_heavy_tailed_counts(generator, mean):
    """Whole numbers from 0, with about these means and a long tail."""
    spread = generator.uniform(0.4, 1.8)
    return generator.poisson(np.minimum(mean * generator.lognormal(-(spread**2) / 2, spread, len(mean)), 500))


def draw_delays(generator, scale, size):
    return scale * generator.lognormal(0, generator.uniform(0.8, 2.2), size)


def repeat_indices(counts):
    """Return each index repeated by its count, and the number of each repeat."""
    return expand_row_indices(compute_offsets(counts)), concatenate_ranges(np.zeros_like(counts), counts)
