"""JSON that is short enough to read: what fits on a line is on one."""

import json

_WIDTH = 100


def readable_json(value: object) -> bytes:
    return "\n".join([*_lines(value, "", ""), ""]).encode()


def _lines(value: object, indent: str, key: str) -> list[str]:
    whole, inner = indent + key + json.dumps(value, ensure_ascii=False), indent + "  "
    if len(whole) < _WIDTH or not value or not isinstance(value, dict | list | tuple):
        return [whole]
    if isinstance(value, dict):
        keys = [f"{json.dumps(name, ensure_ascii=False)}: " for name in value]
        brackets, items = "{}", list(value.values())
    else:
        brackets, items, keys = "[]", list(value), [""] * len(value)
    lines: list[str] = []
    is_flat = brackets == "[]" and not any(isinstance(x, dict | list | tuple) for x in items)
    for name, item in zip(keys, items, strict=True):
        own = _lines(item, inner, name)
        if lines:
            lines[-1] += ","
            if is_flat and len(joined := f"{lines[-1]} {own[0].lstrip()}") < _WIDTH:
                lines[-1], own = joined, []
        lines += own
    return [indent + key + brackets[0], *lines, indent + brackets[1]]
