"""Resolve input paths to byte sources: directories and archives are expanded, and pipes are copied."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.sources.archives import extract_archive
from tempnet_cli.io.sources.directories import list_directory
from tempnet_cli.io.sources.files import ByteSource, copy_to_temp_file
from tempnet_cli.runtime.workspace import Workspace


def open_sources(names: Sequence[str], workspace: Workspace) -> tuple[list[ByteSource], list[str]]:
    """Return the data files that `names` refer to, and the names of the files that are skipped."""
    sources: list[ByteSource] = []
    skipped: list[str] = []
    real_paths = set()
    for name in names:
        source_count = len(sources)
        files = [name]
        if name != "-" and os.path.isdir(name):
            listing = list_directory(Path(name))
            files = list(map(str, listing.files))
            skipped += map(str, listing.skipped)
        for file in files:
            source = _open_source(file, workspace)
            if (real_path := os.path.realpath(source.path)) in real_paths:
                raise InputError(f"{file}: this file is named twice, and its rows would count twice.")
            real_paths.add(real_path)
            members, skipped_members = extract_archive(source, workspace) or ([source], [])
            sources += members
            skipped += skipped_members
        if len(sources) == source_count:
            raise InputError(f"{name} contains no data files.")
    return sources, skipped


def _open_source(name: str, workspace: Workspace) -> ByteSource:
    path = Path(name)
    if name != "-":
        if path.is_file() and not name.startswith(("/dev/stdin", "/dev/fd/")):
            return ByteSource(name, path.absolute())
        if not path.exists():
            raise InputError(f"{name}: no such file or directory.")
    if workspace.scheduler:
        raise InputError(f"{name}: a cluster's workers cannot read a pipe. Save it to a file on a shared file system.")
    with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as stream:
        return ByteSource("standard input" if name == "-" else name, copy_to_temp_file(stream, workspace))
