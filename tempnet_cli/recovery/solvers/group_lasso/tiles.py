"""Cells and entries in tiles of eight steps, one step per SIMD lane."""

from dataclasses import dataclass, replace

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.core.errors import format_option
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.simd import LANES, allocate_aligned_rows
from tempnet_cli.recovery.constraints.support import (
    StepChunk,
    concatenate_supports,
    encode_entries,
    split_into_step_chunks,
)
from tempnet_cli.recovery.problem import EdgeActivity, Problem
from tempnet_cli.runtime.workspace import Workspace

BYTES_PER_TILE, BYTES_PER_ROW = 60, 220


@dataclass(frozen=True)
class TileLayout:
    """A block is eight steps. A tile is a link in a block, and a row is a node in a block.

    Block b has the tiles from `offsets[b]` and the rows from `row_offsets[b]`; `endpoints` counts from its first row.
    """

    offsets: Ints
    link: Array
    endpoints: Array
    row_offsets: Ints
    row_keys: Ints
    node_count: int

    def scatter_to_rows(self, step: Array, node: Array, values: Floats) -> Floats:
        """Return the rows that hold `values` at the entries (`step`, `node`), each of which must have a row."""
        block, lane = np.divmod(step, LANES)
        rows = allocate_aligned_rows(len(self.row_keys))
        rows[np.searchsorted(self.row_keys, encode_entries(block, node, self.node_count)), lane] = values
        return rows

    def to_edge_activity(self, primal_scale: Floats, dual: Floats) -> EdgeActivity:
        """Return the non-zero values of `primal_scale` × max(u_i + u_j, 0), for the duals u."""
        size = LANES * np.count_nonzero(primal_scale[self.link]) + 1
        link, step, weight = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
        cell_count = _list_cells(
            self.offsets, self.link, self.endpoints, self.row_offsets, primal_scale, dual, link, step, weight
        )
        return EdgeActivity(link[:cell_count], step[:cell_count], weight[:cell_count])


def build_tiles(problem: Problem, include_incident: bool, workspace: Workspace) -> TileLayout:
    """Build the tiles whose two nodes are active in the block or, with `include_incident`, at least one."""
    keys = sort_unique(encode_entries(problem.step // LANES, problem.node, problem.node_count))
    blocks = np.arange(problem.step_count // LANES + 2)
    active_block, active_node = (index.astype(np.int32) for index in np.divmod(keys, problem.node_count))
    times, ones = blocks[:-1].astype(np.float64), np.ones(len(keys))
    chunks = split_into_step_chunks(replace(problem, times=times, step=active_block, node=active_node, activity=ones))
    max_tile_count = int(problem.degree[active_node].sum()) * include_incident
    required_bytes = BYTES_PER_TILE * max_tile_count + BYTES_PER_ROW * min(
        max_tile_count + len(active_node), problem.node_count * len(blocks)
    )
    remedy = format_option("penalty", 0) if include_incident else format_option("method", "lasso")
    workspace.require_memory(required_bytes, "sparse recovery", f"use {remedy}")
    tiles = concatenate_supports(
        list(
            workspace.map_local(
                StepChunk.find_incident_cells if include_incident else StepChunk.find_candidates, chunks
            )
        )
    )
    row_offsets = np.searchsorted(tiles.entry_step, blocks)
    endpoints = (tiles.endpoints - row_offsets[tiles.step, None]).astype(np.uint32)
    offsets = np.searchsorted(tiles.step, blocks)
    return TileLayout(
        offsets,
        tiles.link.view(np.uint32),
        endpoints,
        row_offsets,
        tiles.compute_entry_keys(problem.node_count),
        problem.node_count,
    )


@compile_kernel
def _list_cells(
    offsets: Ints, links: Array, endpoints: Array, row_offsets: Ints, primal_scale: Floats, duals: Floats,
    link: Codes, step: Codes, weight: Floats,
) -> int:  # fmt: skip
    cell_count = 0
    for block in range(len(offsets) - 1):
        dual = duals[row_offsets[block] :]
        for lane in range(LANES):
            for tile in range(offsets[block], offsets[block + 1]):
                value = primal_scale[links[tile]] * (dual[endpoints[tile, 0], lane] + dual[endpoints[tile, 1], lane])
                link[cell_count], step[cell_count], weight[cell_count] = links[tile], block * LANES + lane, value
                cell_count += value > 0
    return cell_count
