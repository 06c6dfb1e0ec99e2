"""What `score` adds for a regressor: how its residuals lie, and what the mean would get."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import BaseModel

from mea.explainers.groups.selection import subject_of
from mea.metrics import regression
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.metrics.regression import Values
from mea.operations.job import Job
from mea.rendering import figures, values
from mea.rendering.uncertainty import metric_name, stated
from mea.request import OUTCOME, leaves
from mea.results import Finding
from mea.words import escape, percent, sentences

_DRAWN = 500


class Residuals(BaseModel):
    points: list[tuple[float, float]]
    """The first rows' predictions, each with its residual."""
    percentiles: tuple[float, float, float, float]
    """The 5th, 25th, 75th and 95th."""
    too_high: float
    """The share of rows."""
    mean: float
    """Of the true values."""
    guessing: Estimate | None
    """The metric that leads the answer, for always guessing `mean`."""
    lead: Gap | None
    """The model's less that."""

    @classmethod
    def of(cls, found: Values, metric: str) -> Self:
        always = replace(found, predicted=np.full_like(found.predicted, found.truth.mean()))
        return cls(
            points=np.c_[found.predicted, found.residuals][:_DRAWN].tolist(),
            percentiles=np.percentile(found.residuals, [5, 25, 75, 95]).tolist(),
            too_high=(found.residuals < 0).mean(),
            mean=found.truth.mean(),
            guessing=regression.measure(always, metric),
            lead=regression.paired(found, always, metric),
        )


def word_baseline(result: Finding, found: Residuals, metric: str) -> str | None:
    if not (found.guessing and found.lead and found.lead.difference):
        return None
    text = (
        f"Always guessing the mean of these rows, {figures.output(result, found.mean)}, would make "
        f"the {metric_name(metric)} {stated(metric, found.guessing.value, result.quantity)}"
    )
    if found.lead.p_value is None or found.lead.p_value >= LEVEL:
        return f"{text}, and these rows do not show that the model does better."
    is_better = (found.lead.difference.value < 0) == (metric in regression.LOWER_IS_BETTER)
    return f"{text}{'' if is_better else ', which is better than the model does'}."


def word_lean(mean: Estimate | None) -> str | None:
    """What a mean residual says."""
    if mean is None or mean.rows < HANDFUL:
        return None
    if mean.low <= 0 <= mean.high:
        return "These rows do not show that it leans either way."
    return f"So on average its predictions are **{values.too(mean.value)}**."


def selection_notes(job: Job) -> list[str]:
    request, dataset = job.request, job.dataset
    conditions = leaves([*request.filters, *request.versus])
    chosen_by = {request.by, *(subject_of(dataset, each) for each in conditions)} - {None}
    if not dataset.is_regression or chosen_by.isdisjoint({OUTCOME, dataset.target}):
        return []
    return [
        "Even the best model predicts too little for rows that are chosen for a high true value, "
        "and too much for low ones. To see whether it leans, choose them by the prediction."
    ]


def word_spread(result: Finding, found: Residuals) -> str:
    lowest, low, high, highest = found.percentiles
    bare = values.bare(result)
    return sentences(
        f"The middle half of the residuals runs from {bare(low)} to "
        f"{escape(values.amount(result, high))}, and nine in ten lie between {bare(lowest)} and "
        f"{bare(highest)}.",
        f"The prediction is too high for {percent(found.too_high)} of the rows.",
    )
