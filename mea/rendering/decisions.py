"""Wording what the model decided, and the caveats that go with any finding."""

from collections.abc import Sequence

from mea.rendering import figures, inputs
from mea.rendering.figures import class_name
from mea.request import HIGH, LOW, Request
from mea.results import Finding
from mea.words import count, escape, first_few, listing, sentences

_CLOSE = 0.05  # a lead in probability
_MOST_RIVALS = 3
_MOST_ASSUMED = 40


def supposing(finding: Finding) -> str:
    """The what-if that the rest of an answer is about."""
    if finding.supposed:
        return f"Suppose that {escape(finding.supposed)}. "
    if finding.original and not finding.edits:
        return "That is how it is already, so nothing changes. "
    return f"Suppose that we {inputs.edits(finding.edits)}. " if finding.edits else ""


def decision(finding: Finding) -> str:
    """Without its full stop, so that reasons can follow."""
    subject, verb = escape(figures.subject(finding)), "is then" if finding.edits else "is"
    if finding.value is not None:
        value = figures.output(finding, finding.value)
        mean = "mean " if (finding.rows or 0) > 1 else ""
        return f"The {mean}{figures.measure(finding)} for {subject} {verb} **{value}**"
    return f"The model's decision for {subject} {verb} **{class_name(finding.predicted)}**"


def compared(finding: Finding) -> str:
    """As `decision`. A regressor's prediction comes with the gap that its reasons account for."""
    return f"{decision(finding)}, {gap(finding)}" if finding.quantity else decision(finding)


def gap(finding: Finding) -> str:
    """Where a regressor's prediction is: "12 euros above the typical prediction of 80 euros"."""
    assert finding.value is not None and finding.reference is not None
    figure = figures.output(finding, finding.reference)
    named = f"the typical prediction of {figure}"
    if finding.reference_name:
        named = f"{escape(finding.reference_name)} ({figure})"
    return f"{distance(finding, finding.value, finding.reference)} {named}"


def side_of(finding: Finding) -> str | None:
    """Whether a regressor's prediction is high or low. None where it is near its reference."""
    quantity, value, reference = finding.quantity, finding.value, finding.reference
    if not quantity or value is None or reference is None:
        return None
    return (HIGH if value > reference else LOW) if quantity.are_apart(value, reference) else None


def correction(finding: Finding, request: Request) -> str:
    """A question that has the decision wrong must hear so first."""
    if finding.quantity:
        if finding.value is None or request.assumed in (None, side_of(finding)):
            return ""
        than = escape(finding.reference_name or "the typical one")
        way = {HIGH: "is higher than", LOW: "is lower than", None: "is close to"}[side_of(finding)]
        return f"In fact, the prediction for {escape(figures.subject(finding))} {way} {than}. "
    decided = {each.predicted for each in finding.members or [finding]}
    about = escape(figures.subject(finding))
    if finding.members:
        about = "any of these rows"
    elif finding.row_id is None and (finding.rows or 0) > 1:
        about = f"any of {about}"
    if request.assumed not in (None, *decided):
        return f"In fact, the model does not class {about} as {class_name(request.assumed)}. "
    if {request.against} == decided:
        about = about.replace("any of", "all of", 1)
        return f"In fact, the model does class {about} as {class_name(request.against)}. "
    return ""


def prediction(finding: Finding, request: Request) -> list[str]:
    text = _class_given(finding, request) if finding.value is None else _value_given(finding)
    if finding.assumed:
        rest = count(len(finding.assumed), "column")
        text += f" That is only a guess, since you gave no value for {rest}."
    return [text, inputs.quotation(finding, [])]


def distance(finding: Finding, value: float, other: float) -> str:
    """Where one of a regressor's values lies from another: "12 euros above"."""
    assert finding.quantity
    digits = finding.quantity.decimals
    if not (apart := round(value, digits) - round(other, digits)):  # as the reader would subtract
        return "level with"
    return f"{figures.amount(finding, abs(apart))} {'above' if apart > 0 else 'below'}"


def _value_given(finding: Finding) -> str:
    assert finding.quantity and finding.value is not None
    other, name = finding.quantity.typical, "the typical prediction of {}"
    if finding.edits and finding.original and finding.original.value is not None:
        other, name = finding.original.value, "the {} that it is as things stand"
    named = name.format(figures.output(finding, other))
    return f"{decision(finding)}, which is {distance(finding, finding.value, other)} {named}."


def _class_given(finding: Finding, request: Request) -> str:
    predicted, was = str(finding.predicted), finding.original
    has_figures = finding.unit != "label"
    text = f"{decision(finding)}."
    if has_figures and finding.threshold:
        own = figures.standing(finding, predicted, finding.outputs)
        text = f"{decision(finding)} ({own}{figures.cut_off(finding)})."
    elif has_figures:
        own = figures.output(finding, finding.outputs[predicted])
        text = f"{decision(finding)}, with a {finding.unit} of {own}."
    named = [name for name in (request.against, request.assumed) if name in finding.outputs]
    asked = named[0] if named and has_figures else None
    if asked:
        figure = figures.output(finding, finding.outputs[asked])
        lead = (
            f"For {escape(figures.subject(finding))}, the {figures.measure(finding, asked)} "
            f"{'is then' if finding.edits else 'is'} **{figure}**"
        )
        text = f"{lead}. {text}"
        if finding.threshold and finding.threshold[0] == asked:
            text = (
                f"{lead}{figures.cut_off(finding)}, so the model's decision is "
                f"**{class_name(predicted)}**."
            )
        if asked == predicted and not finding.threshold:
            text = f"{lead}, and the model's decision is **{class_name(predicted)}**."
    if was and finding.edits:
        watched = finding.threshold[0] if finding.threshold else was.predicted
        figure = figures.output(finding, was.outputs[watched])
        if watched != was.predicted:
            figure = f"{figures.measure(finding, watched)}: {figure}"
        figure = f" ({figure})" if has_figures else ""
        also = "also " if was.predicted == predicted else ""
        text += f" As things stand it is {also}{class_name(was.predicted)}{figure}"
        if asked and asked != watched and asked in was.outputs:
            text += f", and {class_name(asked)} has {figures.output(finding, was.outputs[asked])}"
        text += "."
    others = [name for name in finding.outputs if name != predicted]
    if len(others) > 1 and has_figures:
        others = sorted(others, key=finding.outputs.__getitem__, reverse=True)[:_MOST_RIVALS]
        shown = [f"{class_name(n)} ({figures.output(finding, finding.outputs[n])})" for n in others]
        text += f" The next likeliest are {listing(shown)}."
    return text


def caveats(finding: Finding, after: Sequence[str] = ()) -> str:
    """To follow the paragraphs in `after`, without giving again a cut-off that they give."""
    notes, is_one = [], not finding.members and finding.rows is None
    if finding.assumed:
        values = [f"{escape(part.label)} = {escape(str(part.value))}" for part in finding.assumed]
        notes.append(
            "Typical values were assumed for what you did not give: "
            f"{listing(first_few(values, _MOST_ASSUMED))}."
        )
    if finding.threshold and is_one:
        name, cut_off = finding.threshold
        is_told = finding.kind in ("flip", "predict") or (
            name == finding.predicted and finding.truth is None
        )
        rule = (
            f"The model decides {class_name(name)} once its {finding.unit} reaches "
            f"{figures.output(finding, cut_off)}."
        )
        here = None if is_told else f"Here it is {figures.output(finding, finding.outputs[name])}."
        if not any(figures.cut_off(finding) in paragraph for paragraph in after):
            notes.append(sentences(rule, here))
    elif finding.unit == "probability" and finding.predicted and finding.rival and is_one:
        rival = finding.outputs[finding.rival]
        if finding.outputs[finding.predicted] - rival < _CLOSE:
            notes.append(
                f"This is a close call: {class_name(finding.rival)} has "
                f"{figures.output(finding, rival)}."
            )
    if finding.sampled:
        notes.append(f"This comes from a random sample of {finding.sampled:,} of the rows.")
    if finding.rough:
        notes.append(
            "This is a rough estimate: the budget of model calls or of time cut the work short."
        )
    return sentences(*notes, *map(escape, finding.notes), escape(finding.fallback or ""))
