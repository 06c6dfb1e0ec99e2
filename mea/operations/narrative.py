"""The story of one decision. docs/narratives.md describes how it is written and checked."""

from typing import Any

from mea.agents.narrative import Brief, narrate, retell, word_story
from mea.inputs.tabular.case import Row
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.operations.most_responsible import reasons
from mea.rendering import charts, figures, inputs
from mea.request import Choice, Request
from mea.results import Finding
from mea.words import cell, shorten


def run(job: Job) -> list[Finding]:
    request, backbone, settings = job.request, job.pipeline.backbone, dict(job.story)
    readers = settings.pop("readers", ())
    told: dict[str, Any] = {
        "features": request.top,
        "reader": request.reader,
        "length": request.length,
    }
    brief = Brief(**{name: value for name, value in told.items() if value} | settings)
    findings = []
    for case in job.cases():
        if isinstance(case, Row):
            findings.append(narrate(case, backbone, brief, readers))
        else:
            why = reasons(job, case, "most_responsible")
            findings.append(retell(why, backbone, brief, job.progress, job.dataset.limits))
    return findings


def chart(finding: Finding) -> "charts.Figure | None":
    if not (lines := finding.table[: charts.MOST_BARS]):
        return None
    names, measure = [shorten(line["feature"], 30) for line in lines], "Effect of hiding it"
    if inputs.terms(finding).has_columns:
        finding, measure = finding.model_copy(update={"effect_unit": finding.unit}), "SHAP value"
        names = [f"{name} = {cell(line['value'])}" for name, line in zip(names, lines, strict=True)]
    (factor, unit), effects = figures.effect_scale(finding), [line["shap_value"] for line in lines]
    return charts.bars(
        f"For and against {finding.predicted}, for {figures.subject(finding)}",
        f"{measure}, in {unit}",
        names,
        [factor * effect for effect in effects],
        [figures.effect(finding, effect, "+") for effect in effects],
        [charts.TOWARDS if effect >= 0 else charts.AGAINST for effect in effects],
    )


def follow_ups(finding: Finding, request: Request) -> list[Choice]:
    rows = [] if finding.row_id is None else [finding.row_id]
    same = request.model_copy(update={"operations": ["narrative"], "row_ids": rows})
    others = {"Shorter": {"length": "short"}, "Write it for the customer": {"reader": "customer"}}
    asked = {label: same.model_copy(update=update) for label, update in others.items()}
    return [Choice(label=label, request=each) for label, each in asked.items() if each != same]


OPERATION = Operation(
    name="narrative",
    meaning="the story of the decision",
    examples=[
        Example("Tell me the story of row {row}"),
        Example("Write a short story of the decision for row {row}", length="short"),
        Example("Tell the story of row {row} for the customer", reader="customer"),
        Example("Write up row {row} in detail for an analyst", reader="analyst", length="long"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"top", "reader", "length"},
            run=run,
            word=lambda finding, request: [word_story(finding)],
            chart=chart,
            has_premise=True,
            offer="Tell me the story of {subject}",
            follow_ups=follow_ups,
        )
    ],
    prominence=65,
    in_batch=True,
)
