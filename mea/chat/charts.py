"""The chart that goes with a finding."""

import html
from collections.abc import Sequence

from plotly import graph_objects as go

from mea.agents.wording import figures, inputs
from mea.results import Finding
from mea.words import shorten

TOWARDS, AGAINST, NEUTRAL = "#176ba1", "#d9730d", "#9aa5ae"
_MOST_BARS = 10
_ABOUT_PARTS = {
    "most_responsible": "What supports {predicted} for {subject}",
    "distinctive": "What puts {predicted} ahead of {rival} for {subject}",
    "least_responsible": "What matters least for {subject}",
    "misleading": "What keeps {subject} from {rival}",
    "mask_effect": "What hiding it does for {subject}",
    "concept": "What supports {predicted} for {subject}",
}


def chart(finding: Finding) -> go.Figure | None:
    if finding.kind in ("predict", "change_effect"):
        return None if finding.unit == "label" else _outputs(finding)
    if finding.kind in _ABOUT_PARTS and finding.check and finding.check.verdict != "not found":
        return _effects(finding) if len(finding.parts) > 1 else _masks(finding)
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
    parts = [part for part in finding.parts if part.effect is not None][:_MOST_BARS]
    names = [f"{shorten(p.label, 30)} = {p.value}" if p.value else p.label for p in parts]
    effects = [part.effect or 0 for part in parts]
    factor, unit = figures.effect_scale(finding)
    return bars(
        _title(finding),
        f"Effect of hiding it, in {unit}",
        [*names, f"All {len(finding.parts)} together"],
        [factor * effect for effect in [*effects, finding.check.effect]],
        [*(TOWARDS if effect >= 0 else AGAINST for effect in effects), NEUTRAL],
        [figures.effect(finding, effect) for effect in [*effects, finding.check.effect]],
    )


def _masks(finding: Finding) -> go.Figure:
    """For a claim of one part: the output before, and under each mask."""
    assert finding.check is not None
    check, terms = finding.check, inputs.terms(finding)
    afters = {"paper": check.after, "second": check.after_second or 0}
    shown = {"As it is": check.before}
    shown |= {terms.masks[mask].capitalize(): afters[mask] for mask in check.rests_on}
    watched = finding.rival if finding.kind == "misleading" else finding.predicted
    figure = bars(
        f"{_title(finding)}: {finding.parts[0].label}",
        f"{str(finding.unit).capitalize()} of {watched}",
        list(shown),
        list(shown.values()),
        [TOWARDS, *[NEUTRAL] * len(check.rests_on)],
        [figures.output(finding, value) for value in shown.values()],
    )
    return _on_its_scale(figure, finding)


def _title(finding: Finding) -> str:
    names = {"predicted": finding.predicted, "rival": finding.rival}
    return _ABOUT_PARTS[finding.kind].format(subject=figures.subject(finding), **names)


def _on_its_scale(figure: go.Figure, finding: Finding) -> go.Figure:
    return (
        figure if finding.unit == "score" else figure.update_xaxes(range=[0, 1], tickformat=".0%")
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
    return _on_its_scale(figure, finding)
