"""What `mistakes` gives for a regressor: the rows on which it is furthest off."""

from dataclasses import replace

from mea.explainers.groups.listing import with_decisions
from mea.explainers.groups.performance import measure, observed, surest_mistakes
from mea.metrics.estimates import Estimate
from mea.operations import show
from mea.operations.definition import CLASS, ROWS, Method
from mea.operations.job import Job
from mea.rendering import figures, values
from mea.rendering.groups import row_table, tried
from mea.rendering.uncertainty import interval
from mea.request import HIGH, LOW, RESIDUAL, Bracket, Choice, Condition, Filter, Request
from mea.words import escape, first_few, listing, sentences


class Errors(show.Shown):
    in_figures = ("too_high", "too_low")

    too_high: int
    too_low: int
    mae: Estimate


def run(job: Job) -> Errors:
    job = replace(job, request=with_side_as_filter(job.request))
    (rows,) = job.labelled()
    wrong = surest_mistakes(rows)
    listed = wrong[: job.listed()]
    if job.request.row_ids:  # even one that is exactly right
        listed = abs(rows.residuals).argsort(kind="stable")[::-1][: job.request.top]
    return job.labelled_result(
        Errors,
        [rows],
        ran=True,
        lines=with_decisions(rows, listed),
        too_high=(rows.residuals[wrong] < 0).sum(),
        too_low=(rows.residuals[wrong] > 0).sum(),
        mae=measure(observed(rows), "mae", None),
    )


def _side(request: Request) -> str | None:
    """The way in which they are off: wrongly `assumed`, or not `against` as they should be."""
    return request.assumed or {HIGH: LOW, LOW: HIGH}.get(request.against or "")


def with_side_as_filter(request: Request) -> Request:
    if request.row_ids or not (side := _side(request)):
        return request
    off = Filter(on="feature", feature=RESIDUAL, op="<" if side == HIGH else ">", value=0)
    before: list[Condition] = request.filters
    if any(each.join == "or" for each in before[1:]):
        before = [Bracket(filters=before)]
    return request.model_copy(update={"filters": [*before, off]})


def word(result: Errors, request: Request) -> list[str]:
    lines, rows = result.lines, result.mae.rows
    if not lines:
        return [f"The model is **exactly right** about {tried(result)}."]
    first = lines[0]
    assert first.output is not None and first.true_value is not None and first.residual is not None
    if rows == 1:
        return [values.off_by(result, escape(f"row {first.row}"), first.output, first.true_value)]
    ids = listing(first_few([f"**{escape(str(line.row))}**" for line in lines], 10))
    lead = f"Of {tried(result)}, the model is furthest off on row{'s' * (len(lines) > 1)} {ids}."
    worst = (
        f"For row {escape(str(first.row))} it predicts {figures.output(result, first.output)}, "
        f"which is **{escape(values.amount(result, abs(first.residual)))} "
        f"{values.too(first.residual)}**."
    )
    usual = (
        f"Over all {rows:,} it is off by {escape(values.amount(result, result.mae.value))} on "
        f"average{interval(result.mae, values.bare(result))}."
    )
    ways = None
    if result.too_high and result.too_low:
        ways = f"It is too high for {result.too_high:,} and too low for {result.too_low:,}."
    return [
        sentences(lead, worst if first.residual else None),
        row_table(result, lines),
        sentences(usual, ways),
    ]


def read_as(request: Request, parts: str) -> str:
    if request.row_ids:
        return "how far off the model is"
    kinds = {HIGH: "overestimates", LOW: "underestimates", None: "errors"}
    return f"the largest {kinds.get(_side(request), 'errors')}"


def follow_ups(result: Errors, request: Request) -> list[Choice]:
    offers = show.follow_ups(result, request)
    if result.mae.rows > 1 and result.lines and not request.row_ids:
        offers.append(show.about_patterns(with_side_as_filter(request), "errors"))
    return offers


METHOD = Method(
    about="group",
    takes=ROWS | CLASS | {"changes", "top"},
    result=Errors,
    run=run,
    word=word,
    offer="Show me the largest errors {subject}",
    follow_ups=follow_ups,
)
