"""Build the keyword arguments of `click.option`."""

from typing import Any

import click

OptionSpec = dict[str, Any]
FILE = click.Path(allow_dash=True, readable=False)


def make_file_spec(text: str) -> OptionSpec:
    return make_value_spec("FILE", text, kind=FILE)


def make_value_spec(metavar: str | None, text: str, default_text: str = "", kind: object = str) -> OptionSpec:
    return {"metavar": metavar, "type": kind, "help": f"{text}  [default: {default_text}]" if default_text else text}


def make_column_spec(role: str) -> OptionSpec:
    return make_value_spec("COLUMN", f"The column of {role}, by name or by position from 1.")


def make_flag_spec(text: str) -> OptionSpec:
    return {"is_flag": True, "help": text}


def make_default_spec(value: object, text: str) -> OptionSpec:
    return {"default": value, "show_default": True, "help": text}
