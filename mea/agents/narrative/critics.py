"""The Faithful Critic, which says how to put faults right, and the Coherence Agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mea.agents.narrative.facts import Facts
from mea.agents.narrative.narrator import Narrator
from mea.agents.narrative.speaker import Speaker
from mea.agents.prompts import quoted
from mea.backbones.protocol import form, prose
from mea.story import Report

_MOST_EDITS = 3


def bare_feedback(report: Report) -> str:
    """The Evaluator's own: where the faults are, but not what is true."""
    faults = [*report.faults, *report.doubts]
    where = (
        f"{quoted(each.feature) if each.feature else 'the story'}: {each.kind}" for each in faults
    )
    return "\n".join(f"- Fault in {place}." for place in dict.fromkeys(where))


def rule_feedback(report: Report) -> str:
    return "\n".join(
        f"- {f'Change {quoted(each.words, 200)}. ' if each.words else ''}{each.advice}"
        for each in [*report.faults, *report.doubts]
    )


def condensed_feedback(report: Report, facts: Facts, speaker: Speaker) -> str:
    """The rules' feedback in a language model's words, unless those drop a feature."""
    full = rule_feedback(report)
    short = speaker.ask("critic.txt", form(advice=prose(max(200, len(full)))), faults=full)[
        "advice"
    ]
    faulty = {each.feature for each in [*report.faults, *report.doubts]}
    labels = [feature.label for feature in facts.features if feature.name in faulty]
    complete = short.strip() and all(label.casefold() in short.casefold() for label in labels)
    return short if complete else full


@dataclass(frozen=True)
class Edit:
    action: Literal["change", "insert", "delete", "reorder"]
    words: str
    other: str
    """What `words` are changed to, inserted before, or moved after."""

    def __str__(self) -> str:
        link = {"change": "to", "insert": "before", "reorder": "after"}.get(self.action)
        end = f" {link} {quoted(self.other, 300)}" if link else ""
        return f"- For flow, {self.action} {quoted(self.words, 300)}{end}."

    def apply(self, text: str) -> str:
        """`text` is unchanged if it lacks the words that the edit speaks of."""
        words, other = self.words.strip(), self.other.strip()
        without = text.replace(words, "", 1)
        if not words or (self.action != "insert" and words not in text):
            return text
        if self.action == "change":
            edited = text.replace(words, other, 1)
        elif self.action == "delete":
            edited = without
        elif self.action == "insert":
            edited = text.replace(other, f"{words} {other}", 1) if other else text
        else:
            edited = (
                without.replace(other, f"{other} {words}", 1)
                if other and other in without
                else text
            )
        return " ".join(edited.split())


def suggest_edits(text: str, narrator: Narrator, speaker: Speaker) -> Sequence[Edit]:
    if not speaker.backbone.writes:
        return _reword(text, narrator, speaker)
    edit = form(
        action={"type": "string", "enum": ["change", "insert", "delete", "reorder"]},
        words=prose(160),
        other=prose(160),
    )
    schema = form(edits={"type": "array", "items": edit, "maxItems": _MOST_EDITS})
    reply = speaker.ask("coherence.txt", schema, story=quoted(text, len(text)))
    return [Edit(**each) for each in reply["edits"]]


def _reword(text: str, narrator: Narrator, speaker: Speaker) -> list[Edit]:
    """A small model points at one sentence, and chooses another true wording for it."""
    places = narrator.wordings_in(text)
    numbers = [str(number) for number in range(1, len(places) + 1)]
    story = "\n".join(
        f"{n}. {quoted(each, 300)}" for n, (each, _) in zip(numbers, places, strict=True)
    )
    schema = form(sentence={"type": "string", "enum": ["none", *numbers]})
    if (
        not places
        or (number := speaker.ask("awkward.txt", schema, story=story)["sentence"]) == "none"
    ):
        return []
    *before, (old, wordings) = places[: int(number)]
    others = [each for each in wordings if each != old]
    if not others:
        return []
    return [Edit("change", old, narrator.choose(speaker, [each for each, _ in before], others))]
