"""From a recipe to one scikit-learn estimator, preprocessing included."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import dummy, ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags

from evigraph_sandbox.tables.layout import Layout
from evigraph_sandbox.tables.preprocessing import (
    columns_to_matrix,
    quantile_transformer,
    signed_log,
)
from evigraph_sandbox.tables.rebalancing import Rebalanced
from evigraph_sandbox.tables.recipes import Family, Problem, Recipe, tuning_grid

_CLASSES: dict[Family, tuple[Any, Any]] = {
    "baseline": (dummy.DummyClassifier, dummy.DummyRegressor),
    "knn": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor),
    "svm": (svm.SVC, svm.SVR),
    "decision_tree": (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor),
    "random_forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    "extra_trees": (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
    "gradient_boosting": (
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
    ),
    "adaboost": (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor),
    "mlp": (neural_network.MLPClassifier, neural_network.MLPRegressor),
    "naive_bayes": (GaussianNB, None),
    "lda": (LinearDiscriminantAnalysis, None),
}
_SAME_NAME = {
    "C", "alpha", "kernel", "weights", "max_depth", "min_samples_leaf", "n_estimators",
    "learning_rate",
}  # fmt: skip
_L1_RATIO = {"none": 0.0, "l2": 0.0, "l1": 1.0, "elastic_net": 0.5}


def assemble(recipe: Recipe, layout: Layout, train: pd.DataFrame, seed: int) -> Any:
    """The recipe's estimator, not yet fitted. The rows only size its parts."""
    classifies = layout.problem == "classification"
    # A pilot has few rows, and an inner fold fewer still.
    rows = len(train) // 2 if recipe.tuned or recipe.calibration != "none" else len(train)
    model = _model(recipe, layout.problem, rows)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    sparse = get_tags(model).input_tags.sparse and not recipe.pca and recipe.imbalance == "none"
    if recipe.tuned:
        scoring = "accuracy" if classifies else "neg_root_mean_squared_error"
        grid = tuning_grid(recipe.model, layout.problem)
        model = GridSearchCV(model, grid, scoring=scoring, cv=_folds(classifies, seed))
    if recipe.bagging:
        bag = ensemble.BaggingClassifier if classifies else ensemble.BaggingRegressor
        model = bag(model, n_estimators=25, random_state=seed)
    if recipe.imbalance != "none":
        model = Rebalanced(model, recipe.imbalance, seed)
    if not classifies and recipe.model in ("svm", "mlp"):
        model = TransformedTargetRegressor(model, transformer=StandardScaler())

    steps = [("columns", columns_to_matrix(recipe, layout, train, seed, sparse=sparse))]
    if recipe.select:
        steps.append(
            ("select", SelectKBest(f_classif if classifies else f_regression, k=recipe.select))
        )
    if recipe.pca:
        steps.append(("pca", PCA(min(recipe.pca, rows), random_state=seed)))
    whole = Pipeline([*steps, ("model", model)])
    if recipe.calibration != "none":
        folds = _folds(classifies, seed)
        return CalibratedClassifierCV(whole, method=recipe.calibration, cv=folds, ensemble=False)
    if recipe.target_transform != "none":
        transformer = _target_transformer(recipe.target_transform, len(train), seed)
        return TransformedTargetRegressor(whole, transformer=transformer, check_inverse=False)
    return whole


def _model(recipe: Recipe, problem: Problem, rows: int) -> Any:
    if recipe.model == "linear":
        return _logistic(recipe) if problem == "classification" else _least_squares(recipe)
    settings = recipe.model_dump(include=_SAME_NAME, exclude_none=True)
    match recipe.model:
        case "knn":
            settings["n_neighbors"] = min(recipe.n_neighbors or 5, rows)
            settings["metric"] = recipe.distance or "euclidean"
        case "gradient_boosting":
            settings["max_iter"] = settings.pop("n_estimators", 100)
            settings["early_stopping"] = False
        case "mlp":
            settings["learning_rate_init"] = settings.pop("learning_rate", 0.001)
            settings["hidden_layer_sizes"] = (recipe.hidden_units or 100,) * (
                recipe.hidden_layers or 1
            )
    return _CLASSES[recipe.model][problem == "regression"](**settings)


def _logistic(recipe: Recipe) -> Any:
    penalty = recipe.penalty_for("classification")
    return linear_model.LogisticRegression(
        C=np.inf if penalty == "none" else recipe.C or 1.0,
        l1_ratio=_L1_RATIO[penalty],
        solver="saga" if _L1_RATIO[penalty] else "lbfgs",
        max_iter=1000,
    )


def _least_squares(recipe: Recipe) -> Any:
    """With no `alpha`, it is cross-validated: no default suits every scale of target."""
    penalty = recipe.penalty_for("regression")
    is_given = recipe.alpha is not None or recipe.tuned
    if penalty == "none" and not recipe.tuned:
        return linear_model.LinearRegression()
    if not (ratio := _L1_RATIO[penalty]):
        if is_given:
            return linear_model.Ridge(recipe.alpha or 1.0)
        return linear_model.RidgeCV(np.logspace(-3, 4, 15))
    if is_given:
        return linear_model.ElasticNet(recipe.alpha or 1.0, l1_ratio=ratio, max_iter=5000)
    return linear_model.ElasticNetCV(l1_ratio=ratio, alphas=30, cv=3, max_iter=5000)


def _folds(classifies: bool, seed: int) -> Any:
    return (StratifiedKFold if classifies else KFold)(3, shuffle=True, random_state=seed)


def _target_transformer(transform: str, rows: int, seed: int) -> Any:
    if transform == "quantile":
        return quantile_transformer(rows, seed)
    if transform == "log":
        return FunctionTransformer(
            signed_log, lambda y: np.sign(y) * np.expm1(np.abs(y)), check_inverse=False
        )
    return FunctionTransformer(
        lambda y: np.sign(y) * np.sqrt(np.abs(y)), lambda y: y * np.abs(y), check_inverse=False
    )
