import json

import pytest
from msgspec.structs import replace

from evigraph_actors.studies.table.conditions import check_table, layout, protocol, table_design
from evigraph_actors.studies.table.follow_ups import explore
from evigraph_actors.studies.table.framing import frame
from evigraph_actors.turn import BlockedError
from evigraph_analysis.expressions.expression import parse_prediction
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import TaskAnalyzed
from evigraph_events.errors import InputError
from evigraph_events.graph.nodes import Problem
from evigraph_events.research import Literature
from evigraph_events.study import Design
from tests.support.goal_sets import TABLES, goals, mark
from tests.support.table_turns import first_option, played, table_research

CREDIT = TABLES["credit"]


def framed(goal, table=CREDIT, model="local/model", reply=first_option):
    return played(frame, table_research(goal, table), model, reply)


def short(prediction):
    return prediction.replace("condition=", "").replace('"', "").replace("mean", "")


@pytest.mark.parametrize(
    ("goal", "prediction"),
    [
        ("Does kNN beat an SVM?", "(accuracy, knn) > (accuracy, svm)"),
        ("Is kNN worse than an SVM?", "(accuracy, svm) > (accuracy, knn)"),
        ("Does kNN beat an SVM on log loss?", "(log_loss, knn) < (log_loss, svm)"),
        ("Does kNN beat an SVM by 2 points?", "(accuracy, knn) - (accuracy, svm) >= 0.02"),
        ("Is kNN within 0.01 AUC of an SVM?", "(roc_auc, knn) - (roc_auc, svm) >= -0.01"),
        ("Does kNN beat an SVM by 5% in log loss?", "(log_loss, knn) <= 0.95 * (log_loss, svm)"),
        ("Can kNN reach at least 80% accuracy?", "(accuracy, knn) >= 0.8"),
        (
            "Does dropping income hurt kNN?",
            "(accuracy, knn_all_columns) > (accuracy, knn_without_income)",
        ),
        ("I bet kNN won't beat an SVM.", "(accuracy, knn) <= (accuracy, svm)"),
        ("I bet kNN can't beat an SVM by 2 points.", "(accuracy, knn) - (accuracy, svm) < 0.02"),
        ("kNN is no worse than an SVM in log loss.", "(log_loss, svm) >= (log_loss, knn)"),
        ("Won't kNN beat an SVM?", "(accuracy, knn) > (accuracy, svm)"),
        ("Is the accuracy of kNN below 80%?", "(accuracy, knn) < 0.8"),
        ("Does going from k=1 to k=9 help kNN?", "(accuracy, knn_k9) > (accuracy, knn_k1)"),
    ],
)
def test_direction_and_numbers_come_from_the_goal(goal, prediction):
    framing = framed(goal)
    assert short(framing.asked[0].prediction) == prediction
    parse_prediction(framing.asked[0].prediction, framing.design)


def test_the_goals_hypothesis_is_required_and_worded_by_code():
    framing = framed("Does scaling help kNN?")
    (asked,) = framing.asked
    assert (asked.id, asked.origin, asked.required) == ("H1", "goal", True)
    assert asked.statement == (
        "K-nearest neighbours with standardised features has higher accuracy than "
        "k-nearest neighbours with unscaled features."
    )
    assert (framing.design.test_fraction, len(framing.design.seeds)) == (0.25, 20)


def test_a_denial_is_stated_as_one():
    assert framed("I bet kNN won't beat an SVM.").asked[0].statement == (
        "K-nearest neighbours does not have higher accuracy than support vector machine."
    )


def test_a_method_beyond_the_catalogue_is_named():
    with pytest.raises(BlockedError, match=r'needs a stronger model: .*"xgboost"'):
        framed("Does kNN beat XGBoost?")


def test_a_run_that_reaches_a_guess_stops():
    with pytest.raises(BlockedError, match=r'is a guess .*zorbing"'):
        framed("Does kNN beat an SVM after zorbing?")


@pytest.mark.parametrize(
    "row", [r for r in goals("set1") if mark(r)[0] == "runs"][::3], ids=lambda r: r[1]
)
def test_exploring_adds_two_directions_and_keeps_the_goals_conditions(row):
    research = table_research(row[1], TABLES[row[0]])
    first = played(frame, research, "local/model", first_option)
    problem = Problem("P1", row[1], "")
    research.analysis = TaskAnalyzed(problem, first.design, first.table, Literature(), first.asked)
    more = played(
        lambda t: explore(t, first.design, first.table), research, "local/m", first_option
    )
    assert first.table.recipes.items() <= more.table.recipes.items()
    assert [(h.id, h.required) for h in more.asked] == [
        (f"H{len(first.asked) + n}", False) for n in (1, 2)
    ]
    assert (
        len({repr(parse_prediction(h.prediction, more.design).conditions) for h in more.asked}) == 2
    )


def test_a_capable_model_mixes_recipes_and_code_and_is_told_its_faults():
    def study(code):
        hypothesis = {
            "statement": "The process beats the forest.",
            "prediction": 'mean(f1, condition="process") > mean(f1, condition="huge_forest")',
            "mechanism": "It fits a smooth boundary.",
            "boundary": "",
        }
        conditions = [
            {"name": "huge_forest", "recipe": {"model": "random_forest", "n_estimators": 5}},
            {"name": "process", "recipe": {"description": "a Gaussian process", "code": code}},
        ]
        return {
            "cannot": "",
            "conditions": conditions,
            "metrics": ["f1"],
            "hypotheses": [hypothesis],
        }

    def reply(prompt, _):
        is_told = "must define build(seed)" in prompt.user
        return json.dumps(study("def build(seed): ..." if is_told else "x = 1"))

    framing = framed("Does a Gaussian process beat a forest?", model="openai/x", reply=reply)
    assert short(framing.asked[0].prediction) == "(f1, process) > (f1, random_forest_5_trees)"
    assert "def build" in framing.table.recipes["process"]


def test_the_users_conditions_are_fixed_and_need_no_model():
    named = {"a": {"model": "knn"}, "b": {"model": "knn", "drop": "Age, Job"}}
    design, table = table_design(CREDIT, [3, 4], named, ["f1"])
    framing = played(frame, table_research("Anything", table, design), "none", None)
    assert (framing.design, framing.table, framing.asked) == (design, table, ())
    assert design.descriptions["b"] == "k-nearest neighbours with Age and Job left out"
    assert "rarer class is the positive one in F1" in protocol(table, design)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "knn", "n_neighbours": 3}, 'did you mean "n_neighbors"'),
        ({"model": "knn", "max_depth": 3}, "knn has no max_depth"),
        ({"model": "knn", "n_neighbors": 9999}, "training rows"),
        ({"model": "knn", "drop": "Incom"}, 'did you mean "Income"'),
        ({"model": "svm", "target_transform": "log"}, "is for regression"),
        ({"model": "svm", "text": "counts"}, "needs a text column"),
        ({"model": "xgboost"}, "random_forest"),
    ],
)
def test_a_condition_that_cannot_run_as_named_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        table_design(CREDIT, [], {"mine": settings}, [])


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"rows": 20}, "at least 50"), ({"class_counts": (99, 3)}, "two classes")],
)
def test_a_table_too_small_to_split_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        check_table(replace(CREDIT, **fields), Design({}, {}, ()), Blobs())


@pytest.mark.parametrize(("columns", "is_together"), [(3, False), (12, True)])
def test_equal_rows_are_copies_unless_chance_explains_them(columns, is_together):
    answers = [replace(CREDIT.features[5], name=f"q{n}", distinct=5) for n in range(columns)]
    survey = replace(CREDIT, features=tuple(answers))
    design, table = table_design(survey, [], {"a": {"model": "knn"}}, [])
    assert layout(table, design).copies_together == is_together
