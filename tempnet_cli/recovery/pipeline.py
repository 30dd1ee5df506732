"""Solve a recovery problem, and accumulate the diagnostics of its solution."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.recovery.diagnostics import Diagnostics
from tempnet_cli.recovery.problem import EdgeActivity, Problem
from tempnet_cli.recovery.registry import RECOVERY_METHODS, Observation
from tempnet_cli.runtime.workspace import Workspace

MAX_DENSE_CELLS = 2_000_000_000


class RecoveryPipeline:
    """The solution of `problem` by `method`. A `penalty` of None is chosen by BIC.

    A solution that is not a list is streamed, so each further iteration over it solves the problem again.
    """

    def __init__(
        self,
        problem: Problem,
        workspace: Workspace,
        method: str = "learned",
        *,
        penalty: float | None = None,
        observation: Observation = "auto",
    ) -> None:
        entry = RECOVERY_METHODS[method]
        cell_count = problem.link_count * len(problem.nonempty_steps)
        if entry.is_dense and cell_count > MAX_DENSE_CELLS:
            raise InputError(
                f"{format_option('method', method)} would write {cell_count:,} rows, above the limit of "
                f"{MAX_DENSE_CELLS:,}. Use 'learned' or 'sparse', whose results are sparse."
            )
        given = {"penalty": penalty, "observation": observation}
        parameters = {name: value for name, value in given.items() if name in entry.parameters}
        self._solve = partial(entry.load(), problem, workspace, **parameters)
        self._solution, self._is_consumed = self._solve(), False
        self.problem, self.method = self._solution.problem or problem, method
        self._diagnostics: Diagnostics | None = None

    def iterate_blocks(self) -> Iterator[EdgeActivity]:
        """Yield the solution in chunks of whole steps."""
        if self._is_consumed:
            self._solution = self._solve()
        self._is_consumed = not isinstance(self._solution.blocks, list)
        diagnostics = Diagnostics(self.problem)
        for block in self._solution.blocks:
            if self._diagnostics is None:
                diagnostics.add_block(block)
            yield block
        self._diagnostics = self._diagnostics or diagnostics

    @property
    def diagnostics(self) -> Diagnostics:
        if self._diagnostics is None:
            deque(self.iterate_blocks(), maxlen=0)
        assert self._diagnostics is not None
        return self._diagnostics

    def build_summary(self) -> Summary:
        problem, measures = self.problem, self.diagnostics.compute_summary()
        node_count = problem.node_count // (1 + problem.is_directed)
        return {
            "nodes": node_count,
            "links": problem.link_count,
            "steps": problem.step_count,
            "events": measures["activity"] / 2,
            "method": self.method,
            "links_per_node": problem.link_count / node_count,
            "directed": problem.is_directed,
            "totals": None if problem.totals is None else float(problem.totals.sum()),
            **self._solution.details,
            **measures,
        }
