import sys

import pytest
from dulwich import porcelain

STUDY = "goal: g\nfactors: {method: [a, b]}\nmetrics: {score: maximize}\n"
CODE = STUDY + "code: exp.py\n"
RUN = "\ndef run(method, seed): ...\n"
COMMAND = STUDY + "command: python train.py {method} {seed}\n"


def test_code_comes_with_its_local_imports_and_is_not_executed(load, write, blobs):
    text = "import json, tools, loose.part\nfrom kit.models import x\nraise SystemExit" + RUN
    write("exp.py", text)
    write("tools.py", "import importlib\ndef f():\n import deep\nimportlib.import_module('named')")
    write("kit/models.py", "from . import layers\nimport sibling")
    wanted = ["deep.py", "named.py", "sibling.py", "kit/__init__.py", "kit/layers.py"]
    for name in (*wanted, "loose/part.py", "loose/other.py", "unused.py", "data.csv", "kit/.env"):
        write(name)
    task = load(CODE)
    assert set(task.source.files) == {
        *wanted,
        "exp.py",
        "tools.py",
        "kit/models.py",
        "loose/part.py",
    }
    assert blobs.text(task.source.files["exp.py"]) == text
    assert task.design.seeds == (0, 1, 2, 3, 4)


def test_code_in_a_subfolder_finds_its_siblings(load, write):
    write("src/exp.py", "import beside, above" + RUN)
    write("src/beside.py")
    write("above.py")
    source = load(STUDY + "code: src/exp.py").source
    assert (source.entry, set(source.files)) == (
        "src/exp.py",
        {"src/exp.py", "src/beside.py", "above.py"},
    )


@pytest.mark.parametrize(
    "code",
    [
        "def run(seed, method, epochs=3): ...",
        "def run(**settings): ...",
        "def run(*, method, seed, out): ...",
        "from elsewhere import train as run",
        "@wrap\ndef run(config): ...",
    ],
)
def test_a_run_that_may_fit_is_taken(code, load, write):
    write("exp.py", code)
    assert load(CODE).source.author == "user"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def main(): ...", "add `def run(method, seed):`"),
        ("def run(methd, seed): ...", 'did you mean "method"?'),
        ("def run(seed): ...", "the task sets method"),
        ("def run(method): ...", "takes no seed"),
        ("def run(method, seed, lr): ...", 'takes "lr", but the task has no such factor'),
        ("x = 1\ndef run(:", "exp.py:2: not valid Python"),
    ],
)
def test_a_run_that_cannot_fit_is_refused(code, message, refusal, write):
    write("exp.py", code)
    assert refusal(CODE).startswith("task.yaml:4: ")
    assert message in refusal(CODE)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("command: python train.py {metod} {seed}", 'did you mean "method"?'),
        ("command: python train.py {seed}", "add {method} to it"),
        ("command: python train.py {method} {seed} | tail -1", "use sh -c"),
        ("command: N=1 python train.py {method} {seed}", "begin with `env`"),
        ("command: python train.py {method}", "add {seed} to it"),
        ("command: python trian.py {method} {seed}", 'did you mean "train.py"?'),
        ("command: python train.py '{method} {seed}", "no closing quotation"),
        ("command: python train.py {method} {seed} {n}\npilot: {set: {n: 1}}", "only the pilot"),
        (
            "command: python train.py {method} {seed} {x}\nconditions: {p: {x: 1}, q: {y: 2}}",
            "add {y} to it",
        ),
    ],
)
def test_a_command_that_cannot_fit_is_refused(rest, message, refusal, write):
    write("train.py")
    assert message in refusal(STUDY + rest)


def test_a_command_takes_what_it_names_and_nothing_else(load, write):
    write("go.sh", "python train.py").chmod(0o755)
    write("train.py", "import model")
    for name in ("model.py", "conf/a.yaml", "conf/b.yaml", "conf/c.yaml", "diary.txt", ".env"):
        write(name)
    for name in ("runs/1/events.jsonl", "runs/1/blobs/0", "venv/pyvenv.cfg", "venv/lib.txt"):
        write(name)
    command = "./go.sh --config=conf/{method}.yaml {seed} . runs venv/lib.txt ${HOME}"
    source = load(f"{STUDY}command: {command}").source
    assert set(source.files) == {"go.sh", "train.py", "model.py", "conf/a.yaml", "conf/b.yaml"}
    assert source.executables == ("go.sh",)


def test_a_script_may_be_named_by_its_whole_path(load, write):
    source = load(f"{STUDY}command: python {write('train.py')} {{method}} {{seed}}").source
    assert (source.template, *source.files) == ("python ./train.py {method} {seed}", "train.py")


def test_a_virtual_environment_is_named_under_its_own_key(refusal, write):
    write("venv/pyvenv.cfg")
    message = refusal(STUDY + "command: venv/bin/python -m kit {method} {seed}")
    assert "`python: venv/bin/python`" in message


def test_a_command_may_start_a_shell(load, write):
    write("train.py")
    task = load(STUDY + "command: sh -c 'python train.py {method} {seed} | tail -1'")
    assert list(task.source.files) == ["train.py"]


def test_a_command_may_run_a_module(load, write):
    write("kit/__init__.py")
    write("kit/train.py")
    source = load(STUDY + "command: python -m kit.train {method} {seed}").source
    assert set(source.files) == {"kit/__init__.py", "kit/train.py"}


def test_a_repository_comes_without_what_is_ignored_or_secret(load, write, tmp_path):
    write("repo/.gitignore", "*.log\nbuild/\n")
    write("repo/sub/.gitignore", "*.pt\n!keep.log\n")
    kept = {"train.py", "sub/keep.log", "sub/a.txt"}
    left = {"a.log", "build/x", "sub/w.pt", ".env", "sub/.env.local", "v/pyvenv.cfg", "big/x.bin"}
    for name in kept | left | {"runs/1/events.jsonl", "runs/1/blobs/0"}:
        write(f"repo/{name}")
    (tmp_path / "repo/outside").symlink_to(write("private.txt"))
    (tmp_path / "repo/sub/loop").symlink_to(tmp_path / "repo")
    task = load(COMMAND + "repository: repo\ninputs: [{path: repo/big, shared: true}]")
    assert set(task.source.files) == kept | {".gitignore", "sub/.gitignore"}
    assert task.runtime.shared_inputs["big"].path == str(tmp_path / "repo/big")


def test_git_decides_for_a_folder_inside_a_checkout(load, write, tmp_path):
    with porcelain.init(tmp_path) as repo:
        porcelain.add(repo, [write("repo/train.py"), write("repo/tracked.csv")])
    write(".gitignore", "*.csv")
    write(".git/info/exclude", "mine.txt")
    write("repo/other.csv")
    write("repo/mine.txt")
    assert set(load(COMMAND + "repository: repo").source.files) == {"train.py", "tracked.csv"}


def test_the_task_file_is_no_part_of_what_cells_get(load, write):
    write("train.py")
    assert set(load(COMMAND + "repository: .").source.files) == {"train.py"}


def test_inputs_are_stored_under_their_paths(load, write, blobs):
    write("data/a.csv", "1")
    write("b.txt", "2")
    inputs = load("goal: g\ninputs: [data, b.txt]").runtime.inputs
    assert {name: blobs.text(blob) for name, blob in inputs.items()} == {
        "data/a.csv": "1",
        "b.txt": "2",
    }


def test_an_interpreter_keeps_its_link(load, tmp_path):
    (python := tmp_path / "venv/bin/python").parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    assert load("goal: g\npython: venv").runtime.python == str(python)


def test_requirements_are_read_into_the_task(load, write):
    write("requirements.txt", "# pinned\ntorch==2.5.1  # why\n-r more/base.txt\n")
    write("more/base.txt", "numpy")
    task = load("goal: g\nrequirements: requirements.txt")
    assert task.runtime.requirements == ("torch==2.5.1", "numpy")


@pytest.mark.parametrize(
    ("line", "message"),
    [("-e .", "does not hold"), ("x @ https://me:pw@host.invalid/x", "password")],
)
def test_requirements_that_cannot_travel_are_refused(line, message, refusal):
    assert message in refusal(f"goal: g\nrequirements: ['{line}']")


@pytest.mark.parametrize(
    ("keys", "more", "said"),
    [
        (r"pattern: 'acc \S+'", "", "task.yaml:3: `pattern` has no group"),
        ("pattern: 'acc ('", "", "no regular expression"),
        (r'pattern: "\bacc (.+)"', "", "single quotes"),
        ("pattern: 'acc (.+)', file: m.json", "", "takes no `file`"),
        ("pattern: 'acc (.+)'", "step: epoch", "no `pattern` has a group (?P<epoch>"),
        ("file: '{lr}/m.json'", "", "no such factor"),
    ],
)
def test_a_reading_that_cannot_work_is_refused_before_any_cell(keys, more, said, refusal, write):
    write("train.py")
    assert said in refusal(COMMAND.replace("maximize", f"{{direction: max, {keys}}}") + more)


def test_code_beside_the_task_file_joins_its_repository(load, write, refusal):
    write("project/model.py", "WIDTH = 1")
    write("exp.py", "import model" + RUN)
    source = load(task := CODE + "repository: project").source
    assert (source.entry, set(source.files)) == ("exp.py", {"exp.py", "model.py"})
    write("model.py", "WIDTH = 2")
    assert "the repository has a model.py too" in refusal(task)
