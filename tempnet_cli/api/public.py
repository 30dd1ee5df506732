"""The names that `tempnet_cli` exports."""

from tempnet_cli.api.aggregate import aggregate_events
from tempnet_cli.api.audit import audit_release
from tempnet_cli.api.backbone import find_backbone
from tempnet_cli.api.compare_activities import compare_activities
from tempnet_cli.api.compare_backbones import compare_backbones
from tempnet_cli.api.compare_methods import compare_methods
from tempnet_cli.api.compare_synthetic import compare_synthetic
from tempnet_cli.api.partition import find_partition
from tempnet_cli.api.recover import recover_edges
from tempnet_cli.api.resolution import scan_resolutions
from tempnet_cli.api.result import Result
from tempnet_cli.api.surrogate import make_surrogate
from tempnet_cli.api.synth import synthesize
from tempnet_cli.api.triads import find_triads
from tempnet_cli.backbone.options import Significance
from tempnet_cli.core.errors import ConvergenceError, InputError, TempnetError
from tempnet_cli.events.options import Reading
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.synthetic.recipe import Recipe

__all__ = [
    "ConvergenceError", "InputError", "Reading", "Recipe", "Result", "Significance", "TempnetError", "Workspace",
    "aggregate_events", "audit_release", "compare_activities", "compare_backbones", "compare_methods",
    "compare_synthetic", "find_backbone", "find_partition", "find_triads", "make_surrogate", "recover_edges",
    "scan_resolutions", "synthesize",
]  # fmt: skip
