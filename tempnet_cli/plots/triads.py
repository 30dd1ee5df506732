"""Observed against expected encounters of all trios, beside the most significant ones by name."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.backbone.triads.pipeline import Triads
from tempnet_cli.plots.style import GREY, RED, create_figure, format_labels

_MAX_NAMED_TRIOS, _PIXELS = 15, 400


def plot_triads(triads: Triads) -> Figure:
    figure, (left, right) = create_figure(2, 3.7)
    _draw_counts(left, triads)
    _draw_ranking(right, triads)
    return figure


def _draw_counts(axes: Any, triads: Triads) -> None:
    is_significant = np.zeros(len(triads.expected), np.bool_)
    is_significant[triads.significant_trios] = True
    points = np.column_stack([triads.expected, triads.trios.encounter_count])
    for rows, color, name in ((~is_significant, GREY, "Other trios"), (is_significant, RED, "Significant")):
        # Points closer than a pixel are drawn once.
        shown = np.unique(np.round(np.log10(points[rows]) * _PIXELS / 10), axis=0, return_index=True)[1]
        label = f"{name} ({np.count_nonzero(rows):,})"
        axes.scatter(*points[rows][shown].T, 8, color, linewidths=0, rasterized=True, label=label)
    axes.set(xlabel="Expected encounters", ylabel="Observed encounters")
    if len(points):
        axes.set_xscale("log")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, handletextpad=0, columnspacing=0.8)


def _draw_ranking(axes: Any, triads: Triads) -> None:
    rows = triads.significant_trios[:_MAX_NAMED_TRIOS]
    if not len(rows):
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No trio is significant", ha="center", transform=axes.transAxes)
        return
    names = format_labels(triads.network.events.ids.take(to_arrow(triads.trios.nodes[rows].ravel())).to_pylist(), 10)
    positions = np.arange(len(rows))
    axes.barh(positions, triads.trios.encounter_count[rows], 0.6, color=RED)
    axes.set_yticks(positions, [", ".join(names[3 * k : 3 * k + 3]) for k in positions], fontsize=7, parse_math=False)
    axes.set(xlabel="Observed encounters", title="Most significant trios", ylim=(max(len(rows), 5) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
