"""Logs and folders of runs, in the layouts that trackers write."""

import json
import sqlite3
import struct
from contextlib import closing
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import evigraph
from evigraph.auditing.results.tables import read_tables
from evigraph.cli.output import print_estimate
from evigraph.tasks.containers import zipfile
from evigraph_analysis.records.wandb import wandb_records
from evigraph_analysis.results import Results

EVENTS = Path(__file__).parent / "events"
RUNS = list(enumerate(product("ab", (0, 1))))
LAST = {"opt": list("aabb"), "seed": [0, 1, 0, 1], "acc": [0.3, 0.4, 0.5, 0.6]}
BEST = [0.8, 0.81, 0.82, 0.83]
TASK = """goal: g
metrics: {acc: maximize}
hypotheses: [{statement: s, prediction: 'mean(acc, opt="a") < mean(acc, opt="b")'}]
results: out
"""


def curve(n):
    return [0.1 + n / 100, BEST[n], LAST["acc"][n]]


def log(n, **more):
    return [{"epoch": epoch, "acc": acc, **more} for epoch, acc in enumerate(curve(n), 1)]


def csv(rows):
    return pd.DataFrame(rows).to_csv(index=False)


@pytest.fixture
def table(load, blobs):
    def table(text):
        return Results.decode(blobs.get(load(text).source.results)).columns()

    return table


LAYOUTS = {
    "settings beside": lambda n, o, s: {
        f"v{n}/log.csv": csv(x for row in log(n) for x in (row, {"epoch": row["epoch"], "l": 1})),
        f"v{n}/hparams.yaml": f"opt: {o}\nseed: {s}\nout: dir{n}\nf: !!python/name:os.system",
        "defaults.yaml": "opt: z\nseed: 9",
    },
    "overrides": lambda n, o, s: {
        f"{n}/log.jsonl": "\n".join(map(json.dumps, log(n))),
        f"{n}/.hydra/overrides.yaml": f"- +opt={o}\n- seed={s}",
    },
    "one folder": lambda n, o, s: {
        f"r{n}_log.csv": csv(log(n)),
        f"r{n}_args.json": json.dumps({"train": {"opt": o}, "seed": s}),
    },
    "checkpoints": lambda n, o, s: {
        f"opt={o}/seed{s}/checkpoint-{k}/state.json": json.dumps(
            {"history": log(n)[:k], "epoch": k}
        )
        for k in (2, 3)
    },
    "restated": lambda n, o, s: {
        f"{n}/progress.csv": csv(log(n, opt=o, seed=s)),
        f"{n}/final.json": json.dumps({"acc": curve(n)[-1]}),
        f"{n}/ckpt/progress.csv": csv(log(n, opt=o, seed=s)[:2]),
        "search-state.json": "\x00not JSON",
    },
    "series": lambda n, o, s: {
        f"{n}/metrics.json": json.dumps(
            {name: {"steps": [1, 2, 3], "values": curve(n)} for name in ("acc", "loss")}
        ),
        f"{n}/config.json": json.dumps({"opt": o, "seed": s}),
    },
    "lists": lambda n, o, s: {f"{n}.json": json.dumps({"opt": o, "seed": s, "acc": curve(n)})},
    "a file a step": lambda n, o, s: {
        f"opt={o}/seed{s}/e{row['epoch']}.json": json.dumps(row) for row in log(n)
    },
}


@pytest.fixture
def lay_out(write):
    def lay_out(files):
        for n, (o, s) in RUNS:
            for name, text in files(n, o, s).items():
                write(f"out/{name}", text)

    return lay_out


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_step_of_each_run_counts_and_the_task_says_which(layout, lay_out, table, refusal):
    lay_out(LAYOUTS[layout])
    assert table(TASK + "at: last") == LAST
    assert table(TASK + "at: {best: acc}")["acc"] == BEST
    assert "`at: last`" in refusal(TASK + "paired: false")


@pytest.mark.parametrize("step", ["epoch", "iteration"])
def test_steps_are_never_replicates(step, write, refusal):
    write("out", csv(row for n in (0, 2) for row in log(n, opt="a.b"[n])).replace("epoch", step))
    assert f"3 rows are steps of one run ({step} 1 to 3)" in refusal(TASK + "paired: false")


def test_runs_that_stopped_at_different_steps_are_replicates(write, table):
    rows = ({"Name": f"r{n}", "opt": o, "_step": n, "acc": LAST["acc"][n]} for n, (o, _) in RUNS)
    write("out", csv(rows))
    assert table(TASK + "paired: false") == LAST


def test_one_log_of_many_runs_is_split_by_a_setting_that_no_task_names(write, table):
    rows = (x for n, (o, s) in RUNS for lr in (1, 2) for x in log(n, opt=o, seed=s, lr=lr))
    write("out", csv(sorted(rows, key=lambda row: row["epoch"])))
    read = table(TASK + "at: last")
    assert (read["lr"], read["acc"][:4]) == ([1, 1, 2, 2] * 2, [0.3, 0.4] * 2)


def test_rows_of_one_step_are_joined(lay_out, table):
    lay_out(LAYOUTS["settings beside"])
    assert table(TASK + "where: {epoch: 3}") == LAST


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("opt,epoch,acc a,1,.1 a,2,.2 a,3,.3 a,1,.4 a,2,.5 b,1,.6", "both 0.1 and 0.4"),
        ("opt,data,epoch,acc a,x,1,.1 a,x,2,.2 a,y,3,.3 a,y,4,.4 b,x,1,.5", '"data" changes'),
    ],
)
def test_two_runs_are_not_taken_for_one(text, message, write, refusal):
    write("out", text.replace(" ", "\n"))
    assert message in refusal(TASK + "at: last")


def test_a_scheduled_rate_is_no_factor(write, refusal, table):
    for lr in (8, 4):
        write(f"out/{lr}/log.csv", f"epoch,lr,acc\n1,{lr},0.1\n2,{lr // 2},0.{lr}")
        write(f"out/{lr}/config.yaml", f"lr: {lr}")
    task = TASK.replace('opt="a"', "lr=4").replace('opt="b"', "lr=8") + "at: last\n"
    assert "`columns: {lr: config.lr}`" in refusal(task)
    assert table(task + "columns: {lr: config.lr}")["acc"] == [0.4, 0.8]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", "epoch,acc\n1,0.9\n2,0.9\n3,nan"),
        ("log.csv", "epoch,acc\n1,0.9\n2,0.9\n3,"),
        ("log.jsonl", '{"epoch": 1, "acc": 0.9}\n{"epoch": 2, "acc": NaN}'),
    ],
)
def test_a_run_that_diverged_does_not_keep_its_last_good_value(name, text, lay_out, write, table):
    lay_out(lambda n, o, s: {f"opt={o}/seed{s}/log.csv": csv(log(n))} if n < 3 else {})
    write(f"out/opt=b/seed1/{name}", text)
    assert table(TASK + "at: last")["acc"] == [0.3, 0.4, 0.5, None]


@pytest.mark.parametrize(
    ("best", "last"),
    [("best.json", "last.json"), ("best/m.json", "last/m.json"), ("best/m.json", "m.json")],
)
def test_files_of_one_run_that_disagree_need_a_pattern(best, last, lay_out, refusal, table):
    lay_out(
        lambda n, o, s: {
            f"{n}/{best}": json.dumps({"acc": BEST[n]}),
            f"{n}/{last}": json.dumps({"acc": LAST["acc"][n]}),
            f"{n}/config.yaml": f"opt: {o}",
        }
    )
    assert f"`results: out/*/{best}`" in refusal(TASK + "paired: false")
    assert table(TASK.replace(": out", f": out/*/{last}") + "paired: false") == LAST


def test_metrics_may_count_different_steps_in_runs_of_different_lengths(lay_out, table):
    lay_out(lambda n, o, s: {f"opt={o}/seed{s}.csv": csv([*log(n), {"epoch": 50 + 9 * n, "l": 1}])})
    assert table(TASK + "at: last") == LAST


def test_metrics_in_several_files_of_a_run_are_joined(lay_out, table):
    lay_out(
        lambda n, o, s: {
            f"opt={o}/seed{s}/eval.json": json.dumps({"acc": LAST["acc"][n]}),
            f"opt={o}/seed{s}/train.json": json.dumps({"secs": n}),
        }
    )
    assert table(TASK.replace("{acc:", "{secs: minimize, acc:")) == LAST | {"secs": [0, 1, 2, 3]}


def test_a_link_to_a_run_and_a_run_with_no_metrics_add_no_row(lay_out, write, load, table):
    lay_out(lambda n, o, s: {f"{n}/m.csv": f"acc\n{LAST['acc'][n]}", f"{n}/c.yaml": f"opt: {o}"})
    Path("out/latest").symlink_to("3")
    write("out/4/c.yaml", "opt: c")
    assert table(TASK + "paired: false") == LAST
    left_out = load(TASK + "paired: false").source.left_out
    assert left_out == {"its folder has settings, but none of the metrics": 1}


def test_dotted_names_stay_apart(lay_out, refusal, table):
    settings = "optim: {{name: {}}}\nmodel: {{name: net{}}}\nseed: {}"
    lay_out(lambda n, o, s: {f"{n}/m.csv": f"acc\n{n}", f"{n}/c.yaml": settings.format(o, o, s)})
    assert table(TASK.replace("opt=", "optim.name="))["optim.name"] == LAST["opt"]
    assert "could mean" in refusal(TASK.replace("opt=", "name="))


@pytest.mark.parametrize("word", ["PRUNED", "zombie"])
def test_a_run_that_did_not_finish_is_named_in_the_plan(word, write, capsys):
    write("out", csv(LAST | {"state": ["COMPLETE"] * 3 + [word]}).replace("opt", "params_opt"))
    print_estimate(evigraph.estimate(write("task.yaml", TASK)))
    rows = f"b    0     0.5  False\nb    1          True\nFailed cells: 1 row ({word})\n"
    assert capsys.readouterr().out.endswith(rows)
    [audited], [note] = read_tables([Path("out")])
    assert (len(audited.results), word in note) == (3, True)


def test_folds_across_columns_need_their_share(write, refusal, table):
    write("out", "param_opt,split0_acc,split1_acc,mean_acc\na,0.3,0.4,0.35\nb,0.5,0.6,0.55")
    assert "`test_fraction: 0.2`" in refusal(TASK)
    assert table(TASK + "test_fraction: 0.5") == LAST


def test_words_in_an_archive_stand_for_numbers(refusal, table):
    Path("out").mkdir()
    for name, words in {"a": "CI", "b": "CC"}.items():
        with zipfile.ZipFile(f"out/{name}.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
            rows = [{"id": n, "scores": {"acc": {"value": x}}} for n, x in enumerate(words)]
            archive.writestr("header.json", json.dumps({"eval": {"opt": name}}))
            archive.writestr("summaries.json", json.dumps(rows))
            archive.writestr("samples/0.json", json.dumps(rows[0]))
    assert "`values`" in refusal(TASK + "unit: id")
    task = TASK.replace("maximize", "{direction: maximize, values: {C: 1, I: 0}}")
    assert table(task + "unit: id")["acc"] == [1, 0, 1, 1]


def test_a_database_is_joined_by_its_foreign_keys(table):
    with closing(sqlite3.connect("out.db")) as base, base:
        base.executescript(
            "create table runs (id primary key, status);"
            "create table params (key, value, run references runs (id));"
            "create table metrics (key, value, step, is_nan, run references runs (id));"
        )
        for n, (o, s) in RUNS:
            base.execute("insert into runs values (?, 'FINISHED')", [n])
            base.execute("insert into params values ('opt', ?, ?), ('seed', ?, ?)", [o, n, s, n])
            rows = [(x, step, (n, step) == (3, 2), n) for step, x in enumerate(curve(n))]
            base.executemany("insert into metrics values ('acc', ?, ?, ?, ?)", rows)
    assert table(TASK.replace(": out", ": out.db") + "at: last")["acc"] == [0.3, 0.4, 0.5, None]


def test_events_are_joined_to_their_hyperparameters_and_a_cut_one_did_not_finish(table):
    Path("out/1").mkdir(parents=True)
    Path("out/1/h.tfevents").write_bytes((EVENTS / "hparams.tfevents").read_bytes())
    Path("out/s.tfevents").write_bytes(data := (EVENTS / "scalars.tfevents").read_bytes())
    task = "goal: g\nresults: out\nfactors: {optimizer: adam}\nat: last\n"
    task += "metrics: {acc: {direction: maximize, name: Accuracy/val}}"
    assert table(task) == {"optimizer": ["adam"], "seed": [0], "acc": [0.92]}
    Path("out/s.tfevents").write_bytes(data[:-3])
    assert table(task)["acc"] == [None]


def test_a_wandb_message_may_cross_a_block():
    def field(number, data):
        size = bytes([len(data) & 127 | 128, len(data) >> 7 & 127 | 128, len(data) >> 14])
        return (bytes([number << 3 | 2]) if number < 16 else b"\x82\x01") + size + data

    message = field(2, field(1, field(1, b"acc") + field(16, b" " * 40_000 + b"0.5")))
    pieces = {2: message[: 32768 - 14], 4: message[32768 - 14 :]}
    data = b"".join(struct.pack("<IHB", 0, len(x), kind) + x for kind, x in pieces.items())
    assert wandb_records(b":W&B\xe1\xbe\x00" + data, "") == (
        [{"acc": 0.5}],
        {"status": "interrupted"},
    )


def test_a_workbook_may_have_units_remarks_repeated_headings_and_sheets(refusal, table):
    rows = [["opt", "seed", "acc", "sd", "sd", None], [None, None, "share", None, None, None]]
    rows += [[*row, 1, 2, "odd"] for row in zip(*LAST.values(), strict=True)]
    with pd.ExcelWriter("out.xlsx") as book:
        for title, part in {"Old": rows[:4], "New": rows}.items():
            pd.DataFrame(part).to_excel(book, sheet_name=title, index=False, header=False)
    task = TASK.replace(": out", ": out.xlsx")
    assert "`sheet`" in refusal(task)
    assert table(task + "sheet: new") == LAST
    assert "sd (column 4), sd (column 5)" in refusal(task + "sheet: New\ncolumns: {acc: sd}")


def test_the_audit_joins_settings_too(lay_out):
    lay_out(LAYOUTS["overrides"])
    [audited], _ = read_tables([Path("out")])
    assert audited.design.factors == {"epoch": (1, 2, 3), "opt": ("a", "b")}
    assert (audited.design.seeds, audited.design.paired) == ((0, 1), True)


def test_the_paper_says_which_step_counted_and_which_runs_did_not_finish(lay_out, write):
    lay_out(LAYOUTS["settings beside"])
    write("out/v4/log.csv", csv(log(0)[:1]))
    write("out/v4/hparams.yaml", "opt: a\nseed: 2")
    write("out/v4/error.txt", "Traceback")
    task = write("task.yaml", TASK + "at: last\npaired: false\non_failure: exclude")
    evigraph.run(task, out="run", ray="off", offline=True)
    [paper] = Path("run").rglob("paper.md")
    assert "at the last step that has them (epoch 1 to 3)" in paper.read_text()
    assert "their values were left out: 1 row (error)" in paper.read_text()
