"""Wording a finding about several rows."""

from mea.rendering import claims, figures, inputs
from mea.rendering.claims import check_of, verdict
from mea.rendering.figures import class_name
from mea.request import Request
from mea.results import Finding
from mea.words import capital, escape


def contrast(finding: Finding, request: Request) -> list[str]:
    one, other = finding.members
    opening = f"The model classes {decided(one)}, and {decided(other)}."
    if one.predicted == other.predicted and one.truth == other.truth:
        opening = f"The model classes both {_row(one)} and {decided(other)}."
    if not inputs.terms(finding).has_columns:
        return [opening, *each_alone(finding)]
    check, name = check_of(finding), str(one.predicted)
    before, theirs = one.outputs[name], other.outputs.get(name, 0)
    gap = f"{figures.output(one, before)} against {figures.output(one, theirs)}"
    if check.verdict == "not found":
        why = "No small set of columns accounts for any real difference between them."
        return [f"{opening} {why}", f"{verdict(check)} The {figures.measure(one)} is {gap}."]
    parts = claims.leading(one) or one.parts
    rows = [[escape(str(text)) for text in (p.label, p.value, p.typical)] for p in one.parts[:12]]
    after = [figures.output(each, check_of(each).after) for each in (one, other)]
    return [
        f"{opening} What sets them apart for the model is mainly {inputs.names(parts)}.",
        f"{verdict(check)} The {figures.measure(one)} is {gap}. Swapping {inputs.these(one)} "
        f"between the rows closes **{check.score:.0%}** of that gap: it becomes {after[0]} for "
        f"{_row(one)}, and for {_row(other)} the {figures.measure(other)} becomes {after[1]}.",
        figures.table(["Column", *(capital(_row(each)) for each in (one, other))], rows),
    ]


def each_alone(finding: Finding) -> list[str]:
    paragraphs = []
    for each in finding.members:
        opening = f"It chooses {class_name(each.predicted)} for {_row(each)}"
        paragraphs += [claims.reasons(each, opening), *claims.evidence(each)]
    return paragraphs


def decided(finding: Finding) -> str:
    text = f"{_row(finding)} as **{class_name(finding.predicted)}**"
    if finding.truth is None:
        return text
    if finding.truth == finding.predicted:
        return f"{text} (rightly)"
    return f"{text} (in truth {class_name(finding.truth_name or finding.truth)})"


def _row(finding: Finding) -> str:
    return escape(figures.subject(finding))
