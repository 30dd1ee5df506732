"""The hyperparameters of the prior. `make calibrate` checks them on data outside the benchmark."""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    # The shape of an average cell's prior, and its growth with the share of cells in use.
    shape: float = 0.45
    density: float = 0.75
    # How much faster than 1 / x the prior's tail falls.
    tail: float = 0.2
    # A link's own steps are pooled with this many average ones.
    pooling: float = 10.0
    # The exponents of a link's neighborhood overlap and of its nodes' events per link, in its base rate.
    overlap: float = 0.73
    volume: float = -0.4
    # The extra weight of a link's adjacent steps, and the log factor for being a candidate in them.
    adjacent: float = 0.93
    continuity: float = 0.72
    # The exponent of the odds multiplier of a link that is probably zero in all other steps.
    unused: float = 1.4
    # At this many candidates a node, belief propagation and proportional fitting count equally.
    crowding: float = 25.0
    # The factor on an unobserved partner's prior mean. Below 1, it lets that mean decay unless the data need it.
    unobserved: float = 0.5
