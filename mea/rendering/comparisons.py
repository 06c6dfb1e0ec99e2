"""Wording a finding about several rows."""

from mea.rendering import claims, figures, inputs
from mea.rendering.claims import check_of, verdict
from mea.rendering.figures import class_name
from mea.results import Finding
from mea.words import escape, listing


def contrast(finding: Finding) -> list[str]:
    one, other = finding.members
    opening = f"The model classes {_decided(one)}, and {_decided(other)}."
    if one.predicted == other.predicted and one.truth == other.truth:
        opening = f"The model classes both {_row(one)} and {_decided(other)}."
    if finding.input_kind != "table":
        return [opening, *_each(finding)]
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
        figures.table(
            ["Column", *(_row(each).replace("r", "R", 1) for each in (one, other))], rows
        ),
    ]


def shared_mistake(finding: Finding) -> list[str]:
    members, check = finding.members, check_of(finding)
    opening = f"The model classes {listing([*map(_decided, members)])}."
    if finding.input_kind == "image":
        return [opening, *_each(finding)]
    names = inputs.names(claims.leading(members[0]) or members[0].parts)
    lead = {
        "confirmed": f"In all of them it is misled by {inputs.names(members[0].parts)}.",
        "weak": f"Nothing misleads it clearly in all of them; the most shared is {names}.",
        "not found": f"They share nothing that misleads it. The best try was {names}.",
    }
    terms = inputs.terms(finding)
    masks = [mask for mask in terms.masks if mask == "paper" or check.after_second is not None]
    rows = [
        [
            escape(str(each.row_id)),
            *(figures.output(each, value) for value in _figures(each)[: len(masks) + 1]),
            check_of(each).verdict,
        ]
        for each in members
    ]
    header = ["Row", "Now", *(terms.masks[mask].capitalize() for mask in masks), "Verdict"]
    return [
        f"{opening} {lead[check.verdict]}",
        f"{verdict(check)} The true class's {finding.unit}, now and with "
        f"{inputs.names(members[0].parts)} {terms.hide}:",
        figures.table(header, rows),
        *map(inputs.quotation, members),
    ]


def _each(finding: Finding) -> list[str]:
    paragraphs = []
    for each in finding.members:
        opening = f"It chooses {class_name(each.predicted)} for {_row(each)}"
        paragraphs += [claims.reasons(each, opening), *claims.evidence(each)]
    return paragraphs


def _figures(finding: Finding) -> list[float]:
    check = check_of(finding)
    return [check.before, check.after, check.after_second or 0]


def _decided(finding: Finding) -> str:
    text = f"{_row(finding)} as **{class_name(finding.predicted)}**"
    if finding.truth is None:
        return text
    right = finding.truth == finding.predicted
    return f"{text} ({'rightly' if right else f'in truth {class_name(finding.truth)}'})"


def _row(finding: Finding) -> str:
    return escape(figures.subject(finding))
