"""A node-link drawing of some links of a network."""

import zlib
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.plots.layout import compute_spring_layout
from tempnet_cli.plots.style import BLUE, COLOURS, GREY, RED, format_label, format_labels

MAX_DRAWN_NODES, MAX_DRAWN_LINKS, MAX_LABELLED_NODES = 500, 5000, 60
# With more values than this, numbers get a color scale and the rarest categories share a color.
MAX_CATEGORIES = 12


def draw_network(axes: Any, network: Network, links: Ints, colors: "pa.Array | None") -> None:
    """Draw `links`, with widths that grow with their weights. `colors` has a value for each node."""
    axes.set_axis_off()
    if not len(links):
        axes.text(0.5, 0.5, "The backbone is empty", ha="center", transform=axes.transAxes)
        return
    endpoints = np.column_stack([network.source[links], network.target[links]]).astype(np.int64)
    drawn = _select_drawn_links(endpoints)
    nodes = sort_unique(endpoints[drawn].ravel())
    endpoints, names = np.searchsorted(nodes, endpoints[drawn]), network.events.ids.take(to_arrow(nodes)).to_pylist()
    positions = compute_spring_layout(np.array([zlib.crc32(name.encode()) for name in names]), endpoints)
    is_small, weight = len(nodes) <= MAX_LABELLED_NODES, network.weight[links[drawn]]
    widths = (0.15 + 0.85 * weight / weight.max()) * (2.0 if is_small else 1.0)
    style: dict[str, Any] = {"color": RED if colors is None else "#777777", "alpha": 0.6, "zorder": 1}
    axes.add_collection(LineCollection(list(positions[endpoints]), linewidths=widths, **style))
    if network.directed:
        source, target = positions[endpoints].transpose(1, 0, 2)
        direction = (target - source) / np.maximum(np.hypot(*(target - source).T), 1e-9)[:, None]
        size = 0.07 if is_small else 0.035  # Inches. Only the arrowhead is drawn, before the target.
        axes.quiver(
            *(0.3 * source + 0.7 * target).T, *direction.T, pivot="middle", angles="xy", units="inches", scale=1 / size,
            scale_units="inches", width=size / 5, headlength=5, headaxislength=4.5, headwidth=4, **style,
        )  # fmt: skip
    _draw_nodes(axes, positions, 18 if is_small else 7, None if colors is None else colors.take(to_arrow(nodes)))
    if is_small:
        for label, point in zip(format_labels(names, 14), positions, strict=True):
            axes.annotate(label, point, (2, 2), textcoords="offset points", fontsize=6, parse_math=False)
    axes.set(
        aspect="equal", title="Backbone" if len(drawn) == len(links) else f"Part of the backbone: {len(drawn):,} links"
    )


def _draw_nodes(axes: Any, positions: Floats, size: float, colors: "pa.Array | None") -> None:
    style = {"s": size, "linewidths": 0, "zorder": 2}
    if colors is None:
        axes.scatter(*positions.T, color=BLUE, **style)
        return
    values = colors.to_pylist()
    categories = [value for value, _ in Counter(value for value in values if value is not None).most_common()]
    is_colored = np.array([value is not None for value in values])
    if len(categories) > MAX_CATEGORIES and not pa.types.is_string(colors.type):
        points = axes.scatter(*positions[is_colored].T, c=colors.drop_null().to_pylist(), **style)
        axes.figure.colorbar(points, ax=axes, shrink=0.6)
        categories = []
    elif categories:
        categories = sorted(categories[:MAX_CATEGORIES])
        is_colored = np.array([value in categories for value in values])
    palette = COLOURS if len(categories) <= len(COLOURS) else colormaps["tab20"](np.r_[0:14:2, 16, 18, 1:14:2])
    handles = [
        axes.scatter(*positions[[value == category for value in values]].T, color=color, **style)
        for category, color in zip(categories, palette, strict=False)
    ]
    if not is_colored.all():
        handles.append(axes.scatter(*positions[~is_colored].T, color=GREY, **style))
    labels = [format_label(category, 12) for category in categories] + ["other"] * (not is_colored.all())
    if handles:
        layout = {"ncols": 6, "fontsize": 7, "handletextpad": 0, "columnspacing": 0.5, "markerscale": 1.5}
        for text in axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), **layout).texts:
            text.set_parse_math(False)


def _select_drawn_links(endpoints: Ints) -> Ints:
    """Limit a large backbone to its largest components, in order of distance from each one's highest-degree node."""
    degree, is_drawn = np.bincount(endpoints.ravel()), np.ones(len(endpoints), np.bool_)
    if np.count_nonzero(degree) > MAX_DRAWN_NODES:
        graph = csr_matrix((np.ones(len(endpoints)), (endpoints[:, 0], endpoints[:, 1])), (len(degree), len(degree)))
        component = connected_components(graph, directed=False)[1]
        by_degree = np.argsort(-degree, kind="stable")
        hubs = by_degree[np.unique(component[by_degree], return_index=True)[1]]
        distance = dijkstra(graph, directed=False, indices=hubs, min_only=True)
        shown = np.lexsort((distance, component, -np.bincount(component)[component]))[:MAX_DRAWN_NODES]
        is_drawn[:] = np.isin(endpoints, shown).all(axis=1)
    return np.flatnonzero(is_drawn)[:MAX_DRAWN_LINKS]
