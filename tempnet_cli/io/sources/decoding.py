"""Transcode text files to UTF-8."""

import codecs
import io
from collections.abc import Iterator

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.sources.files import ByteSource
from tempnet_cli.io.sources.text_stream import ENCODING_HINT, TextStream
from tempnet_cli.runtime.workspace import Workspace

# The UTF-32 mark starts with the UTF-16 one, so it comes first.
_ENCODINGS_BY_MAGIC = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
_BLOCK_BYTES = 1 << 23


def transcode_to_utf8(source: ByteSource, head: bytes, encoding: str | None, workspace: Workspace) -> ByteSource:
    """Return a UTF-8 copy of `source`, or `source` itself if no byte order mark or `encoding` says otherwise."""
    declared = next((name for magic, name in _ENCODINGS_BY_MAGIC.items() if head.startswith(magic)), None)
    try:
        codec = io.TextIOWrapper(io.BytesIO(), declared or encoding or "utf-8").encoding
    except LookupError:
        raise InputError(f"{format_option('encoding', encoding)} is not a known text encoding.") from None
    codec = codecs.lookup(codec).name
    if codec.startswith("utf-8"):
        return source
    try:
        with workspace.store.create_file() as (path, copy), source.open() as stream:
            is_wide = declared or codec.endswith(("-le", "-be"))
            blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
            for text in codecs.iterdecode(blocks, codec) if is_wide else _decode_lines(TextStream(source), codec):
                copy.write(text.encode())
    except UnicodeError:
        raise InputError(f"{source.name}: the file is not {codec} text. {ENCODING_HINT}") from None
    return ByteSource(source.name, path)


def _decode_lines(stream: TextStream, codec: str) -> Iterator[str]:
    """Decode blocks of whole lines. One option covers all inputs, so valid UTF-8 takes precedence over `codec`."""
    from bs4.dammit import UnicodeDammit

    for _, block in stream.read_blocks(0, None, _BLOCK_BYTES):
        decoded = UnicodeDammit(block, known_definite_encodings=["utf-8", codec])
        if len(decoded.tried_encodings) > 2 or decoded.unicode_markup is None:
            raise UnicodeError
        yield decoded.unicode_markup
