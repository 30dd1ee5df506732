"""The layers import in one direction, and every function is named with a verb."""

import ast
import re
from importlib.util import resolve_name
from itertools import pairwise

import pytest

from benchmarks.paths import ROOT

PACKAGE = ROOT / "tempnet_cli"
# Each entry may import only from itself and the entries before it.
IO_STAGES = "options column_names patterns sources dialect tables schema batches writers"
LAYERS = [
    *["core", "jit", "arrays", "runtime", "stats", "times"],
    *(f"io.{stage}" for stage in IO_STAGES.split()),
    *[
        "events",
        "network",
        "partition",
        "synthetic",
        "backbone",
        "recovery",
        "comparison",
        "reporting",
        "plots",
        "api",
        "commands",
        "__main__",
    ],
]
VERBS = set((ROOT / "tests" / "verbs.txt").read_text().split())
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
    for path in sorted(PACKAGE.rglob("*.py"))
}


def list_imports(module, tree):
    """Yield the absolute name of everything that `tree` imports, at any depth and in any form."""
    package = module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{parent}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
            ("import_module", "resolve_name", "__import__")
        ):
            # The literal start of the name. If there is none, it cannot be checked and counts as the whole API.
            prefix = re.match(r"f?'([\w.]*)", ast.unparse(node.args[0]).replace("{__package__}", package))
            yield resolve_name(prefix[1], package) if prefix and prefix[1] else "tempnet_cli"


def find_layer(name):
    return next((layer for layer in LAYERS if f"{name}.".startswith(f"tempnet_cli.{layer}.")), None)


def list_layer_violations(module, tree):
    if module in ("tempnet_cli.__init__", "tempnet_cli.io.__init__"):
        # The root imports the API, lazily. A package's `__init__` runs before each of its modules.
        return [name for name in list_imports(module, tree) if ".io." in module or name.startswith("click")]
    layer = find_layer(module)
    if layer is None:
        return ["its package is not in LAYERS"]
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    return [
        name
        for name in list_imports(module, tree)
        if (
            name.split(".")[0] == "tempnet_cli"
            and name != "tempnet_cli.__version__"
            and find_layer(name) not in allowed
        )
        or (name.split(".")[0] == "click" and layer != "commands")
    ]


def test_modules_import_only_from_earlier_layers():
    assert {module: names for module, tree in MODULES.items() if (names := list_layer_violations(module, tree))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import tempnet_cli.api.result",
        "import tempnet_cli",
        "from tempnet_cli import api",
        "from tempnet_cli import Workspace",
        "from tempnet_cli.io import schema",
        "from ...network import builder",
        "from ..batches.ids import x",
        "def load():\n    from tempnet_cli.events.loader import x",
        "importlib.import_module('tempnet_cli.plots')",
        "resolve_name(f'{name}:x')",
        "from click import echo",
    ],
)
def test_layer_check_detects_each_form_of_import(source):
    assert list_layer_violations("tempnet_cli.io.tables.example", ast.parse(source))


def test_layer_check_rejects_an_unlisted_package():
    assert list_layer_violations("tempnet_cli.unlisted.example", ast.parse(""))
    assert list_layer_violations("tempnet_cli.io.unlisted", ast.parse(""))


def test_architecture_page_lists_the_layers_in_order():
    page = (ROOT / "docs" / "architecture.md").read_text()
    names = [f" {layer.removeprefix('io.')}/ " for layer in LAYERS if (PACKAGE / layer.replace(".", "/")).is_dir()]
    assert all(page.index(earlier) < page.index(later) for earlier, later in pairwise(names))


def test_functions_start_with_a_verb():
    # Released names, and overrides of a Numba class.
    exempt_names = {"parts", "main", "on_start", "on_end"}
    names = [
        f"{module}:{node.name}"
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and not (node.name.endswith("__") or node.name in exempt_names)
        and not any(
            word in ast.unparse(item) for item in node.decorator_list for word in ("property", ".command", ".group")
        )
        and node.name.lstrip("_").split("_")[0] not in VERBS
    ]
    assert names == []
