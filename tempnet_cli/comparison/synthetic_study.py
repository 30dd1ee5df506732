"""Precision and recall of backbone methods, averaged over generated networks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from tempnet_cli.arrays.arrow import build_table, to_numpy
from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.backbone.options import Significance
from tempnet_cli.backbone.pipeline import BackbonePipeline
from tempnet_cli.backbone.registry import BACKBONE_METHODS, DEFAULT_METHOD
from tempnet_cli.comparison.link_sets import compute_accuracy
from tempnet_cli.core.array_types import Floats
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Reading
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.activity_driven import generate_network
from tempnet_cli.synthetic.recipe import Recipe

_GUESSED_INTERVALS = "guessed_intervals"
_Metrics = dict[str, float]


def run_study(
    recipe: Recipe,
    methods: Sequence[str],
    seeds: range,
    vary: tuple[str, Sequence[float]] | None,
    significance: Significance,
    reading: Reading,
    workspace: Workspace,
) -> list[Summary]:
    """Return a row per varied value and method."""
    name, values = vary or ("", [0])
    variants = [_vary_parameter(recipe, significance, name, value) for value in values]
    # One network per thread: many small jobs in parallel are faster than one job split finely.
    create_workspace = partial(Workspace, 1, workspace.memory_limit // workspace.threads, workspace.temp_dir)
    rows: list[Summary] = []
    for value, variant in zip(values, variants, strict=True):
        trials = workspace.map(partial(_run_trial, *variant, methods, reading, create_workspace), seeds, "networks")
        for method, metrics in zip(methods, zip(*trials, strict=True), strict=True):
            rows.append(({name: value} if vary else {}) | {"method": method} | _average_metrics(metrics))
    return rows


def _vary_parameter(recipe: Recipe, significance: Significance, name: str, value: float) -> tuple[Recipe, Significance]:
    names = [*(field.name for field in fields(Recipe) if field.type is not bool), _GUESSED_INTERVALS]
    if name and name not in names:
        raise InputError(f"{format_option('vary', name)} is not one of {', '.join(names)}.")
    if name == _GUESSED_INTERVALS:
        return recipe, replace(significance, intervals=int(value))
    change: dict[str, Any] = {name: int(value) if name in ("nodes", "steps", "intervals") else value} if name else {}
    return replace(recipe, **change), significance


def _run_trial(
    recipe: Recipe,
    significance: Significance,
    methods: Sequence[str],
    reading: Reading,
    create_workspace: Callable[[], Workspace],
    seed: int,
) -> list[_Metrics]:
    with create_workspace() as workspace:
        generated = generate_network(recipe, seed, workspace)
        source, target = (nodes.astype(np.int64) for nodes in decode_pairs(generated.pair, recipe.nodes))
        events = EventSet.from_arrays(source, target, generated.step, workspace.store)
        node_ids = to_numpy(events.ids.cast("int64"), np.int64)
        planted = encode_pairs(*np.searchsorted(node_ids, decode_pairs(generated.planted, recipe.nodes)))
        reading = replace(reading, resolution=reading.resolution or 1, origin=0)
        significance = replace(significance, intervals=significance.intervals or recipe.intervals)
        networks, metrics = {}, []
        for name in methods:
            partition = significance.partition
            if partition is None and name != DEFAULT_METHOD and "partition" in BACKBONE_METHODS[name].parameters:
                partition = build_table({"start_time": generated.starts})
            pipeline = BackbonePipeline(name, replace(significance, partition=partition), seed, reading, workspace)
            if (count := pipeline.select_count(events)) not in networks:
                networks[count] = pipeline.build_network(events, reuse=True)
            backbone = pipeline.run(networks[count])
            fit = {"intervals": len(backbone.starts), "error": backbone.compute_relative_error()}
            metrics.append(compute_accuracy(backbone.encode_links(), planted) | fit)
        return metrics


def _average_metrics(trials: Sequence[_Metrics]) -> _Metrics:
    """Average each metric over the networks in which it is defined, with the half-widths of 95% intervals."""

    def select_defined(metric: str) -> Floats:
        return np.array([trial[metric] for trial in trials if not math.isnan(trial[metric])])

    def compute_mean(metric: str) -> float:
        return float(values.mean()) if len(values := select_defined(metric)) else math.nan

    row = {}
    for metric in ("precision", "recall"):
        values = select_defined(metric)
        row[metric] = compute_mean(metric)
        row[f"{metric}_margin"] = 1.96 * values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    false_links = select_defined("size") - select_defined("correct")
    return row | {
        "false_links": float(false_links.mean()),
        "networks_with_false_links": int(np.count_nonzero(false_links)),
        "mean_intervals": compute_mean("intervals"),
        "relative_error": compute_mean("error"),
    }
