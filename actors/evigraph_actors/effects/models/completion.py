"""What a model returned, before its answer is picked out."""

from typing import NamedTuple


class Completion(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int
    truncated: bool
    usd: float | None
    notes: tuple[str, ...] = ()
