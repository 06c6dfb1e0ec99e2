"""What stands for a mistake when `mistake_patterns` is asked about a regressor."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from mea.errors import MeaError
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.metrics import regression
from mea.metrics.estimates import Estimate
from mea.metrics.regression import Values
from mea.rendering import values
from mea.rendering.conditions import conditions
from mea.rendering.groups import tried
from mea.rendering.uncertainty import interval, precise
from mea.request import ERROR, HIGH, LOW, RESIDUAL, Bracket, Condition, Filter, Request, leaves
from mea.results import Finding
from mea.words import escape, percent

_LARGE = 0.75  # the quantile of the errors' sizes


class Sought(BaseModel):
    """Its texts are plain."""

    verb: str
    """To follow "the model"."""
    heading: str
    condition: str
    side: str | None = None
    """`HIGH` or `LOW`, where the predictions are too much so."""
    is_usual: bool = False
    """The question named no errors, so they are the largest quarter."""


class Sizes(BaseModel):
    """Of the errors in a segment."""

    mae: Estimate
    residual: Estimate
    elsewhere: float
    """The other rows' mean absolute error."""

    @classmethod
    def of(cls, rows: Rows, inside: np.ndarray, outside: np.ndarray) -> Self:
        truth, predicted = rows.true_values[: len(inside)], rows.predicted[: len(inside)]
        own = Values(truth[inside], predicted[inside])
        mae, residual = regression.measure(own, "mae"), regression.measure(own, "residuals")
        assert mae and residual
        return cls(mae=mae, residual=residual, elsewhere=np.abs(truth - predicted)[outside].mean())

    def told(self, result: Finding, side: str | None = None) -> str:
        """In plain text. To overestimate more often than elsewhere need not be to overestimate."""
        mean, bare = self.residual, values.bare(result)
        leans = HIGH if mean.high < 0 else LOW if mean.low > 0 else None
        lean = f"{values.amount(result, abs(mean.value))} {values.too(mean.value)} on average"
        if side and side == leans:
            return f"There it is {lean}."
        if side:
            return (
                f"Even there it is not clearly too {side} on average: the mean residual is "
                f"{values.amount(result, mean.value)}{interval(mean, bare)}."
            )
        text = (
            f"There its mean absolute error is {values.amount(result, self.mae.value)}, against "
            f"{bare(self.elsewhere)} elsewhere"
        )
        return f"{text}, and it is {lean}." if leans else f"{text}."


def apart(request: Request) -> tuple[list[Condition], list[Condition]]:
    """The conditions that choose the rows, and those that say which errors to look for."""

    def on_errors(each: Condition) -> set[bool]:
        return {leaf.feature in (RESIDUAL, ERROR) for leaf in leaves([each])}

    filters = request.filters
    while len(filters) == 1 and isinstance(filters[0], Bracket) and not filters[0].negated:
        filters = filters[0].filters
    others = [each for each in filters if on_errors(each) == {False}]
    errors = [each for each in filters if on_errors(each) == {True}]
    is_joined_by_or = any(each.join == "or" for each in filters[1:])
    if len(others) + len(errors) < len(filters) or (others and errors and is_joined_by_or):
        raise MeaError(
            "I cannot tell which errors to look for, and among which rows. Ask about one kind of "
            "error, such as overestimates, in one group."
        )
    return others, errors


def mark(rows: Rows, errors: list[Condition]) -> tuple[Sought, np.ndarray]:
    """Also whether each row of the sample has such an error."""
    if errors:
        marked = np.isin(rows.sample, rows.where(errors).positions)
        return _named(errors, conditions(errors, rows.dataset)), marked
    sizes, marked = np.abs(rows.residuals), np.zeros(len(rows.sample), dtype=bool)
    cut = float(np.quantile(sizes, _LARGE))
    quantity = precise(rows.dataset.quantity, cut)
    cut = round(cut, quantity.decimals)  # as it is shown
    marked[surest_mistakes(rows)] = True
    marked &= (sizes > cut) & ~np.isclose(sizes, cut, atol=0)
    verb = f"is off by over {quantity.amount(cut)}"
    return Sought(verb=verb, heading="So far off", condition=f"it {verb}", is_usual=True), marked


def _named(errors: list[Condition], condition: str) -> Sought:
    first = errors[0]
    is_signed = len(errors) == 1 and isinstance(first, Filter) and first.feature == RESIDUAL
    if isinstance(first, Filter) and is_signed and first.value == 0 and first.op[0] in "<>":
        side, verb = (HIGH, "overestimates") if first.op[0] == "<" else (LOW, "underestimates")
        return Sought(verb=verb, heading=f"Too {side}", condition=condition, side=side)
    return Sought(
        verb=f"makes such errors ({condition})", heading="Such errors", condition=condition
    )


def overall(result: Finding, sought: Sought, wrong: int) -> str:
    rows = result.sampled or result.rows or 1
    share = f"**{wrong:,}** ({percent(wrong / rows)})"
    text = f"Of {tried(result)}, {escape(sought.condition)} in {share}."
    return f"{text} Those are its largest errors." if sought.is_usual and wrong else text
