"""A question as it was understood."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

RowId = int | str
Value = bool | int | float | str | None
Direction = Literal["increase", "decrease"]
ClassMetric = Literal[
    "accuracy",
    "error_rate",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "false_positive_rate",
    "false_negative_rate",
    "f1",
    "auc",
    "gini",
    "ks",
    "brier",
    "log_loss",
    "confusion",
    "roc_curve",
    "precision_recall_curve",
]
ValueMetric = Literal["rmse", "mse", "mae", "mape", "r2", "residuals"]
Metric = Literal[ClassMetric, ValueMetric, "all"]
Check = Literal[
    "proxies", "leaks", "typos", "case", "names", "missing", "duplicates", "constant", "labels"
]
Statistic = Literal["mean", "median", "lowest", "highest", "total", "deviation", "commonest"]

# Computed columns, which may stand wherever a column of the data is filtered, split, ranked or
# summarised. A column of the data with one of these names comes first.
SCORE = "@score"
"""The model's output for the positive class or, as "@score:NAME", for the class of that name.

For a regressor, the prediction.
"""
CONFIDENCE = "@confidence"
"""The model's output for the class that it decided."""
DECISION = "@decision"
OUTCOME = "@outcome"
"""The true class or, for a regressor, the true value."""
CORRECT = "@correct"
"""True where the decision is the true class."""
LENGTH = "@length"
"""The number of words in a text."""
RESIDUAL = "@residual"
"""For a regressor, the true value less the prediction: below zero where it predicts too much."""
ERROR = "@error"
"""The size of the residual."""

HIGH, LOW = "high", "low"
"""For a regressor, these stand wherever a `Request` names a class: "why is it so high?"."""


class Filter(BaseModel):
    """A condition on rows. `join` combines it with the result of the conditions before it.

    "prediction" is the model's decision and "label" is what really happened. A class is given by
    its label, and a missing value by None. "has" and "lacks" look in a text for a whole word or
    phrase, whatever its case.
    """

    on: Literal["feature", "label", "prediction"]
    """What is tested: a column ("feature"), the true outcome or the decision."""
    feature: str | None = None
    """The column, or a computed one such as "@score"."""
    op: Literal["==", "!=", "<", "<=", ">", ">=", "has", "lacks"]
    """The comparison: "==", "!=", "<", "<=", ">", ">=", "has" or "lacks"."""
    value: Value
    """What it is compared with."""
    join: Literal["and", "or"] = "and"
    """"and" or "or"."""


class Bracket(BaseModel):
    """Conditions that count as one, such as "men over 40" in "men over 40 or women under 30"."""

    model_config = ConfigDict(extra="forbid")

    filters: list["Filter | Bracket"]
    """The conditions inside it."""
    negated: bool = False
    """Whether it selects every other row instead."""
    join: Literal["and", "or"] = "and"
    """As in `Filter`."""


Condition = Filter | Bracket


def leaves(conditions: Sequence[Condition]) -> Iterator[Filter]:
    """Every filter, inside brackets too."""
    for condition in conditions:
        if isinstance(condition, Bracket):
            yield from leaves(condition.filters)
        else:
            yield condition


class Change(BaseModel):
    """A what-if edit, made after filtering."""

    feature: str
    """The column to change."""
    action: Literal["set", "increase", "decrease"]
    """"set", "increase" or "decrease"."""
    value: Value
    """The new value, or the amount by which it moves."""
    percent: bool = False
    """Whether `value` is a percentage of what the row holds."""


class Goal(BaseModel):
    """Where a regressor's prediction is to be brought or kept, or a metric by a cut-off."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    at_least: float | None = None
    """The lowest value that will do."""
    at_most: float | None = None
    """The highest value that will do."""
    to: float | None = None
    """A value to reach or pass, from whichever side the prediction is on."""
    by: float | None = None
    """A distance from the prediction: to move, up or down by its sign; or to stay within."""
    percent: bool = False
    """Whether `by` is a percentage of the prediction."""


class Request(BaseModel):
    """What to do, to which rows, and how. With no rows named or filtered, it is about them all."""

    model_config = ConfigDict(use_attribute_docstrings=True)  # for the API's and MCP's schemas

    operations: list[str] = []
    """The kinds of question to answer, by name."""
    row_ids: list[RowId] = []
    """The rows that it is about, by their ids."""
    filters: list[Condition] = []
    """Conditions that choose the rows that it is about."""
    changes: list[Change] = []
    """A what-if: edits to make to those rows first."""

    source: Literal["reference", "challenger"] | None = None
    """Answers on the reference data, or with the challenger, in place of the agent's own."""
    new_case: bool = False
    """`changes` describe a case that is not in the data. For images: the last upload."""
    texts: list[str] = []
    """A pasted text to ask about in place of a row; two, for a model of sentence pairs."""
    versus: list[Condition] = []
    """A second group, to set beside the one that `filters` select."""
    share: list[Condition] = []
    """For a count: the rows to count among those that `filters` select."""
    by: str | None = None
    """A column whose values split the rows into groups to set side by side."""
    bands: PositiveInt | list[float] | None = None
    """How `by` is cut if it holds numbers: into so many equal groups, or at these values."""

    features: list[str] = []
    """The columns that an operation is about: to rank, summarise, describe, sweep or mask.

    For a flip, the only ones that may change.
    """
    words: list[str] = []
    """Words of a text, or of a table's column of free text, to mask or change."""
    replacement: str | None = None
    """What `words` are changed to or, with `place`, what is added."""
    place: Literal["before", "after"] | None = None
    """Adds `replacement` beside `words` or, with none, at that end of the whole text."""
    box: tuple[float, float, float, float] | None = None
    """An area of an image to mask or change: left, top, right and bottom, as shares of its size."""
    assumed: str | None = None
    """The name of the class that the question takes the row to have: "why was it declined?".

    For figures about a group, the class that they are of: "recall for declined".
    """
    against: str | None = None
    """The name of the class that it asks about instead: "why not approved?"."""
    side: Literal["for", "against"] | None = None
    """Asks for what counts for, or against, the class in `towards`; without one, the decision."""
    towards: str | None = None
    """The name of the class that `side` is about."""

    frozen: list[str] = []
    """For a flip, columns that may not change, besides those that the agent has frozen."""
    bounds: list[Filter] = []
    """For a flip, conditions that the new values must meet."""
    directions: dict[str, Direction] = {}
    """For a flip or a sweep, the only way in which a column may move from the case's own value."""

    goal: Goal | None = None
    """For a regressor: what a flip is to reach, or what a sufficient rule is to keep.

    For a cut-off: the level that `metric` is to reach.
    """

    top: int | None = None
    """How many columns or rows to list."""
    order: Literal["highest", "lowest"] | None = None
    """Which end of a `ranking` to list: of a column, a class's output, or else how sure it is."""
    metric: Metric | None = None
    """The measure of performance that was asked for, or "all" for every one."""
    check: Check | None = None
    """The one part of a wider check that was asked for.

    For fairness, "proxies". For shortcuts, "leaks", "typos", "case" or "names". For the quality of
    the data, "missing", "duplicates", "constant" or "labels".
    """
    statistic: Statistic | None = None
    """The figure of a column that was asked for. Without one, they all are."""
    term: str | None = None
    """What to define."""
    cut_off: float | None = None
    """A threshold to try in place of the agent's own."""
    costs: tuple[float, float] | None = None
    """What a false positive and a false negative cost, for finding the best cut-off."""
    significance: bool = False
    """Asks how sure the figures are, or whether a difference between them could be chance."""
    reader: Literal["customer", "analyst"] | None = None
    """Whom a narrative is for."""
    length: Literal["short", "long"] | None = None
    """How long a narrative should be."""

    unclear: str | None = None
    """What to ask or tell the person, in plain text, when the question cannot be acted on."""


class Choice(BaseModel):
    """A question that is offered, with its meaning, so that picking it involves no reading."""

    label: str
    """What to show on a button, in plain text."""
    request: Request
    """What to ask when it is picked."""
