import pytest
from msgspec.structs import replace

import evigraph
from evigraph.testing import Simulation
from evigraph_actors.steps.source_listing import MOST_CHARACTERS, source_listing
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import RunResumed
from evigraph_events.effects import CellsRequested, ModelCallRequested
from evigraph_events.study import Code, Command
from tests.support import scripted
from tests.support.simulations import bodies, cell, own_code, run_bare_goal

SOUND = {"directions": [], "predictions": [], "code": []}
WHY = "It says the opposite."
LEAK = {"file": "cell.py", "line": 1, "check": "test_data", "reason": WHY}
OBJECTIONS = [
    ({"code": [LEAK]}, "test_data", "cell.py:1"),
    ({"predictions": [{"name": "H2", "reason": WHY}]}, "predictions", "H2"),
    ({"directions": [{"name": "score", "reason": WHY}]}, "directions", "score"),
]


def answered(*replies, model="scripted", source=None, **changes):
    plain = own_code(model=model)
    task = plain.state.research.task
    task = replace(task, source=source(task.source) if source else task.source, **changes)
    answer = scripted.bent(Preflight=[SOUND | reply for reply in replies])
    return Simulation(task, plain.state.settings, plain.blobs).run(cell, scripted.simulated(answer))


def paper(run, tmp_path):
    assert run.state.status == "ready", run.state.reason
    folder = run.save(tmp_path / "run")
    evigraph.resume(folder, ray="off", trust=True, model="none")
    return " ".join((folder / "paper.md").read_text().split())


@pytest.mark.parametrize("source", [None, lambda code: Command("python cell.py", code.files)])
@pytest.mark.parametrize(("reply", "check", "place"), OBJECTIONS)
def test_an_objection_stops_the_run_before_any_cell(reply, check, place, source):
    run = answered(reply, source=source, overruled={"invented_metrics": "Another check."})
    assert (run.state.status, bodies(run, CellsRequested)) == ("incomplete", [])
    assert f"{place}: {WHY}" in run.state.reason
    assert f"overrule: {{{check}: WHY}}" in run.state.reason


def test_an_objection_outlasts_a_resume_without_the_model():
    run = answered({"code": [LEAK]})
    run.append(RunResumed(replace(run.state.settings, model="none")))
    assert (run.run(cell).state.status, bodies(run, CellsRequested)) == ("incomplete", [])


def test_the_paper_quotes_both_sides_of_an_overruled_objection(tmp_path):
    text = paper(answered({"code": [LEAK]}, overruled={"test_data": "It is an oracle."}), tmp_path)
    assert "on test data: “It is an oracle”. A model had objected to cell.py:1: “It says" in text
    assert "a model read its code" in text and "was not judged" not in text


@pytest.mark.parametrize("model", ["none", "local/small"])
def test_without_a_judge_the_paper_says_what_was_not_checked(model, tmp_path):
    text = paper(answered(model=model), tmp_path)
    assert "it was not checked for fitting or selection on test data" in text
    assert "captures its hypothesis and the goal was not judged" in text


@pytest.mark.parametrize(
    "reply",
    [
        {"code": [LEAK | {"line": 90}]},
        {"code": [LEAK | {"file": "other.py"}]},
        {"predictions": [{"name": "H9", "reason": WHY}]},
    ],
)
def test_an_objection_to_what_is_not_there_is_asked_for_again(reply):
    run = answered(reply)
    assert run.state.status == "ready"
    assert sum("preflight" in call.id for call in bodies(run, ModelCallRequested)) == 2


def test_what_a_model_wrote_costs_no_further_call():
    run = run_bare_goal()
    assert (run.state.status, run.state.research.preflight) == ("ready", None)


@pytest.mark.parametrize(
    "source",
    [
        lambda files: Command("sh zoo/go.sh {seed}", files),
        lambda files: Command("python -m zoo.train", files),
        lambda files: Code("zoo/train.py", files, "user"),
    ],
)
def test_of_a_big_repository_what_runs_is_shown_first_and_the_rest_is_named(source):
    texts = {f"attic/{n}/train.py": "x = 1\n" * 1000 for n in range(40)} | {
        "zoo/go.sh": "python zoo/train.py",
        "zoo/train.py": "from zebra.scoring import score",
        "src/zebra/scoring.py": "def score(): ...",
        "results.csv": "acc\n0.9",
    }
    blobs = Blobs()
    files = {name: blobs.put(text.encode()) for name, text in texts.items()}
    listing = source_listing(source(files), {}, blobs)
    whole = {name for name, lines in listing.shown.items() if "\n".join(lines) == texts[name]}
    assert whole >= {"zoo/train.py", "src/zebra/scoring.py"}
    assert set(listing.unread) == texts.keys() - whole - {"results.csv"} != set()
    assert sum(len(line) for lines in listing.shown.values() for line in lines) < MOST_CHARACTERS
