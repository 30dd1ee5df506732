"""Methods by name, each with a typed loader and declared parameters."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tempnet_cli.core.errors import InputError, format_option

Function = TypeVar("Function")


@dataclass(frozen=True)
class Method(Generic[Function]):
    # Imports the implementation, so that `--help` loads no NumPy.
    load: Callable[[], Function]
    description: str
    # The options that the method reads, of those that not every method of its kind reads.
    parameters: tuple[str, ...] = ()


Entry = TypeVar("Entry", bound=Method[Any])


class Registry(dict[str, Entry]):
    """A dictionary of methods that raises `InputError` for an unknown name."""

    def __init__(self, kind: str, methods: Mapping[str, Entry]) -> None:
        super().__init__(methods)
        self._kind = kind

    def __missing__(self, name: str) -> Entry:
        raise InputError(f"{name!r} is not a {self._kind} method. Choose from {', '.join(self)}.")


def reject_unused_options(subject: str, given: Mapping[str, object], accepted: Collection[str]) -> None:
    """Raise `InputError` for the first option in `given` that is not in `accepted`. None and False mean not given."""
    for name, value in given.items():
        if value is not None and value is not False and name not in accepted:
            raise InputError(f"{subject} does not use {format_option(name, value)}. Remove that option.")
