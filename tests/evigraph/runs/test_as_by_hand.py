"""A cell behaves as it would in the user's folder, or the run stops and names the file."""

import os
import subprocess
import sys
import venv

import pytest

import evigraph
from evigraph.runs import surroundings
from evigraph_actors.effects.cells import scheduler
from tests.support.folders import cli, write_task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")

TASK = """goal: Is a better?
factors: {m: [a, b]}
seeds: 2
max_parallel: 1
metrics: {y: maximize}
on_failure: {y: -1}
hypotheses: [{statement: a is better., prediction: 'mean(y, m="a") > mean(y, m="b")'}]
"""
CODE = """import configparser, contextlib, glob, os, pathlib, shutil, sqlite3, subprocess, sys
def run(m, seed):
    y = 0
    with contextlib.suppress(Exception):
        %s
    return {"y": y + (m == "a") / 4 + seed / 8}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr("evigraph_paper.release.paper_files", lambda *_: {})
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    elsewhere = ("above.ini", "user/my.ini", "user/.myrc")
    for name in ("project/config.json", "project/conf/deep/a.ini", *elsewhere):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("7")
    return tmp_path / "project"


def start(project, *, python=None, shell=None, more="", out="run"):
    if python:
        (project / "e.py").write_text(CODE % python)
    else:
        report = 'b=00; [ $1 = a ] && b=25; echo "{\\"y\\": $y.$b$2}"'
        (project / "e.sh").write_text(f"y=0; {shell}\n{report}")
    source = "code: e.py\n" if python else "command: sh e.sh {m} {seed}\n"
    (project / "task.yaml").write_text(TASK + source + more)
    return evigraph.run(project / "task.yaml", out=project / out, ray="off")


def found(run):
    assert run.status == "ready", run.reason
    return {int(y) for y in run.results["y"]}


@pytest.mark.parametrize(
    ("program", "name"),
    [
        ({"python": "y = int(open('config.json').read())"}, "config.json"),
        ({"python": "configparser.ConfigParser().read('conf/deep/a.ini')"}, "conf/deep/a.ini"),
        ({"python": "[open(name).read() for name in glob.glob('*.json')]"}, "config.json"),
        ({"python": "sqlite3.connect('config.json').execute('PRAGMA schema_version')"}, "config"),
        ({"python": "with open('config.json', 'a+') as f: f.write('1'); f.seek(0); f.read()"}, "c"),
        ({"python": "y = int(os.path.exists('../above.ini'))"}, "../above.ini"),
        ({"python": "y = int((pathlib.Path.home() / 'my.ini').is_file())"}, "~/my.ini"),
        ({"shell": "[ -r config.json ] && read y < config.json"}, "config.json"),
        ({"python": "import numpy; n = 'above'; numpy.loadtxt(f'../{n}.ini')"}, "../above.ini"),
        ({"python": "sqlite3.connect('file:../above.ini?mode=ro', uri=True)"}, "../above.ini"),
        ({"python": "os.system('test -f ../above.ini')"}, "../above.ini"),
        ({"shell": "[ -f ../above.ini ] && . ../above.ini"}, "../above.ini"),
        ({"shell": 'n=my; [ -r "$HOME/$n.ini" ] && y=1'}, "~/my.ini"),
        ({"shell": "cat ~/.myrc 2> /dev/null"}, "~/.myrc"),
        ({"shell": """awk 'BEGIN { getline y < (ENVIRON["HOME"] "/.myrc") }'"""}, "~/.myrc"),
        ({"shell": "for f in ../*.ini; do y=1; done"}, ".."),
        ({"shell": "cat conf/*/* > /dev/null 2>&1; sleep 600"}, "conf/deep/a.ini"),
    ],
)
def test_a_cell_that_reads_what_it_was_not_given_stops_the_run(project, program, name):
    run = start(project, **program)
    assert (run.status, run.state.spent.cells) == ("incomplete", 0)
    assert f"looked for {name}" in run.reason


def test_a_file_named_by_its_whole_path_stops_the_run(project):
    path = str(project / "config.json")
    assert path in start(project, python=f"configparser.ConfigParser().read({path!r})").reason
    assert path in start(project, shell=f"y=$(cat {path} || echo 0)", out="shell").reason


def test_what_programs_look_up_for_themselves_stops_no_run(project, monkeypatch):
    settings = ".gitconfig .config/git/config .config/git/ignore .bashrc .profile .curlrc .inputrc"
    settings += " .node_modules/a .config/matplotlib/matplotlibrc .cache/pip/a .netrc .terminfo/a"
    for file in (project.parent / "user" / name for name in settings.split()):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for name in ("CI", "DEBUG", "STEPS", "NAME"):
        monkeypatch.setenv(name, "1")
    shell = """# Set $DEBUG to see more; the config is not in /etc.
        STEPS=3; for NAME in $STEPS; do echo "DEBUG: $NAME $HOME $OMP_NUM_THREADS"; done
        echo '{"CI": 1}'; bash -c 'cd ..; ls ~; whoami'; perl -MPOSIX -e 1; curl -V; node -e 1
        git init -q copy; git -C copy status; git config user.name; cat notes; y=1"""
    (project / "notes").write_text("Put your name in ~/.gitconfig, and set $CI.\n")
    assert found(start(project, shell=shell, more="inputs: [notes]")) == {1}


def test_children_that_end_do_not_disturb_a_test_for_a_file(project):
    shell = "y=1; for i in $(seq 40); do : & for j in $(seq 20); do [ -f e.sh ] || y=0; done; done"
    assert found(start(project, shell=shell)) == {1}


def test_a_file_is_not_hidden_by_the_cached_cells_that_were_too_busy_to_watch(project, monkeypatch):
    monkeypatch.setattr(scheduler, "_CHEAP_TO_WATCH", 0)
    shell = "[ -f ../new.sh ] && y=1"
    assert found(start(project, shell=shell)) == {0}
    (project.parent / "new.sh").touch()
    task = project / "task.yaml"
    task.write_text(task.read_text().replace("seeds: 2", "seeds: [1]"))
    assert "looked for ../new.sh" in evigraph.run(task, out=project / "again", ray="off").reason


@pytest.mark.parametrize(
    "program",
    [
        {"python": "y = os.path.getsize('config.json') * os.access('conf/deep/a.ini', os.R_OK)"},
        {"python": "y = len(glob.glob('**/*.ini', recursive=True))"},
        {"shell": "y=$(find . -type f -name '*.ini' | wc -l)"},
        {"shell": "[ -s config.json ] && [ ! -e absent.json ] && y=1"},
    ],
)
def test_asking_whether_a_file_exists_gives_the_answer_by_hand(project, program):
    assert found(start(project, **program)) == {1}


@pytest.mark.parametrize(
    "shell",
    [
        "y=$(stat -c %s config.json); echo 12 > config.json; cat config.json",
        "[ -f conf/deep/a.ini ] && [ ! -e conf/new ] && y=1; rm -r conf/deep; touch conf/new",
        "[ -d conf ] && [ ! -L conf ] && y=1; mv conf other; ln -s .. conf; echo 1 >> config.json",
    ],
)
def test_a_cell_may_write_over_old_outputs_and_the_next_starts_afresh(project, shell):
    assert found(start(project, shell=shell)) == {1}
    assert (project / "config.json").read_text() == (project / "conf/deep/a.ini").read_text() == "7"


def test_each_remedy_works(project):
    python = "y = int(open('config.json').read())"
    stopped = start(project, python=python)
    assert found(start(project, python=python, more="inputs: [config.json]", out="given")) == {7}
    assert "config.json" in evigraph.resume(stopped).reason
    (project / "config.json").unlink()
    assert found(evigraph.resume(stopped)) == {0}


@pytest.mark.parametrize("name", ["new.json", "../new.json"])
def test_a_file_that_has_appeared_is_not_hidden_by_the_cache(project, name):
    python = f"y = int(open({name!r}).read())"
    assert found(start(project, python=python)) == {0}
    assert start(project, python=python, more="# An edit.", out="again").summary().cells_cached == 4
    (project / name).write_text("1")
    assert name in start(project, python=python, out="third").reason


@pytest.mark.parametrize(
    "program", [{"shell": "ls conf/deep"}, {"python": "os.stat('conf/deep/a.ini')"}]
)
def test_a_folder_with_too_many_files_to_stand_in_for_is_named(project, monkeypatch, program):
    monkeypatch.setattr(surroundings, "MOST_STAND_INS", 1)
    assert "looked for conf/deep" in start(project, **program).reason
    assert found(start(project, shell="sleep 0.3", out="unused")) == {0}


@pytest.mark.parametrize(
    "program", [{"python": "y = int(open('.env').read()[2:])"}, {"shell": ". ./.env"}]
)
def test_a_file_of_variables_stops_the_run_until_it_is_given(project, monkeypatch, program):
    (project / ".env").write_text("y=3")
    monkeypatch.setenv("STEPS", "1")
    assert "looked for .env" in start(project, **program, more="env: [STEPS]").reason
    given = "inputs: [{path: .env, shared: true}]"
    assert found(start(project, **program, more=given, out="given")) == {3}


@pytest.mark.parametrize(
    "program",
    [
        {"python": "y = int(os.environ.get('MY_PIN', 0))"},
        {"python": "y = int(os.environ['MY_PIN'])"},
        {"python": "y = int(os.getenv('MY_P' + 'in'.upper(), 0))"},
        {"python": "y = 600 * (b'MY_PIN' in os.environb)"},
        {"shell": "y=$(python t.py)"},
    ],
)
def test_a_secret_of_the_shell_stops_the_run_until_it_is_granted(project, monkeypatch, program):
    (project / "t.py").write_text("import os; print(os.getenv('MY_PIN', 0))")
    more = "inputs: [t.py]\n"
    assert found(start(project, **program, more=more, out="unset")) == {0}
    monkeypatch.setenv("MY_PIN", "600")
    stopped = start(project, **program, more=more)
    assert "looked for MY_PIN" in stopped.reason
    assert "under `env`" in stopped.reason
    assert found(start(project, **program, more=f"{more}env: [MY_PIN]", out="granted")) == {600}
    monkeypatch.delenv("MY_PIN")
    assert found(evigraph.resume(stopped)) == {0}


@pytest.mark.parametrize(
    "program",
    [
        {"shell": "y=${APP_PIN:-0}"},
        {"shell": """y=$(awk 'BEGIN { print ENVIRON["APP_PIN"] + 0 }')"""},
        {"shell": """y=$(python -I -c "import os; print(os.getenv('APP_PIN', 0))")"""},
        {"python": "os.system('echo $APP_PIN')"},
        {"python": "y = int(os.environ.copy().get('APP_PIN', 0))"},
        {"python": "y = int('APP_PIN' in {**os.environ})"},
        {
            "python": "import click; click.Command('c', params=[click.Option(['--pin'])])"
            ".main([], auto_envvar_prefix='APP', standalone_mode=False)"
        },
        {
            "python": "from pydantic_settings import BaseSettings as B; import pydantic;"
            " pydantic.create_model('S', __base__=B, pin=(int, 0))(_env_prefix='app_')"
        },
    ],
)
def test_a_secret_is_missed_however_it_is_read(project, monkeypatch, program):
    assert found(start(project, **program, out="cached")) == {0}
    monkeypatch.setenv("APP_PIN", "600")
    assert "looked for APP_PIN" in start(project, **program).reason


@pytest.mark.parametrize(
    "program",
    [
        {"shell": 'if false; then APP_LEVEL=0; fi; set -u; : "$CONDA_PREFIX"; y=${APP_LEVEL:-0}'},
        {"python": "y = sum(int(v) for k, v in os.environ.items() if k.startswith('APP_'))"},
        {"python": "import time; y = time.localtime(0).tm_hour"},
    ],
)
def test_the_shells_settings_reach_a_cell_and_its_cache_key(project, monkeypatch, program):
    monkeypatch.setenv("CONDA_PREFIX", "/opt/conda")
    for level in (6, 7):
        monkeypatch.setenv("APP_LEVEL", str(level))
        monkeypatch.setenv("TZ", f"XXX-{level}")
        assert found(start(project, **program, out=f"../{level}")) == {level}
    monkeypatch.setenv("TMUX_PANE", "%9")
    assert start(project, **program, out="../other-pane").summary().cells_cached == 4


def test_a_run_resumes_with_the_settings_that_it_began_with(project, monkeypatch):
    monkeypatch.setenv("LEVEL", "6")
    stopped = start(project, shell="cat config.json; y=$LEVEL")
    (project / "config.json").unlink()
    monkeypatch.setenv("LEVEL", "7")
    assert found(evigraph.resume(stopped)) == {6}


def test_a_place_out_of_reach_is_withheld_and_stops_only_a_cell_that_asks(project, monkeypatch):
    monkeypatch.setenv("DATA_DIR", str(project.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.parent))
    assert "looked for DATA_DIR" in start(project, shell="ls ${DATA_DIR:-.}").reason
    assert found(start(project, shell="mkdir -p $XDG_CACHE_HOME/a && y=1", out="cache")) == {1}


def test_a_cell_that_prints_its_environment_prints_no_secret(project, monkeypatch):
    secrets = {"A_TOKEN": "zebra", "DB": "postgres://a:giraffe@db/x", "ID": "q7z9xk2m4pw8"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    run = start(project, shell="env; env > saved; y=$(env | grep -c -e zebr -e giraf -e q7z9)")
    assert found(run) == {0}


@pytest.mark.parametrize("size", [1, 2**21])
def test_files_and_folders_keep_the_order_of_their_times(project, size):
    for n in (1, 2, 3):
        (project / f"ck/{n}").mkdir(parents=True)
        (project / f"ck/{n}/w").write_bytes(bytes(size))
    python = (
        "a, b = ([x[3] for x in sorted(glob.glob(p), key=os.path.getmtime)]"
        " for p in ('ck/*', 'ck/*/w')); y = int(''.join(a + b))"
    )
    for base, order, cached in ((10, "213", 0), (10, "321", 0), (500, "321", 4)):
        for rank, n in enumerate(order):
            os.utime(project / f"ck/{n}/w", (base + rank, base + rank))
        run = start(project, python=python, more="inputs: [ck]", out=f"../{base}-{order}")
        assert (found(run), run.summary().cells_cached) == ({int(2 * order)}, cached)


def test_a_checkout_records_no_order(project):
    (project / "e.py").write_text(CODE % "pass")
    for name in ("config.json", "e.py"):
        os.utime(project / name, (5, 5))
    (project / "task.yaml").write_text(f"{TASK}code: e.py\ninputs: [config.json]")
    run = evigraph.run(project / "task.yaml", out=project / "run", ray="off")
    assert run.state.research.task.runtime.oldest_first == ()


@pytest.mark.parametrize(
    "program",
    [
        {"python": "open('f', 'w').close(); os.utime('f', (9, 9)); y = os.path.getmtime('f')"},
        {"shell": "touch -d @9 g; cp -p g f; y=$(stat -c %Y f)"},
    ],
)
def test_a_cell_sets_the_times_of_its_own_files(project, program):
    run = start(project, **program)
    assert (found(run), kept_by(run)["working-folder/f"]) == ({9}, "")


@pytest.mark.parametrize("timer", ["REAL", "PROF"])
def test_a_timer_disturbs_no_test_for_a_file(project, timer):
    python = (
        "import signal as s; [s.signal(n, lambda *_: 0) for n in (s.SIGALRM, s.SIGPROF)];"
        f" s.setitimer(s.ITIMER_{timer}, 2e-4, 2e-4);"
        " y = sum(not os.path.exists('e.py') for _ in range(1000));"
        f" s.setitimer(s.ITIMER_{timer}, 0)"
    )
    assert found(start(project, python=python)) == {0}


def test_a_timer_disturbs_no_removal_in_a_cell_too_busy_to_watch(project, monkeypatch):
    monkeypatch.setattr(scheduler, "_CHEAP_TO_WATCH", 0)
    python = (
        "import signal as s; s.signal(s.SIGALRM, lambda *_: 0); s.setitimer(0, 2e-4, 2e-4);"
        " y = 1; [(open('f', 'w').close(), os.unlink('f')) for _ in range(300)]; y = 0\n"
        "    s.setitimer(0, 0)"
    )
    assert found(start(project, python=python)) == {0}


def test_an_alarm_still_ends_a_read(project):
    python = (
        "import signal as s; s.signal(s.SIGALRM, lambda *_: 1 / 0);"
        " s.setitimer(s.ITIMER_REAL, 0.05); y = 1; os.read(os.pipe()[0], 1); y = 2"
    )
    assert found(start(project, python=python, more="budget: {cell_seconds: 20}")) == {1}


@pytest.mark.parametrize(
    "program",
    [
        {"python": "shutil.disk_usage('.').free < 2**47 and os._exit(1)"},
        {"shell": "[ $(stat -f -c %a /) -gt 200000000000 ] || exit 1"},
    ],
)
def test_a_cell_that_finds_too_little_disk_pauses_the_run(project, program):
    run = start(project, **program)
    assert (run.status, run.state.spent.cells) == ("incomplete", 0)
    assert "the disk is too full" in run.reason


def test_a_failure_after_a_look_at_the_disk_is_still_a_failure(project):
    run = start(project, shell="stat -f . >&2; [ $1 = a ] || exit 1")
    assert (run.status, run.state.spent.cells) == ("ready", 4)


def test_a_variable_that_the_code_sets_for_a_child_stops_no_run(project, monkeypatch):
    monkeypatch.setenv("LEVEL", "6")
    python = (
        "a = {**os.environ, 'LEVEL': '1'}; b = os.environ.copy(); b['LEVEL'] = '2';"
        " y = sum(int(subprocess.check_output('echo $LEVEL', shell=True, env=e)) for e in (a, b))"
    )
    assert found(start(project, python=python)) == {3}


def test_a_secret_that_is_only_named_like_a_local_stops_no_run(project, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "zebra")
    assert found(start(project, python="hf_token = dict(os.environ); y = 1")) == {1}


def test_other_variables_neither_stop_the_run_nor_enter_it(project, monkeypatch):
    for name in ("TERM", "HOSTNAME", "NETRC", "STALE", "PRIVATE_MATTER"):
        monkeypatch.setenv(name, "1")
    python = (
        "os.getenv('TERM'), os.getenv('HOSTNAME'), os.environ.pop('STALE', 0), dict(os.environ);"
        " import requests; requests.utils.get_netrc_auth('http://localhost'); y = 1"
    )
    run = start(project, python=python)
    assert found(run) == {1}
    files = (path for path in run.folder.rglob("*") if path.is_file())
    assert not any(b"PRIVATE_MATTER" in path.read_bytes() for path in files)


@pytest.fixture
def tools(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    return tools


def install(program, prints):
    program.write_text(f"#!/bin/sh\necho {prints}\n")
    program.chmod(0o755)


@pytest.mark.parametrize(
    "program",
    [{"python": "y = int(subprocess.check_output(['pick']))"}, {"shell": "y=$(pick || echo 0)"}],
)
def test_a_helper_on_the_path_stops_the_run_until_it_is_given(project, tools, program):
    assert found(start(project, **program, out="absent")) == {0}
    install(tools / "pick", 3)
    reason = start(project, **program).reason
    assert f"looked for {tools}/pick" in reason
    assert "shared: true" in reason
    given = f"inputs: [{{path: {tools}/pick, shared: true}}]"
    assert found(start(project, **program, more=given, out="given")) == {3}
    install(tools / "pick", 4)
    assert found(start(project, **program, more=given, out="rebuilt")) == {4}


def test_a_helper_above_the_folder_stops_the_run(project):
    install(project.parent / "pick", 3)
    assert "looked for ../pick" in start(project, shell="y=$(../pick || echo 0)").reason


OPTIONAL = "from fast import y"


@pytest.fixture
def library(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/fast.py").write_text("y = 5")
    return tmp_path / "lib"


@pytest.mark.parametrize(
    "python",
    [
        f"sys.path.insert(0, '../lib'); {OPTIONAL}",
        "sys.path.append(str(pathlib.Path(__file__).parents[1] / 'lib')); import importlib;"
        " y = importlib.import_module('fast').y",
    ],
)
def test_an_optional_import_from_above_stops_the_run_until_it_is_given(project, library, python):
    assert "looked for ../lib/fast.py" in start(project, python=python).reason
    given = start(project, python=python, more="inputs: [../lib/fast.py]", out="given")
    assert found(given) == {5}


@pytest.mark.parametrize("more", ["", "env: [PYTHONPATH]"])
def test_an_optional_import_from_the_shells_path_stops_the_run(project, library, monkeypatch, more):
    monkeypatch.setenv("PYTHONPATH", str(library))
    (project / "t.py").write_text(f"try: {OPTIONAL}\nexcept ImportError: y = 0\nprint(y)")
    run = start(project, shell="y=$(python t.py)", more=f"inputs: [t.py]\n{more}")
    assert f"looked for {library}/fast.py" in run.reason
    assert found(start(project, python="import nowhere", more=more, out="absent")) == {0}


@pytest.mark.parametrize(
    ("module", "file"), [("click", "click.py"), ("numpy", "numpy/__init__.py")]
)
def test_a_module_that_would_shadow_an_installed_one_stops_the_run(
    project, library, monkeypatch, module, file
):
    (library / file).parent.mkdir(exist_ok=True)
    (library / file).touch()
    ahead = start(project, python=f"sys.path.insert(0, '../lib'); import {module}")
    assert f"looked for ../lib/{file}" in ahead.reason
    behind = start(project, python=f"sys.path.append('../lib'); import {module}", out="behind")
    assert found(behind) == {0}
    monkeypatch.setenv("PYTHONPATH", str(library))
    if module == "click":
        assert f"{library}/{file}" in start(project, python="import click", out="shell").reason


def test_a_python_with_a_path_of_its_own_is_watched_too(project, library):
    run = start(project, shell=f"PYTHONPATH=../lib python -c '{OPTIONAL}'")
    assert "looked for ../lib" in run.reason
    shell = "y=$(PYTHONPATH=. python -c 'import json; print(1)')"
    assert found(start(project, shell=shell, out="harmless")) == {1}


def test_a_given_module_that_only_the_shells_path_finds_stops_the_run(project, monkeypatch):
    (project / "conf/fast.py").write_text("y = 5")
    monkeypatch.setenv("PYTHONPATH", "conf")
    given = "inputs: [conf/fast.py]\n"
    assert "looked for conf/fast.py" in start(project, python=OPTIONAL, more=given).reason
    granted = start(project, python=OPTIONAL, more=f"{given}env: [PYTHONPATH]", out="granted")
    assert found(granted) == {5}


FINDER = (
    "import sys, types, importlib.util as u; sys.meta_path.append(types.SimpleNamespace(find_spec="
    "lambda n, *_, u=u: u.spec_from_file_location(n, '%s/fast.py') if n == 'fast' else None))"
)


@pytest.mark.parametrize("line", ["%s", FINDER])
def test_an_optional_import_of_an_editable_install_stops_the_run(project, library, line):
    venv.create(environment := project.parent / "venv", symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "fast.pth").write_text(line % library)
    run = start(project, python=OPTIONAL, more=f"python: {environment}/bin/python")
    assert f"looked for {library}/fast.py" in run.reason


def test_what_an_earlier_cell_sought_makes_a_miss_and_no_stop(project, tools):
    python = "y = int(bool(shutil.which('solver')))"
    assert found(start(project, python=python)) == {0}
    install(tools / "solver", 1)
    assert found(start(project, python=python, out="installed")) == {1}


def test_a_file_that_a_cell_once_missed_and_now_finds_is_no_stop(project):
    python = f"y = int(os.path.exists({str(project.parent / 'flag')!r}))"
    assert found(start(project, python=python)) == {0}
    (project.parent / "flag").touch()
    assert found(start(project, python=python, out="flagged")) == {1}


@pytest.mark.parametrize(
    "shell",
    [
        "git rev-parse HEAD || echo unknown",
        "python -c \"import subprocess as s; s.check_call(['git', 'rev-parse', 'HEAD'])\" || exit",
    ],
)
def test_git_names_the_folder_that_it_lacks_and_runs_once_given_it(project, shell):
    identity = ("-c", "user.name=a", "-c", "user.email=a@example.org")
    for words in (["init"], [*identity, "commit", "--allow-empty", "-m", "first"]):
        subprocess.run(["git", *words], cwd=project, check=True, capture_output=True)
    given = "inputs: [{path: .git, shared: true}]"
    assert given in start(project, shell=shell).reason
    assert found(start(project, shell=shell, more=given, out="given")) == {0}


def kept_by(run):
    folder = min(run.folder.glob("work/*/*"))
    files = (x for x in folder.rglob("*") if x.is_file() and x.name != "output.log")
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def test_files_saved_in_the_working_folder_are_kept_and_come_back_from_the_cache(project):
    (project / "m.py").write_text("")
    shell = (
        "mkdir -p conf/new ../results; echo $1 > conf/new/model; echo 2 > ../results/r; cat m.py;"
        " echo 3 >> config.json; mv conf/deep/a.ini moved; python -c 'import m'"
    )
    kept = {
        "working-folder/conf/new/model": "a\n",
        "working-folder/config.json": "3\n",
        "parent-folder/results/r": "2\n",
    }
    assert kept_by(start(project, shell=shell, more="inputs: [m.py]")) == kept
    again = start(project, shell=shell, more="inputs: [m.py]", out="again")
    assert (again.summary().cells_cached, kept_by(again)) == (4, kept)


def test_files_saved_in_the_home_are_kept_and_links_follow_their_files(project):
    shell = (
        "mkdir ~/ck ~/.cache; echo 1 > ~/ck/w; echo 2 > ~/.cache/c; t=$(mktemp); echo 3 > $t;"
        " echo 4 > e3; ln -s $PWD/e3 best; ln -s ~/ck/w last; ln -s $t t; ln -s config.json in"
    )
    assert kept_by(start(project, shell=shell, more="inputs: [config.json]")) == {
        "home-folder/ck/w": "1\n",
        "working-folder/e3": "4\n",
        "working-folder/best": "4\n",
        "working-folder/last": "1\n",
        "working-folder/t": "3\n",
        "working-folder/in": "7",
    }


def test_a_changed_input_is_kept_and_a_saved_secret_is_not(project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "q7z9x-k2m4p-w8")
    python = "open('config.json', 'w').write('8'); open('k', 'w').write(os.environ['MY_TOKEN'])"
    run = start(project, python=python, more="inputs: [config.json, conf]\nenv: [MY_TOKEN]")
    assert kept_by(run) == {"working-folder/config.json": "8"}


def test_the_run_holds_no_name_from_the_folder(project):
    for name in ("private-letter.txt", os.fsdecode(b"caf\xe9")):
        (project / name).write_text("dear")
    run = start(project, python="pass")
    assert found(run) == {0}
    files = (path for path in run.folder.rglob("*") if path.is_file())
    assert not any(b"private-letter" in path.read_bytes() for path in files)


def test_no_cache_executes_every_cell(tmp_path):
    task = write_task(tmp_path / "task")
    for number, (flags, executed) in enumerate([((), 6), ((), 0), (("--no-cache",), 6)]):
        summary = cli("run", task, "--out", tmp_path / str(number), "--ray=off", *flags, "--json")
        assert summary["cells_executed"] == executed
    assert (
        evigraph.run(task, out=tmp_path / "3", ray="off", cache=False).summary().cells_cached == 0
    )
