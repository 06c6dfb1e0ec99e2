"""The charts that operations share, which `layout` then fits. Plotly is loaded on first use."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from mea.metrics.estimates import Estimate
from mea.rendering import figures, inputs
from mea.results import Finding
from mea.words import capital, percent, shorten

if TYPE_CHECKING:
    import plotly.graph_objects

Figure: TypeAlias = "plotly.graph_objects.Figure"

# Each can be seen on white and on near black.
TOWARDS, AGAINST, NEUTRAL, INK = "#2f89c5", "#d9730d", "#9aa5ae", "#70787f"
COLOURS = (TOWARDS, AGAINST, "#2a9d6f", "#a070c8", "#d6527c", "#a8901a", "#1ba3b0", "#a3705a")
MOST_BARS, MOST_GROUP_BARS = 10, 24
_WHISKER = "#56616b"
_LONGEST, _HEAD = 100, 30  # characters of a name, and of its start where its middle is cut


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
            hoverinfo="skip",
        )
    )
    ticks = [tick + " " for tick in labels(names)]
    figure.update_yaxes(tickvals=positions, ticktext=ticks, autorange="reversed")
    return styled(figure.update_xaxes(title_text=label(axis)), title)


def compared(
    title: str,
    axis: str,
    values: Sequence[tuple[str, float | None]],
    show: Callable[[float], str] = percent,
    factor: float = 1,
    estimates: Sequence[Estimate | None] = (),
    series: Sequence[object] = (),
) -> "Figure | None":
    """A bar for each named figure. None for fewer than two, which a sentence says better.

    `estimates`, one for each figure, give the bars their intervals. Bars of one `series`, such as
    a class that recurs in each group, share a colour.
    """
    known = [(name, value) for name, value in values if value is not None]
    if len(known) < 2:
        return None
    if len(known) > MOST_GROUP_BARS:
        title += f" (the first {MOST_GROUP_BARS} of {len(known)})"
    names, shown = zip(*known[:MOST_GROUP_BARS], strict=True)
    figure = bars(title, axis, names, [factor * value for value in shown], [*map(show, shown)])
    if series:
        kept = [s for s, (_, value) in zip(series, values, strict=True) if value is not None]
        figure.update_traces(marker_color=_colours(kept[: len(shown)]))
    if any(estimates):
        own = [e for e, (_, value) in zip(estimates, values, strict=True) if value is not None]
        figure.update_traces(error_x=whiskers(own[: len(shown)], factor))
        figure.update_xaxes(title_text=f"{label(axis, 60)}, with 95% intervals")
    return figure


def shares(
    title: str,
    values: Sequence[tuple[str, float | None]],
    estimates: Sequence[Estimate | None] = (),
    series: Sequence[object] = (),
) -> "Figure | None":
    return compared(title, "Percent of rows", values, percent, 100, estimates, series)


def _colours(series: Sequence[object]) -> list[str] | str:
    """One colour for all, where more would tell nothing or would have to be used twice."""
    distinct = list(dict.fromkeys(series))
    if len(distinct) == len(series) or len(distinct) > len(COLOURS):
        return TOWARDS
    return [COLOURS[distinct.index(each)] for each in series]


def whiskers(estimates: Sequence[Estimate | None], factor: float = 1) -> dict[str, Any]:
    """For a trace's `error_x` or `error_y`."""
    return {
        "array": [factor * (each.high - each.value) if each else 0 for each in estimates],
        "arrayminus": [factor * (each.value - each.low) if each else 0 for each in estimates],
        "color": _WHISKER,
        "thickness": 1,
        "width": 2,
    }


def diagonal(figure: Figure, name: str, top: float = 1, bottom: float = 0) -> Figure:
    line = {"color": NEUTRAL, "dash": "dot"}
    ends = [bottom, top]
    return figure.add_scatter(x=ends, y=ends, name=name, mode="lines", line=line)


def effects(finding: Finding, title: str, values: Sequence[tuple[str, float]]) -> "Figure | None":
    factor, unit = figures.effect_scale(finding)
    return compared(
        title, f"Effect, in {unit}", values, lambda each: figures.effect(finding, each), factor
    )


def curves(
    title: str, across: str, up: str, lines: Mapping[str, tuple[Sequence[Any], Sequence[float]]]
) -> Figure:
    from plotly import graph_objects as go

    names = labels(list(lines))
    traces = [go.Scatter(x=x, y=y, name=n) for n, (x, y) in zip(names, lines.values(), strict=True)]
    figure = go.Figure(traces).update_traces(mode="lines")
    if len(traces) == 1:
        figure.update_traces(line_color=TOWARDS)
    figure.update_xaxes(title_text=label(across)).update_yaxes(title_text=label(up, 60))
    return styled(figure, title)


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
        output_axis(finding, watched),
        shown,
        "As it is",
    )


def output_axis(finding: Finding, watched: str | None = None) -> str:
    if finding.quantity:
        return f"Predicted {finding.quantity.axis}"
    return f"{capital(str(finding.unit))} of {watched or finding.predicted}"


def decision(finding: Finding) -> "Figure | None":
    """The output for each of the likeliest classes."""
    if finding.unit == "label":
        return None
    if finding.quantity and finding.value is not None:
        own = capital(figures.subject(finding))
        values = {own: finding.value, "Typical prediction": finding.quantity.typical}
        if finding.edits and finding.original and finding.original.value is not None:
            values["As things stand"] = finding.original.value
        return outputs(
            finding, "The model's prediction", capital(finding.quantity.axis), values, own
        )
    likeliest = sorted(finding.outputs.items(), key=lambda each: -each[1])[:MOST_BARS]
    title = f"The model's output for {figures.subject(finding)}"
    return outputs(finding, title, capital(str(finding.unit)), dict(likeliest), finding.predicted)


def outputs(
    finding: Finding, title: str, axis: str, values: dict[str, float], marked: str | None
) -> Figure:
    show = finding.quantity.show if finding.quantity else partial(figures.output, finding)
    texts = [label(show(value)) for value in values.values()]
    colours = [TOWARDS if marked in (name, None) else NEUTRAL for name in values]
    figure = bars(title, axis, list(values), list(values.values()), texts, colours)
    if finding.unit not in ("score", "value"):
        figure.update_xaxes(range=[0, 1], tickformat=".0%")
    return figure


def styled(figure: Figure, title: str) -> Figure:
    return figure.update_layout(title_text=label(title))


def label(text: str, most: int = _LONGEST) -> str:
    """Plotly reads some HTML in any text, links included."""
    return html.escape(shorten(text, most), quote=False)


def labels(names: Sequence[str]) -> list[str]:
    """As `label`, but a long name keeps the part in which it differs from the others."""

    def cut(name: str) -> str:
        shared = (_shared_start(name, other) for other in names if other != name)
        differs_at = max(shared, default=0)
        if len(name) <= _LONGEST or differs_at < _LONGEST - _HEAD:
            return shorten(name, _LONGEST)
        room = _LONGEST - _HEAD - 1
        return f"{name[:_HEAD]}…{shorten(name[min(differs_at - 8, len(name) - room) :], room)}"

    short = [cut(name) for name in names]
    are_distinct = len(set(short)) == len(set(names))
    return [html.escape(name, quote=False) for name in (short if are_distinct else names)]


def _shared_start(name: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(name, other, strict=False)) if a != b)
    return next(differences, min(len(name), len(other)))


def named(*names: str | None) -> str:
    """A bar's name, from those of its group, class or value that it has."""
    return ", ".join(name for name in names if name is not None)
