"""The verified handoff: generate, check in separate contexts, repair at most K times.

Code checks an artifact first, inside `ask`. A verifier then sees the step's input and the
artifact, but none of the producer's context. Where code does not know what the next step needs,
a requirement reviewer says so from the input and that step's contract, blind to the artifact.
"""

from collections.abc import Callable, Sequence
from functools import partial

from pydantic import Field

from evigraph_actors.ask import R, Reply, ask, render
from evigraph_actors.turn import BlockedError, Turn, both


class Requirements(Reply):
    requirements: list[str] = Field(max_length=8)


class Verification(Reply):
    objections: list[str] = Field(description="Concrete faults. Empty if there is none.")
    unmet: list[int] = Field(description="Numbers of unmet requirements. Empty if none is listed.")


def verified(
    turn: Turn,
    step: str,
    reply: type[R],
    *,
    given: str,
    instruction: str,
    criteria: str,
    check: Callable[[R], Sequence[str]] = lambda _: (),
    contract: str | None = None,
    is_empty: Callable[[R], bool] = lambda _: False,
    max_tokens: int = 4000,
) -> R:
    """An artifact made from `given` in which neither code nor the verifier finds a fault.

    An empty one, in which the producer declines, has nothing to verify.
    """
    original = prompt = f"{given}\n\n{instruction}"

    def produce(attempt: int) -> R:
        return ask(turn, f"{step}.{attempt}", prompt, reply, check=check, max_tokens=max_tokens)

    def require() -> list[str]:
        if contract is None:
            return []
        # One step id for the whole request: the requirements are asked once, whatever follows.
        asked = render("roles/requirements.jinja", given=given, contract=contract)
        return ask(turn, "requirements", asked, Requirements).requirements

    faults: list[str] = []
    for attempt in turn.attempts:
        artifact, requirements = both(partial(produce, attempt), require)
        if is_empty(artifact):
            return artifact
        faults = _verify(turn, f"{step}.{attempt}.check", given, criteria, artifact, requirements)
        if not faults:
            return artifact
        prompt = render(
            "roles/again.jinja",
            prompt=original,
            reply=artifact.model_dump(),
            faults=faults,
            whole=True,
        )
    raise BlockedError(
        f"the {turn.role}'s work did not pass verification in {len(turn.attempts)} attempts: "
        + "; ".join(faults)
    )


def _verify(
    turn: Turn, step: str, given: str, criteria: str, artifact: Reply, requirements: list[str]
) -> list[str]:
    numbered = dict(enumerate(requirements, 1))
    prompt = render(
        "roles/verification.jinja",
        given=given,
        criteria=criteria,
        artifact=artifact.model_dump(),
        requirements=numbered,
    )

    def check(reply: Verification) -> list[str]:
        return [f"there is no requirement {n}" for n in reply.unmet if n not in numbered]

    found = ask(turn, step, prompt, Verification, check=check)
    return [*filter(None, found.objections), *(f"not met: {numbered[n]}" for n in found.unmet)]
