"""Protocol buffer messages from the few fields that are read, without their makers' packages."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Schema = dict[str, dict[str, tuple[int, str]]]
"""For each message, each field's number and type. A type that ends in `*` is repeated."""

_Field = descriptor_pb2.FieldDescriptorProto


def message_classes(schema: Schema) -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto")
    for name, fields in schema.items():
        message = file.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            kind = written.removesuffix("*")
            label = _Field.LABEL_OPTIONAL if kind == written else _Field.LABEL_REPEATED
            field = message.field.add(name=field_name, number=number, label=label)
            if kind in schema:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    return dict(message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))
