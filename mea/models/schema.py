"""The columns and types that a tabular model was fitted on, and bringing data into line."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from mea.errors import MeaError, some, unknown
from mea.models.base import is_a

# The parts of scikit-learn that work on numbers alone, and hold no other model that might not.
_COMPUTING = (
    *("preprocessing._data", "preprocessing._discretization", "preprocessing._polynomial"),
    *("ensemble._forest", "ensemble._gb", "ensemble._hist", "decomposition", "linear_model"),
    *("discriminant_analysis", "naive_bayes", "neighbors", "neural_network", "svm", "tree"),
)


@dataclass
class Schema:
    """Whatever the model remembers of its input. Any of it may be unknown."""

    columns: list[str] | None = None
    width: int | None = None
    dropped: set[str] = field(default_factory=set)
    """Columns that it demands but never reads."""
    encoded: dict[str, list[Any]] = field(default_factory=dict)
    """Columns that it treats as categories, even if they hold numbers, with any levels it knows."""
    levels: dict[str, list[Any] | None] = field(default_factory=dict)
    """Columns that must have the `category` dtype, with their levels."""
    numbers: set[str] = field(default_factory=set)
    """Columns that can only be numbers."""


def schema_of(model: Any) -> Schema:
    while hasattr(model, "best_estimator_") or _wrapped(model) is not None:
        model = getattr(model, "best_estimator_", _wrapped(model))
    if is_a(model, "xgboost", "XGBModel"):
        model = model.get_booster()
    if is_a(model, "xgboost", "Booster"):
        return _xgboost(model)
    if is_a(model, "lightgbm", "LGBMModel"):
        model = model.booster_
    if is_a(model, "lightgbm", "Booster"):
        return _lightgbm(model)
    if is_a(model, "catboost", "CatBoost"):
        return _catboost(model)
    if is_a(model, "onnxruntime", "InferenceSession"):
        return _onnx(model)
    if is_statsmodels(model):
        return _statsmodels(model.model)
    names = getattr(model, "feature_names_in_", None)
    schema = Schema(None if names is None else list(names), getattr(model, "n_features_in_", None))
    if schema.columns:
        _read_preprocessing(model, schema)
    # A wrapper repeats only scikit-learn's attribute, which the model inside it may not have.
    members = getattr(model, "named_estimators_", {}).values()
    for inner in (
        schema_of(each) for each in members or [next(steps_of(model))] if each is not model
    ):
        if inner.columns and (not schema.columns or schema.columns == inner.columns):
            schema.columns = inner.columns
            schema.encoded = inner.encoded | schema.encoded
    return schema


def is_statsmodels(model: Any) -> bool:
    return is_a(getattr(model, "_results", model), "statsmodels.base.model", "Results")


def constant_position(model: Any) -> int | None:
    """Of the column of ones that was added for a statsmodels model without a formula."""
    names = list(model.exog_names)
    return next(
        (names.index(name) for name in ("const", "Intercept", "intercept") if name in names), None
    )


def reads_text(model: Any) -> bool:
    """Whether it starts with one of scikit-learn's text vectorizers."""
    while hasattr(model, "best_estimator_"):
        model = model.best_estimator_
    first = next(steps_of(model))
    return any(
        hasattr(step, "build_analyzer")
        for _, step in getattr(first, "transformer_list", [("", first)])
    )


def find_column(name: object, columns: Sequence[Any]) -> Any:
    """The column called `name`, give or take case, spaces and underscores."""
    if name in columns:
        return name
    matches = [column for column in columns if plain_name(column) == plain_name(name)]
    if len(matches) != 1:
        raise unknown("column", name, columns)
    return matches[0]


def conform(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The model's columns from `frame`, under its names, in its order and with its levels."""
    assert schema.columns is not None
    present = {*frame.columns, *map(plain_name, frame.columns)}
    absent = [name for name in schema.columns if not {name, plain_name(name)} & present]
    if absent:
        raise MeaError(
            f"The model was fitted on columns that the data lacks: {some(absent)}. "
            f"{unknown('column', absent[0], frame.columns)}"
        )
    inputs = frame[[find_column(name, frame.columns) for name in schema.columns]]
    inputs = inputs.set_axis(schema.columns, axis=1)
    for name, known in (schema.encoded | schema.levels).items():
        inputs[name] = respelt(inputs[name], known or [])
    for name, levels in schema.levels.items():
        column = inputs[name]
        if isinstance(column.dtype, pd.CategoricalDtype) and levels in (
            None,
            list(column.cat.categories),
        ):
            continue
        if levels and (strange := set(column.dropna()) - set(levels)):
            raise MeaError(
                f"Column {name!r} holds {some(sorted(map(str, strange)), 3)}, which the model has "
                f"never seen. It knows {some(levels)}. Correct or leave out those rows."
            )
        inputs[name] = column.astype(object).astype(pd.CategoricalDtype(levels))
    return inputs


def strangers(rows: pd.DataFrame, schema: Schema) -> list[str]:
    """Notes on categories that the model was not fitted on, and may be ignoring in silence."""
    notes = []
    for name, known in schema.encoded.items():
        if known and (strange := sorted(set(map(str, set(rows[name].dropna()) - set(known))))):
            notes.append(f"The model may never have seen {some(strange, 3)} in {name!r}.")
    return notes


def numbers_only(frame: pd.DataFrame, width: int | None) -> pd.DataFrame:
    """The columns for a model that knows them by position alone."""
    if width == frame.shape[1]:
        return frame
    numeric = frame[[name for name in frame if is_numeric_dtype(frame[name])]]
    if width not in (None, numeric.shape[1]):
        raise MeaError(
            f"The model takes {width} columns, but the data has {frame.shape[1]} "
            f"({some(frame.columns)}). Name the labels with target and the ids with id_column, "
            "or list the model's columns in order with features."
        )
    return numeric


def plain_name(name: object) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", str(name))).casefold()


def respelt(column: pd.Series, known: list[Any]) -> pd.Series:
    """The model's spelling of values that differ from it only in case, spaces or Unicode form."""
    spellings = {plain_name(level): level for level in known if isinstance(level, str)}
    if len(spellings) < sum(isinstance(level, str) for level in known) or not spellings:
        return column
    strange = set(column.dropna().unique()) - set(known)
    fixes = {value: spellings[key] for value in strange if (key := plain_name(value)) in spellings}
    return column.astype(object).replace(fixes).infer_objects() if fixes else column


def steps_of(estimator: Any) -> Iterator[Any]:
    """A pipeline's steps in order, looking through the wrappers that pass their input on."""
    if is_a(estimator, "sklearn.pipeline", "Pipeline"):
        for _, step in estimator.steps:
            yield from steps_of(step)
    elif hasattr(estimator, "calibrated_classifiers_"):
        yield from steps_of(estimator.calibrated_classifiers_[0].estimator)
    elif hasattr(estimator, "response_method") or is_a(
        estimator, "sklearn.frozen", "FrozenEstimator"
    ):
        yield from steps_of(vars(estimator).get("estimator_", estimator.estimator))
    elif (inner := _wrapped(estimator)) is not None:
        yield from steps_of(getattr(inner, "best_estimator_", inner))
    else:
        yield estimator


def _wrapped(model: Any) -> Any:
    """The estimator inside a wrapper that only transforms or splits the target, if this is one."""
    if is_a(model, "sklearn.compose", "TransformedTargetRegressor"):
        return getattr(model, "regressor_", None)
    names = ("MultiOutputClassifier", "MultiOutputRegressor")
    if any(is_a(model, "sklearn.multioutput", name) for name in names):
        return getattr(model, "estimators_", [None])[0]
    return None


def _read_preprocessing(model: Any, schema: Schema) -> None:
    assert schema.columns is not None
    first, *later = steps_of(model)
    branches = [(model, schema.columns)]
    if is_a(first, "sklearn.compose", "ColumnTransformer"):
        # Selectors may be names, positions, slices or functions; only this holds them resolved.
        positions = first._transformer_to_input_indices
        branches = [
            (branch, [schema.columns[position] for position in positions[name]])
            for name, branch, _ in first.transformers_
            if branch != "drop"
        ]
        schema.dropped = set(schema.columns).difference(*(names for _, names in branches))
    for branch, names in branches:
        if _takes_numbers([*steps_of(branch), *later]):
            schema.numbers |= {*names}
        for step in steps_of(branch):
            if len(known := getattr(step, "categories_", ())) == len(names):
                schema.encoded |= {n: list(each) for n, each in zip(names, known, strict=True)}


def _takes_numbers(steps: Sequence[Any]) -> bool:
    """Whether the first step that does more than pass values on is one of those that compute."""
    for step in steps:
        package, _, module = type(step).__module__.partition(".")
        is_identity = is_a(step, "sklearn.preprocessing", "FunctionTransformer") and not step.func
        if step == "passthrough" or is_identity or module.startswith("impute."):
            continue
        if hasattr(step, "is_categorical_"):
            return step.is_categorical_ is None
        if package in ("xgboost", "lightgbm"):
            return not schema_of(step).levels
        return package == "sklearn" and module.startswith(_COMPUTING)
    return False


def _xgboost(booster: Any) -> Schema:
    schema = Schema(booster.feature_names, booster.num_features())
    kinds = zip(booster.feature_names or (), booster.feature_types or (), strict=False)
    schema.levels = {name: None for name, kind in kinds if kind == "c"}
    schema.numbers = set(schema.columns or ()) - set(schema.levels)
    if schema.levels and hasattr(booster, "get_categories"):  # XGBoost 3.1 and later
        stored = booster.get_categories(export_to_arrow=True)
        if not stored.empty():
            for name, levels in stored.to_arrow():
                if levels is not None:
                    schema.levels[name] = levels.to_pylist()
    return schema


def _catboost(model: Any) -> Schema:
    names = model.feature_names_ or []
    if names == [str(position) for position in range(len(names))]:
        return Schema(width=len(names) or None)
    encoded: dict[str, list[Any]] = {names[at]: [] for at in model.get_cat_feature_indices()}
    others = {*model.get_text_feature_indices(), *model.get_embedding_feature_indices()}
    numbers = {name for at, name in enumerate(names) if at not in others} - set(encoded)
    return Schema(names, len(names), encoded=encoded, numbers=numbers)


def _onnx(session: Any) -> Schema:
    inputs = session.get_inputs()
    if len(inputs) > 1:
        numbers = {each.name for each in inputs if "string" not in each.type}
        return Schema([each.name for each in inputs], len(inputs), numbers=numbers)
    shape = inputs[0].shape
    return Schema(width=shape[1] if len(shape) == 2 and isinstance(shape[1], int) else None)


def _statsmodels(model: Any) -> Schema:
    if hasattr(model, "formula"):
        return _formula(str(model.formula).partition("~")[2], getattr(model.data, "frame", None))
    names = list(model.exog_names)
    if hasattr(model, "k_levels"):  # An ordinal model lists its cut points after its columns.
        names = names[: 1 - model.k_levels]
    if (constant := constant_position(model)) is not None:
        del names[constant]
    is_unnamed = all(re.fullmatch(r"x\d+|x", str(name)) for name in names)
    if is_unnamed and not hasattr(model.data.orig_exog, "columns"):
        return Schema(width=len(names))
    return Schema(names, len(names), numbers=set(names))


def _formula(terms: str, frame: pd.DataFrame | None) -> Schema:
    if frame is None:
        return Schema()
    # A name that is followed by a bracket is a function's, such as C or log.
    read = [
        name for name in frame if re.search(rf"(?<![\w.]){re.escape(str(name))}(?![\w(])", terms)
    ]
    encoded = {
        name: frame[name].dropna().unique().tolist()
        for name in read
        if not is_numeric_dtype(frame[name]) or re.search(rf"\bC\(\s*{re.escape(name)}\b", terms)
    }
    return Schema(read, len(read), encoded=encoded, numbers=set(read) - set(encoded))


def _lightgbm(booster: Any) -> Schema:
    names = booster.feature_name()
    if names == [f"Column_{position}" for position in range(len(names))]:
        return Schema(width=len(names))
    positions = booster.params.get("categorical_column") or booster.params.get(
        "categorical_feature", []
    )
    encoded = [names[position] for position in positions if isinstance(position, int)]
    schema = Schema(names, len(names), encoded={name: [] for name in encoded})
    # Levels are stored for each `category` column in turn, without the column's name.
    if len(encoded) == len(booster.pandas_categorical or ()):
        schema.levels = dict(zip(encoded, booster.pandas_categorical or (), strict=True))
    schema.numbers = set(names) - set(encoded)
    return schema
