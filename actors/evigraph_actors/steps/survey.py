"""Before a study is designed, a model looks at the user's files and interpreter."""

from pydantic import Field

from evigraph_actors.ask import Reply, render
from evigraph_actors.steps.study_brief import briefing
from evigraph_actors.turn import Turn
from evigraph_actors.workbench.session import Workbench, work


class Survey(Reply):
    findings: str = Field(min_length=10, max_length=4000)


def survey(turn: Turn) -> str:
    """Empty where the task brings nothing of its own."""
    runtime = turn.research.task.runtime
    if not (runtime.inputs or runtime.shared_inputs or runtime.python or runtime.requirements):
        return ""
    task = render("steps/survey.jinja", briefing=briefing(turn, turn.research.task.design))
    return work(turn, "survey", task, Survey, Workbench(runtime), lambda _, x: (x.findings, ()))[0]
