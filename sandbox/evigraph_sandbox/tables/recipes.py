"""What a condition on a table is: a recipe from the catalogue, or code that builds an estimator."""

from typing import Literal

import pydantic
from pydantic import Field, PositiveFloat, PositiveInt

Problem = Literal["classification", "regression"]
Kind = Literal["number", "category", "text", "date"]
Family = Literal[
    "baseline",
    "linear",
    "knn",
    "svm",
    "decision_tree",
    "random_forest",
    "extra_trees",
    "gradient_boosting",
    "adaboost",
    "mlp",
    "naive_bayes",
    "lda",
]

TREES: tuple[Family, ...] = ("random_forest", "decision_tree", "extra_trees", "gradient_boosting")

FAMILIES_WITH: dict[str, tuple[Family, ...]] = {
    "penalty": ("linear",),
    "C": ("linear", "svm"),
    "alpha": ("linear", "mlp"),
    "kernel": ("svm",),
    "n_neighbors": ("knn",),
    "weights": ("knn",),
    "distance": ("knn",),
    "max_depth": TREES,
    "min_samples_leaf": TREES,
    "n_estimators": ("random_forest", "extra_trees", "gradient_boosting", "adaboost"),
    "learning_rate": ("gradient_boosting", "adaboost", "mlp"),
    "hidden_units": ("mlp",),
    "hidden_layers": ("mlp",),
}
"""The settings that only some families have, with the most usual family first."""

MOST_TERMS = 1000
MOST_CATEGORIES = 50


class Recipe(pydantic.BaseModel, frozen=True, extra="forbid"):
    """An estimator with its settings and preprocessing. A setting left out is scikit-learn's."""

    model: Family
    penalty: Literal["none", "l2", "l1", "elastic_net"] | None = None
    C: PositiveFloat | None = None
    alpha: PositiveFloat | None = None
    kernel: Literal["rbf", "linear", "poly"] | None = None
    n_neighbors: PositiveInt | None = None
    weights: Literal["uniform", "distance"] | None = None
    distance: Literal["euclidean", "manhattan", "cosine"] | None = None
    max_depth: PositiveInt | None = None
    min_samples_leaf: PositiveInt | None = None
    n_estimators: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    hidden_units: PositiveInt | None = None
    hidden_layers: PositiveInt | None = None
    tuned: bool = False
    bagging: bool = False

    drop: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    imputation: Literal[
        "median", "mean", "most_frequent", "zero", "knn", "iterative", "drop_rows", "drop_columns"
    ] = "median"
    missing_indicators: bool = False
    transform: Literal["none", "log", "power", "clip", "bins", "splines"] = "none"
    scaling: Literal["standard", "none", "minmax", "robust", "quantile"] = "standard"
    polynomial: int = Field(default=1, ge=1, le=5)
    interactions: bool = False
    encoding: Literal["one_hot", "ordinal", "target", "frequency"] = "one_hot"
    text: Literal["tfidf", "counts", "bigrams", "characters"] = "tfidf"
    select: PositiveInt | None = None
    pca: PositiveInt | PositiveFloat | None = None
    """A number of components or, below 1, the share of variance to keep."""

    imbalance: Literal["none", "class_weights", "oversample", "undersample", "smote"] = "none"
    calibration: Literal["none", "sigmoid", "isotonic"] = "none"
    target_transform: Literal["none", "log", "sqrt", "quantile"] = "none"
    train_fraction: float = Field(default=1, gt=0, le=1)
    train_rows: PositiveInt | None = None

    def changes(self) -> dict[str, object]:
        """What sets it apart from its family's default recipe."""
        return self.model_dump(exclude={"model"}, exclude_defaults=True)

    def changed(self, changes: dict[str, object]) -> "Recipe":
        return Recipe.model_validate(self.model_dump() | changes)

    def columns(self, features: dict[str, Kind]) -> dict[str, Kind]:
        kept = self.only or features
        return {
            name: kind for name, kind in features.items() if name in kept and name not in self.drop
        }

    def penalty_for(self, problem: Problem) -> str:
        """A linear model's penalty. Only least squares goes without one by default."""
        return self.penalty or ("l2" if problem == "classification" or self.alpha else "none")


class Built(pydantic.BaseModel, frozen=True, extra="forbid"):
    """Source whose `build(seed)` returns an estimator. It is given the features as a DataFrame."""

    description: str
    code: str


_EITHER = pydantic.TypeAdapter[Recipe | Built](Recipe | Built)


def encode(recipe: Recipe | Built) -> str:
    return recipe.model_dump_json(exclude_defaults=True)


def decode(text: str) -> Recipe | Built:
    return _EITHER.validate_json(text)


def tuning_grid(family: Family, problem: Problem) -> dict[str, list[float | None]]:
    """What a tuned recipe searches, by cross-validation on its training rows."""
    strengths: list[float | None] = [0.01, 0.1, 1, 10, 100]
    grids: dict[Family, dict[str, list[float | None]]] = {
        "linear": {"C" if problem == "classification" else "alpha": strengths},
        "svm": {"C": strengths},
        "knn": {"n_neighbors": [1, 3, 5, 11, 21]},
        "decision_tree": {"max_depth": [3, 6, None], "min_samples_leaf": [1, 5, 20]},
        "random_forest": {"min_samples_leaf": [1, 3, 10]},
        "extra_trees": {"min_samples_leaf": [1, 3, 10]},
        "gradient_boosting": {"learning_rate": [0.03, 0.1], "max_depth": [3, None]},
        "adaboost": {"learning_rate": [0.1, 0.3, 1]},
        "mlp": {"alpha": [0.0001, 0.01, 1]},
    }
    return grids.get(family, {})
