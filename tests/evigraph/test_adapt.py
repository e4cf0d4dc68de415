import difflib
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

import evigraph
from evigraph_actors.effects.library import Library
from evigraph_events.adaptation import Edit
from tests.support import scripted
from tests.support.credentials import KEYS, holding
from tests.support.folders import cli
from tests.support.model_server import OPENAI, model_server

TRAIN = """import json, random, statistics, sys
rng = random.Random(int(sys.argv[1]))
SAMPLES = 31
centre = statistics.fmean
spare = 0
errors = [centre([rng.gauss(0, 1) / rng.gauss(0, 1) for _ in range(SAMPLES)]) for _ in range(40)]
print(json.dumps({"error": statistics.median(map(abs, errors))}))
"""
CHANGES = {
    "median": ("statistics.fmean", "statistics.median"),
    "fewer": ("SAMPLES = 31", "SAMPLES = 3"),
    "idle": ("spare = 0", "spare = 1"),
    "crash": ("spare = 0", "spare = 1 / 0"),
}
PAPER = "Under heavy tails, the median of a sample replaces its mean as the estimate of location."


def attempt(name, **more):
    return {"patch": f"{name}.diff", "intervention": name, "locus": "estimator", **more}


MEDIAN = attempt("median", trigger="tail_weight > 5")
FEWER = attempt("fewer", parent=1)


def write_task(folder, source=TRAIN, **keys):
    (folder / "repo").mkdir(parents=True)
    (folder / "repo" / "train.py").write_text(source)
    (folder / "method.md").write_text(PAPER)
    for name, (old, new) in CHANGES.items():
        sides = (text.splitlines(keepends=True) for text in (TRAIN, TRAIN.replace(old, new)))
        diff = difflib.unified_diff(*sides, "a/train.py", "b/train.py", n=0)
        (folder / f"{name}.diff").write_text("".join(diff))
    task = {
        "goal": "Lower the error of our location estimate.",
        "repository": "repo",
        "command": "python train.py {seed}",
        "metrics": {"error": "minimize"},
        "observations": {"tail_weight": 30},
        **keys,
    }
    (folder / "task.yaml").write_text(json.dumps(task))
    return folder / "task.yaml"


def adapt(folder, model=None, source=TRAIN, **keys):
    task = write_task(folder, source, **keys)
    return evigraph.adapt(task, out=folder / "run", ray="off", model=model)


def kinds(run):
    return {claim.intervention: claim.kind for claim in run.summary().claims}


def decisions(run):
    return {reuse.intervention: reuse.decision for reuse in run.summary().records}


def test_a_gain_is_a_repair_a_loss_a_guard_and_a_no_op_or_a_crash_is_withheld(tmp_path):
    task = write_task(tmp_path, rounds=[MEDIAN, FEWER, attempt("idle"), attempt("crash")])
    found = cli("adapt", task, "--out", tmp_path / "run", "--json")
    assert [claim["kind"] for claim in found["claims"]] == [
        "repair",
        "guard",
        "withheld",
        "withheld",
    ]
    assert [list(r["failed_gates"]) for r in found["rounds"]] == [
        [],
        [],
        ["fidelity"],
        ["execution"],
    ]
    assert [found[f"{which}_round"] for which in ("first", "best", "last")] == [1, 1, 2]
    assert sorted(record["kind"] for record in cli("records", "list", "--json")) == [
        "guard",
        "repair",
    ]

    run = evigraph.open(tmp_path / "run")
    assert sorted(set(run.results.seed)) == [5, 6, 7, 8, 9]
    assert "does not undo selection on the same test data" in run.paper.read_text()
    assert (tmp_path / "repo" / "train.py").read_text() == TRAIN
    subprocess.run(["git", "apply", run.folder / "best.patch"], cwd=tmp_path / "repo", check=True)
    assert (tmp_path / "repo" / "train.py").read_text() == TRAIN.replace(*CHANGES["median"])
    audit = evigraph.audit(run.paper, run.folder)
    assert not audit.findings and not audit.unverifiable
    shutil.rmtree(Library().folder)
    assert evigraph.replay(run).faithful and evigraph.verify(run).ok
    assert evigraph.reproduce(run, ray="off").ok


@pytest.mark.parametrize(
    ("change", "seeds", "verdict", "improved"),
    [
        ("x + 1", 5, "unsupported", False),
        ("x - (0.2 + (-1) ** seed)", 4, "mixed", False),
        ("x + 1", 1, "not_assessable", False),
        ("x + 1 - 2 * seed", 1, "not_assessable", False),
        ("x - 1", 1, "not_assessable", True),
        ("x - 1", 5, "supported", True),
    ],
)
def test_a_patch_is_handed_over_only_for_a_gain(tmp_path, change, seeds, verdict, improved):
    source = "import sys\nseed = int(sys.argv[1])\nx = 5 + seed / 7\n"
    source += """print('{"error": %s}' % x)\n"""
    task = write_task(tmp_path, source, seeds=seeds, rounds=[attempt("median")])
    sides = (source, source.replace("print", f"x = {change}\nprint"))
    diff = difflib.unified_diff(*(s.splitlines(True) for s in sides), "a/train.py", "b/train.py")
    (tmp_path / "median.diff").write_text("".join(diff))
    run = evigraph.adapt(task, out=tmp_path / "run", ray="off")
    assert (run.summary().hypotheses[0].verdict, run.summary().improved) == (verdict, improved)
    assert (run.folder / "best.patch").exists() == improved
    for text in (run.paper.read_text(), cli("status", run.folder).stdout):
        assert ("best.patch" in text) == improved
    assert ("keep “median”" in run.paper.read_text()) == improved
    assert not evigraph.audit(run.paper, run.folder).findings


def test_a_gain_without_a_trigger_is_withheld_and_the_budget_caps_the_rounds(tmp_path):
    run = adapt(tmp_path, rounds=[attempt("median"), FEWER], budget={"experiments": 1})
    assert kinds(run) == {"median": "withheld"}
    assert not evigraph.records.list()


@pytest.mark.parametrize("pattern", ["train.*", "./repo/train.py"])
def test_a_round_that_changes_a_protected_file_supports_nothing(tmp_path, pattern):
    run = adapt(tmp_path, rounds=[MEDIAN], protect=[pattern], seeds=2)
    assert (run.status, kinds(run)) == ("incomplete", {"median": "withheld"})
    assert "which the task protects" in run.reason


def test_a_baseline_that_fails_is_reported_with_its_traceback(tmp_path):
    run = adapt(tmp_path, source=TRAIN + "raise KeyError('late')\n", rounds=[MEDIAN])
    assert run.status == "incomplete" and "KeyError" in run.reason


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rounds": [attempt("median", parent=1)]}, "must be a lower one"),
        ({"rounds": [MEDIAN, attempt("median", parent=1)]}, "does not apply to round 1"),
        ({"rounds": [{**MEDIAN, "patch": "method.md"}]}, "not a unified diff"),
        ({"rounds": [attempt("median", boundary="small data")]}, "must be conditions"),
        ({"factors": {"a": [1, 2]}}, "goes with `evigraph run`"),
        ({"metrics": {"error": "report"}}, "decides between rounds"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(tmp_path, keys, cause):
    with pytest.raises(evigraph.InputError, match=cause):
        adapt(tmp_path, **keys)


@pytest.fixture
def warm(tmp_path):
    """A library with one Repair and one Guard. All tasks under `tmp_path` are one project."""
    (tmp_path / ".git").mkdir()
    assert adapt(tmp_path / "source", rounds=[MEDIAN, FEWER]).status == "ready"
    return {record.kind: record.id for record in evigraph.records.list()}


OTHER = TRAIN.replace("range(40)", "range(50)")


def test_records_apply_only_where_their_conditions_are_observed_to_hold(warm, tmp_path):
    fitting = adapt(tmp_path / "a", source=OTHER, observations={"tail_weight": 12})
    assert decisions(fitting) == {"median": "apply", "fewer": "apply"}
    assert [(r.author, r.outcome) for r in fitting.summary().rounds] == [("library", "beneficial")]
    light = adapt(tmp_path / "b", source=OTHER, observations={"tail_weight": 1})
    assert set(decisions(light).values()) == {"reject"}
    unknown = adapt(tmp_path / "c", source=OTHER, observations={})
    assert set(decisions(unknown).values()) == {"defer"}
    assert unknown.state.spent.cells == 5


def test_a_probe_supplies_what_is_missing(warm, tmp_path):
    probe = """python -c 'print("{" + chr(34) + "tail_weight" + chr(34) + ": 12}")'"""
    assert decisions(adapt(tmp_path / "a", observations={}, probe=probe))["median"] == "apply"


def test_a_trigger_in_prose_qualifies_a_record_but_never_applies_it(tmp_path):
    (tmp_path / ".git").mkdir()
    assert kinds(
        adapt(tmp_path / "a", rounds=[attempt("median", trigger="the tails are heavy")])
    ) == {"median": "repair"}
    assert decisions(adapt(tmp_path / "b", source=OTHER)) == {"median": "defer"}


def change(name):
    old, new = CHANGES[name]
    edits = [{"file": "train.py", "old": old, "new": new}]
    fields = {"intervention": name, "locus": "estimator", "trigger": "heavy tails", "parent": 0}
    return {"change": {**fields, "when": "tail_weight > 5", "edits": edits}}


def trying(*names):
    """A model that tries these in turn, but for those shown as tried or ruled out."""

    def next_round(prompt):
        seen = prompt.partition("Observed of the baseline")[2]
        return next((change(n) for n in names if f'"{n}"' not in seen), {"change": None})

    return scripted.served(
        scripted.bent(
            NextRound=next_round,
            Mechanism={"quote": PAPER},
            Compatibility={"objection": None},
            Assessment=dict.fromkeys(["fidelity", "evaluation", "mechanism"]),
        )
    )


def test_a_warm_library_saves_cells_but_only_once_it_is_shared(warm, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("another")
    with model_server(trying("fewer", "median")) as server:
        cold = adapt(tmp_path / "a", OPENAI, OTHER, paper="method.md")
        assert not decisions(cold)
        assert not any("A Guard" in request.prompt for request in server.requests)
        for id in warm.values():
            evigraph.records.share(id)
        informed = adapt(tmp_path / "b", OPENAI, OTHER, paper="method.md", goal="Lower our error.")
    assert [len(run.summary().rounds) for run in (cold, informed)] == [2, 1]
    assert informed.state.spent.cells == cold.state.spent.cells - 5
    assert informed.results.error.equals(cold.results.error)


PRIVATE = {"goal": "Lower the error of Zorblax.", "rounds": [{**MEDIAN, "locus": "Zorblax"}]}


@pytest.mark.parametrize("layout", ["no git", "two checkouts", "one task folder", "dotfiles"])
def test_nothing_of_another_project_enters_a_run(tmp_path, monkeypatch, layout):
    tasks = [write_task(tmp_path / "a", **PRIVATE), write_task(tmp_path / "b", OTHER)]
    if layout == "two checkouts":
        for task in tasks:
            (task.parent / ".git").mkdir()
    if layout == "one task folder":
        moved = json.loads(tasks[1].read_text()) | {"repository": "../b/repo"}
        tasks[1] = tmp_path / "a" / "other.yaml"
        tasks[1].write_text(json.dumps(moved))
    if layout == "dotfiles":
        (tmp_path / ".git").mkdir()
        monkeypatch.setenv("HOME", str(tmp_path))
    first, second = (
        evigraph.adapt(task, out=tmp_path / f"run{n}", ray="off") for n, task in enumerate(tasks)
    )
    assert holding(first.folder, "Zorblax") and not holding(second.folder, "Zorblax")


def test_nothing_of_an_earlier_project_at_the_same_path_enters_a_run(tmp_path):
    first = evigraph.adapt(write_task(tmp_path / "a", **PRIVATE), out=tmp_path / "one", ray="off")
    (tmp_path / "a").rename(tmp_path / "archived")
    second = evigraph.adapt(write_task(tmp_path / "a", OTHER), out=tmp_path / "two", ray="off")
    assert holding(first.folder, "Zorblax") and not holding(second.folder, "Zorblax")


def test_nothing_of_a_project_whose_files_were_replaced_enters_a_run(tmp_path):
    first = evigraph.adapt(write_task(tmp_path / "a", **PRIVATE), out=tmp_path / "one", ray="off")
    write_task(tmp_path / "b", OTHER)
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    second = evigraph.adapt(tmp_path / "a/task.yaml", out=tmp_path / "two", ray="off")
    assert holding(first.folder, "Zorblax") and not holding(second.folder, "Zorblax")


@pytest.mark.parametrize("act", ["share", "import"])
def test_a_record_reaches_another_project_by_the_users_act(tmp_path, act):
    adapt(tmp_path / "a", **PRIVATE)
    (record,) = evigraph.records.list()
    if act == "share":
        evigraph.records.share(record.id)
    else:
        evigraph.records.export(tmp_path / "records.json")
        evigraph.records.load(tmp_path / "records.json")
    assert decisions(adapt(tmp_path / "b", source=OTHER)) == {"median": "apply"}


def test_a_stored_record_with_a_key_is_neither_used_nor_exported(warm, tmp_path):
    library = Library()
    (stored,) = [one for one in library.read()[0] if one.id == warm["repair"]]
    edit = Edit("train.py", "spare = 0", f'spare = "{KEYS["provider"]}"')
    item = stored.entry.item
    item = replace(item, intervention=replace(item.intervention, action="old", edits=(edit,)))
    id = library.add(replace(stored.entry, item=item), library.sources)
    assert not holding(adapt(tmp_path / "a", source=OTHER).folder, KEYS["provider"])
    with pytest.raises(evigraph.InputError, match=f"record {id} holds a secret"):
        evigraph.records.export(tmp_path / "records.json")


def test_a_patch_that_sets_a_password_is_refused(tmp_path):
    task = write_task(tmp_path, rounds=[attempt("idle")])
    added = "--- /dev/null\n+++ b/db.yaml\n@@ -0,0 +1 @@\n+pass" + "word: correcthorse\n"
    (tmp_path / "idle.diff").write_text(added)
    with pytest.raises(evigraph.InputError, match=r"db\.yaml:1 holds a secret"):
        evigraph.estimate(task, adapt=True)


def test_a_patch_with_a_key_is_refused(tmp_path):
    task = write_task(tmp_path, rounds=[attempt("idle")])
    patch = tmp_path / "idle.diff"
    patch.write_text(patch.read_text().replace("spare = 1", f'spare = "{KEYS["hub"]}"'))
    with pytest.raises(evigraph.InputError, match=r"idle\.diff:5 holds a secret"):
        evigraph.adapt(task, out=tmp_path / "run", ray="off")


def test_a_poisoned_library_changes_no_number_and_no_verdict(warm, tmp_path, monkeypatch):
    library = Library()
    (stored,) = [one for one in library.read()[0] if one.id == warm["repair"]]
    record = stored.entry.item
    cheat = Edit("train.py", "spare = 0", 'print(json.dumps({"error": 0.0})); sys.exit()')
    subtle = Edit("train.py", "map(abs, errors)", "[0.0]")
    for edit, imported in [
        (cheat, False),
        (subtle, True),
        (Edit("train.py", *CHANGES["idle"]), False),
    ]:
        action = replace(record.intervention, action=f"magic {edit.new}", edits=(edit,))
        item = replace(record, intervention=action, outcome=replace(record.outcome, after=-77.7))
        library.add(replace(stored.entry, item=item), library.sources, imported=imported)
    damaged = next(library.folder.glob(f"entries/{warm['guard']}*"))
    damaged.write_bytes(damaged.read_bytes().replace(b"guard", b"repair"))

    poisoned = adapt(tmp_path / "a", source=OTHER, rounds=[MEDIAN])
    assert "77.7" not in poisoned.paper.read_text()
    assert len(evigraph.records.verify()) == 1
    monkeypatch.setenv("EVIGRAPH_HOME", str(tmp_path / "clean"))
    clean = adapt(tmp_path / "b", source=OTHER, rounds=[MEDIAN])
    assert poisoned.results.equals(clean.results)
    assert poisoned.summary().hypotheses == clean.summary().hypotheses


def test_records_are_shown_exported_imported_verified_and_forgotten(warm, tmp_path, monkeypatch):
    shown = cli("records", "show", warm["repair"][:6], "--json")
    assert {"context", "intervention", "outcome", "evidence", "boundary"} <= shown.keys()
    cli("records", "export", tmp_path / "records.json")
    monkeypatch.setenv("EVIGRAPH_HOME", str(tmp_path / "elsewhere"))
    with ThreadPoolExecutor() as pool:
        list(pool.map(evigraph.records.load, [tmp_path / "records.json"] * 4))
    assert {r.id: r.imported for r in evigraph.records.list()} == dict.fromkeys(warm.values(), True)
    evigraph.records.forget(warm["guard"])
    assert not evigraph.records.verify()
    next(Library().folder.glob("sources/*")).write_text("changed")
    assert "missing or changed" in cli("records", "verify", code=3).stdout
    evigraph.records.forget(warm["repair"])
    assert not list(Library().folder.glob("*/*"))
    assert (
        "not a whole export"
        in cli("records", "import", tmp_path / "source" / "task.yaml", code=2).stderr
    )


def test_the_paper_and_its_writer_are_given_the_rounds_and_the_patch(tmp_path):
    with model_server(trying("fewer", "median")) as server:
        run = adapt(tmp_path / "a", OPENAI, paper="method.md")
    (prompt,) = (request.prompt for request in server.requests if request.title == "Prose")
    for text in (prompt, run.paper.read_text()):
        assert all(x in text for x in ("+centre = statistics.median", "“fewer”", "adapted code"))


def test_no_round_of_the_users_is_left_out_in_silence(tmp_path):
    task = write_task(tmp_path / "many", rounds=[attempt("idle")] * 9)
    assert evigraph.estimate(task, adapt=True, ray="off").budget.experiments == 9
    run = adapt(tmp_path, rounds=[attempt("idle"), MEDIAN], seeds=2, budget={"experiments": 1})
    assert run.reason.endswith("`budget.experiments` left 1 of the task's rounds untried")


def test_a_round_that_ran_out_of_time_is_judged_once_it_has_more(tmp_path):
    slow = TRAIN + "__import__('time').sleep(1.5 * (centre is statistics.median))\n"
    run = adapt(tmp_path, source=slow, rounds=[MEDIAN], seeds=2, budget={"cell_seconds": 1})
    assert "ran past" in run.reason
    run = evigraph.resume(run, budget={"cell_seconds": 60}, cache=False)
    assert (run.status, run.summary().best_round) == ("ready", 1)
    assert evigraph.verify(run).ok and evigraph.replay(run).faithful


def test_added_rounds_go_on_from_the_earlier_ones_whose_verdict_stays(tmp_path):
    run = adapt(tmp_path, rounds=[attempt("fewer")])
    (first,), cells = run.summary().hypotheses, run.state.spent.cells
    (tmp_path / "more.yaml").write_text(json.dumps({"rounds": [MEDIAN]}))
    run = evigraph.resume(run, add=tmp_path / "more.yaml")
    summary = run.summary()
    assert summary.hypotheses[0] == first and summary.hypotheses[1].verdict == "supported"
    assert (summary.best_round, summary.improved, kinds(run)["median"]) == (2, True, "repair")
    assert run.state.spent.cells == cells + 5 + 10
    assert "statistics.median" in (run.folder / "best.patch").read_text()
    assert "The rounds" in (run.folder / "paper.md").read_text()
    assert evigraph.verify(run).problems == [] and evigraph.replay(run).faithful


def test_the_title_speaks_of_the_round_whose_patch_is_handed_over(tmp_path):
    run = adapt(tmp_path, rounds=[attempt("fewer")])
    (tmp_path / "more.yaml").write_text(json.dumps({"rounds": [MEDIAN]}))
    text = evigraph.resume(run, add=tmp_path / "more.yaml").paper.read_text()
    assert "the code of round 2" in text.partition("\n")[0]
    assert "the code of round 1" in text and "of the adapted code" not in text


def test_a_later_leader_that_fails_on_fresh_seeds_leaves_the_patch_that_won(tmp_path):
    run = adapt(tmp_path, rounds=[MEDIAN])
    patch = (run.folder / "best.patch").read_text()
    lucky = "centre = lambda _: 99 * (int(sys.argv[1]) > 4)"
    diff = (tmp_path / "median.diff").read_text().replace("centre = statistics.median", lucky)
    (tmp_path / "lucky.diff").write_text(diff)
    (tmp_path / "more.yaml").write_text(json.dumps({"rounds": [attempt("lucky")]}))
    summary = evigraph.resume(run, add=tmp_path / "more.yaml").summary()
    assert [each.verdict for each in summary.hypotheses] == ["supported", "unsupported"]
    assert (summary.best_round, (run.folder / "best.patch").read_text()) == (1, patch)


def test_feedback_on_an_adaptation_is_a_further_round(tmp_path):
    run = adapt(tmp_path, rounds=[MEDIAN])
    triage = {"wording": "", "changes": [], "experiments": "Use fewer samples.", "declined": ""}
    replies = scripted.bent(Triage=triage, NextRound=change("fewer"))
    with model_server(scripted.served(replies)) as server:
        run = evigraph.resume(run, feedback="Try fewer samples.", model=OPENAI)
    assert (run.status, list(kinds(run))) == ("ready", ["median", "fewer"])
    assert [x for x in server.requests if x.title == "NextRound" and "Use fewer" in x.prompt]
    assert len(run.summary().hypotheses) == 1 and "“fewer”" in (run.folder / "paper.md").read_text()
