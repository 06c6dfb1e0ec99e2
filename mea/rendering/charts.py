"""The charts that operations share, and the look of them all. Plotly is loaded on first use."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from mea.rendering import figures, inputs
from mea.results import Finding
from mea.words import capital, percent, shorten

if TYPE_CHECKING:
    import plotly.graph_objects

Figure: TypeAlias = "plotly.graph_objects.Figure"

TOWARDS, AGAINST, NEUTRAL = "#176ba1", "#d9730d", "#9aa5ae"
MOST_BARS, MOST_GROUP_BARS = 10, 24


def bars(
    title: str,
    axis: str,
    names: Sequence[str],
    values: Sequence[float],
    texts: Sequence[str],
    colours: Sequence[str] | str = TOWARDS,
) -> Figure:
    """Horizontal bars, the first on top."""
    from plotly import graph_objects as go

    positions = list(range(len(names)))  # as categories, equal names would share a bar
    figure = go.Figure(
        go.Bar(
            x=list(values),
            y=positions,
            orientation="h",
            marker_color=colours,
            text=list(texts),
            textposition="auto",
            textangle=0,
            hoverinfo="skip",
        )
    )
    ticks = [label(name) + " " for name in names]
    figure.update_yaxes(tickvals=positions, ticktext=ticks, autorange="reversed", automargin=True)
    figure.update_xaxes(title_text=label(axis, 90), automargin=True, zerolinecolor=NEUTRAL)
    return styled(figure, title, height=130 + 30 * len(names))


def compared(
    title: str,
    axis: str,
    values: Sequence[tuple[str, float | None]],
    show: Callable[[float], str] = percent,
    factor: float = 1,
) -> "Figure | None":
    """A bar for each named figure. None for fewer than two, which a sentence says better."""
    known = [(name, value) for name, value in values if value is not None]
    if len(known) < 2:
        return None
    if len(known) > MOST_GROUP_BARS:
        title += f" (the first {MOST_GROUP_BARS} of {len(known)})"
    names, shown = zip(*known[:MOST_GROUP_BARS], strict=True)
    return bars(title, axis, names, [factor * value for value in shown], [*map(show, shown)])


def shares(title: str, values: Sequence[tuple[str, float | None]]) -> "Figure | None":
    return compared(title, "Percent of rows", values, percent, 100)


def effects(finding: Finding, title: str, values: Sequence[tuple[str, float]]) -> "Figure | None":
    factor, unit = figures.effect_scale(finding)
    return compared(
        title, f"Effect, in {unit}", values, lambda each: figures.effect(finding, each), factor
    )


def curves(
    title: str, across: str, up: str, lines: Mapping[str, tuple[Sequence[Any], Sequence[float]]]
) -> Figure:
    from plotly import graph_objects as go

    traces = [go.Scatter(x=x, y=y, name=label(name)) for name, (x, y) in lines.items()]
    figure = go.Figure(traces).update_traces(mode="lines")
    if len(traces) == 1:
        figure.update_traces(line_color=TOWARDS)
    figure.update_xaxes(title_text=label(across), automargin=True)
    figure.update_yaxes(title_text=label(up), automargin=True)
    return styled(figure, title, height=360)


def claim(finding: Finding, title: str, watched: str | None = None) -> "Figure | None":
    """What hiding a claim's parts does to the decided class, or to `watched`."""
    check = finding.check
    if check is None or check.verdict == "not found":
        return None
    if len(finding.parts) > 1:
        parts = [part for part in finding.parts if part.effect is not None][:MOST_BARS]
        names = [f"{shorten(p.label, 30)} = {p.value}" if p.value else p.label for p in parts]
        alone = [part.effect or 0 for part in parts]
        factor, unit = figures.effect_scale(finding)
        return bars(
            title,
            f"Effect of hiding it, in {unit}",
            [*names, f"All {len(finding.parts)} together"],
            [factor * effect for effect in [*alone, check.effect]],
            [figures.effect(finding, effect) for effect in [*alone, check.effect]],
            [*(TOWARDS if effect >= 0 else AGAINST for effect in alone), NEUTRAL],
        )
    afters = {"paper": check.after, "second": check.after_second or 0}
    shown = {"As it is": check.before}
    shown |= {capital(inputs.terms(finding).masks[mask]): afters[mask] for mask in check.rests_on}
    return outputs(
        finding,
        f"{title}: {finding.parts[0].label}",
        f"{capital(str(finding.unit))} of {watched or finding.predicted}",
        shown,
        "As it is",
    )


def decision(finding: Finding) -> "Figure | None":
    """The output for each of the likeliest classes."""
    if finding.unit == "label":
        return None
    likeliest = sorted(finding.outputs.items(), key=lambda each: -each[1])[:MOST_BARS]
    title = f"The model's output for {figures.subject(finding)}"
    return outputs(finding, title, capital(str(finding.unit)), dict(likeliest), finding.predicted)


def outputs(
    finding: Finding, title: str, axis: str, values: dict[str, float], marked: str | None
) -> Figure:
    texts = [figures.output(finding, value) for value in values.values()]
    colours = [TOWARDS if marked in (name, None) else NEUTRAL for name in values]
    figure = bars(title, axis, list(values), list(values.values()), texts, colours)
    if finding.unit != "score":
        figure.update_xaxes(range=[0, 1], tickformat=".0%")
    return figure


def styled(figure: Figure, title: str, height: int) -> Figure:
    return figure.update_layout(
        template="plotly_white",
        title={"text": label(title, 90), "font_size": 15, "x": 0.02},
        height=height,
        margin={"l": 10, "r": 20, "t": 45, "b": 50},
        dragmode=False,
    )


def label(text: str, most: int = 48) -> str:
    """Plotly reads some HTML in any text, links included."""
    return html.escape(shorten(text, most), quote=False)


def named(*names: str | None) -> str:
    """A bar's name, from those of its group, class or value that it has."""
    return ", ".join(name for name in names if name is not None)
