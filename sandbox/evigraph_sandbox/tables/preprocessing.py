"""A recipe's steps from columns to a matrix. They are fitted with the estimator, on its rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import impute, preprocessing
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from evigraph_sandbox.tables.layout import Layout
from evigraph_sandbox.tables.recipes import MOST_CATEGORIES, MOST_TERMS, Kind, Recipe


class Clipper(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> Self:
        self.bounds_ = np.quantile(X, [0.01, 0.99], axis=0)
        return self

    def transform(self, X: Any) -> Any:
        return np.clip(X, *self.bounds_)


class FrequencyEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.shares_ = {name: X[name].value_counts(normalize=True, dropna=False) for name in X}
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        return np.column_stack([X[name].map(self.shares_[name]).fillna(0) for name in X])


def signed_log(values: Any) -> Any:
    return np.sign(values) * np.log1p(np.abs(values))


def columns_to_matrix(
    recipe: Recipe, layout: Layout, train: pd.DataFrame, seed: int, *, sparse: bool
) -> Any:
    columns = recipe.columns(layout.features)
    gappy = [name for name in columns if train[name].isna().any()]
    if recipe.imputation == "drop_columns":
        columns = {name: kind for name, kind in columns.items() if name not in gappy}

    def of(kind: Kind) -> list[str]:
        return [name for name in columns if columns[name] == kind]

    parts = [
        (make_pipeline(*_numbers(recipe, len(train), seed)), of("number")),
        (make_pipeline(*_categories(recipe, layout, len(train), seed)), of("category")),
        (make_pipeline(*_dates(recipe, len(train), seed)), of("date")),
        (_function(_is_missing), gappy if recipe.missing_indicators else []),
        *(
            (_vectorizer(recipe), name)
            for name in of("text")
            if train[name].str.contains(r"\w").any()
        ),
    ]
    return ColumnTransformer(
        [(str(index), steps, names) for index, (steps, names) in enumerate(parts)],
        sparse_threshold=0.1 if sparse else 0,
    )


def _function(function: Any) -> Any:
    return preprocessing.FunctionTransformer(function)


def _is_missing(columns: pd.DataFrame) -> Any:
    return columns.isna().to_numpy(float)


def _date_parts(dates: pd.DataFrame) -> Any:
    parts = ("year", "month", "day", "dayofweek", "hour")
    return np.column_stack([getattr(dates[name].dt, part) for name in dates for part in parts])


def _dates(recipe: Recipe, rows: int, seed: int) -> list[Any]:
    return [_function(_date_parts), _imputer(recipe, seed), _scaler(recipe, rows, seed)]


def _numbers(recipe: Recipe, rows: int, seed: int) -> list[Any]:
    scaler = _scaler(recipe, rows, seed)
    steps = [_imputer(recipe, seed)]
    match recipe.transform:
        case "log":
            steps += [_function(signed_log), scaler]
        case "power":
            steps += [preprocessing.PowerTransformer(standardize=False), scaler]
        case "clip":
            steps += [Clipper(), scaler]
        case "bins":
            steps.append(preprocessing.KBinsDiscretizer(encode="onehot-dense", strategy="uniform"))
        case "splines":
            steps.append(preprocessing.SplineTransformer())
        case "none":
            steps.append(scaler)
    if recipe.polynomial > 1 or recipe.interactions:
        steps.append(
            preprocessing.PolynomialFeatures(
                max(recipe.polynomial, 2),
                interaction_only=recipe.polynomial == 1,
                include_bias=False,
            )
        )
    return steps


def _imputer(recipe: Recipe, seed: int) -> Any:
    match recipe.imputation:
        case "knn":
            return impute.KNNImputer(keep_empty_features=True)
        case "iterative":
            return impute.IterativeImputer(random_state=seed, keep_empty_features=True)
        case "zero":
            return impute.SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
        case "mean" | "most_frequent":
            return impute.SimpleImputer(strategy=recipe.imputation, keep_empty_features=True)
        case "median" | "drop_rows" | "drop_columns":
            return impute.SimpleImputer(strategy="median", keep_empty_features=True)


def _scaler(recipe: Recipe, rows: int, seed: int) -> Any:
    return {
        "none": _function(None),
        "standard": preprocessing.StandardScaler(),
        "minmax": preprocessing.MinMaxScaler(),
        "robust": preprocessing.RobustScaler(),
        "quantile": quantile_transformer(rows, seed),
    }[recipe.scaling]


def quantile_transformer(rows: int, seed: int) -> Any:
    return preprocessing.QuantileTransformer(
        n_quantiles=min(rows, 1000), output_distribution="normal", random_state=seed
    )


def _categories(recipe: Recipe, layout: Layout, rows: int, seed: int) -> list[Any]:
    match recipe.encoding:
        case "one_hot":
            return [
                preprocessing.OneHotEncoder(
                    handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES
                )
            ]
        case "ordinal":
            encoder = preprocessing.OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
            )
        case "target":
            encoder = preprocessing.TargetEncoder(
                target_type="continuous" if layout.problem == "regression" else "auto",
                cv=KFold(min(rows, 5), shuffle=True, random_state=seed),
            )
        case "frequency":
            encoder = FrequencyEncoder()
    return [encoder, _scaler(recipe, rows, seed)]


def _vectorizer(recipe: Recipe) -> Any:
    if recipe.text == "characters":
        return TfidfVectorizer(max_features=MOST_TERMS, analyzer="char_wb", ngram_range=(2, 4))
    vectorizer = CountVectorizer if recipe.text == "counts" else TfidfVectorizer
    longest = 2 if recipe.text == "bigrams" else 1
    return vectorizer(max_features=MOST_TERMS, token_pattern=r"\w+", ngram_range=(1, longest))
