"""Wording a finding about several rows."""

from mea.rendering import claims, decisions, figures, inputs
from mea.rendering.claims import check_of, verdict
from mea.rendering.figures import class_name
from mea.request import Request
from mea.results import Finding
from mea.words import capital, escape, sentences, shorten


def contrast(finding: Finding, request: Request) -> list[str]:
    one, other = finding.members
    if finding.quantity:
        return _of_values(finding)
    opening = f"The model classes {decided(one)}, and {decided(other)}."
    if one.predicted == other.predicted and one.truth == other.truth:
        opening = f"The model classes both {_row(one)} and {decided(other)}."
    if not inputs.terms(finding).has_columns:
        return [sentences(opening, _outputs(one, other)), *each_alone(finding)]
    check, name = check_of(finding), str(one.predicted)
    measure, (before, theirs) = figures.told(
        one, name, one.outputs[name], other.outputs.get(name, 0)
    )
    gap = f"The {measure} is {before} against {theirs}."
    if check.verdict == "not found":
        why = "No small set of columns accounts for any real difference between them."
        return [f"{opening} {why}", f"{verdict(check)} {gap}"]
    _, (ours,) = figures.told(one, name, check_of(one).after)
    after = check_of(other).after  # which is of the other row's own decision
    if other.predicted != name and other.unit == "probability" and len(other.outputs) == 2:
        other_measure, (theirs,) = figures.told(other, name, 1 - after)
    else:
        other_measure, (theirs,) = figures.told(other, other.predicted, after)
    second = f"{theirs} for {_row(other)}"
    if other_measure != measure:
        second = f"for {_row(other)} the {other_measure} becomes {theirs}"
    parts = claims.leading(one) or one.parts
    return [
        f"{opening} What sets them apart for the model is mainly {inputs.names(parts)}.",
        f"{verdict(check)} {gap} Swapping {_swapped(one)} between the rows closes "
        f"**{check.score:.0%}** of that gap: it becomes {ours} for {_row(one)}, and {second}.",
        _differences(one, other),
    ]


def _swapped(finding: Finding) -> str:
    """The lead names only the strongest of them."""
    return "that column" if len(finding.parts) == 1 else f"the {len(finding.parts)} columns below"


def _outputs(one: Finding, other: Finding) -> str | None:
    name = str(one.predicted)
    if one.unit == "label" or name not in other.outputs:
        return None
    first, second = (figures.output(each, each.outputs[name]) for each in (one, other))
    return f"The {figures.measure(one)} is {first} for the first, and {second} for the second."


def _of_values(finding: Finding) -> list[str]:
    (one, other), check = finding.members, check_of(finding)
    opening = decisions.compared(one)
    if one.row_id is None:
        opening = opening.replace(figures.subject(one), _row(one), 1)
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
        f"{verdict(check)} Swapping {_swapped(one)} between the rows closes "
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
    if finding.row_id is None and finding.texts:  # Both would be "this text".
        return f"“{escape(shorten(' / '.join(each.text for each in finding.texts), 60))}”"
    return escape(figures.subject(finding))
