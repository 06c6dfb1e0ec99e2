"""An overview of the data, or what one column means."""

from mea.explainers.groups.columns import column_names, has_order, label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.dataset import Dataset
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.operations.model_info import how_it_decides
from mea.rendering.groups import tabulate
from mea.request import Request
from mea.results import Line, Result
from mea.words import cell, count, escape, sentences

_MOST_DESCRIBED = 60


class Described(Line):
    column: str
    meaning: str | None
    holds: str


class Overview(Result):
    in_figures = ("columns",)

    lines: list[Described]
    columns: int
    model: str | None = None
    """Its classes and how it decides between them, in plain sentences."""
    about: str | None = None


def run(job: Job) -> Overview:
    rows, named, every = job.group(), job.request.features, column_names(job.dataset)
    rows = rows.having(named)
    lines = [described(rows, name) for name in (named or every)[:_MOST_DESCRIBED]]
    model = None if named else _the_model(job.dataset)
    about = None if named else job.dataset.about
    return job.result(Overview, [rows], lines=lines, columns=len(every), model=model, about=about)


def _the_model(dataset: Dataset) -> str:
    if dataset.is_regression:
        return f"The model predicts the {dataset.quantity.axis}."
    return how_it_decides(dataset.classifier)


def described(rows: Rows, name: str) -> Described:
    dataset, values = rows.dataset, rows.column(name).dropna()
    if name in dataset.input_columns:
        holds = f"the {dataset.input_kind}s"
    elif values.nunique() > 2 and has_order(dataset, name):
        holds = f"{cell(values.min())} to {cell(values.max())}"
    else:
        levels = [cell(level) for level in values.astype(object).value_counts().index]
        holds = "; ".join(levels[:5]) or "nothing"
        if len(levels) > 5:
            holds += f"; and {len(levels) - 5:,} more"
    if name == dataset.target:
        holds = f"the true {'value' if dataset.is_regression else 'label'}: {holds}"
    meaning = dataset.descriptions.get(name) or None
    return Described(column=label_of(dataset, name), meaning=meaning, holds=holds)


def word(result: Overview, request: Request) -> list[str]:
    first, shown = result.lines[0], len(result.lines)
    among = f" Among the rows {escape(result.group or '')}, it" if request.filters else " It"
    if shown == 1 < result.columns:
        name, holds = f"**{escape(first.column)}**", f"{among} holds {escape(first.holds)}."
        if first.meaning:
            return [f"{name}: {escape(first.meaning.rstrip('.'))}.{holds}"]
        return [f"No description of {name} was given.{holds}"]
    rows = count(result.rows or 0, "row")
    if request.filters or request.row_ids:
        rows += f" {escape(result.group or '')},"
    columns = {
        "Column": lambda line: line.column,
        "Meaning": lambda line: line.meaning,
        "Holds": lambda line: line.holds,
    }
    lead = sentences(
        f"The data has {rows} and {count(result.columns, 'column')}.",
        f"Here are {shown} of them." if shown < result.columns else None,
        escape(result.about or ""),
        escape(result.model or ""),
    )
    return [lead, tabulate(result.lines, columns)]


OPERATION = Operation(
    name="describe",
    meaning="an overview of the data",
    read_as=lambda request, parts: parts and f"the meaning of {parts}",
    examples=[
        Example("Describe the data"),
        Example("What does {column} mean?"),
        Example("Which columns are there?"),
        Example("What is this dataset about?"),
        Example("What values can {column} take?"),
        Example("Describe the data for rows with {condition}"),
    ],
    methods=[Method(about="group", takes=ROWS | {"features"}, result=Overview, run=run, word=word)],
    prominence=22,
    finds_its_rows=True,
)
