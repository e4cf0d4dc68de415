"""Reads what a file holds, piece by piece, through compression and archives of any name.

Kingfisher's own unpacking goes by the name, and gives nothing of a file that is large or damaged.
"""

import bz2
import contextlib
import gzip
import io
import lzma
import sys
import tarfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

try:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
except ImportError:
    # A cell's own interpreter may have no Zstandard.
    import zipfile  # type: ignore[no-redef]

    ZstdError = RuntimeError  # type: ignore[assignment, misc]

_PIECE, _OVERLAP, _DEEPEST = 8 * 2**20, 2**15, 5
_MOST_HELD = 2**28
_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1"
_DAMAGED = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(lzma.LZMAError, zlib.error, ZstdError, zipfile.BadZipFile, tarfile.TarError),
)


class Piece(NamedTuple):
    names: tuple[str, ...]
    """Of the file, and then of each member that leads to this one."""
    line: int
    """Of its first byte."""
    data: bytes


def pieces(file: IO[bytes], *names: str, depth: int = _DEEPEST) -> Iterator[Piece]:
    """What is damaged, or only starts like an archive, is also read as it stands."""
    head = file.read(512)
    file.seek(0)
    if depth < _DEEPEST and head.startswith((_ZIP, _PARQUET)):
        # They are read from their end, and each step back would unpack the outer file again.
        held = file.read(_MOST_HELD)
        file = io.BytesIO(held) if len(held) < _MOST_HELD else file
    is_unpacked = False
    try:
        for member, content in _members(file, head) if depth else ():
            with contextlib.closing(content):
                yield from pieces(content, *names, *member, depth=depth - 1)
            is_unpacked = True
    except _DAMAGED:
        is_unpacked = False
    if not is_unpacked:
        file.seek(0)
        yield from _cut(file, names)


def _cut(file: IO[bytes], names: tuple[str, ...]) -> Iterator[Piece]:
    """At the ends of lines where there are any, and with an overlap, so that no key is halved."""
    line, data = 1, _read(file)
    yield Piece(names, line, data)
    while more := _read(file):
        start = data.find(b"\n", -2 * _OVERLAP, -_OVERLAP) + 1 or max(len(data) - _OVERLAP, 0)
        line, data = line + data.count(b"\n", 0, start), data[start:] + more
        yield Piece(names, line, data)


def _read(file: IO[bytes]) -> bytes:
    """As much of the next piece as comes before any damage."""
    data = bytearray()
    with contextlib.suppress(*_DAMAGED):
        while len(data) < _PIECE and (more := file.read(_OVERLAP)):
            data += more
        data += file.readline(_OVERLAP)
    return bytes(data)


def _members(file: IO[bytes], head: bytes) -> Iterator[tuple[tuple[str, ...], IO[bytes]]]:
    """Each with its name, if it has one of its own."""
    if head.startswith(b"ustar", 257):
        with tarfile.open(fileobj=file, mode="r:") as bundle:
            for entry in bundle:
                if entry.isfile() and (content := bundle.extractfile(entry)):
                    yield (entry.name,), content
    elif head.startswith(_ZIP):
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                with contextlib.suppress(*_DAMAGED):
                    yield (member.filename,), archive.open(member)
    elif head.startswith(_PARQUET):
        yield from (((), io.BytesIO(text)) for text in _parquet_texts(file))
    else:
        yield from (((), read(file)) for marks, read in _CODECS.items() if head.startswith(marks))


def _parquet_texts(file: IO[bytes]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file, pre_buffer=False)
    yield b"\n".join((table.metadata.metadata or {}).values())
    texts = [column.path for column in table.schema if column.logical_type.type == "STRING"]
    for batch in table.iter_batches(2**12, columns=texts, use_threads=False) if texts else ():
        for column in batch.columns:
            yield "\n".join(map(str, column.to_pylist())).encode()


def _by_arrow(codec: str, file: IO[bytes]) -> IO[bytes]:
    """Arrow's streams cannot seek, so their start is held in memory."""
    import pyarrow as pa

    packed = pa.BufferReader(file.read(_MOST_HELD))
    return io.BytesIO(pa.CompressedInputStream(packed, codec).read(_MOST_HELD))


_CODECS: dict[bytes | tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"(\xb5/\xfd": partial(_by_arrow, "zstd"),
    b'\x04"M\x18': partial(_by_arrow, "lz4"),
    # Bare zlib, which joblib writes.
    (b"x\x01", b"x^", b"x\x9c", b"x\xda"): partial(_by_arrow, "gzip"),
}
