"""Ask the model for a typed reply, and ask again with the validator's error."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol, TypeVar

import jinja2
import msgspec
import pydantic
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from evigraph_actors.turn import BlockedError
from evigraph_events.blobs import Blobs
from evigraph_events.effects import ModelAnswered, Prompt


class Reply(pydantic.BaseModel):
    """What a model may say. Unknown keys are errors, so that nothing is dropped in silence."""

    model_config = pydantic.ConfigDict(extra="forbid", str_strip_whitespace=True)


R = TypeVar("R", bound=Reply)


class _WithoutFieldTitles(GenerateJsonSchema):
    """Such a title only repeats the field's name, in every prompt."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Asker(Protocol):
    """A role's turn, or an audit: what records calls, and suspends until they are answered."""

    @property
    def role(self) -> str: ...

    @property
    def blobs(self) -> Blobs: ...

    @property
    def attempts(self) -> range: ...

    def answer(self, step: str, prompt: Prompt, max_tokens: int) -> ModelAnswered: ...


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evigraph_actors", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data"] = lambda value: msgspec.json.encode(value).decode()
    return environment


def render(template: str, /, **variables: object) -> str:
    """Fill a template of this package. Outside text goes through its `data` filter, as JSON."""
    return _templates().get_template(template).render(**variables).strip()


def ask(
    turn: Asker,
    step: str,
    prompt: str,
    reply: type[R],
    *,
    check: Callable[[R], Sequence[str]] = lambda _: (),
    max_tokens: int = 4000,
    system: str | None = None,
    whole: bool = True,
) -> R:
    """The first reply that fits `reply` and in which `check` finds no fault.

    Without `whole`, `check` keeps what was sound, and only the rest is asked for again.
    """
    system = system or render("roles/system.jinja")
    user, faults, note = prompt, list[str](), ""
    for attempt in turn.attempts:
        sent = Prompt(system, user, reply.model_json_schema(schema_generator=_WithoutFieldTitles))
        answer = turn.answer(f"{step}.{attempt}", sent, max_tokens)
        text, note = turn.blobs.text(answer.reply), answer.note
        is_read = False
        if answer.truncated:
            faults, max_tokens = ["the reply was cut off at the token limit"], max_tokens * 2
        else:
            try:
                value = reply.model_validate_json(text)
            except pydantic.ValidationError as error:
                faults = [_describe(fault) for fault in error.errors()]
            else:
                is_read = True
                if not (faults := list(check(value))):
                    return value
        user = render(
            "roles/again.jinja",
            prompt=prompt,
            reply=text,
            faults=faults,
            whole=whole or not is_read,
        )
    raise BlockedError(
        f"the model gave the {turn.role} no usable reply in {len(turn.attempts)} attempts: "
        + "; ".join(faults[:5])
        + (f" ({note})" if note else "")
    )


def _describe(fault: ErrorDetails) -> str:
    return f"{'.'.join(map(str, fault['loc'])) or 'reply'}: {fault['msg']}"
