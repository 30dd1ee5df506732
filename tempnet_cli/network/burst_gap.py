"""Estimate the gap: how far apart a link's events must be to be separate evidence that it persists.

The gap is the longest lag at which an autocorrelation curve is significantly above its level at long lags.
"""

import math

import numpy as np

from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.autocorrelation import Autocorrelation, measure_autocorrelation
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_sample import sample_nodes

# Dependence that fades gradually counts as a burst up to this share of a typical node's presence.
_MAX_GRADUAL_SHARE = 0.01
# Contacts last if a link's share at the shortest lag exceeds that at 4 to 6 times the lag by this factor.
_PERSISTENCE_RATIO = 1.25
# Bursts reach as far as the repeat ratio exceeds its plateau by this factor.
_REPEAT_RATIO = 1.5
# Conversations exist if a link's share falls by the first factor within the maximum lag. They reach as far as it
# exceeds its plateau by the second.
_ONSET_RATIO, _LINK_SHARE_RATIO = 2.0, 3.0
# A fall of the repeat ratio by this factor within two octaves is abrupt.
_DROP_RATIO = 2.0


def estimate_burst_gap(network: Network, episode_gap: int) -> int:
    """Return the gap in steps: 0 without bursts, and otherwise at least `episode_gap`, so that episodes merge."""
    sample = sample_nodes(network)
    by_step = measure_autocorrelation(sample, network, episode_gap)
    share, reference = by_step.link_share, by_step.link_share.mean[3:5]
    has_lasting_contacts = len(reference) and share.lower_bound[0] > _PERSISTENCE_RATIO * reference.max()
    with np.errstate(divide="ignore", invalid="ignore"):
        if not (has_lasting_contacts or _find_decay_lag(by_step) or _find_drop_lag(by_step)):
            return 0
        by_episode = measure_autocorrelation(sample.select_rows(sample.elapsed > episode_gap), network, episode_gap)
        gap = max(_find_decay_lag(by_episode), _find_drop_lag(by_episode))
        # Lasting contacts alone need no more than merged episodes. If those are bursty too, the curves by step also
        # count, since they depend less on the resolution.
        return max(round(gap and max(gap, _find_decay_lag(by_step))), episode_gap)


def _find_decay_lag(curves: Autocorrelation) -> float:
    """Return the lag, in steps, at which the dependence between a link's events comes near its plateau; or 0."""
    max_lag, share = _MAX_GRADUAL_SHARE * curves.presence, curves.link_share
    is_short, is_long = curves.lag < max_lag, curves.lag >= min(4 * max_lag, curves.lag[-1])
    ratio, ratio_lower_bound = _compute_repeat_ratio(curves)
    lag = _find_last_crossing(curves.lag, ratio_lower_bound / (_REPEAT_RATIO * _compute_median_or_zero(ratio[is_long])))
    # That ratio misses conversations, in which both nodes are active because of the link.
    if (share.lower_bound[is_short] > _ONSET_RATIO * _compute_median_or_zero(share.mean[~is_short][:3])).any():
        plateau = _compute_median_or_zero(share.mean[is_long])
        lag = max(lag, _find_last_crossing(curves.lag, share.lower_bound / (_LINK_SHARE_RATIO * plateau)))
    return min(lag, max_lag)


def _find_drop_lag(curves: Autocorrelation) -> float:
    """Return the last lag at which a level that has held for two octaves drops within the next two; or 0.

    Such an abrupt end shows sessions of a characteristic length, such as lessons, even beyond `_MAX_GRADUAL_SHARE`.
    """
    ratio, ratio_lower_bound = _compute_repeat_ratio(curves)
    drops = [
        np.fmin.reduce([*ratio[max(index - 4, 0) : index], ratio_lower_bound[index]])
        / np.fmax.reduce(ratio[index + 4 : index + 7])
        for index in range(len(ratio) - 4)
    ]
    return _find_last_crossing(curves.lag, np.array(drops) / _DROP_RATIO)


def _compute_repeat_ratio(curves: Autocorrelation) -> tuple[Floats, Floats]:
    """Return observed over expected repeats of a partner, and its lower bound. Changes of activity do not affect it."""
    return curves.same_partner.mean / curves.node_share.mean, curves.same_partner.lower_bound / curves.node_share.mean


def _find_last_crossing(lag: Ints, values: Floats) -> float:
    """Return the geometric centre of the lag window in which `values` falls to 1 for the last time, or 0."""
    above = np.flatnonzero(values > 1)
    if not len(above):
        return 0.0
    index = above[-1]
    following = np.append(values, 1.0)[index + 1]
    fraction = (1 - 1 / values[index]) / (1 - np.fmax(following, 0) / values[index])
    return float(math.sqrt(2) * np.interp(index + fraction, np.arange(len(lag)), lag))


def _compute_median_or_zero(values: Floats) -> float:
    defined = np.sort(values[~np.isnan(values)])
    return float(defined[len(defined) // 2]) if len(defined) else 0.0
