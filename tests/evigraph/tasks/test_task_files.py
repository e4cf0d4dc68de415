import hashlib
import re
import subprocess
import sys
import typing
from pathlib import Path

import jsonschema
import pytest

from evigraph.tasks.keys import BudgetKeys, Role, task_schema
from evigraph.tasks.loader import load_task
from evigraph.tasks.starter import starter_text
from evigraph.tasks.yaml_document import read_document
from evigraph_actors.dispatch import ROLES
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Metric
from evigraph_events.task import Budget, Pilot, Stated

EXAMPLES = Path(__file__).parents[3] / "examples"
STUDY = """\
goal: Does scaling help?
factors: {method: [raw, scaled]}
metrics: {accuracy: maximize, log_loss: minimize}
"""


@pytest.mark.parametrize(
    "goal", ["Does scaling help?", "Is A/B testing better than bandits?", "Compare x.py with y"]
)
def test_a_goal_in_words_leaves_the_design_open(goal, blobs):
    task = load_task(goal, blobs).task
    assert (task.goal, task.design, task.source) == (goal, Design({}, {}, ()), None)


def test_a_goal_may_be_longer_than_any_file_name(blobs):
    assert len(load_task("why " * 2000, blobs).task.goal) == 7999


@pytest.mark.parametrize("name", ["tsak.yaml", "studies/one", "my task.yml", "./a b", "x.txt"])
def test_what_looks_like_a_path_is_a_missing_file(name, blobs):
    with pytest.raises(InputError, match="no such file"):
        load_task(name, blobs)


def test_a_missing_file_gets_the_near_name(write, blobs):
    write("task.yaml", "goal: x")
    with pytest.raises(InputError, match=r'did you mean "task\.yaml"'):
        load_task("task.yml", blobs)


def test_every_setting_reaches_the_task(write, blobs, monkeypatch):
    monkeypatch.setenv("API_KEY", "value")
    write("refs.bib", "@article{a1, title={A title}, author={A. Writer}, year=2020}")
    path = write(
        "task.yaml",
        STUDY
        + "seeds: [3, 7]\npaired: no\nties: expected\ntest_fraction: .2\n"
        + "on_failure: {accuracy: 0, log_loss: 9}\nnetwork: yes\nenv: API_KEY\nmax_parallel: 2\n"
        + "resources: {cpus: 2, gpus: 1, memory: 2GiB}\nbibliography: refs.bib\n"
        + "budget: {usd: 5, retries: 0}\nmodels: {writer: openai/x}\n"
        + "candidates: [One., {id: H1, statement: Two.}]\npilot: {keep: 2, set: {epochs: 1}}",
    )
    task, budget, models, originals, *_ = load_task(path, blobs)
    assert task.design == Design(
        {"method": ("raw", "scaled")},
        {"accuracy": Metric("maximize"), "log_loss": Metric("minimize")},
        (3, 7),
        paired=False,
        test_fraction=0.2,
        ties_expected=True,
        on_failure={"accuracy": 0, "log_loss": 9},
    )
    runtime = task.runtime
    assert (runtime.network, runtime.env, runtime.max_parallel) == (True, ("API_KEY",), 2)
    assert (runtime.cpus, runtime.gpus, runtime.memory) == (2, 1, 2**31)
    assert task.candidates == (Stated("H2", "One."), Stated("H1", "Two."))
    assert task.pilot == Pilot(3, 2, {"epochs": 1})
    assert [reference.key for reference in task.bibliography] == ["a1"]
    assert (budget, models) == (Budget(usd=5, retries=0, rounds=4), {"writer": "openai/x"})
    assert originals[path] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_keys_keep_up_with_the_budget_and_the_roles():
    assert set(BudgetKeys.model_fields) == set(Budget.__struct_fields__)
    assert set(typing.get_args(Role)) == set(ROLES)


def test_levels_mean_what_was_typed(load):
    task = load(
        "goal: g\nfactors: {x: [no, off, 1e-4, 007, 1:30, 2024-01-31, 2020_01, null, true]}"
    )
    levels = ("no", "off", 0.0001, "007", "1:30", "2024-01-31", "2020_01", None, True)
    assert task.design.factors == {"x": levels}


def test_conditions_inherit_from_the_first(load):
    design = load("goal: g\nconditions: {base: {lr: 1e-3, ema: true}, no: {ema: false}}").design
    assert design.factors == {"condition": ("base", "no")}
    assert design.settings["no"] == {"lr": 0.001, "ema": False}


def test_anchors_and_merges_work(load):
    task = load("goal: g\nconditions:\n  a: &a {x: 1, y: 1}\n  b: &b {x: 2}\n  c: {<<: *b, y: 3}")
    assert task.design.settings["c"] == {"x": 2, "y": 3}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_file_reads_the_same_from_windows(encoding, tmp_path, blobs):
    (tmp_path / "t.yaml").write_bytes("goal:\xa0Is Zürich café better?\r\n".encode(encoding))
    assert load_task("t.yaml", blobs).task.goal == "Is Zürich café better?"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seed: 5", 'unknown key "seed" (did you mean "seeds"?)'),
        ("budget: {modelcalls: 5}", 'did you mean "model_calls"?'),
        ("hypotheses: [{statement: s, predicton: p}]", 'did you mean "prediction"?'),
        ("inputs: [{path: a, share: true}]", 'did you mean "shared"?'),
        ("models: {writter: x}", 'not "writter"'),
        ("goal: again", '"goal" is given twice; first on line 1'),
        ("seeds: 0", "a count must be from 1"),
        ("seeds: true", "must be a count"),
        ("seeds: [1, 1]", "the seed 1 is given twice"),
        ("budget: {usd: -1}", "greater than or equal to 0"),
        ("budget: {usd: .nan}", "finite"),
        ("resources: {memory: 8}", "with a unit"),
        ("on_failure: skip", "must be block, exclude"),
        ("on_failure: {accuracy: 0}", "needs a value for log_loss"),
        ("hypotheses: [{id: A, statement: s}, {id: A, statement: t}]", '"A" is used twice'),
        ("hypotheses: [{statement: s, prediction: mean(acuracy) > 0}]", 'no metric "acuracy"'),
        ("conditions: {a: {x: 1}, b: {x: 1}}", 'the same settings as "a"'),
        ("conditions: {a: {method: 1}}", "varied already"),
        ("target: y", "`target` goes with `data`"),
        ("where: {status: ok}", "`where` goes with `results`"),
        ("metrics_file: m.json", "goes with `command`"),
        ("pilot: {keep: 2}\ncandidates: [a]", "there are 1 candidates"),
        ("pilot: {keep: 1}\nhypotheses: [a]", "chooses among `candidates`"),
        ("results: r.csv\ncode: x.py", "keep one"),
        ("network: true\nresults: r.csv", "makes no sense with `results`"),
        ("test_fraction: 0.2\nunit: question", "not for `unit: question`"),
        ("env: [SURELY_NOT_SET]", "SURELY_NOT_SET is not set"),
        ("python: python2.1", 'no interpreter "python2.1"'),
        ("bibliography: refs.bib", "refs.bib: no such file"),
        ("\tseeds: 3", "no tabs"),
        ("background: Note: this", "put quotes around"),
        ("background: !!python/name:os.getcwd ''", "is not allowed"),
        ("---\ngoal: two", "one task"),
    ],
)
def test_a_fault_is_named_at_its_line(line, message, refusal):
    found = refusal(STUDY + line)
    assert found.startswith("task.yaml:4: ")
    assert message in found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a task file"),
        ("seeds: 3", "task.yaml: `goal` is missing"),
        ("goal: g\nfactors: {lr: [1e-4, 0.0001]}", "the level 0.0001 twice"),
        ("goal: g\nfactors: {seed: [1, 2]}", "under `seeds`"),
        ("goal: g\nfactors: {batch-size: [1]}", "cannot be an argument"),
        ("goal: g\nfactors: {x: []}", "is empty"),
        ("goal: g\nfactors: {x: [[1, 2]]}", "one word or number"),
        ("goal: g\nmetrics: {acc: high}", "'maximize', 'minimize' or 'report'"),
        ("goal: g\nseeds: 100000\nfactors: {a: [1,2,3,4], b: [1,2,3]}", "1,200,000 cells"),
        ("goal: g\nx: " + "[" * 3000 + "]" * 3000, "nested more than"),
        ("goal: g\nx: &x [*x]", "nested more than"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused(text, message, refusal):
    assert message in refusal(text)


def test_aliases_cannot_multiply_a_file(refusal):
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "once aliases are expanded" in refusal("\n".join(["a0: &a0 x", *rows]))


@pytest.mark.parametrize("env", ["[KEY=sk-123]", "{KEY: sk-123}", "[sk_123]"])
def test_a_key_in_the_file_is_refused_and_not_shown(env, refusal):
    assert "123" not in refusal(f"goal: g\nenv: {env}")


def test_a_manifest_is_a_task(load):
    task = load("""
        id: X1
        title: Trees
        synthesis: Trees are old.
        rubric_path: not/there.json
        hypotheses: [{id: H1, statement: Depth helps., measurable: true}]
        experiment_design:
          research_question: Does depth help?
          conditions: [{name: stump, description: One split.}, {name: deep}]
          baselines: [stump is the baseline]
          metrics: [{name: nodes, direction: report, description: Size.}]
          datasets: [{name: wine, source: load_wine}]
          compute_requirements: {gpu_required: false}
        seeds: 2
        """)
    assert task.goal == "Does depth help?"
    assert task.design == Design(
        {"condition": ("stump", "deep"), "dataset": ("wine",)},
        {"nodes": Metric("report", description="Size.")},
        (0, 1),
        descriptions={"stump": "One split.", "wine": "load_wine"},
    )
    assert task.hypotheses == (Stated("H1", "Depth helps."),)
    assert task.background == (
        "Trees\n\nTrees are old.\n\nBaselines:\n- stump is the baseline\n\n"
        "Compute requirements of the whole study: gpu required: False"
    )


def test_the_starter_loads_as_it_is_and_with_its_study_switched_on(load, write):
    assert load(starter_text()).source is None
    write("experiment.py", "def run(method, dataset, seed): ...")
    keys = r"(?m)^# (?=code:|factors:|seeds:|metrics:|hypotheses:|budget:|  )"
    assert load(re.sub(keys, "", starter_text())).hypotheses[0].prediction


def test_the_schema_takes_the_examples_and_no_unknown_key():
    validator = jsonschema.Draft202012Validator(task_schema())
    tasks = [read_document(path).values for path in EXAMPLES.glob("*/task.yaml")]
    assert tasks
    assert [error.message for task in tasks for error in validator.iter_errors(task)] == []
    assert not validator.is_valid({"goal": "g", "sedes": 3})


def test_a_code_task_loads_without_table_libraries():
    script = (
        "import sys; from evigraph.tasks.loader import Blobs, load_task;"
        "load_task(sys.argv[1], Blobs()); print({'pandas', 'numpy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, EXAMPLES / "knn_scaling"]
    assert subprocess.check_output(command, text=True) == "set()\n"
