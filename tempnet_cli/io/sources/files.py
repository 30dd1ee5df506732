"""Byte sources: files that can be read more than once, decompressed on the fly."""

import bz2
import contextlib
import gzip
import lzma
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO

import pyarrow as pa

from tempnet_cli.core.errors import InputError
from tempnet_cli.runtime.workspace import Workspace

# By magic bytes.
_DECOMPRESSORS: dict[bytes | tuple[bytes, ...], Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d%s" % (level, block) for level in range(1, 10) for block in (b"1AY", b"\x17rE")): bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(str(path), compression="zstd"),
}


@dataclass(frozen=True)
class ByteSource:
    name: str
    path: Path

    def is_compressed(self) -> bool:
        return self._find_decompressor() is not None

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the file's decompressed bytes."""
        decompress = self._find_decompressor()
        try:
            with decompress(self.path) if decompress else self.path.open("rb") as stream:
                yield stream
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            cause = "the archive is truncated, damaged or unsupported" if decompress else "cannot read the file"
            raise InputError(f"{self.name}: {cause}: {error}.") from None

    def read_head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def decompress(self, workspace: Workspace) -> Path:
        """Return a path with the decompressed bytes, for the formats that need random access."""
        if not self.is_compressed():
            return self.path
        with self.open() as stream:
            return copy_to_temp_file(stream, workspace)

    def _find_decompressor(self) -> Callable[[Path], Any] | None:
        try:
            with self.path.open("rb") as stream:
                head = stream.read(8)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}.") from None
        return next((opener for magic, opener in _DECOMPRESSORS.items() if head.startswith(magic)), None)


def copy_to_temp_file(stream: IO[bytes], workspace: Workspace) -> Path:
    with workspace.store.create_file() as (path, copy):
        shutil.copyfileobj(stream, copy, 1 << 20)
    return path
