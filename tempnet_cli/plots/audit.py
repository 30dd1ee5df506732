"""The scores of an audit, as a grid of resolutions and noise scales."""

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from tempnet_cli.comparison.options import CONFIDENT_PROBABILITY
from tempnet_cli.plots.style import GREY, create_figure, format_label

_TITLES = {
    "pearson": "Pearson r with the truth",
    "recall": f"Recall at probability ≥ {CONFIDENT_PROBABILITY}",
    "precision": f"Precision at probability ≥ {CONFIDENT_PROBABILITY}",
}


def plot_audit(table: pa.Table, noise_count: int) -> Figure:
    """Draw an annotated heat map of each score. `table` has `noise_count` consecutive rows per resolution."""
    columns = table.to_pydict()
    resolutions, scales = columns["resolution"][::noise_count], columns["noise"][:noise_count]
    figure, panels = create_figure(len(_TITLES), min(1.5 + 0.35 * len(resolutions), 9))
    for axes, (name, title) in zip(panels, _TITLES.items(), strict=True):
        scores = np.array(columns[name], float).reshape(-1, noise_count)
        image = axes.imshow(scores, "OrRd", vmin=0, vmax=1, aspect="auto")
        for (row, column), score in np.ndenumerate(scores):
            text, color = ("–", GREY) if np.isnan(score) else (f"{score:.2f}", "white" if score > 0.65 else "black")
            axes.text(column, row, text, color=color, ha="center", va="center", fontsize=min(8, 40 / noise_count))
        axes.set_xticks(range(noise_count), [f"{scale:g}" for scale in scales])
        axes.set_yticks(range(len(resolutions)), map(format_label, resolutions), parse_math=False)
        axes.set_title(title, fontsize=9)
        axes.set(xlabel="Laplace noise scale", ylabel="Resolution")
        axes.spines[:].set_visible(True)
        axes.label_outer()
    figure.colorbar(image, ax=panels, label="Higher discloses more", aspect=15)
    return figure
