"""Whether the model's probabilities, or a regressor's predictions, can be taken at face value."""

from dataclasses import replace
from typing import Literal

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.columns import computed
from mea.explainers.groups.performance import (
    gap_between,
    predictions,
    subject_class,
    surest_mistakes,
)
from mea.explainers.groups.selection import Rows
from mea.metrics import calibration, estimates
from mea.metrics.classification import measure
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.operations import residuals
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.rendering import charts, figures, uncertainty, values
from mea.rendering.figures import class_name
from mea.rendering.groups import by_group, tabulate, tried
from mea.rendering.uncertainty import Show, decimal, interval, p_value, points, with_span
from mea.request import CONFIDENCE, SCORE, Choice, Request
from mea.results import Line
from mea.words import capital, count, escape, percent, sentences

_DECILES, _MOST_BINS = 10, 50
_FEW = 30  # rows, below which no verdict is given
_LARGE, _SEVERE = 0.04, 0.1  # expected calibration errors
_LARGE_OF_RARE = 0.4  # For a rare class, an error of this share of its rate is large too.
_LARGE_OF_VALUES, _SEVERE_OF_VALUES = 0.1, 0.25  # in standard deviations of the true values
_ONE_WAY = 0.75  # of the error, for the probabilities to be called too high or too low

Fault = Literal["too high", "too low", "too extreme", "too cautious", "uneven"]


class Bin(Line):
    lowest: float
    highest: float
    rows: int
    predicted: float
    """The mean probability, or a regressor's mean prediction."""
    observed: float
    low: float
    high: float
    """The 95% interval of `observed`."""

    @property
    def rate(self) -> Estimate:
        return Estimate(value=self.observed, low=self.low, high=self.high, rows=self.rows)


class Summary(Line):
    rows: int
    predicted: float
    observed: Estimate
    error: Estimate
    """The expected calibration error."""
    by_chance: float
    p_value: float
    brier: Estimate | None
    fault: Fault
    """The way in which they are off, whether or not that could be chance."""
    deviation: float | None = None
    """Of a regressor's true values."""

    @property
    def is_severe(self) -> bool:
        least = _SEVERE if self.deviation is None else _SEVERE_OF_VALUES * self.deviation
        return self.error.value >= least

    @property
    def is_large(self) -> bool:
        if self.deviation is not None:
            return self.error.value >= _LARGE_OF_VALUES * self.deviation
        rarer = min(self.observed.value, 1 - self.observed.value)
        return self.error.value >= min(_LARGE, _LARGE_OF_RARE * rarer)


class Calibration(Flagging):
    """Of the class `rival`. Without one, of the probability that each decision is right."""

    in_figures = ("expected_calibration_error",)

    lines: list[Bin]
    summaries: list[Summary]
    gap: Gap | None = None
    expected_calibration_error: float | None = None
    """Where there is one group."""

    @property
    def outputs_are(self) -> str:
        return "predictions" if self.quantity else "probabilities"

    @property
    def show(self) -> Show:
        return self.quantity.figure if self.quantity else percent

    @property
    def show_gap(self) -> Show:
        """Without its unit."""
        return values.bare(self) if self.quantity else points

    def told(self, error: Estimate) -> str:
        """With its unit and interval, in plain text."""
        if self.quantity:
            return values.amount(self, error.value) + interval(error, self.show_gap)
        return uncertainty.difference(error)

    def unchecked(self) -> dict[FlagKind, str]:
        is_judged = any(each.rows >= _FEW for each in self.summaries)
        return {} if is_judged else {"miscalibration": f"It needs {_FEW} or more labelled rows."}

    def flags(self) -> list[Flag]:
        level = FLAG_LEVEL / len(self.summaries)
        faulty = [s for s in self.summaries if s.rows >= _FEW and s.is_large and s.p_value < level]
        return [
            Flag(
                kind="miscalibration",
                text=f"The model's {self.outputs_are} are {each.fault}"
                + (f" where {each.group}." if each.group else "."),
                severity="high" if each.is_severe else "medium",
                evidence=f"On {count(each.rows, 'row')} the expected calibration error is "
                f"{self.told(each.error)}, where chance alone would give about "
                f"{self.show_gap(each.by_chance)} ({p_value(each.p_value)}).",
                question=Choice(
                    label="Is the model well calibrated?",
                    request=Request(operations=["calibration"]),
                ),
            )
            for each in faulty
        ]


def run(job: Job) -> Calibration:
    dataset, request, classifier = job.dataset, job.request, job.dataset.classifier
    if classifier.rule.unit not in ("probability", "value"):
        gives = "only its decisions" if classifier.rule.unit == "label" else "scores"
        raise MeaError(f"Calibration is of probabilities, and this model gives {gives}.")
    bins = None
    positive = None if dataset.is_regression else subject_class(dataset, job.named_class())
    if request.by and computed(dataset, request.by) in (SCORE, CONFIDENCE):
        if isinstance(request.bands, list) or (request.bands or 0) > _MOST_BINS:
            raise MeaError(f"I can cut the outputs only into up to {_MOST_BINS} equal bands.")
        bins = request.bands or _DECILES  # "By decile" asks for the bins, and for no groups.
        job = replace(job, request=request.model_copy(update={"by": None, "bands": None}))
    groups = job.labelled()
    is_whole = not (request.filters or request.row_ids or job.compares)
    truth = groups[0].true_values if dataset.is_regression else groups[0].truth
    if is_whole and len(np.unique(truth)) == 1:
        raise MeaError("Every row has the same true label, so calibration cannot be judged.")
    lines, summaries = [], []
    for rows in groups:
        own, summary = _measured(rows, positive, bins, rows.name if job.compares else None)
        lines += own
        summaries.append(summary)
    return job.labelled_result(
        Calibration,
        groups,
        ran=True,
        notes=residuals.selection_notes(job),
        lines=lines,
        summaries=summaries,
        gap=gap_between(groups, [each.error for each in summaries]),
        expected_calibration_error=None if job.compares else summaries[0].error.value,
        rival=None if positive is None else classifier.names[positive],
    )


def _measured(
    rows: Rows, positive: int | None, bands: int | None, group: str | None
) -> tuple[list[Bin], Summary]:
    if rows.dataset.is_regression:
        events, chances = rows.true_values, rows.predicted
    else:
        watched = rows.decisions if positive is None else np.full(len(rows.sample), positive)
        events, chances = rows.truth == watched, rows.outputs[np.arange(len(watched)), watched]
    bands = bands or min(_DECILES, max(1, len(events) // HANDFUL))
    bins = calibration.quantile_bins(chances, bands)
    lines = [_bin(events[bins == at], chances[bins == at], group) for at in range(bins.max() + 1)]
    if rows.dataset.is_regression:
        return lines, _of_values(rows, bins, group)
    error = calibration.expected_error(events, chances, bins)
    return lines, Summary(
        group=group,
        rows=len(events),
        predicted=chances.mean(),
        observed=estimates.share(events),
        error=error,
        by_chance=calibration.error_by_chance(chances, bins),
        p_value=calibration.p_value(events, chances, bins),
        brier=None if positive is None else measure(predictions(rows), "brier", positive),
        fault=_fault(chances - events, chances - 0.5, error.value),
    )


def _of_values(rows: Rows, bins: np.ndarray, group: str | None) -> Summary:
    predicted, left = rows.predicted, rows.residuals
    if not len(surest_mistakes(rows)):  # Rounding is no fault.
        left = np.zeros_like(left)
    noise = calibration.gap_by_chance(left, bins)
    error = calibration.mean_gap(left, bins, noise)
    return Summary(
        group=group,
        rows=len(left),
        predicted=predicted.mean(),
        observed=_observed(rows.true_values),
        error=error,
        by_chance=noise,
        p_value=calibration.trend_p_value(left, predicted),
        brier=None,
        fault=_fault(-left, predicted - predicted.mean(), error.value),
        deviation=rows.true_values.std(),
    )


def _observed(truth: np.ndarray) -> Estimate:
    """A rate of events, or a mean of values."""
    if truth.dtype == bool:
        return estimates.bounded(truth.mean(), 0, len(truth))
    return estimates.mean(truth) or Estimate(value=truth[0], low=truth[0], high=truth[0], rows=1)


def _bin(events: np.ndarray, chances: np.ndarray, group: str | None) -> Bin:
    rate = _observed(events)
    return Bin(
        **({"group": group} if group else {}),
        lowest=chances.min(),
        highest=chances.max(),
        rows=len(events),
        predicted=chances.mean(),
        observed=rate.value,
        low=rate.low,
        high=rate.high,
    )


def _fault(excess: np.ndarray, from_middle: np.ndarray, error: float) -> Fault:
    if abs(excess.mean()) >= _ONE_WAY * error:
        return "too high" if excess.mean() > 0 else "too low"
    outwards = (excess * np.sign(from_middle)).mean()
    if abs(outwards) < error / 2:
        return "uneven"
    return "too extreme" if outwards > 0 else "too cautious"


def word(result: Calibration, request: Request) -> list[str]:
    of = f"of {class_name(result.rival)}" if result.rival else "of its decision being right"
    if result.quantity:
        of = f"of the {escape(result.quantity.label)}"
    first, gap_in = result.summaries[0], result.show_gap if result.quantity else percent
    if first.group is not None:
        lead = by_group(
            result,
            request,
            result.summaries,
            lambda each: f"the calibration error is {escape(result.told(each.error))}",
            lambda each: each.error.value,
            lambda each: each.rows,
        )
        gap = uncertainty.chance(result.gap, "the calibration error", gap_in)
        paragraphs = [gap, lead] if request.significance else [lead, gap]
        what = figures.measure(result) if result.quantity else f"probability {of}"
        about = f"These are of the {what}. A small group has a larger error by chance."
        paragraphs += [_groups_table(result), about]
    else:
        lead = f"For {tried(result)}, {_verdict(first, f'the {result.outputs_are} {of}')}."
        error = (
            f"The expected calibration error is {escape(result.told(first.error))}. That is how "
            f"far predicted and observed {'means' if result.quantity else 'rates'} lie apart on "
            f"average, and chance alone would give about {result.show_gap(first.by_chance)}."
        )
        output, observed = _terms(result)
        overall = (
            f"The mean {output} is {figures.output(result, first.predicted)} and the {observed} is "
            f"{figures.output(result, first.observed.value)}"
            f"{interval(first.observed, result.show)}."
        )
        if brier := first.brier:
            overall += f" The Brier score is {decimal(brier.value)}{interval(brier, decimal)}."
        paragraphs = [sentences(lead, error), sentences(overall, _worst(result))]
        paragraphs.append(_bins_table(result))
    return [*paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _terms(result: Calibration) -> tuple[str, str]:
    return (
        ("prediction", "mean true value") if result.quantity else ("probability", "observed rate")
    )


def _verdict(each: Summary, outputs: str) -> str:
    if each.rows < _FEW:
        return f"there are **too few rows to judge** {outputs}"
    test = p_value(each.p_value)
    if each.p_value >= LEVEL:
        return f"{outputs} are **off by no more than chance could explain** ({test})"
    how = each.fault if each.is_large else f"slightly {each.fault}"
    return f"{outputs} are **{how}**, which is unlikely to be chance ({test})"


def _worst(result: Calibration) -> str | None:
    bins = [line for line in result.lines if line.rows >= HANDFUL]
    if result.summaries[0].p_value >= LEVEL or len(bins) < 2:
        return None
    worst = max(bins, key=lambda line: abs(line.observed - line.predicted))
    return (
        f"The gap is widest in the {worst.rows:,} rows where it says about "
        f"{figures.output(result, worst.predicted)}: the {_terms(result)[1]} there is "
        f"{figures.output(result, worst.observed)}."
    )


def _bins_table(result: Calibration) -> str:
    show = result.show
    columns = {
        capital(_terms(result)[0]): lambda line: f"{show(line.lowest)} to {show(line.highest)}",
        "Rows": lambda line: line.rows,
        "Predicted": lambda line: show(line.predicted),
        "Observed (95% interval)": lambda line: with_span(line.rate, show),
    }
    return tabulate(result.lines, columns)


def _groups_table(result: Calibration) -> str:
    def reading(each: Summary) -> str:
        if each.rows < _FEW:
            return "too few rows"
        return each.fault if each.p_value < LEVEL / len(result.summaries) else "within chance"

    error = values.heading(result, "Error") if result.quantity else "Error, in points"
    columns = {
        "Rows": lambda each: each.rows,
        "Predicted": lambda each: result.show(each.predicted),
        "Observed": lambda each: with_span(each.observed, result.show),
        error: lambda each: with_span(each.error, result.show_gap),
        "By chance": lambda each: result.show_gap(each.by_chance),
        capital(result.outputs_are): reading,
    }
    return tabulate(result.summaries, columns)


def chart(result: Calibration) -> charts.Figure:
    groups = {
        each.group or "The model": [line for line in result.lines if line.group == each.group]
        for each in result.summaries
    }
    curves = {
        name: ([line.predicted for line in bins], [line.observed for line in bins])
        for name, bins in groups.items()
    }
    title = f"Calibration for {result.rival}" if result.rival else "Calibration of its confidence"
    if result.quantity:
        title = f"Predicted against actual {result.quantity.axis}"
    figure = charts.curves(title, "Predicted", "Observed, with 95% intervals", curves)
    for trace, bins in zip(figure.data, groups.values(), strict=True):
        trace.update(mode="lines+markers", error_y=charts.whiskers([line.rate for line in bins]))
    top = max(max(line.high, line.predicted) for line in result.lines)
    if result.quantity:
        bottom = min(line.predicted for line in result.lines)
        return charts.diagonal(figure, "Perfect calibration", top, bottom)
    charts.diagonal(figure, "Perfect calibration", top)
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")


OPERATION = Operation(
    name="calibration",
    meaning="whether the probabilities are calibrated",
    read_as_for_values=lambda request, parts: "the predictions against the true values",
    needs=["labels", "estimates"],
    examples=[
        Example("Is the model well calibrated?"),
        Example("Can I take its probabilities at face value?", needs=["classes"]),
        Example("Plot predicted against actual", needs=["values"]),
        Example("Is the probability of {class} too high?"),
        Example("Is it overconfident for rows with {condition}?", needs=["classes"]),
        Example("Are its predictions too extreme for rows with {condition}?", needs=["values"]),
        Example("Calibration by {by}"),
        Example("Could the calibration error be chance?", significance=True),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"source", "significance"},
            result=Calibration,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=34,
)
