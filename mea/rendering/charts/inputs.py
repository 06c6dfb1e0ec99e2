"""Charts of a finding about one input."""

from plotly import graph_objects as go

from mea.rendering import figures, inputs
from mea.rendering.charts.drawing import AGAINST, MOST_BARS, NEUTRAL, TOWARDS, bars
from mea.results import Finding
from mea.words import cell, shorten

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
    if finding.kind == "narrative":
        return _shap_table(finding) if finding.table else None
    if finding.kind in _ABOUT_PARTS and finding.check and finding.check.verdict != "not found":
        return _effects(finding) if len(finding.parts) > 1 else _masks(finding)
    return None


def _effects(finding: Finding) -> go.Figure:
    assert finding.check is not None
    parts = [part for part in finding.parts if part.effect is not None][:MOST_BARS]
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
    names = sorted(finding.outputs, key=finding.outputs.__getitem__, reverse=True)[:MOST_BARS]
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


def _shap_table(finding: Finding) -> go.Figure:
    lines, is_shap = finding.table[:MOST_BARS], finding.input_kind == "table"
    scale = finding.model_copy(update={"effect_unit": finding.unit}) if is_shap else finding
    factor, unit = figures.effect_scale(scale)
    effects = [line["shap_value"] for line in lines]
    return bars(
        f"For and against {finding.predicted}, for {figures.subject(finding)}",
        f"{'SHAP value' if is_shap else 'Effect of hiding it'}, in {unit}",
        [shorten(line["feature"], 30) + f" = {cell(line['value'])}" * is_shap for line in lines],
        [factor * effect for effect in effects],
        [TOWARDS if effect >= 0 else AGAINST for effect in effects],
        [figures.effect(scale, effect, "+") for effect in effects],
    )
