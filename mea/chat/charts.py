"""The chart that goes with a finding."""

import html
from collections.abc import Sequence

from plotly import graph_objects as go

from mea.agents.wording import figures
from mea.results import Finding
from mea.words import shorten

TOWARDS, AGAINST, NEUTRAL = "#176ba1", "#d9730d", "#9aa5ae"
_MOST_BARS = 10


def chart(finding: Finding) -> go.Figure | None:
    if finding.check and finding.check.verdict != "not found":
        return _effects(finding)
    if finding.kind == "predict" and finding.unit != "label":
        return _outputs(finding)
    return None


def bars(
    title: str,
    axis: str,
    names: Sequence[str],
    values: Sequence[float],
    colours: Sequence[str],
    texts: Sequence[str],
) -> go.Figure:
    """Horizontal bars, the first on top."""
    positions = list(range(len(names)))  # as categories, equal names would share a bar
    figure = go.Figure(
        go.Bar(
            x=list(values),
            y=positions,
            orientation="h",
            marker_color=list(colours),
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


def styled(figure: go.Figure, title: str, height: int) -> go.Figure:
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


def _effects(finding: Finding) -> go.Figure:
    assert finding.check is not None
    parts = finding.parts[:_MOST_BARS]
    names = [f"{shorten(part.label, 30)} = {part.value}" for part in parts]
    effects = [part.effect or 0 for part in parts]
    colours = [TOWARDS if effect >= 0 else AGAINST for effect in effects]
    if len(finding.parts) > 1:
        names.append(f"All {len(finding.parts)} together")
        effects.append(finding.check.effect)
        colours.append(NEUTRAL)
    factor, unit = figures.effect_scale(finding)
    moves = "Movement" if finding.kind == "least_responsible" else "Fall"
    return bars(
        f"What supports {finding.predicted} for {figures.subject(finding)}"
        if moves == "Fall"
        else f"What matters least for {figures.subject(finding)}",
        f"{moves} when replaced, in {unit}",
        names,
        [factor * effect for effect in effects],
        colours,
        [figures.effect(finding, effect) for effect in effects],
    )


def _outputs(finding: Finding) -> go.Figure:
    names = sorted(finding.outputs, key=finding.outputs.__getitem__, reverse=True)[:_MOST_BARS]
    values = [finding.outputs[name] for name in names]
    figure = bars(
        f"The model's output for {figures.subject(finding)}",
        str(finding.unit).capitalize(),
        names,
        values,
        [TOWARDS if name == finding.predicted else NEUTRAL for name in names],
        [figures.output(finding, value) for value in values],
    )
    if finding.unit == "probability":
        figure.update_xaxes(range=[0, 1], tickformat=".0%")
    return figure
