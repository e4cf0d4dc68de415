"""The verified handoff: generate, check in a separate context, repair at most K times.

Code checks an artifact first, inside `ask`. A verifier then sees the step's input and the
artifact, but none of the producer's context. What the inspector reads later needs no verifier.
"""

from collections.abc import Callable, Sequence

from pydantic import Field

from evigraph_actors.ask import R, Reply, ask, render
from evigraph_actors.turn import BlockedError, Turn


class Verification(Reply):
    objections: list[str] = Field(description="Concrete faults. Empty if there is none.")


def verified(
    turn: Turn,
    step: str,
    reply: type[R],
    *,
    given: str,
    instruction: str,
    criteria: str,
    check: Callable[[R], Sequence[str]] = lambda _: (),
    is_empty: Callable[[R], bool] = lambda _: False,
    max_tokens: int = 4000,
) -> R:
    """An artifact made from `given` in which neither code nor the verifier finds a fault.

    An empty one has nothing to verify.
    """
    original = prompt = f"{given}\n\n{instruction}"
    faults: list[str] = []
    for attempt in turn.attempts:
        artifact = ask(turn, f"{step}.{attempt}", prompt, reply, check=check, max_tokens=max_tokens)
        if is_empty(artifact):
            return artifact
        shown = artifact.model_dump()
        asked = render("roles/verification.jinja", given=given, criteria=criteria, artifact=shown)
        found = ask(turn, f"{step}.{attempt}.check", asked, Verification)
        if not (faults := list(filter(None, found.objections))):
            return artifact
        prompt = render(
            "roles/again.jinja", prompt=original, reply=shown, faults=faults, whole=True
        )
    raise BlockedError(
        f"the {turn.role}'s work did not pass verification in {len(turn.attempts)} attempts: "
        + "; ".join(faults)
    )
