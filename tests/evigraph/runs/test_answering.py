import json

import pytest

import evigraph
from evigraph_events.effects import CellFinished, ModelAnswered
from tests.support import scripted
from tests.support.folders import cli, write_task
from tests.support.simulations import bodies


def test_a_bare_goal_is_answered_from_outside_until_it_is_ready(tmp_path):
    run = evigraph.run(scripted.GOAL, out=tmp_path / "run", model="external", ray="off")
    most_at_once = 0
    while run.status == "waiting":
        questions = evigraph.pending(run)
        most_at_once = max(most_at_once, len(questions))
        for question in questions:
            evigraph.answer(
                run, question.id, scripted.reply(question.schema["title"], question.prompt)
            )
        run = evigraph.resume(run)
    assert (run.status, most_at_once) == ("ready", 2)
    assert {answer.model for answer in bodies(run, ModelAnswered)} == {"external"}
    assert run.summary().usd is None
    assert evigraph.replay(run).faithful


def test_the_command_line_waits_lists_and_validates(tmp_path):
    out, file = tmp_path / "run", tmp_path / "reply.json"
    cli("run", scripted.GOAL, "--out", out, "--model", "external", "--ray", "off", code=4)
    (first,) = cli("pending", out, "--json")
    assert scripted.GOAL in first["prompt"]
    file.write_text(json.dumps({**scripted.PLAN, "seeds": "many"}))
    assert "$.seeds" in cli("answer", out, first["id"], file, code=2).stderr
    assert first["id"] in cli("answer", out, "r9", file, code=2).stderr
    file.write_text(f"```json\n{json.dumps(scripted.PLAN)}\n```", encoding="utf-16")
    assert cli("answer", out, first["id"], file, "--json")["pending"] == []
    cli("answer", out, first["id"], file, code=2)
    cli("resume", out, code=4)


@pytest.mark.parametrize(
    ("approved", "status", "cells"), [(True, "ready", 6), (False, "incomplete", 0)]
)
def test_full_scale_waits_for_approval(tmp_path, approved, status, cells):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", approve=True)
    (question,) = evigraph.pending(run)
    assert run.status == "waiting"
    assert "Run 6 cells" in question.prompt
    evigraph.answer(run, question.id, {"approved": approved})
    run = evigraph.resume(run)
    assert (run.status, len(bodies(run, CellFinished))) == (status, cells)


def test_a_waiting_run_can_be_finished_with_no_model(finished, tmp_path):
    run = evigraph.run(
        write_task(tmp_path), out=tmp_path / "run", model="external", ray="off", offline=True
    )
    assert run.status == "waiting"
    run = evigraph.resume(run, model="none")
    assert (run.status, run.state.state_hash) == ("ready", finished.state.state_hash)
    assert evigraph.replay(run).faithful


def test_stdin_is_read_like_a_file_and_status_then_says_to_resume(tmp_path):
    run = evigraph.run(write_task(tmp_path), out=tmp_path / "run", ray="off", approve=True)
    (question,) = evigraph.pending(run)
    (tmp_path / "reply").write_text('{"approved": true}', encoding="utf-16")
    with (tmp_path / "reply").open() as reply:
        cli("answer", run.folder, question.id, "-", stdin=reply)
    shown = cli("status", run.folder).stdout
    assert "every request has been answered" in shown
    assert "Next: evigraph resume" in shown
