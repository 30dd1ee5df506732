"""Iterative proportional fitting, and the projection of an estimate onto the node sums."""

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum
from tempnet_cli.core.array_types import Array, Codes, Floats
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.flow import augment_flow
from tempnet_cli.recovery.constraints.support import Support

# A cell is dropped below this share of the minimum of its nodes' activities and one event.
MIN_CELL_SHARE = 0.01


def fit_proportionally(constraints: Codes, total: Floats, weight: Floats, iteration_count: int = 30) -> None:
    """Scale `weight` in place toward each constraint's `total`. `constraints[cell]` lists a cell's constraints."""
    _run_fitting(
        np.ascontiguousarray(constraints).view(np.uint32), total, weight, iteration_count, np.empty(len(total))
    )


def project_onto_node_sums(support: Support, weight: Floats, event_size: float) -> Floats:
    """Drop negligible cells, fit the rest proportionally, and restore the node sums."""
    activity, endpoints = support.activity, support.endpoints
    kept = weight >= MIN_CELL_SHARE * np.minimum(compute_endpoint_minimum(endpoints, activity), event_size)
    values, result = weight[kept], np.zeros(len(weight))
    fit_proportionally(endpoints[kept], activity, values)
    result[kept] = values
    return restore_node_sums(support, result)


def restore_node_sums(support: Support, weight: Floats) -> Floats:
    """Scale down any excess, then add the deficit along augmenting paths, through non-zero cells first."""
    activity, endpoints, used = support.activity, support.endpoints, weight > 0
    excess = np.maximum(support.compute_node_sums(weight) / np.maximum(activity, 1e-300), 1)
    result = weight / np.maximum(excess[endpoints[:, 0]], excess[endpoints[:, 1]])
    result[used] = augment_flow(support.select_cells(used), result[used])
    result = augment_flow(support, result)
    result[result < 1e-12 * compute_endpoint_minimum(endpoints, activity)] = 0
    return result


@compile_kernel
def _run_fitting(constraints: Array, total: Floats, weight: Floats, iteration_count: int, ratio: Floats) -> None:
    """Multiply each cell by the geometric mean of the scale factors of its two or three constraints."""
    has_third = constraints.shape[1] == 3
    for _ in range(iteration_count):
        for constraint in range(len(total)):
            ratio[constraint] = 0.0
        for cell in range(len(weight)):
            ratio[constraints[cell, 0]] += weight[cell]
            ratio[constraints[cell, 1]] += weight[cell]
            if has_third:
                ratio[constraints[cell, 2]] += weight[cell]
        for constraint in range(len(total)):
            if ratio[constraint] > 0:
                scale_factor = min(total[constraint] / ratio[constraint], 1e6)
                ratio[constraint] = np.cbrt(scale_factor) if has_third else np.sqrt(scale_factor)
        for cell in range(len(weight)):
            weight[cell] = weight[cell] * ratio[constraints[cell, 0]] * ratio[constraints[cell, 1]]
            if has_third:
                weight[cell] *= ratio[constraints[cell, 2]]
