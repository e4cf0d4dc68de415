"""The scalars and hyperparameters of a TensorBoard event file: `Event` messages in TFRecords."""

import struct
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from evigraph_analysis.records.protobuf import message_classes
from evigraph_analysis.records.record import CUT_OFF, Record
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


def event_records(data: bytes, name: str) -> tuple[list[Record], Record]:
    """A record of `step` and the tags for each event; and any hyperparameters."""
    records: list[Record] = []
    settings: Record = {}
    end = 0
    try:
        while (start := end + _HEADER) <= len(data):
            size = struct.unpack_from("<Q", data, end)[0]
            if start + size + _CHECKSUM > len(data):
                break
            end = start + size + _CHECKSUM
            event, scalars = _MESSAGES["Event"].FromString(data[start : start + size]), Record()
            for value in event.summary.value:
                if value.HasField("metadata") and value.metadata.plugin.name == "hparams":
                    settings |= _hyperparameters(value.metadata.plugin.content)
                elif (number := _scalar(value)) is not None:
                    scalars[value.tag] = number
            if scalars:
                records.append(scalars | {"step": event.step})
    except (DecodeError, ValueError):
        raise InputError(f"{name} is not a TensorBoard event file that can be read") from None
    return records, settings if end == len(data) else settings | CUT_OFF


def _scalar(value: Any) -> float | None:
    # By way of text, the single-precision 0.91 is 0.91 and not 0.9100000262.
    if value.HasField("simple_value"):
        return float(str(np.float32(value.simple_value)))
    tensor = value.tensor
    if (kind := _FLOATS.get(tensor.dtype)) is None:
        return None
    if tensor.content:
        numbers = np.frombuffer(tensor.content, kind)
    else:
        numbers = np.array(tensor.floats or tensor.doubles, kind)
    return float(str(numbers[0])) if len(numbers) == 1 else None


def _hyperparameters(content: bytes) -> Record:
    entries = _MESSAGES["HParams"].FromString(content).session_start.hparams
    return {f"hparams.{x.key}": level for x in entries for _, level in x.value.ListFields()}
