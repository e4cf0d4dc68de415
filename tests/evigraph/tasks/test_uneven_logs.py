"""Logs of runs that were resumed, cut off or failed, and rows that are no replicates."""

import json

import pytest

from evigraph_analysis.results import Results

TASK = """goal: g
metrics: {acc: maximize}
hypotheses: [{statement: s, prediction: 'mean(acc, opt="a") < mean(acc, opt="b")'}]
results: out
"""
LAST = TASK + "at: last\n"


@pytest.fixture
def acc(load, blobs):
    return lambda text: Results.decode(blobs.get(load(text).source.results)).columns()["acc"]


@pytest.fixture
def runs(write):
    """A folder for each of two runs. In a log, a space ends a line."""

    def runs(a, b="epoch,acc 1,0.5 2,0.6 ", name="log.csv"):
        for opt, text in {"a": a, "b": b}.items():
            write(f"out/{opt}/config.json", json.dumps({"opt": opt, "seed": 0}))
            write(f"out/{opt}/{name}", text.replace(" ", "\n"))

    return runs


@pytest.mark.parametrize("steps", [(1, 2, 3, 4, 2, 3), (1, 2, 3, 0, 1), (10, 20, 30, 15, 25)])
def test_the_highest_step_of_an_abandoned_attempt_is_not_the_last(steps, runs, refusal, acc):
    rows = "".join(f"{step},{n},0.{n} " for n, step in enumerate(steps, 1))
    runs(f"epoch,clock,acc {rows}", "epoch,clock,acc 1,1,0.8 2,2,0.9 ")
    assert f"reaches epoch {max(steps)}, goes back, and ends at {steps[-1]}" in refusal(LAST)
    assert acc(LAST + "step: clock") == [len(steps) / 10, 0.9]


@pytest.mark.parametrize(
    "rows", ["4,0.4 3,0.3 2,0.2 1,0.1", "1,0.1 2,0.2 3,0.3 2,0.25 3,0.35 4,0.4"]
)
def test_a_log_may_be_newest_first_or_resumed_to_its_end(rows, runs, acc):
    runs(f"epoch,acc {rows} ")
    assert acc(LAST) == [0.4, 0.6]


def test_a_number_that_is_cut_off_is_not_read(runs, refusal, acc):
    runs("epoch,acc 1,0.3 2,0.")
    assert 'log.csv:3: "2,0." may be cut off' in refusal(LAST)
    runs("epoch,acc 1,0.3 2,0.4", "epoch,acc 1,0.5 2,0.6")
    assert acc(LAST) == [0.4, 0.6]


@pytest.mark.parametrize("early", ["running", ""])
@pytest.mark.parametrize("order", [1, -1])
def test_the_last_status_is_that_of_the_whole_run(early, order, write, acc):
    ends = {"a,0": "done", "b,0": "converged", "a,1": "failed", "b,1": early}
    rows = [x for run, end in ends.items() for x in (f"{run},1,{early},0.9", f"{run},2,{end},0.4")]
    write("out", "\n".join(["opt,seed,epoch,status,acc", *rows[::order]]))
    where = "where: {status: [done, converged]}"
    assert acc(TASK + "at: {best: acc}\n" + where) == [0.9, 0.9]
    assert acc(LAST + where) == [0.4, 0.4]


def test_a_final_value_with_no_step_is_not_passed_over(runs, refusal, acc, load):
    runs("epoch,acc 1,0.1 2,0.2 ,0.3 ", "epoch,acc 1,0.5 2,0.6 ,0.7 ")
    assert "and then 0.3 with no epoch" in refusal(LAST)
    assert acc(LAST + "where: {epoch: null}") == [0.3, 0.7]
    assert acc(LAST + "where: {epoch: 2}") == [0.2, 0.6]
    assert load(TASK + "at: {best: acc}").source.left_out == {"its acc has no epoch": 2}


@pytest.mark.parametrize(
    ("column", "bad", "good"),
    [
        ("exit_status", "failed", "ok"),
        ("job_state", "TIMEOUT", "COMPLETED"),
        ("returncode", 137, 0),
    ],
)
def test_a_status_has_other_names(column, bad, good, write, acc):
    rows = f"a,0,0.3,{good}\na,1,0.1,{bad}\nb,0,0.5,{good}\nb,1,0.6,{good}"
    write("out", f"opt,seed,acc,{column}\n{rows}")
    assert acc(TASK) == [0.3, None, 0.5, 0.6]


@pytest.mark.parametrize(
    ("task", "name", "log"),
    [(LAST, "log.csv", "epoch,acc 1,0.1 2,0.6 "), (TASK, "m.json", '{"acc":0.6}')],
)
def test_a_run_that_failed_before_it_logged_is_a_failed_cell(
    task, name, log, runs, write, acc, load
):
    runs(log, log, name)
    for opt in "ab":
        write(f"out/{opt}1/config.json", json.dumps({"opt": opt, "seed": 1}))
        write(f"out/{opt}1/error.txt", "out of memory")
    write("out/unknown/error.txt", "no settings")
    assert acc(task) == [0.6, None, 0.6, None]
    source = load(task).source
    assert source.unfinished == {"error": 2}
    assert source.left_out == {"its run did not finish, and logged none of the metrics": 1}


@pytest.mark.parametrize(("x", "y"), [("train", "val"), ("raw", "ema")])
def test_the_phases_of_a_run_are_not_averaged_unasked(x, y, write, refusal, acc):
    for opt, seed in ("a0", "a1", "b0", "b1"):
        rows = f"1,{x},0.8\n1,{y},0.1\n2,{x},0.9\n2,{y},0.2\n"
        write(f"out/opt={opt}/seed{seed}/log.csv", f"epoch,phase,acc\n{rows}")
    assert f"`where: {{phase: {y}}}`" in refusal(LAST)
    assert acc(LAST + f"where: {{phase: {y}}}") == [0.2] * 4
    assert len(acc(LAST + f"factors: {{opt: [a, b], phase: [{x}, {y}]}}")) == 8


@pytest.mark.parametrize(
    ("name", "log"),
    [
        ("history.json", '{"acc":[0.1,0.2,0.3]}'),
        ("m.json", '{"acc":[0.1,0.2,0.3],"loss":[0.9,0.8,0.7],"val_loss":[0.6,0.5,0.4]}'),
        ("m.csv", "ep,acc 0,0.1 1,0.2 2,0.3"),
    ],
)
def test_epochs_do_not_become_seeds(name, log, write, refusal, acc):
    for opt in "ab":
        write(f"out/opt={opt}/{name}", log.replace(" ", "\n"))
    assert "steps of one run" in refusal(TASK + "paired: false\nfactors: {opt: [a, b]}")
    assert "steps of one run" in refusal(TASK + "paired: false")
    assert acc(LAST + "paired: false") == [0.3, 0.3]


def test_steps_are_suggested_before_unpaired_runs(write, refusal):
    write("out", "opt,acc\na,0.1\na,0.2\nb,0.3\nb,0.4")
    message = refusal(TASK)
    assert message.index("`at: last`") < message.index("`paired: false`")


@pytest.mark.parametrize("second", ["a/resumed.csv", "a2/log.csv"])
def test_a_log_that_continues_in_another_file_is_to_be_joined(second, runs, write, refusal):
    runs("epoch,acc 1,0.1 ")
    write(f"out/{second}", "epoch,acc\n2,0.2\n")
    write(f"out/{second.partition('/')[0]}/config.json", '{"opt": "a", "seed": 0}')
    assert "join them in one file" in (message := refusal(LAST))
    assert "`at: last`" not in message


def test_a_file_for_each_checkpoint_needs_its_step(write, refusal, acc):
    files = {f"out/opt={x}/seed0/checkpoint-{n}/m.json": n for x in "ab" for n in (2, 10)}
    for name, step in files.items():
        write(name, json.dumps({"acc": step / 100}))
    assert "write that step in it" in refusal(LAST)
    for name, step in files.items():
        write(name, json.dumps({"acc": step / 100, "step": step}))
    assert acc(LAST) == [0.1, 0.1]


def test_rows_with_no_step_must_be_in_the_order_of_their_times(runs, refusal, acc):
    early, late = "2024-01-01T10:00,0.1 ", "2024-01-01T11:00,0.4 "
    runs(f"time,acc {late}{early}", f"time,acc {early}{late}")
    assert 'a later "time" in an earlier row' in refusal(LAST)
    runs(f"time,acc {early}{late}", f"time,acc {early}{late}")
    assert acc(LAST) == [0.4, 0.4]
