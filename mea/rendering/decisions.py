"""Wording what the model decided, and the caveats that go with any finding."""

from mea.rendering import figures, inputs
from mea.rendering.figures import class_name
from mea.results import Finding
from mea.words import escape, listing, percent

_CLOSE = 0.05  # a lead in probability
_MOST_RIVALS = 3


def supposing(finding: Finding) -> str:
    """The what-if that the rest of an answer is about."""
    if finding.original and not finding.edits:
        return "That is how it is already, so nothing changes. "
    return f"Suppose that we {inputs.edits(finding.edits)}. " if finding.edits else ""


def decision(finding: Finding) -> str:
    """Without its full stop, so that reasons can follow."""
    subject, verb = escape(figures.subject(finding)), "is then" if finding.edits else "is"
    if (share := finding.figures.get("share")) is not None:
        subject = f"{'all' if share == 1 else percent(share)} of {subject}"
    return f"The model's decision for {subject} {verb} **{class_name(finding.predicted)}**"


def prediction(finding: Finding) -> list[str]:
    predicted, was = str(finding.predicted), finding.original
    text = f"{decision(finding)}."
    if finding.unit != "label":
        own = figures.output(finding, finding.outputs[predicted])
        text = f"{decision(finding)}, with a {finding.unit} of {own}."
    if was and finding.edits:
        figure = f" ({figures.output(finding, was.outputs[was.predicted])})"
        also = "also " * (was.predicted == predicted)
        text += f" As things stand it is {also}{class_name(was.predicted)}"
        text += f"{figure * (finding.unit != 'label')}."
    others = [name for name in finding.outputs if name != predicted]
    if len(others) > 1 and finding.unit != "label":
        others = sorted(others, key=finding.outputs.__getitem__, reverse=True)[:_MOST_RIVALS]
        shown = [f"{class_name(n)} ({figures.output(finding, finding.outputs[n])})" for n in others]
        text += f" The next likeliest are {listing(shown)}."
    return [text, inputs.quotation(finding, [])]


def caveats(finding: Finding) -> list[str]:
    notes, is_one = [], not finding.members and finding.rows is None
    if finding.threshold and is_one:
        name, cut_off = finding.threshold
        is_told = finding.kind == "flip" or (name == finding.predicted and finding.truth is None)
        notes.append(
            f"The model decides {class_name(name)} once its {finding.unit} reaches "
            f"{figures.output(finding, cut_off)}."
            + f" Here it is {figures.output(finding, finding.outputs[name])}."
            * (not is_told)
        )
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
    return notes + [escape(note) for note in (*finding.notes, finding.fallback) if note]
