"""Output files: validated before the run, written to temporary paths, and renamed together on success."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from tempnet_cli.core.errors import InputError, TempnetError
from tempnet_cli.io.sources.directories import is_data_path, list_directory
from tempnet_cli.runtime import temp_files

_DESCRIPTORS = {"-": 1, "/dev/stdout": 1, "/dev/fd/1": 1, "/dev/stderr": 2, "/dev/fd/2": 2}


@dataclass
class Output:
    name: str
    # Where to write until the run has succeeded. Pipes and devices have none.
    temp_path: Path | None = None
    is_pipe_closed: bool = False

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        target: str | int = str(self.temp_path) if self.temp_path else _DESCRIPTORS.get(self.name, self.name)
        try:
            with open(target, "wb", closefd=not isinstance(target, int)) as file:
                yield file
        except BrokenPipeError:
            self.is_pipe_closed = True
        except OSError as error:
            name = "standard output" if self.name == "-" else self.name
            raise TempnetError(f"cannot write {name}: {error.strerror or error}.") from None


class Outputs:
    """Leaving the `with` block by an exception changes no file."""

    def __init__(self, inputs: Sequence[str]) -> None:
        listings = [list_directory(Path(name)) for name in inputs if name != "-" and os.path.isdir(name)]
        files = [*inputs, *(str(file) for listing in listings for file in listing.files)]
        self._input_identities = set(map(_get_file_identity, files)) - {None}
        self._input_directories = {directory for listing in listings for directory in listing.directories}
        self._temp_paths: dict[Path, Path] = {}
        self.files: list[Output] = []

    def add_file(self, name: str) -> Output:
        path = Path(os.path.realpath(name))
        if not name or name.endswith(os.sep) or path.is_dir():
            raise InputError(f"cannot write {name!r}: it names a directory, not a file.")
        if name in _DESCRIPTORS or (os.path.exists(name) and not os.path.isfile(name)):
            if any(output.name == name != os.devnull for output in self.files):
                raise InputError(f"two outputs would go to {'standard output' if name == '-' else name}.")
            output = Output(name)
        else:
            output = Output(name, self._reserve_temp_path(name, path))
        self.files.append(output)
        return output

    def add_directory(self, name: str, files: Sequence[str]) -> list[Output]:
        """Add `files` in the directory `name`. A new directory appears only when all of them are written."""
        path = Path(os.path.realpath(name))
        if path.is_dir():
            return [self.add_file(os.path.join(name, file)) for file in files]
        if path.exists() or name == "-":
            raise InputError(f"cannot write to {name}: it is not a directory.")
        self._reject_input_directory(name, path)
        while not path.parent.exists():
            path = path.parent
        self._temp_paths[path] = temp_files.reserve_path(path.parent, ".tempnet-")
        with _convert_os_errors(name):
            (temp_path := self._temp_paths[path] / Path(os.path.realpath(name)).relative_to(path)).mkdir(parents=True)
        return [Output(os.path.join(name, file), temp_path / file) for file in files]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with temp_files.lock:
            try:
                # The first output is the one that make waits for, so it comes last.
                for path, temp_path in reversed(self._temp_paths.items()) if error_type is None else ():
                    temp_path.replace(path)
            finally:
                for temp_path in self._temp_paths.values():
                    temp_files.remove_path(temp_path)

    def _reject_input_directory(self, name: str, path: Path) -> None:
        for parent in path.parents:
            if str(parent) in self._input_directories and is_data_path(path.relative_to(parent)):
                raise InputError(
                    f"{name} is inside an input directory, so the next run would read it as input. "
                    "Write it outside that directory, or start its name with an underscore."
                )

    def _reserve_temp_path(self, name: str, path: Path) -> Path:
        if path in self._temp_paths:
            raise InputError(f"two outputs would go to {name}.")
        if path.parent in self._temp_paths:  # Inside a directory that this run will create.
            return self._temp_paths[path.parent] / path.name
        if _get_file_identity(name) in self._input_identities:
            raise InputError(f"{name} is an input of this run, and would be overwritten. Choose another output.")
        self._reject_input_directory(name, path)
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {name}: Permission denied.")
        temp_path = self._temp_paths[path] = temp_files.reserve_path(path.parent, ".tempnet-")
        with _convert_os_errors(name):
            temp_path.touch(exist_ok=False)
            if path.exists():
                temp_path.chmod(stat.S_IMODE(path.stat().st_mode))
        return temp_path


@contextlib.contextmanager
def _convert_os_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}.") from None


def _get_file_identity(name: str) -> tuple[int, int] | None:
    """Return the device and inode of the file, which all links to it share."""
    try:
        status = os.stat(0 if name == "-" else name)
    except OSError:
        return None
    return status.st_dev, status.st_ino
