"""Small studies that run in memory, for tests of what the roles decide."""

import random

from evigraph.testing import Simulation
from evigraph_actors.dispatch import run_role
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import GraphBuilt
from evigraph_events.study import Code, Design, Metric
from evigraph_events.task import Budget, Settings, Stated, Task
from tests.support import scripted

BARE = Task(scripted.GOAL, Design({}, {}, ()))
SCORES = {"plain": 0.5, "wide": 0.8, "deep": 0.3}
ERRORS = {"average": {"normal": 0.1, "cauchy": 1.0}, "middle": {"normal": 0.14, "cauchy": 0.2}}


def beats_plain(name, level):
    prediction = f'mean(score, method="{level}") > mean(score, method="plain")'
    return Stated(name, f"The {level} method beats the plain one.", prediction)


def cell(condition, seed):
    noise = random.Random(f"{condition}{seed}").gauss(0, 0.005)
    if "method" in condition:
        return {"score": SCORES.get(condition["method"], 0.5) + noise}
    return {"error": ERRORS[condition["estimator"]][condition["noise"]] + noise}


def own_code(levels=tuple(SCORES), model="none", budget=None, **fields):
    """The user's own code and, unless `fields` say otherwise, two hypotheses."""
    blobs = Blobs()
    code = Code("cell.py", {"cell.py": blobs.put(b"def run(method, seed): ...\n")}, "user")
    design = Design({"method": levels}, {"score": Metric("maximize")}, (0, 1, 2, 3, 4))
    fields = fields or {"hypotheses": (beats_plain("H1", "wide"), beats_plain("H2", "deep"))}
    task = Task("Which method scores best?", design, code, **fields)
    return Simulation(task, Settings(model, budget or Budget(), offline=True), blobs)


def bare_goal(**budget):
    return Simulation(BARE, Settings("scripted", Budget(**budget), offline=True), Blobs())


def run_bare_goal(cell=cell, dispatch=run_role, budget=None, **replies):
    model = scripted.simulated(scripted.bent(**replies))
    return bare_goal(**budget or {}).run(cell, model, dispatch=dispatch)


def building(change, then=run_role):
    """The real roles, with `change` made to the first graph that is built."""

    def dispatch(turn):
        *others, last = then(turn)
        if (
            isinstance(last, GraphBuilt)
            and turn.research.executions
            and not turn.research.discarded
        ):
            last = GraphBuilt(change(last.graph))
        return [*others, last]

    return dispatch


def bodies(run, kind):
    events = run.events() if callable(run.events) else run.events
    return [event.body for event in events if isinstance(event.body, kind)]
