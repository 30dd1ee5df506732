"""The failures that are reported as a message, without a traceback."""

import os
import re
import shlex

# A message holds each option as NUL, its API form, SOH, its command-line form, NUL. No path or argument has a NUL.
_OPTION_MARKUP = re.compile("\0([^\0\1]*)\1([^\0]*)\0")


class TempnetError(Exception):
    """Base class of tempnet's errors. Raised itself if a run with valid input and options cannot finish.

    Parameters
    ----------
    message : str
        The cause, and the option that corrects it if there is one.

    Examples
    --------
    >>> from tempnet_cli import InputError, TempnetError
    >>> issubclass(InputError, TempnetError)
    True
    """

    def __init__(self, message: str) -> None:
        super().__init__(_OPTION_MARKUP.sub(r"\1", message))
        # With the markup of `format_option`, for use inside another error's message.
        self.template = message


class InputError(TempnetError):
    """The input or the options are invalid or ambiguous.

    Parameters
    ----------
    message : str
        The cause, with the file and line or the parameter and its value.

    Examples
    --------
    >>> from tempnet_cli import InputError, Workspace
    >>> try:
    ...     Workspace(threads=0)
    ... except InputError as error:
    ...     print(error)
    threads=0 is not a positive integer.
    """


class ConvergenceError(TempnetError):
    """An iterative fit did not converge, so there is no result.

    Parameters
    ----------
    message : str
        The model that did not converge, and the alternatives.

    Examples
    --------
    >>> from tempnet_cli import ConvergenceError, TempnetError
    >>> issubclass(ConvergenceError, TempnetError)
    True
    """


def format_option(name: str, value: object = None) -> str:
    """Mark an option in an error message: `time_unit='ms'` in the API, and `--time-unit ms` on the command line."""
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    if value is None:
        return f"\0`{name}`\1{flag}\0"
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(value, bool):
        return f"\0{name}={value}\1{flag}\0"
    return f"\0{name}={value!r}\1{flag} {shlex.quote(str(value))}\0"


def render_for_command_line(template: str) -> str:
    return _OPTION_MARKUP.sub(r"\2", template)
