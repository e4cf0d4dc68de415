"""The scalars and hyperparameters of a TensorBoard event file: `Event` messages in TFRecords."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from evigraph_analysis.records.protobuf import message_classes
from evigraph_analysis.records.record import Record
from evigraph_events.errors import InputError

_MESSAGES = message_classes(
    {
        "Event": {"step": (2, "int64"), "summary": (5, "Summary")},
        "Summary": {"value": (1, "Value*")},
        "Value": {
            "tag": (1, "string"),
            "simple_value": (2, "float"),
            "tensor": (8, "Tensor"),
            "metadata": (9, "Metadata"),
        },
        "Tensor": {
            "dtype": (1, "int32"),
            "content": (4, "bytes"),
            "floats": (5, "float*"),
            "doubles": (6, "double*"),
        },
        "Metadata": {"plugin": (1, "Plugin")},
        "Plugin": {"name": (1, "string"), "content": (2, "bytes")},
        "HParams": {"session_start": (3, "Session")},
        "Session": {"hparams": (1, "Entry*")},
        "Entry": {"key": (1, "string"), "value": (2, "Setting")},
        "Setting": {"number": (2, "double"), "text": (3, "string"), "truth": (4, "bool")},
    }
)
_FLOATS = {1: "<f4", 2: "<f8"}
_HEADER, _CHECKSUM = 12, 4


def event_records(data: bytes, name: str) -> list[Record]:
    """A record of `step` and the tags for each event, and one of any hyperparameters."""
    records: list[Record] = []
    try:
        for event in map(_MESSAGES["Event"].FromString, _payloads(data, name)):
            scalars: Record = {}
            for value in event.summary.value:
                if value.metadata.plugin.name == "hparams":
                    records.append(_hyperparameters(value.metadata.plugin.content))
                elif (number := _scalar(value)) is not None:
                    scalars[value.tag] = number
            records.append(scalars and scalars | {"step": event.step})
    except (DecodeError, ValueError):
        raise InputError(f"{name} is not a TensorBoard event file that can be read") from None
    return list(filter(None, records))


def _payloads(data: bytes, name: str) -> Iterator[bytes]:
    end = 0
    while end < len(data):
        start = end + _HEADER
        size = struct.unpack_from("<Q", data, end)[0] if start <= len(data) else 0
        end = start + size + _CHECKSUM
        if end > len(data):
            raise InputError(f"{name} ends in the middle of an event, so its run was cut off")
        yield data[start : start + size]


def _scalar(value: Any) -> float | None:
    tensor = value.tensor
    if value.HasField("simple_value"):
        numbers = np.array([value.simple_value], np.float32)
    elif (kind := _FLOATS.get(tensor.dtype)) is None:
        return None
    elif tensor.content:
        numbers = np.frombuffer(tensor.content, kind)
    else:
        numbers = np.array(tensor.floats or tensor.doubles, kind)
    # By way of text, the single-precision 0.91 is 0.91 and not 0.9100000262.
    return float(str(numbers[0])) if len(numbers) == 1 else None


def _hyperparameters(content: bytes) -> Record:
    entries = _MESSAGES["HParams"].FromString(content).session_start.hparams
    return {f"hparams.{x.key}": level for x in entries for _, level in x.value.ListFields()}
