"""Questions about one input at a time."""

from typing import Any

from mea.agents.narrative import Brief, narrate, retell
from mea.errors import MeaError
from mea.explainers import what_if
from mea.explainers.counterfactuals import flip_search
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.explainers.search.columns import with_something_to_find
from mea.explainers.search.concepts import ConceptSearch
from mea.inputs.case import Case
from mea.inputs.concepts.case import Concepts, require_concepts
from mea.inputs.tabular.case import Row
from mea.operations.job import Job
from mea.results import Finding


def explain(job: Job) -> list[Finding]:
    return [reasons(job, case, job.operation, job.request.top) for case in job.cases()]


def reasons(job: Job, case: Case, kind: str, most: int | None = None) -> Finding:
    if KINDS[kind].seeks_effect and case.input_kind == "table":
        with case.budget.up_to(0.2):
            case = with_something_to_find(case)
    if most and (most > case.most_parts or case.input_kind == "image"):
        case.notes.append("A checked answer names no more than a quarter of the input.")
    elif most:
        case.most_parts = max(1, most)
    return job.pipeline.find(search_for(job.aimed(case), KINDS[kind]))


def predict(job: Job) -> list[Finding]:
    return [case.finding("predict") for case in job.cases()]


def flip(job: Job) -> list[Finding]:
    findings = []
    for case in job.cases():
        if case.frozen.all():
            raise MeaError("Every column is frozen, so there is nothing that could be changed.")
        findings.append(job.pipeline.find(flip_search(job.aimed(case))))
    return findings


def concept(job: Job) -> list[Finding]:
    require_concepts(job.dataset)
    return [job.pipeline.find(ConceptSearch(Concepts(case))) for case in job.cases()]


def narrative(job: Job) -> list[Finding]:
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


def mask_effect(job: Job) -> list[Finding]:
    named = ((case, what_if.named_parts(case, job.request)) for case in job.cases())
    return _owning_up(job, [what_if.mask_effect(*each) for each in named])


def change_effect(job: Job) -> list[Finding]:
    pairs = ((case, what_if.altered(case, job.request)) for case in job.originals())
    return _owning_up(job, [what_if.change_effect(*pair) for pair in pairs])


def _owning_up(job: Job, findings: list[Finding]) -> list[Finding]:
    for finding in () if what_if.is_named(job.request) else findings:
        finding.notes.append("No part was named, so this is about the one that matters most.")
    return findings
