"""The backbone's size in each window, and the number of windows in which its links are significant."""

from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tempnet_cli.arrays.arrow import combine_chunks, to_numpy
from tempnet_cli.backbone.windows import WindowedBackbone
from tempnet_cli.plots.style import BLUE, RED, create_figure
from tempnet_cli.times.calendar import to_local_time


def plot_persistence(backbone: WindowedBackbone) -> Figure:
    figure, (left, right) = create_figure(2)
    _draw_sizes(left, backbone)
    column = backbone.build_persistence_table(all_links=False)["windows_significant"]
    link_counts = np.bincount(to_numpy(combine_chunks(column), np.int64), minlength=2)[1:]
    right.bar(np.flatnonzero(link_counts) + 1, link_counts[link_counts > 0], color=BLUE)
    right.set(xlabel="Windows in which a link is significant", ylabel="Links", xlim=(0.3, len(link_counts) + 0.7))
    for axis in (left.yaxis, right.xaxis, right.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    return figure


def _draw_sizes(axes: Any, backbone: WindowedBackbone) -> None:
    axis, ties = backbone.events.axis, backbone.collect_pairs("ties")
    sizes, repeat_counts = np.zeros((2, len(backbone.bounds)))
    is_seen = np.zeros(len(ties), np.bool_)
    for result in backbone.results:
        rows = np.searchsorted(ties, result.pairs.read("ties"))
        sizes[result.index], repeat_counts[result.index] = len(rows), is_seen[rows].sum()
        is_seen[rows] = True
    # A window's bar reaches the next window's start, so that overlapping windows stay visible.
    times = [start for start, _ in backbone.bounds] + [backbone.bounds[-1][1]]
    if len(times) > 2:
        times[-1] = min(times[-1], 2 * times[-2] - times[-3])
    edges: list[Any]
    if axis.style.dates:
        if axis.style.is_monthly:
            edges = [np.datetime64(int(time), "M") for time in times]
        else:
            edges = [to_local_time(time, axis.timezone).replace(tzinfo=None) for time in times]
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        edges = [float(axis.format_time(time)) for time in times]
        axes.locator_params("x", nbins=5)
    for heights, color, label in ((sizes, RED, "New"), (repeat_counts, BLUE, "In an earlier window too")):
        axes.fill_between(edges, np.append(heights, 0), step="post", color=color, linewidth=0, label=label)
    zone = f"\n({axis.timezone})" if axis.timezone else ""
    axes.set(xlabel=f"Window start{zone}", ylabel="Backbone links", ylim=(0, 1.05 * max(sizes.max(), 1)))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, handlelength=1, columnspacing=1)
