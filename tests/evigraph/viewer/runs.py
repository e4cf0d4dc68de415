"""The runs that the viewer's tests show. Each is made once, and no test changes it."""

import difflib
import tempfile
from functools import cache
from pathlib import Path

from evigraph.tasks.loader import load_task
from evigraph.testing import Simulation
from evigraph_actors.dispatch import run_role
from evigraph_events import catalogue as c
from evigraph_events.adaptation import Reuse
from evigraph_events.blobs import Blobs
from evigraph_events.effects import Failed
from evigraph_events.study import Tuning
from evigraph_events.task import Budget, Settings, Stated
from tests.support import papers, scripted, scripted_paper, tuning
from tests.support.simulations import run_bare_goal

CODE = "def run(method, dataset, seed):\n    return fit(method, dataset, seed)\n"
SENTENCE = "Scaling lowers the log loss on wine."
BASELINE = "WIDTH = 1\nDEPTH = 1\nprint(train(WIDTH, DEPTH))\n"
WIDER = BASELINE.replace("WIDTH = 1", "WIDTH = 2")
DEEPER = BASELINE.replace("DEPTH = 1", "DEPTH = 9")
_ADAPTATION = """goal: Improve the score.
repository: baseline/
command: python train.py {seed}
probe: python probe.py
metrics: {score: maximize}
seeds: 5
rounds:
  - {patch: wider.diff, intervention: make it wider, locus: model, trigger: rows > 100}
  - {patch: deeper.diff, intervention: make it deeper, locus: model}
"""


def _simulated(files, **options):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        task = load_task(Path(folder, "task.yaml"), blobs := Blobs(), **options).task
    return Simulation(task, Settings("none", Budget(), offline=True), blobs)


@cache
def plain():
    return papers.finished(code=CODE)


@cache
def with_prose():
    """A model's sentence and counts of every kind, and failed cells that are left out."""
    sides = (papers.mean(method, "wine", "log_loss") for method in ("standard", "raw"))
    meaning = {"claims": [{"expression": " < ".join(sides), "strength": "observation"}]}
    things = ["method", "seed", "conditions", "metrics", "hypotheses"]
    counts = "The study has " + ", ".join(f"{{{{count {x}}}}} of one kind" for x in things) + "."
    answer = scripted.bent(
        Prose=lambda prompt: scripted_paper.prose(prompt, discussion=[SENTENCE, counts]),
        SentenceBindings=lambda prompt: scripted_paper.bindings(prompt, {SENTENCE: meaning}),
    )
    return papers.finished(papers.failing, answer=answer, design={"on_failure": "exclude"})


@cache
def with_labels():
    return _simulated(tuning.FILES).run(tuning.cell)


@cache
def tuned():
    sides = (f'mean(accuracy, method="{method}")' for method in ("standard", "robust"))
    return papers.finished(
        design={"tuning": Tuning(("dataset",), "log_loss", "minimize")},
        hypotheses=(Stated("H1", "Standard scaling is better.", " > ".join(sides)),),
    )


@cache
def failed():
    """Of the hypotheses, only the second reads a condition that fails."""
    error = (
        "Traceback (most recent call last):\n  File overflowing.py\nFloatingPointError: diverged"
    )

    def cell(condition, seed):
        found = papers.failing(condition, seed)
        return Failed(f"{error}\nA remedy.") if isinstance(found, Failed) else found

    return papers.finished(cell)


@cache
def rolled_back_once():
    blocks = [c.RoleBlocked("no valid reply")]

    def turns(turn):
        *others, last = run_role(turn)
        is_it = blocks and isinstance(last, c.NodeRepaired) and last.node.id == "E1"
        return [*others, blocks.pop() if is_it else last]

    return run_bare_goal(
        dispatch=turns, Opinions=[lambda p: scripted.opinions(p, H1="Off the gap.")]
    )


@cache
def two_rounds():
    """The second has two experiments, and a hypothesis that reads both."""
    sides = (f'mean(error, experiment="{name}", noise="cauchy"' for name in ("again", "beside"))
    prediction = '{}, estimator="middle") < {}, estimator="average")'.format(*sides)
    step = scripted.follow_up(*map(scripted.experiment, ("again", "beside")))
    step["result"]["across"] = [{**scripted.ASKED, "prediction": prediction}]
    return run_bare_goal(budget={"rounds": 2}, FollowUpStep=[step])


@cache
def adapted():
    def diff(text):
        lines = (each.splitlines(keepends=True) for each in (BASELINE, text))
        return "".join(difflib.unified_diff(*lines, "a/train.py", "b/train.py"))

    def cell(condition, seed):
        if condition["condition"] == "probe":
            return {"learner": "forest", "rows": 120}
        score = {"baseline": 0.5, "round_1": 0.8, "round_2": 0.2}[condition["condition"]]
        return {"score": score + papers.noise(condition, seed)}

    def with_a_record(turn):
        if not isinstance(turn.open.request, c.ReuseRequested):
            return run_role(turn)
        return [c.RecordsJudged((Reuse("r1", "repair", "add dropout", "defer", "too few rows"),))]

    files = {"task.yaml": _ADAPTATION, "wider.diff": diff(WIDER), "deeper.diff": diff(DEEPER)}
    files |= {"baseline/train.py": BASELINE, "baseline/probe.py": "print(observe())\n"}
    return _simulated(files, adapt=True).run(cell, dispatch=with_a_record)
