"""Charts of what was computed for a group of rows."""

from collections.abc import Callable

from plotly import graph_objects as go

from mea.agents.wording import figures
from mea.chat.charts.drawing import TOWARDS, bars, label, styled
from mea.results import Finding, Record
from mea.words import cell, percent

_NAMES = ("group", "class", "value", "column", "with", "word", "rule")


def chart(finding: Finding) -> go.Figure | None:
    """None where a table says it better: for one figure, or for rows of data."""
    if len(finding.table) < 2 or "row" in finding.table[0]:
        return None
    first, (factor, unit) = finding.table[0], figures.effect_scale(finding)
    if finding.kind == "sweep":
        return _sweep(finding)
    if "effect" in first:
        title = "Interactions" if "with" in first else "What the model relies on"
        return _bars(
            finding,
            "effect",
            title,
            f"Effect, in {unit}",
            lambda v: figures.effect(finding, v),
            factor,
        )
    if finding.kind == "score" and "accuracy" in first:
        key = finding.metric or "accuracy"
        return _bars(finding, key, f"{key.capitalize()} by group", "Percent", percent, 100)
    if "wrong" in first:
        return _bars(finding, "wrong", "Where the model is wrong", "Percent of rows", percent, 100)
    if "share" in first and len({record.get("column") for record in finding.table}) == 1:
        title = {"predict": "Decisions", "labels": "True labels"}.get(finding.kind, "Rows")
        return _bars(finding, "share", title, "Percent of rows", percent, 100)
    if "group" in first and all(isinstance(record.get("mean"), float) for record in finding.table):
        return _bars(finding, "mean", "Means by group", "Mean", cell)
    return None


def _bars(
    finding: Finding,
    key: str,
    title: str,
    axis: str,
    show: Callable[[float], str],
    factor: float = 1,
) -> go.Figure:
    records = [record for record in finding.table if record.get(key) is not None][:24]
    values = [record[key] for record in records]
    names = [_name(record) for record in records]
    scaled = [factor * value for value in values]
    return bars(title, axis, names, scaled, [TOWARDS] * len(values), [*map(show, values)])


def _name(record: Record) -> str:
    keys = [key for key in _NAMES if key in record and not (key == "column" and "value" in record)]
    return ", ".join(cell(record[key]) for key in keys)


def _sweep(finding: Finding) -> go.Figure:
    name, measure = finding.parts[0].label, f"{str(finding.unit).capitalize()} of {finding.rival}"
    values, outputs = ([record[key] for record in finding.table] for key in ("value", "output"))
    if isinstance(values[0], str):
        texts = [figures.output(finding, output) for output in outputs]
        figure = bars(f"By {name}", measure, values, outputs, [TOWARDS] * len(values), texts)
        return figure if finding.unit == "score" else figure.update_xaxes(tickformat=".0%")
    figure = go.Figure(go.Scatter(x=values, y=outputs, mode="lines+markers", line_color=TOWARDS))
    figure.update_xaxes(title_text=label(name), automargin=True)
    figure.update_yaxes(title_text=label(measure), automargin=True)
    if finding.unit != "score":
        figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    return styled(figure, f"As {name} varies, for {figures.subject(finding)}", height=360)
