"""Events over time, with the intervals."""

import numpy as np
from matplotlib.figure import Figure

from tempnet_cli.core.array_types import Ints
from tempnet_cli.network.time_grid import TimeGrid
from tempnet_cli.network.timeline import Timeline
from tempnet_cli.plots.style import GREY, RED, create_figure, mark_dates

MAX_BARS = 1200
MAX_MARKED_BOUNDARIES = 100


def plot_timeline(
    timeline: Timeline, starts: Ints, resolution: str, origin: str, grid: TimeGrid | None = None
) -> Figure:
    """With a `grid` of dates and no steps dropped, the axis shows those dates."""
    figure, (axes,) = create_figure(1, 2.9)
    width = -(-timeline.step_count // MAX_BARS)
    bar_starts = np.arange(0, timeline.step_count, width)
    observed = "Observed" if width == 1 else f"Observed, mean of {width:,} steps"
    heights = timeline.count_events(bar_starts) / timeline.compute_lengths(bar_starts)
    axes.stairs(heights, timeline.get_edges(bar_starts), fill=True, color=GREY, label=observed)
    rates, has_few_intervals = (
        timeline.count_events(starts) / timeline.compute_lengths(starts),
        len(starts) <= MAX_MARKED_BOUNDARIES,
    )
    edges, label = timeline.get_edges(starts), f"Rate in each of {len(starts):,} intervals"
    axes.plot(
        edges,
        np.append(rates, rates[-1]),
        drawstyle="steps-post",
        color=RED,
        linewidth=1.2 if has_few_intervals else 0.5,
        label=label,
    )
    if has_few_intervals:
        axes.vlines(starts[1:], 0, 1, transform=axes.get_xaxis_transform(), color="black", linewidth=0.3, alpha=0.3)
    # A brief burst would otherwise flatten everything else.
    y_limit = 1.05 * max(heights.max(), min(rates.max(), 2 * heights.max()))
    step_label = "Non-empty step" if timeline.drops_empty else "Step"
    axes.set(
        xlim=(0, timeline.step_count),
        ylim=(0, y_limit),
        xlabel=f"{step_label} (length {resolution}, from {origin})",
        ylabel="Events per step",
    )
    if grid and grid.axis.style.dates and not timeline.drops_empty:
        mark_dates(axes, grid.compute_start_times(bar_starts), bar_starts)
    figure.legend(loc="outside upper right", ncols=2)
    return figure
