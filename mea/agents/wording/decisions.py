"""Wording what the model decided, and the caveats that go with any finding."""

from mea.agents.wording import figures
from mea.agents.wording.figures import class_name
from mea.results import Finding
from mea.words import escape, listing

_CLOSE = 0.05  # a lead in probability
_MOST_RIVALS = 3


def decision(finding: Finding) -> str:
    """Without its full stop, so that reasons can follow."""
    subject = escape(figures.subject(finding))
    return f"The model's decision for {subject} is **{class_name(finding.predicted)}**"


def prediction(finding: Finding) -> str:
    assert finding.predicted is not None
    if finding.unit == "label":
        return f"{decision(finding)}."
    own = figures.output(finding, finding.outputs[finding.predicted])
    text = f"{decision(finding)}, with a {finding.unit} of {own}."
    others = [name for name in finding.outputs if name != finding.predicted]
    if len(others) > 1:
        others = sorted(others, key=finding.outputs.__getitem__, reverse=True)[:_MOST_RIVALS]
        shown = [f"{class_name(n)} ({figures.output(finding, finding.outputs[n])})" for n in others]
        text += f" Next come {listing(shown)}."
    return text


def caveats(finding: Finding) -> list[str]:
    notes = []
    if finding.threshold:
        name, cut_off = finding.threshold
        notes.append(
            f"The model decides {class_name(name)} once its {finding.unit} reaches "
            f"{figures.output(finding, cut_off)}. Here it is "
            f"{figures.output(finding, finding.outputs[name])}."
        )
    elif finding.unit == "probability" and finding.predicted and finding.rival:
        rival = finding.outputs[finding.rival]
        if finding.outputs[finding.predicted] - rival < _CLOSE:
            notes.append(
                f"This is a close call: {class_name(finding.rival)} has "
                f"{figures.output(finding, rival)}."
            )
    if finding.rough:
        notes.append(
            "This is a rough estimate: the budget of model calls or of time cut the work short."
        )
    return notes + [escape(note) for note in (*finding.notes, finding.fallback) if note]
