"""From a row, or from a checked finding, to a finding that holds its story."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mea.agents.narrative.brief import Brief, clamped
from mea.agents.narrative.facts import Facts, Feature, distinct, features_of
from mea.agents.narrative.loop import Loop
from mea.agents.narrative.naming import Naming, tidy
from mea.backbones.protocol import Backbone
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.shap_table import shap_table
from mea.inputs.tabular.case import Row
from mea.limits import Limits
from mea.progress import Progress
from mea.results import Finding
from mea.words import count, phrase


def narrate(
    row: Row, backbone: Backbone | None, brief: Brief, extractors: Sequence[Backbone] = ()
) -> Finding:
    """The story of one row's decision. `extractors` vote beside the rule-based extractor."""
    progress, limits = row.budget.progress, row.budget.limits
    if backbone:
        backbone.prepare()
    with progress.step("SHAP table") as step:
        table = shap_table(row)
        top = [part for part in table.order[: brief.features] if table.values[part] > 0]
        claim = (
            check(row, KINDS["most_responsible"], tuple(top[: row.claims.most])) if top else None
        )
        step.output = f"{count(len(row.parts), 'column')}, adding up to the model's output."
    finding = row.finding("narrative", table=table.rows, **dict(claim or ()))
    facts = replace(
        _facts(finding, features_of(table.rows, row.table.descriptions), brief),
        others_only=row.background.others_only,
        row=_row(finding),
    )
    labels = {feature.name: feature.label for feature in facts.features}
    for part in finding.parts:  # The test of a story calls things what the story does.
        part.label = labels[part.feature or ""]
    finding = _told(finding, Loop(facts, backbone, brief, progress, limits, extractors))
    assert finding.story is not None
    finding.story.baseline, finding.story.method = table.baseline, table.method
    finding.notes += clamped(facts)
    return finding


def retell(
    finding: Finding, backbone: Backbone | None, brief: Brief, progress: Progress, limits: Limits
) -> Finding:
    """The story of a text's or a picture's checked `most_responsible` finding."""
    found = finding.check is not None and finding.check.verdict != "not found"
    parts = sorted(finding.parts if found else [], key=lambda part: -abs(part.effect or 0))
    features: dict[str, Feature] = {}
    for part in parts:  # A word that was named twice is told once.
        name = tidy(phrase(part.text) if part.text else part.label)
        naming = Naming(name if part.text else name.removeprefix("the "))
        features.setdefault(
            name.casefold(), Feature(name, part.effect or 0, naming, has_value=False)
        )
    rows = [
        {"feature": each.name, "shap_value": each.shap, "value": None, "average": None}
        for each in features.values()
    ]
    is_picture = finding.input_kind == "image"
    facts = replace(
        _facts(finding, distinct(list(features.values())), brief),
        additive=False,
        noun="area" if is_picture else "word",
        spelt_out=not is_picture,
    )
    finding = finding.model_copy(update={"kind": "narrative", "table": rows, "sentence": None})
    return _told(finding, Loop(facts, backbone, brief, progress, limits))


def _facts(finding: Finding, features: Sequence[Feature], brief: Brief) -> Facts:
    decided, unit, cut_off = finding.predicted, finding.unit or "probability", None
    assert decided is not None
    if finding.threshold and finding.threshold[0] == decided:
        cut_off = finding.threshold[1]
    elif finding.threshold and unit == "probability":
        cut_off = 1 - finding.threshold[1]
    others = [name for name in finding.outputs if name != decided]
    output = finding.outputs[decided]
    return Facts(features, brief.features, decided, others, decided, output, unit, cut_off)


def _row(finding: Finding) -> str:
    """An edited row is no longer that row, and an id that is not plain could pass for a claim."""
    name = "" if finding.row_id is None or finding.edits else str(finding.row_id)
    return name if re.fullmatch(r"[A-Za-z]{0,4}[-_]?\d{1,12}", name) else ""


def _told(finding: Finding, loop: Loop) -> Finding:
    story = loop.run()
    notes = [note for attempt in story.rounds for note in attempt.report.notes]
    return finding.model_copy(
        update={
            "story": story,
            "fallback": loop.fallback or finding.fallback,
            "notes": list(dict.fromkeys([*finding.notes, *notes])),
        }
    )
