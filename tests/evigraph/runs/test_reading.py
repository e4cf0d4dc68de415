import pytest

import evigraph
from evigraph_events import catalogue as c
from evigraph_events.effects import CellFinished
from tests.support import simulations
from tests.support.folders import cli, write_task


def seq_of(run, kind):
    return next(event.seq for event in run.events() if isinstance(event.body, kind))


def test_a_fork_is_a_prefix_that_resumes_to_the_same_state(finished, tmp_path):
    at = seq_of(finished, c.DirectionsGrouped)
    fork = evigraph.fork(finished, at=at, out=tmp_path / "fork")
    assert list(fork.events()) == list(finished.events())[:at]
    assert evigraph.verify(fork).ok
    resumed = evigraph.resume(fork)
    assert resumed.state.state_hash == finished.state.state_hash
    assert len(simulations.bodies(resumed, c.AnalysisRequested)) == 1


def test_a_fork_takes_whole_batches_and_another_budget(tmp_path):
    source = simulations.run_bare_goal().save(tmp_path / "run")
    torn = next(event.seq for event in evigraph.log(source) if event.left)
    assert evigraph.fork(source, at=torn, out=tmp_path / "a").state.events == torn - 1
    fork = evigraph.fork(source, at=2, out=tmp_path / "b", model="external", budget={"usd": 3})
    assert (fork.state.settings.model, fork.state.settings.budget.usd) == ("external", 3)


@pytest.mark.parametrize("at", [0, 10_000])
def test_a_fork_at_no_event_is_refused_and_leaves_nothing(finished, tmp_path, at):
    with pytest.raises(evigraph.InputError, match=f"--at {at}"):
        evigraph.fork(finished, at=at, out=tmp_path / "fork")
    assert not (tmp_path / "fork").exists()


def test_the_graph_can_be_seen_as_it_was(finished):
    built = seq_of(finished, c.GraphBuilt)
    assert cli("graph", finished.folder, "--at", built - 1, "--json") == {"nodes": [], "edges": []}
    found = cli("graph", finished.folder, "--at", built, "--json")
    assert [node["id"] for node in found["nodes"]] == ["P1", "G1", "H1", "E1", "F1", "C1"]
    assert found["nodes"][-1]["attributes"]["verdict"] == "supported"
    assert found["edges"][2] == {"source": "H1", "relation": "tested-by", "target": "E1"}


def test_sql_sees_every_table(finished):
    def one(query):
        (row,) = cli("sql", finished.folder, query, "--json")
        return list(row.values())

    wide = finished.results.query("method == 'wide'").score.mean()
    assert one("SELECT avg(score) FROM results WHERE method = 'wide'") == [pytest.approx(wide)]
    assert one("SELECT count(*), 1.5 FROM events") == [finished.state.events, 1.5]
    assert one("SELECT attributes->>'verdict' FROM nodes WHERE type = 'Claim'") == ["supported"]
    assert one("SELECT (FROM edges SELECT count(*)), (FROM model_calls SELECT count(*))") == [5, 0]


def test_sql_over_a_folder_of_runs_names_each_run(tmp_path):
    simulations.run_bare_goal().save(tmp_path / "a")
    simulations.own_code().run(simulations.cell).save(tmp_path / "b")
    query = "SELECT run[-1] AS name, count(score) AS n FROM results GROUP BY ALL ORDER BY name"
    assert evigraph.sql(tmp_path, query) == [{"name": "a", "n": 0}, {"name": "b", "n": 15}]
    assert {"role": "inspector"} in evigraph.sql(tmp_path, "SELECT role FROM model_calls")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM events",
        "COPY events TO '{}'",
        "SELECT * FROM read_text('{}')",
        "SELECT 1; SELECT 2",
        "",
    ],
)
def test_sql_neither_writes_nor_reads_other_files(finished, tmp_path, query):
    (canary := tmp_path / "canary").write_text("canary")
    with pytest.raises(evigraph.InputError):
        evigraph.sql(finished, query.format(canary))
    assert canary.read_text() == "canary"


def test_a_level_that_looks_like_a_formula_stays_text_in_results_csv(tmp_path):
    run = simulations.own_code(("plain", "wide", "deep", "=cmd()")).run(simulations.cell)
    folder = evigraph.resume(run.save(tmp_path / "run")).folder
    assert "\n'=cmd()," in (folder / "results.csv").read_text()


def test_an_unchanged_cell_never_runs_twice(tmp_path):
    first = evigraph.run(write_task(tmp_path), out=tmp_path / "a", ray="off")
    second = evigraph.run(write_task(tmp_path, seeds=4), out=tmp_path / "b", ray="off")
    assert (first.summary().cells_executed, second.summary().cells_executed) == (6, 2)
    assert len(simulations.bodies(second, CellFinished)) == 8


def test_sql_keeps_every_column_of_those_that_share_a_name(finished):
    assert evigraph.sql(finished, "SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]
    ordered = evigraph.sql(finished, "SELECT seq FROM events ORDER BY hash")
    assert [row["seq"] for row in ordered] == [
        event.seq for event in sorted(finished.events(), key=lambda event: event.hash)
    ]
    with pytest.raises(evigraph.InputError, match="cast it to TEXT"):
        evigraph.sql(finished, "SELECT 'infinity'::DATE")


def test_sql_over_several_runs_allows_a_metric_called_run(tmp_path):
    task = write_task(tmp_path, seeds=1)
    for file in (task, tmp_path / "experiment.py"):
        file.write_text(file.read_text().replace("score", "run"))
    run = evigraph.run(task, out=tmp_path / "a", ray="off")
    rows = evigraph.sql([run, run], "SELECT DISTINCT run, run_1 FROM results")
    assert {row["run"] for row in rows} == {str(run.folder)}
    assert {row["run_1"] for row in rows} == set(run.results["run"])


def test_a_terminal_that_lacks_a_character_still_gets_the_rest(tmp_path):
    run = evigraph.run("Is 日本 wider?", out=tmp_path / "run", model="external", ray="off")
    for verb in ("status", "log"):
        assert "Is ?? wider?" in cli(verb, run.folder, env={"PYTHONIOENCODING": "latin-1"}).stdout


def test_an_error_is_json_too(tmp_path):
    assert "not a run folder" in cli("status", tmp_path, "--json", code=2)["error"]
    assert "too long" in cli("status", "x" * 300, "--json", code=2)["error"]
