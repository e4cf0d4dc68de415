import pytest
from msgspec.structs import replace

from evigraph_events.study import Column
from tests.support.goal_sets import SETS, TABLES, goals, mark

WORDY = replace(
    TABLES["titanic"],
    features=(
        *TABLES["titanic"].features,
        *(Column(name, "category", 0, 3) for name in ("who", "alone", "class")),
    ),
)


@pytest.mark.parametrize("name", SETS)
def test_no_goal_runs_another_experiment_and_few_miss_their_plan(name):
    marks = [(row, *mark(row)) for row in goals(name)]
    assert [row for row, outcome, is_right, _ in marks if outcome == "runs" and not is_right] == []
    within = [is_right for row, _, is_right, _ in marks if len(row) > 2]
    assert sum(within) >= 0.95 * len(within)


@pytest.mark.parametrize(
    "label",
    [
        "svm > knn by 0.02 @f1",
        "knn > svm @f1",
        "knn > svm by 0.02 @mcc",
        "knn > lda by 0.02",
        "not knn > svm by 0.02 @f1",
        None,
    ],
)
def test_the_marking_checks_direction_margin_metric_and_arms(label):
    row = ["credit", "Does kNN beat an SVM by 0.02 F1?"]
    assert mark([*row, "knn > svm by 0.02 @f1"])[:2] == ("runs", True)
    assert mark([*row, label] if label else row)[:2] == ("runs", False)


@pytest.mark.parametrize(
    "goal",
    [
        "Does kNN beat an SVM after zorbing?",
        "Does kNN beat an SVM for zorbing applicants?",
        "Does a zorbing kNN beat an SVM?",
        "Does kNN beat an SVM? Use zorbing.",
        "We must use zorbing. Does kNN beat an SVM?",
        "Does kNN beat an SVM at predicting zorbing?",
        "My zorbing coach says that kNN beats an SVM.",
    ],
)
def test_an_unknown_word_is_shown_beside_the_plan(goal):
    outcome, is_right, shown = mark(["credit", goal, "knn > svm"])
    assert (outcome, is_right) == ("offers", True)
    assert "zorbing" in shown


@pytest.mark.parametrize(
    "goal",
    [
        "Does kNN beat an SVM without the bad loans?",
        "Does kNN beat an SVM with more features?",
        "Does kNN beat an SVM with less data?",
        "Does kNN beat an SVM with PCA?",
        "Does kNN beat an SVM for age?",
        "Does scaling the target help kNN?",
        "Does a forest of SVMs beat kNN?",
        "Does a forest beat a tree and kNN beat an SVM?",
        "Does a forest without age beat a tree without debt?",
        "Does kNN beat a forest in recall at the cost of precision?",
        "Does it matter that the units differ?",
        "Does kNN beat an SVM on some of the data?",
        "Does kNN beat an SVM on another dataset?",
        "Does kNN beat an SVM on the training set?",
        "Does kNN beat an SVM for those who have it?",
        "Does kNN beat an SVM without them?",
        "Does kNN beat an SVM? Use another method.",
        "Does dropping age and something hurt kNN?",
        "Does kNN then an SVM beat a forest?",
        "Does using SMOTE help a tree with depth 3 or depth 5?",
        "SVM with an RBF kernel vs linear",
        "Is kNN more precise than an SVM?",
    ],
)
def test_known_words_that_may_mean_something_else_are_asked_about(goal):
    assert mark(["credit", goal])[0] == "offers"


@pytest.mark.parametrize(
    ("goal", "label", "correction"),
    [
        (
            "Does a random forrest beat kNN?",
            "random_forest > knn",
            '"forrest" was read as "forest"',
        ),
        ("Does naive bays beat kNN?", "naive_bayes > knn", '"bays" was read as "bayes"'),
        ("Does an SMV beat kNN?", "svm > knn", '"SMV" was read as "svm"'),
        ("Does dropping incme hurt?", "* > * drop=Income", '"incme" was read as "income"'),
    ],
)
def test_a_correction_is_shown_and_needs_confirmation(goal, label, correction):
    outcome, is_right, shown = mark(["credit", goal, label])
    assert (outcome, is_right) == ("offers", True)
    assert correction in shown


@pytest.mark.parametrize(
    ("goal", "label"),
    [
        ("Does a forest beat an SVM on imbalanced data?", "random_forest > svm"),
        ("Does a forest beat an SVM with unbalanced classes?", "random_forest > svm"),
        ("Does PCA help an SVM on data with missing values?", "svm pca=0.95 > svm"),
        ("Does kNN beat an SVM on unscaled data?", "knn scaling=none > svm scaling=none"),
        ("Is kNN worse without age or fare?", "knn > knn drop=age,fare"),
        ("Is kNN worse with neither age nor fare?", "knn > knn drop=age,fare"),
        ("Is kNN worse without age, sex or fare?", "knn > knn drop=age,fare,sex"),
        ("Is kNN worse without scaling or PCA?", "knn pca=0.95 > knn scaling=none"),
        ("Does dropping age or fare hurt kNN?", "knn > knn drop=age; knn > knn drop=fare"),
        ("Does kNN with PCA beat kNN with feature selection?", "knn pca=0.95 > knn select=*"),
        ("Does age matter less than fare?", "* only=fare > * only=age"),
        ("Is an SVM worse without SMOTE?", "svm imbalance=smote > svm"),
        ("Is kNN worse if it can't use age or fare?", "knn > knn drop=age,fare"),
        ("Does a stronger penalty, C=0.1, hurt an SVM against C=5?", "svm C=5 > svm C=0.1"),
        ("Is kNN better with age than without?", "knn > knn drop=age"),
        ("Is kNN worse with age left out?", "knn > knn drop=age"),
        ("Does kNN beat an SVM by less than 2 points?", "not knn > svm by 0.02"),
        ("I don't think that kNN beats an SVM.", "not knn > svm"),
        ("I don't doubt that kNN beats an SVM.", "knn > svm"),
        ("I don't know whether kNN beats an SVM.", "knn > svm"),
        ("I bet neither kNN nor LDA beats an SVM.", "not knn > svm; not lda > svm"),
        ("Dropping age doesn't hurt kNN.", "not knn > knn drop=age"),
        ("Does kNN beat an SVM at predicting who survived?", "knn > svm"),
        ("Does kNN beat an SVM at predicting forest fires?", "knn > svm"),
        ("Can kNN predict survival from fare alone?", "knn only=fare > baseline"),
        ("Does dropping who hurt kNN?", "knn > knn drop=who"),
    ],
)
def test_descriptions_lists_denials_and_columns_with_plain_names(goal, label):
    _, is_right, shown = mark(["", goal, label], WORDY)
    assert is_right, shown


@pytest.mark.parametrize(
    ("goal", "label"),
    [
        (
            "With depth 3, are 50 trees better than 5 trees in a forest?",
            "random_forest max_depth=3 n_estimators=50 > random_forest max_depth=3 n_estimators=5",
        ),
        (
            "Holding k at 7, does scaling help kNN?",
            "knn n_neighbors=7 > knn n_neighbors=7 scaling=none",
        ),
        ("Would an SVM buy us 0.02 AUC over kNN?", "svm > knn by 0.02 @roc_auc"),
        ("Is an SVM less sensitive than kNN?", "knn > svm @recall"),
        ("Does kNN beat an SVM with only 1309 passengers?", "knn > svm"),
        ("Does a forest with 1309 trees beat kNN?", "random_forest n_estimators=1309 > knn"),
        ("SVM: linear or RBF kernel?", "svm kernel=linear ~ svm kernel=rbf"),
        ("Median imputation or kNN for an SVM?", "svm ~ svm imputation=knn"),
        (
            "Compare 20% and 80% of the data for kNN",
            "knn train_fraction=0.8 > knn train_fraction=0.2",
        ),
        ("Does SMOTE bring recall down for kNN?", "knn > knn imbalance=smote @recall"),
        ("Is SMOTE a bad idea for kNN?", "knn > knn imbalance=smote"),
        ("I suspect kNN might just beat an SVM. Am I right?", "knn > svm"),
    ],
)
def test_a_goal_in_plain_words_runs_unasked(goal, label):
    outcome, is_right, shown = mark(["titanic", goal, label])
    assert (outcome, is_right) == ("runs", True), shown


def test_another_target_is_refused():
    outcome, _, shown = mark(["titanic", "Does kNN beat an SVM at predicting the fare?"])
    assert outcome == "refuses"
    assert 'it predicts "fare"' in shown
