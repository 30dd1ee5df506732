"""Observed against expected weight, beside a drawing of the backbone."""

from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.plots.network import draw_network
from tempnet_cli.plots.style import BLUE, GREY, RED, create_figure

_PIXELS = 400


def plot_backbone(
    network: Network, expected: Floats, backbone: Ints, ties: Ints, colors: "pa.Array | None" = None
) -> Figure:
    """`ties` are the backbone's links with a positive sign. `colors` has a value for each node."""
    figure, (left, right) = create_figure(2, 3.7)
    _draw_weights(left, expected, network.weight, backbone, ties)
    draw_network(right, network, ties, colors)
    return figure


def _draw_weights(axes: Any, expected: Floats, weight: Floats, backbone: Ints, ties: Ints) -> None:
    is_other = np.ones(len(weight), np.bool_)
    is_other[backbone] = False
    series = [(np.flatnonzero(is_other), GREY, "Other links"), (ties, RED, "Backbone")]
    series += [(np.setdiff1d(backbone, ties), BLUE, "Avoided")] * (len(ties) < len(backbone))
    # A pair that never met is drawn at half the smallest weight.
    points = np.log10(np.maximum([expected, np.maximum(weight, weight[weight > 0].min() / 2)], 1e-300))
    low, high = points.min(axis=1), points.max(axis=1)
    pixel = ((points.T - low) / np.maximum(high - low, 1e-9) * (_PIXELS - 1)).astype(np.int64) @ [_PIXELS, 1]
    for links, color, name in series:
        # Draw at most one link per pixel.
        shown = np.full(_PIXELS**2, -1)
        shown[pixel[links]] = links
        x, y = 10 ** points[:, shown[shown >= 0]]
        size = 10 if len(weight) < 2000 else 3
        axes.scatter(x, y, size, color, linewidths=0, rasterized=True, label=f"{name} ({len(links):,})")
    axes.set(xscale="log", yscale="log", xlabel="Expected weight", ylabel="Observed weight")
    margin = np.maximum((1 - (high - low)) / 2, 0.1)  # At least a decade, so that there are ticks.
    axes.set(xlim=10 ** np.array([low[0] - margin[0], high[0] + margin[0]]))
    axes.set(ylim=10 ** np.array([low[1] - margin[1], high[1] + margin[1]]))
    for axis, decades in zip((axes.xaxis, axes.yaxis), high - low, strict=True):
        axis.set_minor_formatter(NullFormatter())
        if decades < 2:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
    diagonal = 10 ** np.array([low.min() - 1, high.max() + 1])
    axes.plot(diagonal, diagonal, color="black", linewidth=0.6, linestyle="--")
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=2,
        markerscale=2,
        borderpad=0,
        handletextpad=0,
        columnspacing=0.8,
    )
