"""Extract the members of zip and tar archives to temporary files."""

import lzma
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.sources.directories import is_data_path
from tempnet_cli.io.sources.files import ByteSource, copy_to_temp_file
from tempnet_cli.runtime.workspace import Workspace

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


def extract_archive(source: ByteSource, workspace: Workspace) -> tuple[list[ByteSource], list[str]] | None:
    """Return an archive's data files and the names of its other members, or None if `source` is not an archive."""
    head = source.read_head()
    if not head.startswith(ZIP_MAGIC) and head[257:263] not in (b"ustar\0", b"ustar "):
        return None
    import tarfile
    import zipfile

    def iterate_tar_members() -> Iterator[tuple[str, IO[bytes] | None]]:
        with source.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if not member.isdir():
                    yield member.name, archive.extractfile(member) if member.isfile() else None
            stream.read()  # Reaches the checksum of a compressed file.

    members, skipped = [], []
    try:
        entries = iterate_tar_members()
        if head.startswith(ZIP_MAGIC):
            archive = zipfile.ZipFile(source.decompress(workspace))
            if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
                return None
            entries = ((entry.filename, archive.open(entry)) for entry in archive.infolist() if not entry.is_dir())
        for member_name, stream in entries:
            name = f"{source.name}/{member_name.removeprefix('./')}"
            if stream and is_data_path(PurePosixPath(member_name)):
                members.append(ByteSource(name, copy_to_temp_file(stream, workspace)))
            else:
                skipped.append(name)
    except (EOFError, OSError, RuntimeError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise InputError(f"{source.name}: the archive is truncated, damaged or unsupported: {error}.") from None
    return sorted(members, key=lambda member: member.name), skipped
