"""Small tables of scores, as bars or as lines."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from tempnet_cli.plots.style import COLOURS, GREY, create_figure, format_label

_FRACTION_COLUMNS = ("jaccard", "overlap", "precision", "recall")
_TITLES = {"f1": "F1", "jaccard": "Jaccard index"}


def plot_bars(names: Sequence[str], scores: pa.Table) -> Figure:
    """Draw a group of bars for each row, and a bar for each column. Scores run from 0 to 1."""
    figure, (axes,) = create_figure(1, min(1.2 + 0.2 * len(names) * scores.num_columns, 30))
    height = 0.8 / scores.num_columns
    for index, (column, values) in enumerate(scores.to_pydict().items()):
        positions = np.arange(len(names)) + (index + 0.5) * height - 0.4
        label = _TITLES.get(column, column.capitalize())
        bars = axes.barh(positions, [value or 0 for value in values], height, color=COLOURS[index], label=label)
        axes.bar_label(
            bars,
            ["undefined" if value is None else f"{value:.2f}" for value in values],
            padding=2,
            fontsize=7,
        )
    tick_labels = ["\n".join(map(format_label, name.split("\n"))) for name in names]
    axes.set_yticks(range(len(names)), tick_labels, parse_math=False)
    axes.set(xlim=(0, 1.06), ylim=(len(names) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=scores.num_columns)
    return figure


def plot_lines(table: pa.Table, along: str, panels: Mapping[str, str], marked: str | None = None) -> Figure:
    """Plot each column of `panels` against the column `along`, with a line for each method."""
    figure, all_axes = create_figure(len(panels), 2.7)
    rows = table.to_pylist()
    ticks = list(dict.fromkeys(row[along] for row in rows))
    methods = list(dict.fromkeys(row.get("method") for row in rows))
    for axes, (column, title) in zip(all_axes, panels.items(), strict=True):
        for method, color, marker in zip(methods, cycle(COLOURS), cycle("osD^vPX*"), strict=False):
            method_rows = [row for row in rows if row.get("method") == method]
            x, y = (
                [ticks.index(row[along]) for row in method_rows],
                np.array([row[column] for row in method_rows], float),
            )
            style = {"color": color, "marker": marker, "markersize": 4, "linewidth": 1, "fillstyle": "none"}
            axes.plot(x, y, label=method, clip_on=False, **style)
            if f"{column}_margin" in table.column_names:
                margin = np.array([row[f"{column}_margin"] for row in method_rows], float)
                axes.fill_between(x, y - margin, y + margin, color=color, alpha=0.15, linewidth=0)
        names = [tick if isinstance(tick, str) else f"{tick:g}" for tick in ticks]
        tick_stride = -(-len(ticks) // 10)
        axes.set_xticks(
            range(0, len(ticks), tick_stride),
            names[::tick_stride],
            rotation=60 if len(ticks) > 5 else 0,
            parse_math=False,
        )
        axes.set(xlabel=along.replace("_", " ").capitalize(), ylabel=title)
        axes.set_ylim(0, 1.03 if column.endswith(_FRACTION_COLUMNS) else None)
        if marked is not None:
            axes.axvline(ticks.index(marked), color=GREY, linewidth=4, zorder=0, label=f"Recommended: {marked}")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=min(len(methods), 6))
    return figure
