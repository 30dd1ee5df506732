"""Option values as callers give them: lists, and keywords that stand for fields of the option classes."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

from tempnet_cli.core.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Value = TypeVar("Value")
Group = TypeVar("Group", bound="DataclassInstance")


def parse_list(values: str | Sequence[Value]) -> Sequence[Value | str]:
    """Split a string at its commas; return any other sequence unchanged."""
    return tuple(filter(None, map(str.strip, values.split(",")))) if isinstance(values, str) else values


def pop_fields(keywords: dict[str, Any], group: Group) -> Group:
    """Return `group` with the fields that `keywords` names replaced, and remove those from `keywords`."""
    return replace(group, **{field.name: keywords.pop(field.name) for field in fields(group) if field.name in keywords})


def reject_unknown_keywords(keywords: dict[str, Any]) -> None:
    for name, value in keywords.items():
        raise InputError(f"{name}={value!r} is not an option of this function.")


def get_given_fields(group: "DataclassInstance") -> dict[str, object]:
    """Return the fields that differ from their defaults."""
    values = ((field.name, getattr(group, field.name), field.default) for field in fields(group))
    return {
        name: value for name, value, default in values if value is not default and (default is None or value != default)
    }
