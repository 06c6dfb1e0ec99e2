"""Charts of what was computed for a group of rows."""

from collections.abc import Callable
from functools import partial

from plotly import graph_objects as go

from mea.rendering import figures
from mea.rendering.charts.drawing import TOWARDS, bars, label, styled
from mea.results import Finding, Record
from mea.words import cell, percent

_NAMES = ("group", "class", "value", "column", "with", "word", "rule", "truth", "predicted")


def chart(finding: Finding) -> go.Figure | None:
    """None where a table says it better: for one figure, or for rows of data."""
    first = finding.table[0] if finding.table else {}
    one_column = len({record.get("column") for record in finding.table}) == 1
    if one_column and all(isinstance(record.get("mean"), float) for record in finding.table):
        return _boxes(finding)
    if len(finding.table) < 2 or "row" in first:
        return None
    if finding.kind == "sweep":
        return _sweep(finding)
    if finding.kind == "flip":
        return _bars(finding, "rows", "What changes the decision", "Rows tried", cell)
    if "effect" in first:
        title = "Interactions" if "with" in first else "What the model relies on"
        (factor, unit), show = figures.effect_scale(finding), partial(figures.effect, finding)
        return _bars(finding, "effect", title, f"Effect, in {unit}", show, factor)
    if finding.metric == "confusion":
        return _bars(finding, "rows", "True label, and then the decision", "Rows", cell)
    if "accuracy" in first:
        key = finding.metric or "accuracy"
        if key in ("f1", "auc"):
            return _bars(finding, key, f"{key.upper()} by group", key.upper(), "{:.3f}".format)
        return _bars(finding, key, f"{key.capitalize()} by group", "Percent", percent, 100)
    if "wrong" in first:
        return _bars(finding, "wrong", "Where the model is wrong", "Percent of rows", percent, 100)
    if "share" in first and one_column:
        title = {"predict": "Decisions", "labels": "True labels"}.get(finding.kind, "Rows")
        return _bars(finding, "share", title, "Percent of rows", percent, 100)
    return None


def _boxes(finding: Finding) -> go.Figure:
    """The quartiles, with whiskers to the lowest and highest values."""
    table, name = finding.table, finding.table[0]["column"]
    keys = {"q1": "lower quartile", "q3": "upper quartile", "median": "median", "mean": "mean"}
    keys |= {"lowerfence": "lowest", "upperfence": "highest"}
    marks = {mark: [record[key] for record in table] for mark, key in keys.items()}
    places, names = list(range(len(table))), [label(r.get("group", "")) for r in table]
    figure = go.Figure(go.Box(y=places, orientation="h", line_color=TOWARDS, **marks))
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", automargin=True)
    figure.update_xaxes(title_text=label(name), automargin=True)
    return styled(figure, f"The spread of {name}", height=150 + 40 * len(table))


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
    name, unit = finding.parts[0].label, "share" if finding.unit == "label" else finding.unit
    measure = f"{str(unit).capitalize()} of {finding.rival}"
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
