"""Whether the model's probabilities can be taken at face value."""

from dataclasses import replace
from typing import Literal

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.columns import computed
from mea.explainers.groups.performance import gap_between, predictions, subject_class
from mea.explainers.groups.selection import Rows
from mea.metrics import calibration, estimates
from mea.metrics.classification import measure
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.rendering import charts, uncertainty
from mea.rendering.figures import class_name
from mea.rendering.groups import by_group, tabulate, tried
from mea.rendering.uncertainty import decimal, interval, p_value, points, with_span
from mea.request import CONFIDENCE, SCORE, Choice, Request
from mea.results import Line
from mea.words import count, percent, sentences

_DECILES, _MOST_BINS = 10, 50
_FEW = 30  # rows, below which no verdict is given
_LARGE, _SEVERE = 0.04, 0.1  # expected calibration errors
_LARGE_OF_RARE = 0.4  # For a rare class, an error of this share of its rate is large too.
_ONE_WAY = 0.75  # of the error, for the probabilities to be called too high or too low

Fault = Literal["too high", "too low", "too extreme", "too cautious", "uneven"]


class Bin(Line):
    lowest: float
    highest: float
    rows: int
    predicted: float
    """The mean probability."""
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

    @property
    def is_large(self) -> bool:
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

    def unchecked(self) -> dict[FlagKind, str]:
        is_judged = any(each.rows >= _FEW for each in self.summaries)
        return {} if is_judged else {"miscalibration": f"It needs {_FEW} or more labelled rows."}

    def flags(self) -> list[Flag]:
        level = FLAG_LEVEL / len(self.summaries)
        faulty = [s for s in self.summaries if s.rows >= _FEW and s.is_large and s.p_value < level]
        return [
            Flag(
                kind="miscalibration",
                text=f"The model's probabilities are {each.fault}"
                + (f" where {each.group}." if each.group else "."),
                severity="high" if each.error.value >= _SEVERE else "medium",
                evidence=f"On {count(each.rows, 'row')} the expected calibration error is "
                f"{uncertainty.difference(each.error)}, where chance alone would give about "
                f"{points(each.by_chance)} ({p_value(each.p_value)}).",
                question=Choice(
                    label="Is the model well calibrated?",
                    request=Request(operations=["calibration"]),
                ),
            )
            for each in faulty
        ]


def run(job: Job) -> Calibration:
    dataset, request, classifier = job.dataset, job.request, job.dataset.classifier
    if classifier.rule.unit != "probability":
        gives = "only its decisions" if classifier.rule.unit == "label" else "scores"
        raise MeaError(f"Calibration is of probabilities, and this model gives {gives}.")
    bins, positive = None, subject_class(dataset, job.named_class())
    if request.by and computed(dataset, request.by) in (SCORE, CONFIDENCE):
        if isinstance(request.bands, list) or (request.bands or 0) > _MOST_BINS:
            raise MeaError(f"I can cut the probabilities only into up to {_MOST_BINS} equal bands.")
        bins = request.bands or _DECILES  # "By decile" asks for the bins, and for no groups.
        job = replace(job, request=request.model_copy(update={"by": None, "bands": None}))
    groups = job.labelled()
    is_whole = not (request.filters or request.row_ids or job.compares)
    if is_whole and len(np.unique(groups[0].truth)) == 1:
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
        lines=lines,
        summaries=summaries,
        gap=gap_between(groups, [each.error for each in summaries]),
        expected_calibration_error=None if job.compares else summaries[0].error.value,
        rival=None if positive is None else classifier.names[positive],
    )


def _measured(
    rows: Rows, positive: int | None, bands: int | None, group: str | None
) -> tuple[list[Bin], Summary]:
    watched = rows.decisions if positive is None else np.full(len(rows.sample), positive)
    events, chances = rows.truth == watched, rows.outputs[np.arange(len(watched)), watched]
    bands = bands or min(_DECILES, max(1, len(events) // HANDFUL))
    bins = calibration.quantile_bins(chances, bands)
    lines = [_bin(events[bins == at], chances[bins == at], group) for at in range(bins.max() + 1)]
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
        fault=_fault(chances - events, chances, error.value),
    )


def _bin(events: np.ndarray, chances: np.ndarray, group: str | None) -> Bin:
    rate = estimates.bounded(events.mean(), 0, len(events))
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


def _fault(excess: np.ndarray, chances: np.ndarray, error: float) -> Fault:
    if abs(excess.mean()) >= _ONE_WAY * error:
        return "too high" if excess.mean() > 0 else "too low"
    outwards = (excess * np.sign(chances - 0.5)).mean()
    if abs(outwards) < error / 2:
        return "uneven"
    return "too extreme" if outwards > 0 else "too cautious"


def word(result: Calibration, request: Request) -> list[str]:
    of = f"of {class_name(result.rival)}" if result.rival else "of its decision being right"
    first = result.summaries[0]
    if first.group is not None:
        lead = by_group(
            result,
            request,
            result.summaries,
            lambda each: f"the calibration error is {uncertainty.difference(each.error)}",
            lambda each: each.error.value,
            lambda each: each.rows,
        )
        gap = uncertainty.chance(result.gap, "the calibration error")
        paragraphs = [gap, lead] if request.significance else [lead, gap]
        about = f"These are of the probability {of}. A small group has a larger error by chance."
        paragraphs += [_groups_table(result), about]
    else:
        lead = f"For {tried(result)}, {_verdict(first, of)}."
        error = (
            f"The expected calibration error is {uncertainty.difference(first.error)}. That is how "
            "far predicted and observed rates lie apart on average, and chance alone would give "
            f"about {points(first.by_chance)}."
        )
        overall = (
            f"The mean probability is {percent(first.predicted)} and the observed rate is "
            f"{percent(first.observed.value)}{interval(first.observed)}."
        )
        if brier := first.brier:
            overall += f" The Brier score is {decimal(brier.value)}{interval(brier, decimal)}."
        paragraphs = [sentences(lead, error), sentences(overall, _worst(result))]
        paragraphs.append(_bins_table(result))
    return [*paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _verdict(each: Summary, of: str) -> str:
    if each.rows < _FEW:
        return f"there are **too few rows to judge** the probabilities {of}"
    test = p_value(each.p_value)
    if each.p_value >= LEVEL:
        return f"the probabilities {of} are **off by no more than chance could explain** ({test})"
    how = each.fault if each.is_large else f"slightly {each.fault}"
    return f"the probabilities {of} are **{how}**, which is unlikely to be chance ({test})"


def _worst(result: Calibration) -> str | None:
    bins = [line for line in result.lines if line.rows >= HANDFUL]
    if result.summaries[0].p_value >= LEVEL or len(bins) < 2:
        return None
    worst = max(bins, key=lambda line: abs(line.observed - line.predicted))
    return (
        f"The gap is widest in the {worst.rows:,} rows where it says about "
        f"{percent(worst.predicted)}: the observed rate there is {percent(worst.observed)}."
    )


def _bins_table(result: Calibration) -> str:
    columns = {
        "Probability": lambda line: f"{percent(line.lowest)} to {percent(line.highest)}",
        "Rows": lambda line: line.rows,
        "Predicted": lambda line: percent(line.predicted),
        "Observed (95% interval)": lambda line: with_span(line.rate),
    }
    return tabulate(result.lines, columns)


def _groups_table(result: Calibration) -> str:
    def reading(each: Summary) -> str:
        if each.rows < _FEW:
            return "too few rows"
        return each.fault if each.p_value < LEVEL / len(result.summaries) else "within chance"

    columns = {
        "Rows": lambda each: each.rows,
        "Predicted": lambda each: percent(each.predicted),
        "Observed": lambda each: with_span(each.observed),
        "Error, in points": lambda each: with_span(each.error, points),
        "By chance": lambda each: points(each.by_chance),
        "Probabilities": reading,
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
    figure = charts.curves(title, "Predicted", "Observed, with 95% intervals", curves)
    for trace, bins in zip(figure.data, groups.values(), strict=True):
        trace.update(mode="lines+markers", error_y=charts.whiskers([line.rate for line in bins]))
    top = max(max(line.high, line.predicted) for line in result.lines)
    charts.diagonal(figure, "Perfect calibration", top)
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")


OPERATION = Operation(
    name="calibration",
    meaning="whether the probabilities are calibrated",
    needs=["classes", "labels", "probabilities"],
    examples=[
        Example("Is the model well calibrated?"),
        Example("Can I take its probabilities at face value?"),
        Example("Is the probability of {class} too high?"),
        Example("Is it overconfident for rows with {condition}?"),
        Example("Calibration by {by}"),
        Example("Could the calibration error be chance?", significance=True),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"significance"},
            result=Calibration,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=34,
)
