"""Read a text file as UTF-8 blocks of whole lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.patterns import MAX_LINE_BYTES, count_lines
from tempnet_cli.io.sources.files import ByteSource

ENCODING_HINT = f"Pass its encoding, as in {format_option('encoding', 'cp1252')}."


@dataclass(frozen=True)
class TextStream:
    source: ByteSource

    def split_at_lines(self, start: int, range_count: int) -> list[tuple[int, int | None]]:
        """Return up to `range_count` byte ranges of whole lines. The first includes the lines before `start`."""
        boundaries = set()
        if range_count > 1 and not self.source.is_compressed():
            with self.source.open() as file:
                for position in np.linspace(start, self.source.path.stat().st_size, range_count + 1)[1:-1]:
                    file.seek(int(position))
                    if file.readline(MAX_LINE_BYTES).endswith(b"\n"):
                        boundaries.add(file.tell())
        starts = [0, *sorted(boundaries)]
        return [*pairwise(starts), (starts[-1], None)]

    def read_blocks(self, start: int, stop: int | None, block_bytes: int) -> Iterator[tuple[int, bytes]]:
        """Yield the offset and bytes of each block. A line break is appended to a last line that has none."""
        with self.source.open() as stream:
            stream.read(start) if self.source.is_compressed() else stream.seek(start)
            offset, remainder = start, b""
            while True:
                # Reads grow with an unfinished line, so that a long line costs linear time.
                size = max(block_bytes, min(len(remainder), MAX_LINE_BYTES + 1 - len(remainder)))
                if not (data := stream.read(size if stop is None else min(size, stop - offset - len(remainder)))):
                    break
                # A final CR may be the first half of a CRLF.
                end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
                if end:
                    block = b"".join((remainder, memoryview(data)[:end]))
                    yield offset, block
                    offset, remainder = offset + len(block), b""
                remainder += data[end:]
                if len(remainder) > MAX_LINE_BYTES:
                    cause = f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes"
                    raise InputError(f"{self.format_location(offset)}: {cause}.")
            if remainder:
                yield offset, remainder + b"\n"

    def find_line(self, offset: int) -> int:
        """Return the number, from 1, of the line that starts at `offset`."""
        return 1 + sum(count_lines(block) for _, block in self.read_blocks(0, offset, 1 << 22))

    def format_location(self, offset: int, lines_after: int = 0) -> str:
        return f"{self.source.name}, line {self.find_line(offset) + lines_after}"

    def require_utf8(self, offset: int, block: bytes) -> None:
        try:
            block.decode()
            position = block.find(b"\0")
        except UnicodeDecodeError as error:
            position = error.start
        if position >= 0:
            location = self.format_location(offset, count_lines(block[:position]))
            cause = f"byte {block[position]:#04x} is invalid in UTF-8 text"
            raise InputError(f"{location}: {cause}. {ENCODING_HINT}")
