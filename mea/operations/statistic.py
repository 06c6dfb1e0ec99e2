"""The figures of a column: its mean, range and spread, or its commonest values."""

from operator import attrgetter

from mea.errors import MeaError
from mea.explainers.groups.columns import has_order, is_date, label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import plain_value
from mea.operations.definition import GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.groups import by_group, tabulate
from mea.request import Request
from mea.results import Line, Result
from mea.words import capital, cell, escape, percent

_LISTED = 10
_NAMES = {
    "mean": "mean",
    "lowest": "lowest value",
    "lower_quartile": "lower quartile",
    "median": "median",
    "upper_quartile": "upper quartile",
    "highest": "highest value",
    "deviation": "standard deviation",
    "total": "total",
    "commonest": "commonest value",
}


class Spread(Line):
    """Of a number, or of a date, whose figures are text."""

    column: str
    mean: float | str
    lowest: float | str
    lower_quartile: float | str
    median: float | str
    upper_quartile: float | str
    highest: float | str
    deviation: float | None = None
    total: float | None = None
    missing: int


class Level(Line):
    column: str
    value: str
    rows: int
    share: float


class Statistics(Result):
    lines: list[Spread | Level]


def run(job: Job) -> Statistics:
    if not (names := job.request.features):
        raise MeaError("Which column? Name one, or ask for an overview of the data.")
    groups = [rows.having(names) for rows in job.groups()]
    lines = job.lines(groups, lambda rows: [x for n in names for x in _figures(job, rows, n)])
    return job.result(Statistics, groups, lines=lines)


def _figures(job: Job, rows: Rows, name: str) -> list[Spread | Level]:
    values, asked, label = rows.column(name), job.request.statistic, label_of(job.dataset, name)
    known = values.dropna()
    is_flag = not known.empty and known.isin((0, 1)).all() and not job.dataset.is_coded(name)
    has_figures = has_order(job.dataset, name) or (asked is not None and is_flag)
    if asked not in (None, "commonest") and not has_figures:
        raise MeaError(f"{label} holds categories, so it has no {_NAMES[str(asked)]}.")
    if known.empty or not has_figures or asked == "commonest":
        counts, most = values.astype(object).value_counts(dropna=False), job.listed(_LISTED)
        listed = [(cell(plain_value(value)), amount) for value, amount in counts.head(most).items()]
        if len(counts) > most:
            listed.append((f"the other {len(counts) - most:,}", counts.iloc[most:].sum()))
        return [
            Level(column=label, value=value, rows=round(n * rows.scale), share=n / len(values))
            for value, n in listed
        ]
    known = known if is_date(values) else known.astype(float)
    figures = {"mean": known.mean(), "lowest": known.min(), "lower_quartile": known.quantile(0.25)}
    figures |= {"median": known.median(), "upper_quartile": known.quantile(0.75)}
    figures |= {"highest": known.max()}
    if not is_date(values):
        figures |= {"deviation": known.std() if len(known) > 1 else 0}
        figures |= {"total": known.sum() * rows.scale}
    elif asked in ("deviation", "total"):
        raise MeaError(f"{label} holds dates, so I cannot give its {_NAMES[asked]}.")
    else:
        figures = {key: cell(value.round("s")) for key, value in figures.items()}
    return [Spread(column=label, missing=values.isna().sum(), **figures)]


def word(result: Statistics, request: Request) -> list[str]:
    asked = request.statistic or "mean"

    def told(line: Spread | Level) -> str:
        name = f"**{escape(line.column)}**"
        if isinstance(line, Level):
            return f"{name} is most often **{escape(line.value)}** ({percent(line.share)})"
        text = f"{name} has a {_NAMES[asked]} of **{cell(getattr(line, asked))}**"
        if request.statistic or line.group:
            return text
        median, low, high = map(cell, (line.median, line.lowest, line.highest))
        return f"{text} and a median of {median}, and runs from {low} to {high}"

    paragraphs = []
    for name in dict.fromkeys(line.column for line in result.lines):
        lines = [line for line in result.lines if line.column == name]
        paragraphs += [
            by_group(result, request, lines, told, lambda line: getattr(line, asked, None)),
            _spreads([line for line in lines if isinstance(line, Spread)]),
            _levels([line for line in lines if isinstance(line, Level)]),
        ]
    return paragraphs


def _spreads(lines: list[Spread]) -> str:
    keys = [key for key in _NAMES if key in Spread.model_fields]
    columns = {capital(_NAMES[key]): attrgetter(key) for key in keys}
    if any(line.missing for line in lines):
        columns["Missing"] = attrgetter("missing")
    return tabulate(lines, columns)


def _levels(lines: list[Level]) -> str:
    columns = {
        "Value": lambda line: line.value,
        "Rows": lambda line: line.rows,
        "Share": lambda line: percent(line.share),
    }
    return tabulate(lines, columns)


def chart(result: Statistics) -> "charts.Figure | None":
    name, *others = dict.fromkeys(line.column for line in result.lines)
    if others:
        return None
    spreads = [line for line in result.lines if isinstance(line, Spread)]
    if spreads:
        return _boxes(name, spreads) if isinstance(spreads[0].mean, float) else None
    levels = [line for line in result.lines if isinstance(line, Level)]
    return charts.shares(name, [(charts.named(x.group, x.value), x.share) for x in levels])


def _boxes(name: str, lines: list[Spread]) -> charts.Figure:
    """The quartiles, with whiskers to the lowest and highest values."""
    from plotly import graph_objects as go

    keys = {"q1": "lower_quartile", "q3": "upper_quartile", "median": "median", "mean": "mean"}
    keys |= {"lowerfence": "lowest", "upperfence": "highest"}
    marks = {mark: [getattr(line, key) for line in lines] for mark, key in keys.items()}
    places, names = list(range(len(lines))), [charts.label(line.group or "") for line in lines]
    figure = go.Figure(go.Box(y=places, orientation="h", line_color=charts.TOWARDS, **marks))
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", automargin=True)
    figure.update_xaxes(title_text=charts.label(name), automargin=True)
    return charts.styled(figure, f"The spread of {name}", height=150 + 40 * len(lines))


def read_as(request: Request, parts: str) -> str:
    what = f"the {_NAMES[request.statistic]}" if request.statistic else "a summary"
    return f"{what} of {parts or 'a column'}"


OPERATION = Operation(
    name="statistic",
    meaning="a summary of a column",
    read_as=read_as,
    examples=[
        Example("What is the average {column}?", statistic="mean"),
        Example("What is the distribution of {column}?"),
        Example("What is the median {column} for rows with {condition}?", statistic="median"),
        Example("Average {column} by {by}", statistic="mean"),
        Example("What is the total {column}?", statistic="total"),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | {"features", "statistic", "top", "changes"},
            result=Statistics,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=12,
)
