"""The options that commands share. Each group reaches its command as one dataclass."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import click

from tempnet_cli.backbone.options import Significance
from tempnet_cli.commands.error_handling import convert_errors
from tempnet_cli.commands.option_spec import FILE, OptionSpec, make_file_spec
from tempnet_cli.commands.option_table import OPTIONS, RECIPE_OPTIONS
from tempnet_cli.core.option_values import parse_list
from tempnet_cli.events.options import Reading
from tempnet_cli.synthetic.recipe import Recipe

Command = Callable[..., None]


@dataclass(frozen=True, kw_only=True)
class CommonOptions:
    output: str = "-"
    summary: str | None
    plot: str | None
    quiet: bool
    seed: int
    threads: int | None
    memory_limit: str | None
    temp_dir: str | None
    scheduler: str | None = None


class CommaSeparatedList(click.ParamType):  # type: ignore[type-arg]
    """A comma-separated list of values."""

    name = "a,b,..."

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, ...]:
        return tuple(parse_list(value))


_SPELLINGS = {"output": ("-o", "--output"), "quiet": ("-q", "--quiet"), "header": ("--header/--no-header",)}
FORMAT_OPTIONS = (
    "delimiter", "encoding", "header", "decimal_mark", "skip_bad_rows",
    "sheet", "missing_ids", "list_separator", "filter",
)  # fmt: skip


def add_option(name: str, table: dict[str, OptionSpec] = OPTIONS) -> Callable[[Command], Command]:
    return click.option(*_SPELLINGS.get(name, (f"--{name.replace('_', '-')}",)), **table[name])


def add_file_option(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, **make_file_spec(text))


def add_option_group(
    argument: str,
    group_class: type,
    *,
    only: Iterable[str] = (),
    without: Iterable[str] = (),
    table: dict[str, OptionSpec] = OPTIONS,
) -> Callable[[Command], Command]:
    """Add an option for each field of `group_class`, and pass them to the command as one `argument`."""
    selected_names = set(only) or {field.name for field in fields(group_class)} - set(without)
    names = [name for name in table if name in selected_names]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call_with_group(**values: Any) -> None:
            with convert_errors():
                values[argument] = group_class(**{name: values.pop(name) for name in names})
                command(**values)

        decorated: Command = call_with_group
        for name in reversed(names):
            decorated = add_option(name, table)(decorated)
        return decorated

    return decorate


events_argument = click.argument("events", nargs=-1, required=True, type=FILE)
reading_options = add_option_group("reading", Reading)
significance_options = add_option_group("significance", Significance)
recipe_options = add_option_group("recipe", Recipe, table=RECIPE_OPTIONS)
common_options = add_option_group("common", CommonOptions)
local_options = add_option_group("common", CommonOptions, without=["scheduler"])
sweep_options = add_option_group("reading", Reading, without=["resolution"])
describe_flag = click.option(
    "--describe", is_flag=True, help="Also print a description of the run, for a methods section."
)


def add_method_list(default: tuple[str, ...]) -> Callable[[Command], Command]:
    return click.option(
        "--methods",
        type=CommaSeparatedList(),
        default=",".join(default),
        show_default=True,
        help="Methods of `tempnet backbone`.",
    )


def add_resolution_list(default: str) -> Callable[[Command], Command]:
    text = f"Lengths of a step, such as 1min,5min,1h.  [default: {default}]"
    return click.option("--resolution", "resolutions", type=CommaSeparatedList(), default="", help=text)
