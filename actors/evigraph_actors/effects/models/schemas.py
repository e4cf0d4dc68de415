"""A reply's JSON Schema in the form that providers enforce."""

import re
from typing import Any

_DROPPED = {"default", "minLength", "maxLength", "pattern"}
_KEPT = {
    *("type", "title", "description", "enum", "const", "$ref", "required", "additionalProperties"),
    *("minItems", "maxItems", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}


class _NotStrictError(Exception):
    pass


def response_format(schema: dict[str, object]) -> dict[str, object]:
    """Strict where the schema allows it. A free-form mapping, for one, can only be a guide."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", str(schema.get("title", "Reply")))[:64]
    try:
        schema, strict = _strict(schema), True
    except _NotStrictError:
        strict = False
    return {
        "type": "json_schema",
        "json_schema": {"name": name, "schema": schema, "strict": strict},
    }


def _strict(node: dict[str, Any]) -> dict[str, object]:
    """Strict modes want every field required. What is dropped here, the validator still checks."""
    if "$ref" in node:
        return {"$ref": node["$ref"]}
    is_open = node.get("type") == "object" and node.get("additionalProperties") is not False
    if is_open or not node.keys() & {"type", "anyOf"}:
        raise _NotStrictError
    strict: dict[str, object] = {}
    for keyword, value in node.items():
        if keyword in ("properties", "$defs"):
            strict[keyword] = {name: _strict(child) for name, child in value.items()}
        elif keyword == "anyOf":
            strict[keyword] = [_strict(child) for child in value]
        elif keyword == "items":
            strict[keyword] = _strict(value)
        elif keyword in _KEPT:
            strict[keyword] = value
        elif keyword not in _DROPPED:
            raise _NotStrictError
    if "properties" in node:
        strict["required"] = list(node["properties"])
    return strict
