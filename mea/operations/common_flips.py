"""What `flip` gives for a group: the change that most often works for its rows."""

from dataclasses import replace
from itertools import compress, islice
from statistics import mode

from mea.errors import MeaError
from mea.explainers import goals
from mea.explainers.counterfactuals import Constraints
from mea.explainers.groups.recourse import CommonFlip, common_flips
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import Row
from mea.models.value_target import of_values
from mea.operations.aims import aimed, limit_notes, none_found, wanted_class, wanted_side
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering import goals as wording
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.request import HIGH, Goal, Request
from mea.results import Result
from mea.words import cell, count, escape

_FLIPPED = 12  # rows of a group
_LOOK_FURTHER = "Name a row for a full search and its exact options."


class CommonFlips(Result):
    in_figures = ("tried", "flipped")

    lines: list[CommonFlip]
    tried: int
    flipped: int
    unrealistic: int = 0
    """For how many more rows only an unrealistic change was found."""


def run_group(job: Job) -> CommonFlips:
    table, rows, wanted = job.table, job.group(), wanted_class(job)
    assumed = job.named_class(against=False)
    if assumed is None and wanted is None:
        if table.favourable is not None and (rows.decisions != table.favourable).any():
            wanted = table.favourable
        else:
            assumed = mode(rows.decisions.tolist())
    fits = rows.decisions != wanted if assumed is None else rows.decisions == assumed
    if not fits.any():
        raise MeaError("None of the rows that were tried has a decision that needs to change.")
    cases = [table.case(at, job.budget(), rows.changes) for at in rows.sample[fits][:_FLIPPED]]
    name = None if assumed is None else table.classifier.names[assumed]
    return _in_common(job, rows, [aimed(job, case) for case in cases], predicted=name)


def run_group_values(job: Job) -> CommonFlips:
    """With no goal, the rows on one side of the typical prediction are to reach that."""
    table, rows, request = job.table, job.group(), job.request
    quantity, side = table.quantity, wanted_side(request)
    if not request.goal or request.goal == Goal():
        side, end = (
            side or table.favourable_side or HIGH,
            round(quantity.typical, quantity.decimals),
        )
        goal = Goal(at_least=end) if side == HIGH else Goal(at_most=end)
        job = replace(job, request=request.model_copy(update={"goal": goal}))
    targets = (of_values(table.target_of(outputs)) for outputs in rows.outputs)
    short = (not t.reaching(goals.to_reach(job.request.goal, t, side)[0]).is_met for t in targets)
    positions = list(islice(compress(rows.sample, short), _FLIPPED))
    if not positions:
        raise MeaError("Each of the rows that were tried meets that goal already.")
    cases = [aimed(job, table.case(at, job.budget(), rows.changes)) for at in positions]
    result = _in_common(job, rows, cases, wording.to_reach(job.request.goal, side, quantity.units))
    if request.goal != job.request.goal:
        result.notes.append("No goal was named, so I took the typical prediction.")
    return result


def _in_common(
    job: Job, rows: Rows, cases: list[Row], goal: str | None = None, predicted: str | None = None
) -> CommonFlips:
    lines, flipped, unrealistic = common_flips(cases, Constraints.of(job.request), goal)
    return job.result(
        CommonFlips,
        [rows],
        lines=lines[: job.request.top],
        predicted=predicted,
        tried=len(cases),
        flipped=flipped,
        unrealistic=unrealistic,
        notes=limit_notes(job, cases[0], in_full=not flipped),
    )


def word_group(result: CommonFlips, request: Request) -> list[str]:
    sample = f"I made a quick search for the shortest change for {result.tried} of {about(result)}"
    if result.predicted:
        sample += f", each classed as {class_name(result.predicted)}"
    if result.quantity:
        sample += ", each short of the goal"
    unrealistic = ""
    if result.unrealistic:
        unrealistic = (
            f"For {count(result.unrealistic, 'row')}, the only change that I found is not "
            "realistic, so I do not offer it."
        )
    if not result.flipped:
        return [f"{sample}. {unrealistic or none_found(result)} {_LOOK_FURTHER}"]
    first = result.lines[0]
    columns = {
        "Column": lambda line: line.column,
        "Class": lambda line: None if result.quantity else line.class_,
        "Rows": lambda line: line.rows,
        "Usual change": lambda line: line.usual_change,
    }
    does = f"turns the decision to {class_name(first.class_)}"
    if result.quantity:
        does = f"brings the prediction {escape(first.class_)}"
    return [
        f"In the {count(result.tried, 'row')} tried, of {about(result)}, what most often {does} is "
        f"changing **{escape(first.column)}**, usually {escape(first.usual_change)}.",
        tabulate(result.lines, columns),
        f"{sample}, and found one for {result.flipped}. Each was run through the model. "
        f"{_LOOK_FURTHER}",
        unrealistic,
    ]


def chart_group(result: CommonFlips) -> "charts.Figure | None":
    bars = [(charts.named(line.class_, line.column), line.rows) for line in result.lines]
    title = "What changes the decision"
    if result.quantity:
        title, bars = "What reaches the goal", [(line.column, line.rows) for line in result.lines]
    return charts.compared(title, f"Rows, of {result.tried} tried", bars, cell)
