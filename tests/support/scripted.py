"""A scripted model with a good reply for every role. Its study: the mean against the median."""

import json
import re

from tests.support import scripted_paper

GOAL = "Is the median a better estimator of location than the mean under heavy-tailed noise?"

CODE = '''"""Estimates the centre of 41 draws of normal or Cauchy noise around zero, 30 times."""
import math
import random
import statistics


def run(estimator, noise, seed):
    rng = random.Random(seed)
    draw = {"normal": lambda: rng.gauss(0, 1), "cauchy": lambda: math.tan(math.pi * rng.random())}
    estimate = {"average": statistics.fmean, "middle": statistics.median}[estimator]
    errors = [abs(estimate([draw[noise]() for _ in range(41)])) for _ in range(30)]
    return {"error": statistics.median(errors)}
'''


def proposal(statement, prediction):
    return {
        "statement": statement,
        "prediction": prediction,
        "mechanism": "Extreme draws move an average, and hardly move the middle value.",
        "boundary": "Symmetric noise only.",
    }


def compare(left, right):
    sides = [f'mean(error, estimator="{e}", noise="{n}")' for e, n in (left, right)]
    return " < ".join(sides)


ASKED = proposal(
    "Under Cauchy noise the middle value has a lower error than the average.",
    compare(("middle", "cauchy"), ("average", "cauchy")),
)
CANDIDATES = [
    proposal(
        "The average has a lower error under normal noise than under Cauchy noise.",
        compare(("average", "normal"), ("average", "cauchy")),
    ),
    proposal(
        "Under normal noise the middle value has a lower error than the average.",
        compare(("middle", "normal"), ("average", "normal")),
    ),
]
REPAIRED = proposal(
    "The middle value has a lower error under normal noise than under Cauchy noise.",
    compare(("middle", "normal"), ("middle", "cauchy")),
)


def factor(name, **levels):
    return {"name": name, "levels": [{"value": v, "description": d} for v, d in levels.items()]}


PLAN = {
    "obstacle": None,
    "factors": [
        factor("estimator", average="the sample mean", middle="the sample median"),
        factor("noise", normal="standard normal noise", cauchy="standard Cauchy noise"),
    ],
    "metrics": [
        {"name": "error", "direction": "minimize", "timing": False, "description": "absolute error"}
    ],
    "seeds": 5,
    "most_seeds": 5,
    "test_fraction": None,
}


def gap(prompt):
    """Grounded in the first reference that the prompt lists, or else in the goal."""
    listed = [json.loads(found) for found in re.findall(r'^- (\{"key":.*)$', prompt, re.M)]
    goal = json.loads(re.search(r'^Goal: (".*")$', prompt, re.M)[1])
    return {
        "description": "Which estimator to prefer under heavy tails is not settled here.",
        "source": listed[0]["key"] if listed else None,
        "quote": listed[0]["title"] if listed else goal,
    }


def registration(prompt):
    invent = "`asked` and `candidates` stay empty" not in prompt
    return {
        "gap": gap(prompt),
        "readings": [],
        "asked": [ASKED] if invent else [],
        "candidates": CANDIDATES if invent else [],
    }


def opinions(prompt, **objections):
    nodes = re.findall(r"^(\S+): does ", prompt, re.M)
    return {"opinions": [{"node": node, "objection": objections.get(node)} for node in nodes]}


def program(code):
    return {"files": [{"path": "experiment.py", "content": code}], "result": {}}


def experiment(name, *hypotheses, entry="experiment.py"):
    """The same grid again, for a further round."""
    return {
        **{key: value for key, value in PLAN.items() if key != "obstacle"},
        "name": name,
        "kind": "replication",
        "purpose": "Whether the finding holds again.",
        "entry": entry,
        "hypotheses": list(hypotheses or [ASKED]),
    }


def follow_up(*experiments, **work):
    reason = "The cause is still open." if experiments else "The goal is answered."
    raised_by = ["H1"] if experiments else []
    return {
        **work,
        "result": {"reason": reason, "raised_by": raised_by, "experiments": experiments},
    }


REPLIES = {
    "StudyPlan": lambda _: PLAN,
    "Queries": lambda _: {"queries": ["robust location estimator", "median heavy tails"]},
    "Verification": lambda _: {"objections": []},
    "Preflight": lambda _: {"directions": [], "predictions": [], "code": []},
    "Registration": registration,
    "GapProposal": gap,
    "Proposal": lambda _: REPAIRED,
    "ProgramStep": lambda _: program(CODE),
    "SurveyStep": lambda _: {"result": {"findings": "The files hold nothing of use."}},
    "FollowUpStep": lambda _: follow_up(),
    "Opinions": opinions,
    "Triage": lambda _: {"wording": "Be brief.", "changes": [], "experiments": "", "declined": ""},
}


def reply(title, prompt):
    """A good reply, as a dict, to the prompt whose schema has this title."""
    return REPLIES[title](prompt) if title in REPLIES else scripted_paper.reply(title, prompt)


def bent(**changes):
    """`reply`, with some titles answered by a function of the prompt, or by a list in turn.

    When a list runs out, the good reply follows.
    """
    changes = {t: list(c) if isinstance(c, list) else c for t, c in changes.items()}

    def answer(title, prompt):
        change = changes.get(title)
        if isinstance(change, list):
            change = change.pop(0) if change else None
        if change is None:
            return reply(title, prompt)
        return change(prompt) if callable(change) else change

    return answer


def served(answer=reply):
    """For `model_server`."""
    return lambda request: answer(request.title, request.prompt)


def simulated(answer=reply):
    """For `Simulation`."""

    def model(prompt):
        found = answer(prompt.schema["title"], prompt.user)
        return found if isinstance(found, str) else json.dumps(found)

    return model
