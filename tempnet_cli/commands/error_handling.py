"""Convert expected exceptions to a one-line message and an exit status."""

import contextlib
import shlex
from collections.abc import Iterator

import click

from tempnet_cli.core.errors import InputError, TempnetError, render_for_command_line


class _InputException(click.ClickException):
    exit_code = 2


@contextlib.contextmanager
def convert_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _InputException(_complete_suggested_commands(render_for_command_line(error.template))) from None
    except TempnetError as error:
        raise click.ClickException(render_for_command_line(error.template)) from None
    except OSError as error:
        raise click.ClickException(str(error)) from None
    except MemoryError:
        raise click.ClickException(
            "out of memory. Set --memory-limit to the memory that is available to this job."
        ) from None


def _complete_suggested_commands(message: str) -> str:
    """Replace the "..." that starts a line of suggested options by the command as it was typed."""
    arguments = click.get_current_context().obj
    if not arguments or "--" in arguments:  # After "--", an appended option would be read as a path.
        return message
    return message.replace("\n  ... ", f"\n  {shlex.join(['tempnet', *arguments])} ")
