"""What a model read of the code and the predictions, and what nobody checked."""

from collections.abc import Iterator

from evigraph_events.study import Code, Command
from evigraph_events.task import Check
from evigraph_paper.document import some
from evigraph_paper.sources import Sources

_FAULTS = "fitting or selection on test data, invented metrics and substituted data"
_CHECKS: dict[Check, str] = {
    "test_data": "for fitting or selection on test data",
    "invented_metrics": "for invented metrics",
    "substituted_data": "for substituted data",
    "predictions": "of the predictions against their statements",
    "directions": "of the metrics' directions",
}


def unchecked(sources: Sources) -> Iterator[str]:
    texts = [_code(each) for each in sources.experiments]
    for text in filter(None, dict.fromkeys(texts)):
        places = [str(at) for at, own in enumerate(texts, 1) if own == text]
        yield text if len(places) == len(texts) else f"In experiment {some(places)}: {text}"
    yield _predictions(sources)
    preflight = sources.research.preflight
    for check, reason in sources.task.overruled.items():
        objections = (
            f" A model had objected to {x.place}: “{x.reason.rstrip('.')}”."
            for x in (preflight.objections if preflight else ())
            if x.check == check
        )
        why = reason.strip().rstrip(".")
        yield f"The author overruled the check {_CHECKS[check]}: “{why}”.{''.join(objections)}"


def _code(sources: Sources) -> str:
    study, preflight = sources.main.study, sources.research.preflight
    if not isinstance(study.source, Code | Command):
        return ""
    if study.is_model_written:
        return (
            "A model wrote the experiment, which computes its own metrics. In a separate context, "
            f"a model read it for {_FAULTS}. That is no proof that it is sound."
        )
    text = "The experiment computes its own metrics."
    given = [each.source for each in (sources.task, *sources.task.experiments)]
    if not preflight or not preflight.read or study.source not in given:
        return f"{text} No model read its code, so it was not checked for {_FAULTS}."
    text += f" Before any cell ran, a model read its code for {_FAULTS}."
    if preflight.unread:
        text += f" It did not see all of {some(list(preflight.unread), 5)}."
    if study.runtime.shared_inputs:
        text += f" It saw nothing in {some(list(study.runtime.shared_inputs), 5)}."
    return f"{text} That is no proof that the code is sound."


def _predictions(sources: Sources) -> str:
    research, task = sources.research, sources.task
    given = {h.id for h in task.stated if h.prediction}
    is_given = any(chain.hypothesis.id in given for chain in sources.chains)
    if unread := [c.hypothesis.id for c in sources.chains if c.is_unread]:
        if research.preflight or research.opinions:
            return f"For {some(unread)}, no model held the prediction against the statement."
    elif research.preflight and is_given:
        return "A model that saw no result held each prediction against its statement."
    elif research.opinions:
        return ""
    return "Whether each prediction captures its hypothesis and the goal was not judged."
