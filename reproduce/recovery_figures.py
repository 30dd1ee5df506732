"""Figures 3 to 5 of Bagrow & Lehmann (2021), a row for each case. Usage: FIGURE CASE_DIRECTORY..."""

import sys
from pathlib import Path

import pandas as pd

from tempnet_cli import compare_activities
from tempnet_cli.plots.style import COLOURS, apply_style, create_figure, save_figure

ALPHAS = [0.01, 0.025, 0.05, 0.125, 0.25, 0.5]
figure_path, *cases = map(Path, sys.argv[1:])
with apply_style():
    figure, panels = create_figure(3 * len(cases), 2.0)
    for row, case in enumerate(cases):
        tie_axes, auc_axes, error_axes = panels[3 * row : 3 * row + 3]
        for method, color in zip(("least-norm", "sparse", "learned"), COLOURS, strict=False):
            marker_style = {"s": 3, "color": color, "alpha": 0.4, "linewidths": 0}
            tie_axes.scatter(
                pd.read_csv(case / "network.csv").weight,
                pd.read_csv(case / f"{method}-ties.csv").weight,
                **marker_style,
            )
            files = case / "edge_activity.csv", case / f"{method}.parquet"
            scores = [compare_activities(*files, alpha=alpha).to_pandas().backbone_auc.item() for alpha in ALPHAS]
            auc_axes.plot(ALPHAS, pd.Series(scores, dtype=float), ".-", color=color, label=method)
            steps = pd.read_csv(case / f"{method}-steps.csv")
            error_axes.scatter(steps.active_node_fraction, steps.relative_error, **marker_style | {"s": 8})
        tie_axes.set(xscale="log", yscale="log", ylim=(0.1, None), xlabel="Tie strength", ylabel="Estimate")
        auc_axes.set(
            xscale="log", ylim=(0.5, 1), xlabel="Backbone α", ylabel="ROC area", title=case.name.replace("_", ", ")
        )
        error_axes.set(xlabel="Active node fraction", ylabel="Relative error")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper right", ncols=3)
with figure_path.open("wb") as file:
    save_figure(figure, file, ".png")
