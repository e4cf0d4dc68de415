import pytest

import evigraph
from evigraph.auditing.bindings_file import BindingsFile
from evigraph.auditing.results.tables import read_tables
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_analysis.expressions.tree import statistics
from evigraph_analysis.results import Results
from evigraph_events.errors import InputError

METRICS = "goal: g\nmetrics: {acc: maximize}\n"
RESULTS = METRICS + "results: r.csv\n"


def grid(*levels):
    rows = (
        f"{v},{seed},{place + seed / 10}\n" for place, v in enumerate(levels) for seed in (0, 1)
    )
    return "v,seed,acc\n" + "".join(rows)


def accuracies(task, blobs, level):
    (read,) = statistics(parse_prediction(f"mean(acc, v={level}) > 0", task.design).term)
    return Results.decode(blobs.get(task.source.results)).sample(read).values.tolist()


@pytest.mark.parametrize(
    "levels", [("3.9", "3.10"), ("3.1", "3.10"), ("1", "1.0"), ("7", "007"), ("5", "1e3")]
)
def test_a_command_and_the_results_get_a_level_as_it_is_written(levels, write):
    measure = "len(sys.argv[1]) + int(sys.argv[2]) / 8"
    write("t.py", f"import json, sys\nprint(json.dumps(dict(acc={measure})))")
    short, long = levels
    write(
        "task.yaml",
        f"""{METRICS}command: python t.py {{v}} {{seed}}
factors: {{v: [{short}, {long}]}}
seeds: 2
hypotheses: [{{statement: s., prediction: "mean(acc, v={long}) > mean(acc, v={short})"}}]""",
    )
    run = evigraph.run("task.yaml", ray="off", model="none", out="r")
    rows = [f"{v},{seed},{len(v) + seed / 8}" for v in levels for seed in (0, 1)]
    assert (run.folder / "results.csv").read_text().split() == ["v,seed,acc", *rows]
    assert f"| {long} " in (run.folder / "paper.md").read_text()


def test_settings_keep_their_spelling_through_a_merge(load, write):
    write("t.py")
    conditions = "conditions: {a: &a {v: 3.10, w: 1.50}, b: {w: 2.50, <<: *a}}"
    design = load(f"{METRICS}command: python t.py {{v}} {{w}} {{seed}}\n{conditions}").design
    assert design.spellings == {"v": {"3.1": "3.10"}, "w": {"1.5": "1.50", "2.5": "2.50"}}


@pytest.mark.parametrize(
    "line",
    ["factors: {v: [3.9, 3.10]}", "factors: {v: 3.10}", "conditions: {a: {v: 0.9}, b: {v: 0.10}}"],
)
def test_a_function_is_not_given_a_version_as_a_number(line, refusal, write):
    write("e.py", "def run(v, seed): ...")
    message = refusal(f"{METRICS}code: e.py\n{line}")
    assert message.startswith("task.yaml:4:") and '.10" in quotes' in message


@pytest.mark.parametrize("levels", ['0.10, "0.10"', '"1e-3", 1e-3', "0.01, 0.010", '0.10, "0.1"'])
def test_two_levels_of_a_function_never_print_as_one(levels, refusal, write):
    write("e.py", "def run(v, seed): ...")
    assert '"v" has ' in refusal(f"{METRICS}code: e.py\nfactors: {{v: [{levels}]}}")


def test_a_function_gets_padded_numbers_and_quoted_names(load, write):
    write("e.py", "def run(v, p, seed): ...")
    task = load(METRICS + 'code: e.py\nfactors: {v: ["3.1", "3.10"], p: [0.05, 0.10]}')
    assert task.design.factors == {"v": ("3.1", "3.10"), "p": (0.05, 0.1)}


@pytest.mark.parametrize("levels", [("3.1", "3.10"), ("1", "1.0"), ("7", "007"), ("-1.1", "-1.10")])
@pytest.mark.parametrize("declared", [False, True])
def test_levels_that_are_one_number_stay_apart(levels, declared, load, write, blobs, tmp_path):
    write("r.csv", grid(*levels))
    task = load(RESULTS + f"factors: {{v: [{', '.join(levels)}]}}" * declared)
    assert [accuracies(task, blobs, level) for level in levels] == [[0, 0.1], [1, 1.1]]
    ((table,), _) = read_tables([tmp_path / "r.csv"])
    assert sorted(map(str, table.design.factors["v"])) == sorted(levels)


def test_an_alias_keeps_the_digits_of_its_level(write):
    path = write("b.yaml", "- {type: alias, name: New, levels: [3.10, 007]}")
    assert BindingsFile(path).aliases == {"New": ("3.10", "007")}


def test_a_number_finds_its_only_spelling(load, write, blobs):
    write("r.csv", grid("0.10", "1e-4"))
    task = load(RESULTS)
    assert accuracies(task, blobs, "0.0001") == [1, 1.1]
    assert (task.design.factors["v"], task.design.spelled("v", 0.1)) == ((0.1, 1e-4), "0.10")


def test_one_of_two_spellings_is_chosen_in_quotes(load, refusal, write, blobs):
    write("r.csv", grid("3.1", "3.10", "3.9"))
    assert 'row 4, column "v": "3.10" may or may not' in refusal(RESULTS + "where: {v: [3.1, 3.9]}")
    task = load(RESULTS + 'factors: {v: ["3.10", "3.9"]}')
    assert (accuracies(task, blobs, "3.10"), task.source.left_out) == ([1, 1.1], {"v is 3.1": 2})


def test_spellings_that_share_no_seed_may_be_one_level(refusal, write):
    write("r.csv", "method,seed,acc\n1,0,.9\n1.0,1,.8\n2,0,.7\n2,1,.6\n")
    prediction = "hypotheses: [{statement: s, prediction: 'mean(acc, method=1) > 0'}]"
    assert '"1.0" may or may not be the level "1"' in refusal(RESULTS + prediction)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,seed,acc\na,0,91%\na,1,92%\nb,0,81\nb,1,82", 'row 4, column "acc": "81" stands beside'),
        ("m,seed 0,seed 1\na,91%,92\nb,81%,82", 'row 2, .*"92" stands beside'),
        ("m;seed;acc\na;0;950\na;1;960\nb;0;1.200\nb;1;1.350", 'row 4, column "acc": "1.200" may'),
    ],
)
def test_a_task_and_an_audit_refuse_the_same_numbers(text, message, load, write):
    path = write("r.csv", text)
    for read in (lambda: load(RESULTS), lambda: read_tables([path])):
        with pytest.raises(InputError, match=message):
            read()


def test_each_metric_of_a_long_table_has_its_own_unit(load, write, blobs):
    path = write(
        "r.csv", "v,metric,seed 0,seed 1\na,acc,91%,92%\na,loss,3,4\nb,acc,8%,9%\nb,loss,5,6"
    )
    assert accuracies(load(RESULTS), blobs, "a") == [0.91, 0.92]
    assert read_tables([path])[0]
