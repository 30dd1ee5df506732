"""Backbones of temporal networks, and edge activity recovered from node activity."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from tempnet_cli.api.public import *  # noqa: F403


def __getattr__(name: str) -> object:
    # The API is imported on first use, so that the command starts without NumPy.
    if name == "__all__" or not name.startswith("_"):
        public = import_module("tempnet_cli.api.public")
        if hasattr(public, name):
            return getattr(public, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module("tempnet_cli.api.public").__all__, "__version__"]
