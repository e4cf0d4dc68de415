"""What crosses into the sandbox, as one Arrow stream. It has no place for a test label."""

from typing import NamedTuple

import msgspec
import pandas as pd
import pyarrow as pa

from evigraph_sandbox.tables.layout import Layout


class Terms(msgspec.Struct, frozen=True):
    layout: Layout
    recipe: str
    seed: int
    classes: int
    """0 for regression."""
    labels: bytes
    """Float64, one for each of the first rows. The rows after those are the test rows."""


class Question(NamedTuple):
    terms: Terms
    rows: pd.DataFrame


def pack(terms: Terms, rows: pa.Table) -> bytes:
    rows = rows.replace_schema_metadata({b"terms": msgspec.msgpack.encode(terms)})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as stream:
        stream.write_table(rows)
    return bytes(sink.getvalue())


def unpack(data: bytes) -> Question:
    rows = pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    terms = msgspec.msgpack.decode(rows.schema.metadata[b"terms"], type=Terms)
    return Question(terms, rows.to_pandas(use_threads=False))
