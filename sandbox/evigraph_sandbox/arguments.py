"""What a cell is given, by name."""

from collections.abc import Mapping
from typing import TypeVar

Level = TypeVar("Level")


def arguments(
    settings: Mapping[str, Mapping[str, Level]], condition: Mapping[str, Level]
) -> dict[str, Level]:
    """A named condition stands for its `settings`, where the study has any."""
    if not settings:
        return dict(condition)
    others = {factor: level for factor, level in condition.items() if factor != "condition"}
    return {**others, **settings[str(condition["condition"])]}
