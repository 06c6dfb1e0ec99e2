"""From a row, or from a checked finding, to a finding that holds its story."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mea.agents.narrative.brief import Brief, clamped
from mea.agents.narrative.evaluator import CARRIED, RULES
from mea.agents.narrative.facts import HIGHER, Facts, Feature, distinct, features_of
from mea.agents.narrative.loop import Loop
from mea.backbones.protocol import Backbone
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.principal import principal
from mea.explainers.shap_table import shap_table, side_of
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.naming import Naming, tidy
from mea.results import Finding, Principal
from mea.words import count, phrase


def narrate(
    row: Row, backbone: Backbone | None, brief: Brief, extractors: Sequence[Backbone] = ()
) -> Finding:
    """The story of one row's decision. `extractors` vote beside the rule-based extractor."""
    progress, limits = row.budget.progress, row.budget.limits
    if backbone:
        backbone.prepare()
    with progress.step("SHAP table") as step:
        reasons = principal(row) if brief.principal else None
        # Against all rows, a principal reason could seem to count the other way.
        if reasons and not reasons.side:
            others = row.table.against(row.target.of_classes().decided, row.budget)
            row = row.compared_with(others) if others else row
        found = reasons if reasons and reasons.check.verdict != "not found" else None
        table = shap_table(row, found)
        features = _marked(features_of(table.rows, row.table.descriptions), found, row)
        side = side_of(row)
        top = [part for part in table.order[: brief.features] if side * table.values[part] > 0]
        claim = (
            check(row, KINDS["most_responsible"], tuple(top[: row.claims.most])) if top else None
        )
        step.output = f"{count(len(row.parts), 'column')}, adding up to the model's output."
    finding = row.finding("narrative", table=table.rows, principal=reasons, **dict(claim or ()))
    facts = replace(
        _facts(finding, features, brief),
        others_only=row.background.others_only,
        compared_with=finding.rival if len(finding.outputs) == 2 else None,
        account=reasons.check.verdict if reasons else None,
        favourable=reasons.favourable if reasons else None,
        row=_row(finding),
    )
    labels = {feature.name: feature.label for feature in features}
    for part in finding.parts:  # The test of a story calls things what the story does.
        part.label = labels[part.feature or ""]
    finding = _told(finding, Loop(facts, backbone, brief, progress, limits, extractors))
    assert finding.story is not None
    finding.story.baseline, finding.story.method = table.baseline, table.method
    finding.notes += clamped(facts)
    return finding


def retell(
    case: Case, subject: str, finding: Finding, backbone: Backbone | None, brief: Brief
) -> Finding:
    """The story of the checked `most_responsible` finding on a "text" or a "picture"."""
    found = finding.check is not None and finding.check.verdict != "not found"
    parts = sorted(finding.parts if found else [], key=lambda part: -abs(part.effect or 0))
    features: dict[str, Feature] = {}
    for part in parts:  # A word that was named twice is told once.
        name = tidy(phrase(part.text) if part.text else part.label)
        naming = Naming(name if part.text else name.removeprefix("the "))
        features.setdefault(
            name.casefold(),
            Feature(name, side_of(case) * (part.effect or 0), naming, has_value=False),
        )
    rows = [
        {"feature": each.name, "shap_value": each.shap, "value": None, "average": None}
        for each in features.values()
    ]
    facts = replace(
        _facts(finding, distinct(list(features.values())), brief),
        additive=False,
        noun=case.noun,
        subject=subject,
        spelt_out=any(part.text for part in parts),
    )
    finding = finding.model_copy(update={"kind": "narrative", "table": rows, "sentence": None})
    return _told(finding, Loop(facts, backbone, brief, case.budget.progress, case.budget.limits))


def as_told(finding: Finding) -> dict[str, Any]:
    """The settings under which a story comes back whole if, and only if, it still passes."""
    story = finding.story
    assert story is not None
    settings = {
        "draft": story.text,
        "principal": finding.principal is not None,
        "was_read": not {RULES, CARRIED} & {*story.report.readers},
    }
    return settings | {"features": story.features} if story.features else settings


def _marked(features: Sequence[Feature], reasons: Principal | None, row: Row) -> list[Feature]:
    """With which are principal reasons, and which were assumed."""
    assumed = {part.feature for part in row.parts if part.assumed}
    directions = {part.feature: part.direction for part in reasons.parts} if reasons else {}
    marked = []
    for feature in features:
        way = directions.get(feature.name) if feature.sign == side_of(row) else None
        marked.append(
            replace(
                feature,
                is_reason=feature.name in directions,
                way=way if way in ("low", "high") else None,
                assumed=feature.name in assumed,
            )
        )
    return marked


def _facts(finding: Finding, features: Sequence[Feature], brief: Brief) -> Facts:
    if quantity := finding.quantity:
        return Facts(
            features, brief.features, HIGHER, output=finding.value, unit="value", quantity=quantity
        )
    decided, unit, cut_off = finding.predicted, finding.unit or "probability", None
    assert decided is not None
    if finding.threshold and finding.threshold[0] == decided:
        cut_off = finding.threshold[1]
    elif finding.threshold and unit == "probability":
        cut_off = 1 - finding.threshold[1]
    others = [name for name in finding.outputs if name != decided]
    output = finding.outputs[decided]
    facts = Facts(features, brief.features, decided, others, decided, output, unit, cut_off)
    if finding.threshold and finding.threshold[0] != decided and unit == "probability":
        return replace(facts, cut_off_class=finding.threshold[0])
    return facts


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
