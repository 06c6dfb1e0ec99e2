"""Wording a finding about several rows."""

from mea.rendering import claims, decisions, figures, inputs
from mea.rendering.claims import check_of, verdict
from mea.rendering.figures import class_name
from mea.request import Request
from mea.results import Finding
from mea.words import capital, escape


def contrast(finding: Finding, request: Request) -> list[str]:
    one, other = finding.members
    if finding.quantity:
        return _of_values(finding)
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
    after = [figures.output(each, check_of(each).after) for each in (one, other)]
    return [
        f"{opening} What sets them apart for the model is mainly {inputs.names(parts)}.",
        f"{verdict(check)} The {figures.measure(one)} is {gap}. Swapping {inputs.these(one)} "
        f"between the rows closes **{check.score:.0%}** of that gap: it becomes {after[0]} for "
        f"{_row(one)}, and for {_row(other)} the {figures.measure(other)} becomes {after[1]}.",
        _differences(one, other),
    ]


def _of_values(finding: Finding) -> list[str]:
    (one, other), check = finding.members, check_of(finding)
    opening = decisions.compared(one)
    if not inputs.terms(finding).has_columns:
        return [f"{opening}.", *(each_alone(finding) if decisions.side_of(one) else ())]
    if check.verdict == "not found":
        why = "No small set of columns accounts for any real difference between them."
        return [f"{opening}. {why}"]
    after = [figures.output(each, check_of(each).after) for each in (one, other)]
    how = "mainly" if check.score > 0.5 else "in part"
    return [
        f"{opening}. What sets them apart for the model is {how} "
        f"{inputs.names(claims.leading(one) or one.parts)}.",
        f"{verdict(check)} Swapping {inputs.these(one)} between the rows closes "
        f"**{check.score:.0%}** of that gap: the prediction becomes {after[0]} for {_row(one)}, "
        f"and {after[1]} for {_row(other)}.",
        _differences(one, other),
    ]


def _differences(one: Finding, other: Finding) -> str:
    rows = [[escape(str(text)) for text in (p.label, p.value, p.typical)] for p in one.parts[:12]]
    return figures.table(["Column", *(capital(_row(each)) for each in (one, other))], rows)


def each_alone(finding: Finding) -> list[str]:
    paragraphs = []
    for each in finding.members:
        opening = f"It chooses {class_name(each.predicted)} for {_row(each)}"
        if each.quantity:
            opening = f"It is {decisions.side_of(each)}er for {_row(each)}"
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
