"""The history and settings in a `.wandb` file: `Record` messages in LevelDB's log format."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from pydantic_core import from_json

from evigraph_analysis.records.protobuf import message_classes
from evigraph_analysis.records.record import CUT_OFF, Record, plain_values
from evigraph_events.errors import InputError

_MESSAGES = message_classes(
    {
        "Record": {
            "history": (2, "Items"),
            "config": (5, "Items"),
            "run": (17, "Run"),
            "exit": (18, "Exit"),
        },
        "Run": {"config": (4, "Items")},
        "Exit": {"code": (1, "int32")},
        "Items": {"items": (1, "Item*")},
        "Item": {"key": (1, "string"), "path": (2, "string*"), "json": (16, "string")},
    }
)
_MAGIC, _BLOCK, _HEADER = b":W&B\xe1\xbe\x00", 32768, 7
_WHOLE, _LAST = 1, 4


def wandb_records(data: bytes, name: str) -> tuple[list[Record], Record]:
    """A record for each call of `log`; and the run's `config` and `status`."""
    unknown = InputError(f"{name} is not a Weights & Biases log of a version that can be read")
    if not data.startswith(_MAGIC):
        raise unknown
    history, settings = [], dict(CUT_OFF)
    try:
        for record in map(_MESSAGES["Record"].FromString, _payloads(data)):
            history.append(_values(record.history.items, ""))
            settings |= _values([*record.run.config.items, *record.config.items], "config.")
            if record.HasField("exit"):
                settings["status"] = "failed" if record.exit.code else "finished"
    except (DecodeError, ValueError):
        raise unknown from None
    return list(filter(None, history)), settings


def _values(items: Iterable[Any], prefix: str) -> Record:
    return plain_values({prefix + (x.key or ".".join(x.path)): from_json(x.json) for x in items})


def _payloads(data: bytes) -> Iterator[bytes]:
    """A message is cut into pieces where it crosses the end of a block."""
    at, message = len(_MAGIC), b""
    while True:
        if (room := _BLOCK - at % _BLOCK) < _HEADER:
            at += room
        if at + _HEADER > len(data):
            return
        _, size, kind = struct.unpack_from("<IHB", data, at)
        at += _HEADER + size
        message += data[at - size : at]
        if kind in (_WHOLE, _LAST) and at <= len(data):
            yield message
            message = b""
