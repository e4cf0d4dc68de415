import bz2
import gzip
import io
import json
import lzma
import shutil
import zipfile
import zlib
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pytest

import evigraph
from evigraph.tasks.loader import load_task
from evigraph_events.errors import InputError, UnavailableError
from evigraph_sandbox import archives
from tests.support.credentials import KEYS, address, holding, private_key, random_hex, random_text
from tests.support.folders import CODE, write_task
from tests.support.model_server import OPENAI, model_server

STUDY = "goal: g\nfactors: {m: [a, b]}\nmetrics: {y: maximize}\n"
COMMAND = STUDY + "command: python train.py {m} {seed}\n"
REPOSITORY = COMMAND + "repository: .\n"

WITH_SECRETS = {
    **{name: f'client = connect("{key}")' for name, key in KEYS.items()},
    "assigned": f'os.environ["LAB_API_KEY"] = "{random_text(24)}"',
    "argument": f'wandb.login(key="{random_hex(40)}")',
    "notebook": json.dumps({"source": [f'api_key = "{random_text(30)}"\n']}),
    "kaggle": json.dumps({"username": "me", "key": random_hex(32)}),
    "address": f'engine("{address("zebra77", "postgresql+psycopg2")}")',
    "password": "connect(pass" + 'word="correcthorse")',
    "yaml": "pass" + "word: zebra77",
    "private key": private_key(),
    "default": 'os.getenv("DB_PASS' + 'WORD", "correcthorse")',
    "set default": f'os.environ.setdefault("LAB_API_KEY", "{random_text(25)}")',
    "mapping": json.dumps({"user": "me", "pass" + "word": "correct.horse!"}),
    "short name": "DB_PA" + 'SS = "correcthorse"',
    "pair": "get(url, au" + 'th=("me", "correcthorse"))',
    "commented": "pass" + "word: zebra77  # in production",
    "connection": 'connect("host=db pass' + 'word=zebra77 dbname=trial")',
    "odbc": "Server=db;UID=me;PW" + "D=zebra77;",
    "option": 'run(["load", "--pass' + 'word", "zebra77"])',
    "named": f'openai_key = "{random_text(26)}"',
    "yaml token": f"token: {random_text(27)}",
    "login": f"wandb login {random_hex(40)}",
    "provider's digest": f'AZURE_OPENAI_KEY = "{random_hex(32)}"',
    "variable's digest": f'os.environ["LAB_KEY"] = "{random_hex(32)}"',
    "digest in an address": f'get("https://lab.test/v1?apikey={random_hex(32)}")',
}
ORDINARY = [
    'tokenizer.pad_token = "<|endoftext|>"',
    'api_key = os.environ["OPENAI_API_KEY"]',
    'api_key = "sk-your-key-goes-here-0000000000000000"',
    "password = getpass()",
    "key = jax.random.PRNGKey(0)",
    f'sha256 = "{random_hex(64)}"',
    json.dumps({"token": random_hex(32), "sample_token": random_hex(32), "key": random_hex(32)}),
    json.dumps({"password": 20786, "secret": 3200}),
    '<div id="sk-container-id-12" class="sk-top-container">',
    json.dumps({"image/png": random_text(4000)}),
    random_text(400, "ACGT"),
    address("password"),
    "key = convertToFloat32Array if x else None",
    'columns = ["username", "password", "email_address"]',
    json.dumps({"password": "string"}),
    'forward_pass = "backward"',
    f'import openai\nCACHE_KEY = "{random_hex(32)}"',
    f'split_key = "{random_hex(40)}"',
    f"7,https://images.test/get?key={random_hex(32)},cat",
    f'demo = "{KEYS["github"]}"  # gitleaks:allow',
]


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes", data)
    return file.getvalue()


@pytest.mark.parametrize("kind", WITH_SECRETS)
def test_a_script_with_a_secret_is_refused_at_its_line(refusal, write, kind):
    write("train.py", f"import os\n{WITH_SECRETS[kind]}\n")
    message = refusal(COMMAND)
    assert "train.py:2 holds a secret" in message and "`env: [NAME]`" in message
    assert WITH_SECRETS[kind][-16:-4] not in message


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_code_and_data_raise_no_alarm(load, write, text):
    write("train.py", text + "\n")
    assert set(load(COMMAND).source.files) == {"train.py"}


def test_a_repository_comes_without_its_credentials_and_says_so(load, write, caplog):
    write("train.py")
    by_name = [".netrc", "id_rsa", ".aws/config", "deep/kaggle.json", ".streamlit/secrets.toml"]
    for name in by_name:
        write(name, "plain")
    write("deploy", private_key())
    write("old.ps1").write_text(WITH_SECRETS["assigned"], encoding="utf-16")
    assert set(load(REPOSITORY).source.files) == {"train.py"}
    assert all(name in caplog.text for name in (".netrc", "deploy:1", "old.ps1:1"))


@pytest.mark.parametrize(
    ("task", "name"),
    [
        (REPOSITORY, "helper.py"),
        (REPOSITORY.replace("{seed}", "{seed} --config=lab.yaml"), "lab.yaml"),
        (COMMAND.replace("{seed}", "{seed} kaggle.json"), "kaggle.json"),
        (COMMAND + "inputs: [data]\n", "data/notes.txt"),
        (COMMAND + "inputs: [.env]\n", ".env"),
    ],
)
def test_a_needed_file_is_refused_until_it_is_shared(refusal, load, write, blobs, task, name):
    write("train.py", "import helper")
    write(name, WITH_SECRETS["hub"])
    message = refusal(task)
    assert name in message and "`shared: true`" in message
    granted = task.partition("inputs")[0] + f"inputs: [{{path: {name}, shared: true}}]"
    assert name in load(granted).runtime.shared_inputs
    assert KEYS["hub"] not in repr(blobs.held)


def test_a_key_of_the_environment_is_known_whatever_its_form(refusal, write, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", value := "blue-heron-2291")
    write("train.py", f'connect("{value}")')
    assert "the value of LAB_TOKEN" in refusal(COMMAND)


def test_a_setting_of_the_environment_is_no_key(load, write, monkeypatch):
    monkeypatch.setenv("METRIC_KEY", "top5_accuracy")
    monkeypatch.setenv("RUN_KEY", "blue-heron-2291")
    write("train.py", 'a = "top5_accuracy"\nb = "blue-heron-2291"  # gitleaks:allow\n')
    assert set(load(COMMAND).source.files) == {"train.py"}


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_with_a_credential_file_is_left_out(load, write, tmp_path_factory, kind):
    root, packed = write("train.py").parent, tmp_path_factory.mktemp("packed")
    (packed / "data.csv").write_text("1")
    clean = shutil.make_archive(root / "clean", kind, packed)
    (packed / ".netrc").write_text("plain")
    shutil.make_archive(root / "backup", kind, packed)
    assert set(load(REPOSITORY).source.files) == {"train.py", clean.rpartition("/")[2]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("db.yaml", "db:\n  WORD: correcthorse"),
        ("db.yml.bak", "a: 1\n---\n- {user: me, pass: correcthorse}"),
        ("db.yaml", "WORD: >-\n  correcthorse"),
        ("chart.yaml", "{{ if x }}\n  dbWORD: correcthorse"),
        ("compose.yaml", "environment:\n  - POSTGRES_WORD=correcthorse"),
        ("db.json", '{"db": [{"WORD": "correcthorse"}]}'),
        ("db.toml", "[db]\nuser = 'me'\npwd = 'correcthorse'"),
        ("db.ini", "[db]\nWORD = correcthorse ; in production"),
        ("config", "user: me\nWORD: 48213977"),
        ("db.yaml", "user: me\nWORD: correct horse battery"),
        ("db.xml", "<db><WORD>correcthorse</WORD></db>"),
        ("go.sh", "export PGWORD=correcthorse; psql"),
        ("go", "#!/bin/bash\nmysql --WORD=correcthorse"),
        ("go.sh", "echo it's time\nload --user me \\\n  --db-WORD correcthorse"),
        ("go.sh", "/usr/bin/mysqldump -u me -pcorrecthorse lab"),
        ("go.sh", "sshpass -p correcthorse scp -p a b"),
        ("job.yaml", "args: [--user, me, --WORD, correcthorse]"),
        ("Makefile", "all:\n\tPGWORD=correcthorse psql -U me"),
        ("Dockerfile", "FROM x\nENV DB_WORD correcthorse"),
        ("compose.yml", "WORD: ${PW:-correcthorse}"),
        ("go.sh", ': "${DB_WORD:=correcthorse}"'),
        ("job.yaml", "env:\n- name: DB_WORD\n  value: correcthorse"),
        ("db.json", '{ // the lab\'s\n\t"url": "a://b", "WORD": "correcthorse",}'),
        ("db.txt", "user=me\nWORD=correcthorse"),
        ("db.yaml", "WORD: $Correct4horse"),
        ("db.yaml", "mode: fast\nmysql_WORD: correcthorse"),
    ],
)
def test_a_plain_password_in_a_configuration_is_refused(
    refusal, load, write, monkeypatch, name, text
):
    monkeypatch.setenv("OTHER_API_KEY", "0123456789abcdef")
    write("train.py")
    lines = text.replace("WORD", "password").split("\n")
    write(name, "\n".join(lines))
    assert f"{name}:{len(lines)} holds a secret" in refusal(f"{COMMAND}inputs: [{name}]")
    write(name, "\n".join(lines) + "  # gitleaks:allow")
    assert name in load(f"{COMMAND}inputs: [{name}]").runtime.inputs


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("db.yaml", "- WORD: ${oc.env:PW}\n- WORD: ???\n- WORD: null\n- WORD: !env dbvariable"),
        ("db.yaml", "WORD: DB_LOGIN\nWORD_file: login.txt\npass: forward"),
        ("de.yaml", "username: Benutzername\nWORD: Kennwort"),
        ("en.yaml", "username: is taken\nWORD: is too short"),
        ("vocab.yml", "user: 17\nWORD: 20786"),
        ("schema.json", '{"username": "string", "WORD": "string"}'),
        ("go.sh", 'WORD="$1"; DB_WORD=$(cat file) # WORD=correcthorse'),
        ("go", "#!/usr/bin/env python\nWORD = options.login"),
        ("token.json", '{"the": 0, "token": 1, "WORD": 20786, "unk_token": "[UNK]"}'),
        ("token.json", '["the", "token"]'),
        ("intents.json", '{"change_WORD": "account_access", "pay": "billing"}'),
        ("intents.yaml", "reset_WORD: account\ngreet: smalltalk"),
        ("go.sh", "mysql -p trials; mkdir -pv results; sshpass -e ssh -p 2222 host"),
        ("go.sh", 'load --WORD "$db_login" --WORD-file login.txt; psql --no-WORD trials'),
        ("go.sh", 'mysql -p"$PW"; load --WORD --verbose; : "${DB_WORD:?is needed}"'),
        ("job.yaml", "- name: DB_WORD\n  valueFrom: {secretKeyRef: {name: db, key: WORD}}"),
        ("Makefile", "all:\n\tPGWORD=$$PW psql; PGWORD=$(PW) psql"),
    ],
)
def test_a_configuration_with_no_password_is_taken(load, write, name, text):
    write("train.py")
    write(name, text.replace("WORD", "password"))
    assert name in load(REPOSITORY).source.files


@pytest.mark.parametrize(
    "command", ["python train.py {m} {seed} --db-WORD", "sh -c 'python train.py {m} {seed} --WORD"]
)
def test_a_password_in_the_command_is_refused(refusal, write, command):
    write("train.py")
    command = command.replace("WORD", "password") + " correcthorse" + "'" * command.count("'")
    assert "task.yaml:4 holds a secret" in refusal(f"{STUDY}command: {command}")


@pytest.mark.parametrize(
    ("name", "text", "task"),
    [
        ("a.json", json.dumps({"change_pass" + "word": "account"}), COMMAND + "inputs: [a.json]"),
        ("a.zip", zipped(KEYS["hub"]), COMMAND + "inputs: [a.zip]"),
        (
            "t.csv",
            "x,y\n" + "".join(f"{KEYS['hub'] if n % 3 else 0},{n % 2}\n" for n in range(60)),
            "goal: g\ndata: t.csv\ntarget: y",
        ),
    ],
    ids=range(3),
)
def test_a_false_alarm_can_be_marked_in_any_format(refusal, load, write, name, text, task):
    write("train.py")
    write(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    entry = refusal(task).partition("add the line `")[2].partition("`")[0]
    write(".gitleaksignore", entry + "0")
    assert "holds a secret" in refusal(task)
    write(".gitleaksignore", entry)
    assert load(task).goal == "g"


@pytest.mark.parametrize("text", ['{"access_token": "plain"}', "plain"])
def test_a_token_file_that_is_no_vocabulary_is_left_out(load, write, text):
    write("train.py")
    write("token.json", text)
    assert set(load(REPOSITORY).source.files) == {"train.py"}


PACKINGS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zlib": zlib.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
    "zip": zipped,
    "nested": lambda data: gzip.compress(zipped(lzma.compress(data))),
    "cut short": lambda data: gzip.compress(data + random_text(90_000).encode())[:-99],
    "parquet": lambda data: pd.DataFrame({"a": [[data.decode()]]}).to_parquet(compression="gzip"),
    "only like zlib": lambda data: b"x^2 " + data,
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_secret_is_found_in_a_compressed_file_of_any_name(load, write, packing):
    write("train.py")
    for name, text in (("clean.bin", "nothing"), ("data.bin", KEYS["github"])):
        write(name).write_bytes(PACKINGS[packing](f"{text}\n".encode() * 9))
    assert set(load(REPOSITORY).source.files) == {"train.py", "clean.bin"}


@pytest.mark.parametrize("filler", ["0,1\n", "0, 1"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_secret_is_found_where_a_large_file_is_cut(refusal, write, monkeypatch, filler, pack):
    monkeypatch.setattr(archives, "_PIECE", 2**17)
    write("train.py")
    before = filler * ((2**17 + 2**15) // 4 - 5)
    write("big").write_bytes(pack(f"{before} {KEYS['github']} {before}".encode()))
    line = before.count("\n") + 1
    assert f"big:{line} holds a secret" in refusal(COMMAND + "inputs: [big]")


@pytest.mark.parametrize("key", KEYS)
def test_a_goal_a_task_file_or_notes_with_a_key_are_refused(refusal, write, blobs, key):
    sentence = f"Log in with {KEYS[key]}. Then compare."
    with pytest.raises(InputError, match="the goal holds a secret"):
        load_task(sentence, blobs)
    assert "task.yaml:2 holds a secret" in refusal(f"goal: g\nbackground: {sentence}")
    write("train.py")
    write("notes.md", sentence)
    assert "notes.md:1 holds a secret" in refusal(COMMAND + "methods: notes.md")


def test_a_table_is_refused_only_for_a_column_that_it_would_store(refusal, load, write):
    rows = [f"{n * 7 % 11},{KEYS['hub'] if n % 3 else 'none'},{'ab'[n % 2]}" for n in range(60)]
    write("t.csv", "\n".join(["x,login,y", *rows]))
    task = "goal: g\ndata: t.csv\ntarget: y\n"
    assert 'the column "login"' in refusal(task)
    assert load(task + "drop_columns: [login]").source.rows == 60


def test_a_shared_module_gives_cells_its_key_and_the_run_none(tmp_path):
    key = KEYS["provider"]
    task = write_task(tmp_path, more="repository: .\ninputs: [{path: lab.py, shared: true}]\n")
    (tmp_path / "lab.py").write_text(f'KEY = "{key}"\n')
    (tmp_path / "unused.py").write_text(f'KEY = "{key}"\n')
    (tmp_path / "experiment.py").write_text("import lab\nprint(lab.KEY)\n" + CODE % 0)
    run = evigraph.run(task, out=tmp_path / "made" / "run", ray="off")
    evigraph.export(run, "arc-bench", tmp_path / "made" / "export")
    assert run.status == "ready" and holding(tmp_path / "made", "[lab.py]")
    assert not holding(tmp_path / "made", key)
    with pytest.raises(InputError, match="the feedback holds a secret"):
        evigraph.resume(run, feedback=f"Use {key}", model="external")


def test_a_key_in_an_audited_paper_reaches_no_model(write):
    paper = write("paper.md", f"We logged in with {KEYS['hub']}, and a is better.")
    results = write("results.csv", "method,seed,y\na,0,1\na,1,2\nb,0,3\nb,1,5\n")
    # What it is sent matters here, and not that its replies are of no use.
    with model_server(lambda request: {}) as server, suppress(UnavailableError):
        evigraph.audit(paper, results, model=OPENAI)
    assert any("We logged in with [hidden]" in request.prompt for request in server.requests)
    assert not any(KEYS["hub"] in request.prompt for request in server.requests)
