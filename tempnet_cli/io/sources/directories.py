"""List the data files of a directory, and what is skipped."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tempnet_cli.core.errors import InputError

# README.md, LICENSE-MIT and KONECT's meta.NAME, but not license_plates.csv.
_DOCUMENTATION = re.compile(
    r"(?i:readme(?!.*\.(csv|tsv|parquet))|(licen[cs]e|copying)(\.(txt|md|rst))?$|meta\.)|LICEN[CS]E[-.]"
)


@dataclass
class DirectoryListing:
    files: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    # The real path of each directory that was listed.
    directories: set[str] = field(default_factory=set)


def is_data_path(relative_path: PurePath) -> bool:
    """Return whether a path inside a directory or an archive is read as data."""
    is_hidden = any(part.startswith((".", "_")) and part != ".." for part in relative_path.parts)
    return not is_hidden and not _DOCUMENTATION.match(relative_path.name)


def list_directory(directory: Path) -> DirectoryListing:
    """List `directory` recursively and in sorted order, following symbolic links."""
    listing = DirectoryListing()
    _visit_directory(directory, listing)
    return listing


def _visit_directory(directory: Path, listing: DirectoryListing) -> None:
    listing.directories.add(os.path.realpath(directory))
    try:
        for path in sorted(directory.iterdir()):
            if not is_data_path(PurePath(path.name)):
                listing.skipped.append(path)
            elif not path.is_dir():
                listing.files.append(path)
            elif os.path.realpath(path) in listing.directories:  # A link to a directory that is already listed.
                listing.skipped.append(path)
            else:
                _visit_directory(path, listing)
    except OSError as error:
        raise InputError(f"{directory}: cannot list the directory: {error.strerror}.") from None
