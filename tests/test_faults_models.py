"""What models and their providers do wrong, met by a whole run through litellm."""

import json

import pytest

import evigraph
from evigraph_actors.effects.cells import sites
from evigraph_actors.effects.models import failures
from evigraph_events.effects import ModelAnswered
from evigraph_sandbox.status import SandboxStatus
from tests.support import scripted, scripted_paper
from tests.support.model_server import (
    ANTHROPIC,
    KEY,
    OLLAMA,
    OLLAMA_CHAT,
    OPENAI,
    UNPRICED,
    Say,
    error,
    model_server,
)
from tests.support.outcomes import assert_no_paper
from tests.support.scripted import GOAL, bent, served

good = served()


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT", 0.001)

    def run(model=OPENAI, task=GOAL, **options):
        return evigraph.run(
            task, out=tmp_path / "run", model=model, ray="off", offline=True, **options
        )

    return run


def answers(run):
    return [event.body for event in run.events() if isinstance(event.body, ModelAnswered)]


def holds(run, text):
    return any(
        text.encode() in file.read_bytes() for file in run.folder.rglob("*") if file.is_file()
    )


@pytest.mark.parametrize(
    ("model", "wrapping"),
    [
        (OPENAI, "[THINK]{thought}[/THINK]\n```json\n{reply}\n```"),
        (ANTHROPIC, "Let me see. <thinking>{thought}</thinking>{reply}"),
        (OLLAMA, "{thought}</think>\n{reply}"),
    ],
)
def test_reasoning_is_stripped_and_only_the_configured_model_is_called(start, model, wrapping):
    thought = 'A private musing: {"queries": []}'
    with model_server(
        lambda r: wrapping.format(thought=thought, reply=json.dumps(good(r)))
    ) as server:
        run = start(model)
    assert run.status == "ready", run.reason
    assert not holds(run, "private musing")
    assert not holds(run, KEY)
    assert len({request.path for request in server.requests}) == 1
    assert {request.model for request in server.requests} == {model.partition("/")[2]}
    assert len(server.requests) == run.summary().model_calls
    assert not any("was not accepted" in request.prompt for request in server.requests)


def test_a_role_can_have_a_model_of_its_own(start, tmp_path):
    task = tmp_path / "task.yaml"
    task.write_text(json.dumps({"goal": GOAL, "models": {"writer": ANTHROPIC}}))
    with model_server(good) as server:
        assert start(OLLAMA_CHAT, task).status == "ready"
    assert {r.title for r in server.requests if r.path.endswith("/messages")} == {
        "Skeleton",
        "Prose",
    }
    assert {r.model for r in server.requests if r.title == "Review"} == {"scripted"}


def test_a_provider_without_json_mode_is_asked_for_each_schema_once(start, monkeypatch):
    monkeypatch.setenv("EVIGRAPH_MODEL_PARALLEL", "1")
    twice = scripted.served(scripted.bent(ProgramStep=[{"commands": ["true"]}]))
    with model_server(
        lambda r: error(400, "no JSON mode") if r.constrained else twice(r)
    ) as server:
        run = start()
    assert run.status == "ready", run.reason
    refused = [request.title for request in server.requests if request.constrained]
    assert len(refused) == len(set(refused)) < len(server.requests) - len(refused)

    assert "no JSON mode" in answers(run)[0].note


def cut_off(finish):
    return lambda prompt: Say(json.dumps(scripted_paper.prose(prompt))[:-60], finish)


@pytest.mark.parametrize("finish", ["length", None])
def test_a_paper_that_stops_midway_is_asked_for_again_with_more_room(start, finish):
    with model_server(served(bent(Prose=[cut_off(finish)]))) as server:
        run = start()
    first, second = (request for request in server.requests if request.title == "Prose")
    assert second.max_tokens > first.max_tokens
    assert "cut off" in second.prompt
    assert run.status == "ready", run.reason


def test_a_paper_that_never_gets_to_its_end_is_not_released(start):
    with model_server(served(bent(Prose=cut_off(None)))):
        run = start()
    assert_no_paper(run, "cut off")
    assert len(run.results) > 0


def test_the_health_check_makes_a_request_like_a_runs():
    def script(request):
        return error(400, "limit too low") if request.max_tokens < 16 else {"direction": "minimize"}

    with model_server(script) as server:
        checks = evigraph.doctor(OPENAI, "off", offline=True)
    assert next(check for check in checks if check.name == "model").ok
    assert [request.constrained for request in server.requests] == [True]


@pytest.mark.parametrize(
    ("title", "nothing"),
    [
        ("StudyPlan", {}),
        ("StudyPlan", Say(None)),
        ("StudyPlan", scripted.PLAN | {"factors": [], "metrics": []}),
        ("Registration", lambda prompt: scripted.registration(prompt) | {"asked": []}),
        ("ProgramStep", {"code": ""}),
        ("Prose", {}),
    ],
)
def test_a_reply_with_nothing_in_it_fails_its_step(start, title, nothing):
    with model_server(served(bent(**{title: nothing}))) as server:
        run = start()
    assert_no_paper(run, "no usable reply")
    assert server.requests[-1].title == title


def test_a_goal_that_needs_no_experiment_is_turned_down_at_the_start(start):
    obstacle = "A survey of the history of statistics has nothing to measure."
    plan = scripted.PLAN | {"obstacle": obstacle, "factors": [], "metrics": []}
    with model_server(served(bent(StudyPlan=plan))) as server:
        run = start(task="Write a survey of the history of statistics.")
    assert_no_paper(run, obstacle)
    assert [request.title for request in server.requests].count("StudyPlan") == 1
    assert run.summary().cells_executed == 0


def test_a_wrong_key_stops_at_once_and_is_not_recorded(start):
    with model_server(lambda _: error(401, f"Incorrect API key: {KEY}")) as server:
        run = start()
        assert_no_paper(run, "401", "API key")
        assert len(server.requests) == len({request.text for request in server.requests})
        server.script = good
        assert evigraph.resume(run).status == "ready"
    assert not holds(run, KEY)


def test_a_budget_holds_across_an_outage_and_restarts_and_nothing_is_paid_for_twice(start):
    each = (500 * 0.15 + 2000 * 0.60) / 1e6
    cap = 8 * each

    def dear(request):
        return Say(good(request), usage=(500, 2000))

    with model_server(
        lambda r: error(503, "down") if r.title == "Registration" else dear(r)
    ) as server:
        run = start(budget={"usd": cap})
        assert_no_paper(run, "503")
        assert run.summary().usd > 0

        server.script = dear
        for _ in range(2):
            run = evigraph.resume(run)
            assert_no_paper(run, "budget", "usd")
            assert 2 * each < run.summary().usd <= cap

        run = evigraph.resume(run, budget={"usd": 1})
    summary = run.summary()
    assert summary.status == "ready", summary.reason
    assert summary.model_calls == len(server.requests) - failures.ATTEMPTS
    assert summary.model_calls == len({request.text for request in server.requests})
    assert summary.usd == pytest.approx(summary.model_calls * each)
    assert summary.cells_cached == 0


def test_usage_beyond_what_was_reserved_stops_the_next_call(start):
    with model_server(lambda r: Say(good(r), usage=(10**6, 10**6))) as server:
        run = start(budget={"usd": 0.5})
        side_by_side = len(server.requests)
        run = evigraph.resume(run)
    assert_no_paper(run, "budget")
    assert len(server.requests) == side_by_side <= 2
    assert run.summary().usd == 0.75 * side_by_side


def test_an_unknown_price_is_never_taken_for_zero(start):
    with model_server(good) as server:
        run = start(UNPRICED, budget={"usd": 5})
        assert_no_paper(run, "price", "unknown")
        assert not server.requests
        run = evigraph.resume(run, budget={"usd": None, "model_calls": 2})
    assert (run.summary().model_calls, run.summary().usd) == (2, None)


def test_a_model_that_thinks_at_length_is_never_cut_off(start):
    def thinker(request):
        if request.max_tokens < 21_000:
            return Say(None, "length", usage=(500, request.max_tokens))
        return Say(good(request), usage=(500, 21_000))

    with model_server(thinker):
        run = start(ANTHROPIC)
    assert run.status == "ready", run.reason
    assert not any(answer.truncated for answer in answers(run))
    assert evigraph.replay(run).faithful and evigraph.verify(run).ok


@pytest.mark.parametrize("budget", [{"usd": 0.3}, {"tokens": 45_000}])
def test_room_to_reason_gives_way_to_a_budget_and_never_passes_it(start, tmp_path, budget):
    with model_server(good) as server:
        run = start(ANTHROPIC, budget=budget)
        assert run.status == "ready", run.reason
        server.script = lambda r: Say(good(r), usage=(500, r.max_tokens))
        greedy = evigraph.resume(evigraph.fork(run, at=1, out=tmp_path / "greedy"))
    assert_no_paper(greedy, "budget")
    spent = greedy.state.spent
    used = {"usd": spent.usd, "tokens": spent.prompt_tokens + spent.completion_tokens}
    assert all(limit / 2 < used[name] <= limit for name, limit in budget.items())


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(sites, "sandbox_status", lambda: SandboxStatus(0, "none"))


def test_with_no_sandbox_nothing_is_paid_for_code_until_the_user_opts_in(start, no_sandbox):
    with model_server(good) as server:
        run = start()
        assert_no_paper(run, "--unsandboxed")
        assert_no_paper(evigraph.resume(run), "--unsandboxed")
        assert not server.requests
        assert evigraph.resume(run, unsandboxed=True).status == "ready"


def test_with_no_sandbox_a_model_adapts_nothing(tmp_path, no_sandbox):
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo" / "train.py").write_text("print('{\"auc\": 0.5}')")
    task = {"goal": "Improve it.", "repository": "repo", "command": "python train.py {seed}"}
    (tmp_path / "task.yaml").write_text(json.dumps(task | {"metrics": {"auc": "maximize"}}))
    with model_server(good) as server:
        run = evigraph.adapt(tmp_path / "task.yaml", out=tmp_path / "run", model=OPENAI, ray="off")
    assert_no_paper(run, "--unsandboxed")
    assert not server.requests
