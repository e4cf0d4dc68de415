"""Dispatch a function of a turn on a table task, with a function in the model's place."""

import json

from evigraph_actors.turn import Suspended, Turn
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import AnalysisRequested
from evigraph_events.effects import ModelAnswered, Prompt
from evigraph_events.state import OpenRequest, Research
from evigraph_events.study import Design
from evigraph_events.task import Budget, Settings, Task


def table_research(goal, table, design=None, **fields):
    return Research(Task(goal, design or Design({}, {}, ()), table, **fields))


def first_option(prompt, *_):
    """In the embedded model's place."""
    if "because" in prompt.schema["properties"]:
        return json.dumps({"because": "It uses the features more evenly."})
    answer = prompt.schema["properties"]["answer"]
    return json.dumps({"answer": answer.get("const") or answer["enum"][0]})


def played(function, research, model, reply):
    """`reply(prompt, max_tokens)` gives the text of each model call."""
    request = OpenRequest(id="r1", request=AnalysisRequested())
    turn = Turn("analyzer", request, research, Settings(model, Budget()), Blobs())
    while True:
        try:
            return function(turn)
        except Suspended as suspended:
            for call in suspended.effects:
                text = reply(turn.blobs.value(call.prompt, Prompt), call.max_tokens)
                request.effects[call.id] = call
                request.outcomes[call.id] = {
                    0: ModelAnswered(call.id, model, turn.blobs.put(text.encode()), 0, 0, 0, 0)
                }
