"""Activity as heat maps."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from tempnet_cli.plots.downsampling import DownsampledMatrix
from tempnet_cli.plots.style import create_figure


def plot_heat_maps(matrices: Mapping[str, DownsampledMatrix], one_scale: bool = False) -> Figure:
    """With `one_scale`, all maps use the color scale of the first. Cells that are not positive are white."""
    figure, panels = create_figure(len(matrices))
    first = next(iter(matrices.values()))
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        scale_values = (first if one_scale else matrix).means
        high = scale_values.max() if scale_values.max() > 0 else 1.0
        low = float(np.clip(scale_values.min(initial=high, where=scale_values > 0), high / 1e4, high / 10))
        image = axes.imshow(
            np.ma.masked_less_equal(matrix.means, 0), "YlGnBu", LogNorm(low / 8, high),
            aspect="auto", interpolation="nearest", extent=(0, matrix.step_count, matrix.row_count, 0),
        )  # fmt: skip
        axes.set(title=title, xlabel="Step", ylabel=f"{matrix.row_name}, busiest first")
        axes.spines[:].set_visible(True)
        if not one_scale or axes is panels[-1]:
            figure.colorbar(image, ax=axes, label="Mean per step", aspect=30)
    return figure
