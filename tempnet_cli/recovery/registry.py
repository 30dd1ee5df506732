"""The recovery methods. Each is a function `estimate_edge_activity(problem, workspace, **parameters)`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.registry import Method, Registry, reject_unused_options

if TYPE_CHECKING:
    from tempnet_cli.recovery.problem import Solution

Observation = Literal["auto", "exact", "noisy", "binary"]
Solver = Callable[..., "Solution"]


@dataclass(frozen=True)
class RecoveryMethod(Method[Solver]):
    # The columns of its result after `weight`: optional fields of `EdgeActivity`.
    extra_columns: tuple[str, ...] = ()
    # Whether its result has a row for every link in every step.
    is_dense: bool = False
    # Whether it reads the network's weights, if there are any, without `totals`.
    starts_from_weights: bool = False


def _load_learned() -> Solver:
    from tempnet_cli.recovery.learned.solver import estimate_edge_activity

    return estimate_edge_activity


def _load_group_lasso() -> Solver:
    from tempnet_cli.recovery.solvers.group_lasso.solver import estimate_edge_activity

    return estimate_edge_activity


def _load_lasso() -> Solver:
    from tempnet_cli.recovery.solvers.lasso import estimate_edge_activity

    return estimate_edge_activity


def _load_ipf() -> Solver:
    from tempnet_cli.recovery.solvers.ipf import estimate_edge_activity

    return estimate_edge_activity


def _load_least_norm() -> Solver:
    from tempnet_cli.recovery.solvers.least_norm import estimate_edge_activity

    return estimate_edge_activity


RECOVERY_METHODS = Registry(
    "recovery",
    {
        "learned": RecoveryMethod(
            _load_learned,
            "posterior means under a prior from each link's other steps, with a neural correction",
            ("totals", "observation"),
            extra_columns=("exact", "probability", "lower", "upper"),
        ),
        "sparse": RecoveryMethod(_load_group_lasso, "least squares with a group penalty on each link", ("penalty",)),
        "lasso": RecoveryMethod(_load_lasso, "least squares with an L1 penalty on each cell", ("penalty",)),
        "least-norm": RecoveryMethod(_load_least_norm, "the pseudoinverse; dense, and can be negative", is_dense=True),
        "ipf": RecoveryMethod(_load_ipf, "iterative proportional fitting", ("totals",), starts_from_weights=True),
    },
)


def validate_options(method: str, penalty: float | None, totals: bool, observation: Observation) -> None:
    given = {"penalty": penalty, "totals": totals, "observation": None if observation == "auto" else observation}
    reject_unused_options(format_option("method", method), given, RECOVERY_METHODS[method].parameters)
    if observation not in get_args(Observation):
        choices = ", ".join(get_args(Observation))
        raise InputError(f"{format_option('observation', observation)} is not an observation model. Use {choices}.")
    if penalty is not None and not (isinstance(penalty, int | float) and 0 <= penalty < float("inf")):
        raise InputError(f"{format_option('penalty', penalty)} must be 'bic' or a finite number, 0 or more.")
