import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evigraph_actors.effects.models.replies import find_answer
from evigraph_actors.effects.models.schemas import response_format

CODE = 'print("<think>a</think> [THINK] ```json {\\"code\\": 1}```")\n'
ANSWER = json.dumps({"code": CODE, "steps": [{"code": "inner"}]})
WRAPPINGS = [
    "@",
    "```json\n@\n```",
    "Here it is:\n```\n@\n```\nUse {} for none, or {braces} in general.",
    '<think>Perhaps {"code": "draft", "steps": []}? No: {"code</think>@',
    '[THINK]{"code": "draft"}[/THINK]\n@',
    "Well. <Thinking mode='deep'>hm</thinking><reasoning>more</reasoning>```json\n@```",
    'the template opened this {"code": "draft", "steps": []} </think> @',
    'the template opened this {"code": unfinished </think>\n```json\n@\n```',
    '@<reflection>{"code": "second thoughts", "steps": []}</reflection>',
    "<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>@",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_answer_is_found_with_its_strings_unharmed(wrapping):
    assert find_answer(wrapping.replace("@", ANSWER), ["code", "steps"]) == (ANSWER, False)


@given(st.sampled_from(WRAPPINGS), st.lists(st.sampled_from([*'{}[]"\\\né', "</think>", "```"])))
def test_no_string_is_mistaken_for_a_tag_or_a_fence(wrapping, pieces):
    answer = {"code": "".join(pieces), "steps": []}
    found = find_answer(wrapping.replace("@", json.dumps(answer)), ["code", "steps"])
    assert json.loads(found.text) == answer


def test_a_reply_cut_at_any_point_is_noticed_and_no_inner_object_is_taken_for_it():
    whole = json.dumps({"steps": [{"code": "é"}, True, -1.5e-9], "code": CODE})
    for end in range(1, len(whole)):
        assert find_answer("```json\n" + whole[:end], ["code"]) == (whole[:end].rstrip(), True)


def test_reasoning_that_never_ends_is_a_cut_off_reply_with_no_text():
    assert find_answer('<think>Perhaps {"code": "draft"}, or', ["code"]) == ("", True)


@pytest.mark.parametrize(
    "text", ['{"steps": [{"code": "a"}],}', '[{"code": "a"}, {"code": "b"}]', "I cannot.", ""]
)
def test_what_is_no_answer_goes_to_the_validator_as_it_is(text):
    assert find_answer(f"<think>hm</think>{text}", ["code"]) == (text, False)


def test_a_raw_line_break_in_a_string_is_accepted():
    assert json.loads(find_answer('{"code": "a\nb"}', ["code"]).text) == {"code": "a\nb"}


def closed(**properties):
    return {"type": "object", "additionalProperties": False, "properties": properties}


def test_a_schema_with_defaults_is_made_strict():
    sent = response_format(closed(default={"type": "string", "default": "a", "maxLength": 9}))
    assert sent["json_schema"]["strict"]
    assert sent["json_schema"]["schema"] == closed(default={"type": "string"}) | {
        "required": ["default"]
    }


@pytest.mark.parametrize(
    "field",
    [
        {"type": "object", "additionalProperties": {"type": "number"}},
        {"type": "array", "prefixItems": [{"type": "number"}]},
        {"type": "array", "items": {}},
    ],
)
def test_a_schema_that_strict_modes_refuse_is_sent_unchanged(field):
    schema = closed(x=field) | {"title": "Choice[str]"}
    assert response_format(schema)["json_schema"] == {
        "name": "Choice_str_",
        "schema": schema,
        "strict": False,
    }
