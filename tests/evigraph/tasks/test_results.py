import io
import json
import zipfile

import pandas as pd
import pytest

from evigraph.tasks.results import read_results
from evigraph_analysis.results import Results
from evigraph_events.errors import InputError
from evigraph_events.study import Design, Metric

METRICS = {"accuracy": Metric("maximize"), "loss": Metric("minimize")}
OPEN = Design({}, METRICS, ())
TASK = "goal: g\nmetrics: {accuracy: maximize, loss: minimize}\n"
ROWS = [
    {"method": method, "lr": lr, "seed": seed, "accuracy": (n + lr + seed) / 8, "loss": 9.5 - seed}
    for n, method in enumerate(["raw", "scaled"])
    for lr in (0.0001, 0.5)
    for seed in range(3)
]
EXPECTED = {name: [row[name] for row in ROWS] for name in ROWS[0]}


@pytest.fixture
def frame():
    return pd.DataFrame(ROWS)


def read(frame, design=OPEN, **options):
    frame.to_csv("r.csv", index=False)
    return read_results("r.csv", design, **options)


def test_factors_and_seeds_come_from_the_file(frame):
    design, results, left_out, *_ = read(frame)
    assert design == Design({"method": ("raw", "scaled"), "lr": (0.0001, 0.5)}, METRICS, (0, 1, 2))
    assert (results.columns(), left_out) == (EXPECTED, {})


@pytest.mark.parametrize(
    "reshape",
    [
        lambda f: f.rename(columns=lambda name: f" {name.upper()}"),
        lambda f: f.reset_index(),
        lambda f: f.assign(remark=["odd", *[""] * 11], errors=[1, 2] * 6, gpu="A100"),
        lambda f: f.assign(label=f["method"] + "!", started=range(100, 112)),
        lambda f: f.melt(["method", "lr", "seed"], var_name="Metric"),
        lambda f: (
            f.melt(["method", "lr", "seed"], var_name="metric")
            .pivot(index=["method", "lr", "metric"], columns="seed", values="value")
            .add_prefix("seed ")
            .reset_index()
        ),
    ],
    ids=["header", "index", "remarks", "labels", "long", "seed columns"],
)
def test_other_shapes_give_the_same_results(reshape, frame):
    assert read(reshape(frame))[1].columns() == EXPECTED


def test_the_order_of_columns_makes_no_difference(frame):
    assert read(frame[frame.columns[::-1]])[1].encode() == read(frame)[1].encode()


def test_merged_cells_of_a_workbook_stand_for_each_row(frame):
    frame.set_index(["method", "lr", "seed"]).to_excel("r.xlsx")
    columns = read_results("r.xlsx", OPEN)[1].columns()
    assert columns == EXPECTED | {"accuracy": pytest.approx(EXPECTED["accuracy"])}


def test_conditions_may_share_few_of_their_seeds():
    frame = pd.DataFrame({"opt": list("aaabbbccc"), "seed": [0, 1, 2, 0, 4, 5, 0, 4, 6]})
    assert read(frame.assign(accuracy=1, loss=2))[0].factors == {"opt": ("a", "b", "c")}


def test_levels_match_as_numbers_and_others_are_counted(frame):
    design = Design({"method": ("Raw", "scaled"), "lr": (1e-4,)}, METRICS, (0, 1))
    _, results, left_out, *_ = read(frame.replace({0.0001: "1.0E-4"}), design)
    assert results.columns()["method"] == ["Raw", "Raw", "scaled", "scaled"]
    assert left_out == {"lr is 0.5": 6, "seed is 2": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda f: pd.concat([f, f[4:5].assign(accuracy=0.1, remark="again")]),
            "method=raw, lr=0.5, seed=1 (row 6, row 14). The first differ in accuracy, remark",
        ),
        (lambda f: pd.concat([f, f.assign(accuracy=f["accuracy"] + 0.01)]), "and 9 more"),
        (lambda f: f.drop(columns="seed"), "There is no seed column"),
        (lambda f: f.rename(columns={"accuracy": "acuracy"}), 'did you mean "acuracy"?'),
        (lambda f: f.replace({9.5: "high"}), 'row 2, column "loss": "high" is not a number'),
        (lambda f: f.replace({"seed": {2: "mean"}}), '"mean" is not a seed'),
        (lambda f: f.assign(method=["raw.", *f["method"][1:]]), 'both "raw." and "raw"'),
        (lambda f: f.assign(loss=None), '"loss" has no values'),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_as_cells_is_named(change, message, frame):
    with pytest.raises(InputError) as error:
        read(change(frame))
    assert message in str(error.value)


def test_a_missing_or_infinite_value_is_a_failed_cell(frame):
    frame.loc[1, "loss"], frame.loc[5, "accuracy"] = float("inf"), None
    assert read(frame)[1].failed.nonzero()[0].tolist() == [1, 5]


def test_unfinished_runs_give_way_to_restarts_and_otherwise_count_as_failures(frame):
    frame = frame.assign(
        State=["finished"] * 11 + ["crashed"], Name=[f"run-{n}" for n in range(12)]
    )
    attempt = frame[:1].assign(State="killed", accuracy=0.01)
    _, results, left_out, *_ = read(pd.concat([attempt, frame]))
    assert results.columns()["accuracy"] == [*EXPECTED["accuracy"][:11], None]
    assert left_out == {"the run did not finish, and was started again": 1}


def test_a_weights_and_biases_export_is_read_by_its_own_names(write):
    write(
        "w.csv",
        """
        "Name","State","Notes","Created","Runtime","Sweep","optimizer","seed","_step","val/acc"
        "fond-sun-1","finished","-","2024-05-01T10:00:00.000Z","61","","adam","11","9","0.91"
        "calm-sea-2","finished","-","2024-05-01T10:02:00.000Z","61","","adam","12","9","0.93"
        "pale-oak-3","crashed","-","2024-05-01T10:04:00.000Z","3","","sgd","","",""
        "keen-elm-4","finished","-","2024-05-01T10:05:00.000Z","58","","sgd","13","9","0.85"
        "warm-ash-5","finished","-","2024-05-01T10:06:00.000Z","58","","sgd","14","9","0.84"
        """,
    )
    design = Design({}, {"acc": Metric("maximize")}, (), paired=False)
    design, results, left_out, *_ = read_results(
        "w.csv", design, {"acc": "val/acc"}, {"state": "FINISHED"}
    )
    assert design.factors == {"optimizer": ("adam", "sgd")}
    assert results.columns()["acc"] == [0.91, 0.93, 0.85, 0.84]
    assert left_out == {"state is crashed": 1}
    assert read_results("w.csv", Design({}, {}, ()))[0].factors == design.factors


def test_rows_may_be_units():
    rows = [(p, f"q{n}", "maths" if n % 2 else "art", n > 1) for p in "ab" for n in range(4)]
    frame = pd.DataFrame(rows, columns=["prompt", "question", "topic", "correct"])
    design, results, *_ = read(
        frame, Design({}, {"correct": Metric("maximize")}, (), unit="question")
    )
    assert (design.factors, design.seeds) == ({"prompt": ("a", "b")}, (0,))
    assert results.columns()["correct"] == [0, 0, 1, 1] * 2


def test_with_no_metrics_given_numbers_are_metrics_of_unknown_direction(frame):
    design, results, *_ = read(frame, Design({}, {}, ()))
    assert design.metrics == dict.fromkeys(METRICS, Metric("report"))
    assert results.columns() == EXPECTED


def test_a_folder_of_csv_and_json_files_is_one_table(frame, load, write, blobs):
    write("out/all_raw.csv", frame[:6].to_csv(index=False))
    write("out/settings.json", '{"machine": "laptop"}')
    for row in ROWS[6:]:
        content = {"config": {"lr": row["lr"]}, "metrics": {name: row[name] for name in METRICS}}
        write(f"out/method=scaled/{row['lr']}_seed{row['seed']}.json", json.dumps(content))
    source = load(TASK + "results: out").source
    assert Results.decode(blobs.get(source.results)).columns() == EXPECTED
    assert source.left_out == {}
    assert len(zipfile.ZipFile(io.BytesIO(blobs.get(source.original))).namelist()) == 7


def test_file_names_are_the_factor_where_nothing_else_is(write):
    write("out/raw.json", '{"accuracy": [0.1, 0.2], "loss": [1, 2], "seed": [0, 1]}')
    write("out/scaled.json", '{"accuracy": [0.3, 0.4], "loss": [3, NaN], "seed": [0, 1]}')
    design, results, *_ = read_results("out", OPEN, {"method": "file"})
    assert design.factors == {"method": ("raw", "scaled")}
    assert results.columns()["accuracy"] == [0.1, 0.2, 0.3, None]


def test_a_copy_of_a_file_in_the_folder_is_named(frame, write):
    for name in ("out/r.csv", "out/r copy.csv"):
        write(name, frame.to_csv(index=False))
    with pytest.raises(InputError, match=r"r copy\.csv row 2, r\.csv row 2"):
        read_results("out", OPEN)


def test_predictions_are_checked_against_the_file_and_may_name_a_constant(frame, load, refusal):
    frame.assign(Split="test").to_csv("r.csv", index=False)
    task = TASK + "results: r.csv\nhypotheses:\n- statement: s\n  prediction: "
    assert "Split" in load(task + 'mean(loss, Split="test") > 0').design.factors
    assert refusal(task + 'mean(loss, method="rwa") > 0').startswith("task.yaml:6: ")


def test_a_comparison_over_unlike_levels_is_refused(frame, refusal):
    frame[:9].to_csv("r.csv", index=False)
    prediction = 'mean(loss, method="raw") > mean(loss, method="scaled")'
    message = refusal(
        f"{TASK}results: r.csv\nhypotheses:\n- statement: s\n  prediction: {prediction}"
    )
    assert message.startswith("task.yaml:6: ")
    assert "0.5" in message


def test_missing_seeds_are_named_unless_seeds_do_not_pair(frame, load, refusal):
    frame[:11].to_csv("r.csv", index=False)
    assert 'method="scaled", lr=0.5 has no row for seed 2' in refusal(TASK + "results: r.csv")
    assert load(TASK + "results: r.csv\npaired: false").design.seeds == (0, 1, 2)


@pytest.mark.parametrize(
    ("prediction", "named"),
    [
        ('mean(loss, method="raw", lr=0.5) > 1', 'no row for (method="raw", lr=0.5)'),
        (
            'all(mean(loss, method="raw", lr=x) > 1 for x in lr)',
            'no row for (method="raw", lr=0.5)',
        ),
        ('mean(loss, method="raw") > mean(loss, method="scaled")', "has no results for lr=0.5"),
    ],
)
def test_a_prediction_that_reads_a_hole_in_the_results_is_refused(
    prediction, named, frame, refusal
):
    frame.query("method != 'raw' or lr != 0.5").to_csv("r.csv", index=False)
    stated = f"hypotheses: [{{statement: So., prediction: '{prediction}'}}]"
    assert named in refusal(f"{TASK}results: r.csv\n{stated}")


def test_a_number_beside_replicates_may_be_a_factor_but_not_a_metric(write):
    for lr in (1, 2):
        content = {"lr": lr, "loss": lr / 4, "accuracy": [0.1, 0.2 * lr], "seeds": [3, 4]}
        write(f"out/r{lr}.json", json.dumps(content))
    design = read_results("out", Design({}, {}, ()))[0]
    assert (design.factors, [*design.metrics]) == ({"lr": (1, 2)}, ["accuracy"])
    with pytest.raises(InputError, match='"loss" is one number beside several rows'):
        read_results("out", OPEN)
