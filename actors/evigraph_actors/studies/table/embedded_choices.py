"""What the embedded model is asked: to choose among options that code made, and to explain."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, create_model

from evigraph_actors.ask import Reply, ask, render
from evigraph_actors.turn import Turn

MOST_EXPLAINED = 3


class Mechanism(Reply):
    # With no digit or bracket, it can hold no result and no citation.
    because: str = Field(pattern=r"^[A-Za-z][A-Za-z ,'-]{15,300}\.$")


def pick(turn: Turn, step: str, system: str, prompt: str, options: Sequence[str]) -> str:
    fields: dict[str, Any] = {"answer": Literal[tuple(options)]}
    reply = create_model("Choice", __base__=Reply, **fields)
    return str(ask(turn, step, prompt, reply, max_tokens=120, system=system).model_dump()["answer"])


def mechanisms(turn: Turn, statements: Sequence[str]) -> list[str]:
    """Why each might hold. The model is slow, so only the first few are explained."""
    system = render("studies/table/mechanism.jinja")
    explained = [
        ask(
            turn, f"mechanism{n}", f"Hypothesis: {text}", Mechanism, max_tokens=120, system=system
        ).because
        for n, text in enumerate(statements[:MOST_EXPLAINED], 1)
    ]
    return [text[0].upper() + text[1:] for text in explained] + [""] * (
        len(statements) - len(explained)
    )
