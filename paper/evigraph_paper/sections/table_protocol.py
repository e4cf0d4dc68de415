"""How a table is split, prepared and scored, in words."""

import math
from collections.abc import Iterator

from evigraph_events.messages import series
from evigraph_events.study import Design, Table
from evigraph_sandbox.tables.layout import LATE_SHARE
from evigraph_sandbox.tables.metrics import CALIBRATION_BINS, METRICS, PER_CLASS
from evigraph_sandbox.tables.recipes import (
    MOST_CATEGORIES,
    MOST_TERMS,
    Recipe,
    decode,
    tuning_grid,
)

_PREPARATION = {
    "number": "numbers are median-imputed and standardised",
    "category": f"categories are one-hot encoded (at most {MOST_CATEGORIES} levels a column, a "
    "missing value being a level)",
    "text": f"texts become TF-IDF weights of their {MOST_TERMS} most frequent words",
    "date": "dates become year, month, day, weekday and hour",
}


def keeps_copies_together(table: Table) -> bool:
    """Among a few coarse columns, equal rows are chance. Among fine or many, they are copies."""
    fine = sum(c.kind != "category" and c.distinct >= 30 for c in table.features)
    has_text = any(column.kind == "text" and column.distinct >= 30 for column in table.features)
    # Two-valued columns are left out, as they are often the dummies of one category.
    combinations = math.prod(c.distinct for c in table.features if c.distinct > 2)
    is_sparse = combinations >= 1000 * table.rows
    return (fine >= 3 or has_text or is_sparse) and not (table.group or table.time)


def protocol(table: Table, design: Design) -> str:
    every = [decode(text) for text in table.recipes.values()]
    recipes = [recipe for recipe in every if isinstance(recipe, Recipe)]
    sentences = [
        _split(table, design),
        "Every condition sees the same splits.",
        "It is fitted, preprocessing included, on the training rows alone, and predicts test rows "
        "whose labels it never receives; the harness scores the predictions.",
    ]
    if recipes:
        sentences += _recipes(recipes, table)
    if len(recipes) < len(every):
        sentences.append("A condition that is given as code does its own preprocessing.")
    return " ".join([*sentences, *_scores(table, design)])


def _split(table: Table, design: Design) -> str:
    units = f"groups of {table.group}" if table.group else "rows"
    if table.time:
        pilots = " Pilots use earlier windows." if table.pilot_share else ""
        return (
            f"The {units} are ordered by {table.time}, and the last {LATE_SHARE:.0%} of their "
            "distinct times is cut into one window for each seed. A seed tests on its window and "
            f"trains on the rows before it.{pilots}"
        )
    stratified = ", stratified by class," if table.problem == "classification" else ""
    pilots = ""
    if share := table.pilot_share:
        pilots = f"Pilots use {share:.0%} of the {units}, which full scale never scores. "
        units = f"other {units}"
    return (
        f"{pilots}Each seed draws {(design.test_fraction or 0) * 100:.3g}% of the {units}"
        f"{stratified} for testing, and trains on all the rest."
        + " Rows that are equal in every feature stay on one side."
        * keeps_copies_together(table)
    )


def _recipes(recipes: list[Recipe], table: Table) -> Iterator[str]:
    kinds = {column.kind for column in table.features}
    steps = [words for kind, words in _PREPARATION.items() if kind in kinds]
    yield (
        f"Unless a condition says otherwise, {series(steps)}. Estimators are scikit-learn's, with "
        "its default settings."
    )
    regresses = table.problem == "regression"
    notes = []
    for recipe in recipes:
        if recipe.model == "gradient_boosting":
            notes.append("Gradient boosting is histogram-based, without early stopping.")
        if recipe.model == "linear" and not regresses:
            notes.append("Logistic regression runs for at most 1000 iterations.")
        elif recipe.penalty not in (None, "none") and not (recipe.alpha or recipe.tuned):
            notes.append("Where none is given, a penalty's strength is cross-validated.")
        if recipe.model in ("svm", "mlp") and regresses:
            notes.append("Support vector machines and perceptrons fit a standardised target.")
        elif recipe.model == "svm":
            notes.append("A support vector machine's probabilities are a softmax of its scores.")
        if recipe.tuned:
            grid = series(tuning_grid(recipe.model, table.problem))
            notes.append(f"Tuning searches {grid} by 3-fold cross-validation on the training rows.")
        if recipe.calibration != "none":
            notes.append("Calibration is fitted by 3-fold cross-validation on the training rows.")
        if recipe.imputation == "drop_rows":
            notes.append("Incomplete test rows are never dropped: they are median-imputed.")
        if recipe.target_transform != "none":
            notes.append("Predictions of a transformed target are scored on its original scale.")
        if recipe.select:
            notes.append("The best features are those with the highest univariate F statistic.")
        if recipe.bagging:
            notes.append("Bagging averages 25 fits on bootstrap samples.")
        if recipe.transform == "clip":
            notes.append("Clipping is at the 1st and 99th percentiles of the training rows.")
    yield from dict.fromkeys(notes)


def _scores(table: Table, design: Design) -> Iterator[str]:
    if per_class := [METRICS[name].words for name in design.metrics if name in PER_CLASS]:
        if len(table.class_counts) == 2:
            yield f"The rarer class is the positive one in {series(per_class)}."
        else:
            yield f"Each class is scored against the rest, and averaged, in {series(per_class)}."
    if "ece" in design.metrics:
        yield f"Calibration error is that of the top class, in {CALIBRATION_BINS} equal bins."
