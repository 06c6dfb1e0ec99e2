"""The Narrator: it writes freely round slots where the backbone can, and else picks wordings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mea.agents.narrative.extractor import true_sentences
from mea.agents.narrative.facts import Feature, Place
from mea.agents.narrative.sentences import Sentences
from mea.agents.narrative.speaker import Speaker
from mea.agents.prompts import quoted
from mea.backbones.protocol import form, prose
from mea.inputs.tabular.naming import tidy
from mea.words import capital, escape

_CHARACTERS_A_SENTENCE = 200
_SLOT = re.compile(r"(?P<start>^|[.!?] )?(?:\b(?:[Tt]he|[Yy]our) (?=\[name))?\[(?P<slot>[\w ]+)\]")
_READERS = {"customer": "the person whom it is about, as 'you'", "analyst": "an analyst"}
_OF_A_DECISION = {
    "answer": "decision of a classifier",
    "opening": "the decision, and with its probability or score if that has a slot",
    "ways": "pushed towards the decision or away from it",
}
_OF_A_VALUE = {
    "answer": "prediction of a regressor",
    "opening": "the prediction",
    "ways": "raised the prediction or lowered it",
}


@dataclass
class Narrator:
    sentences: Sentences
    choices: dict[str, int] = field(default_factory=dict)
    """Each sentence that a held backbone chose, and among how many."""

    def write(self, speaker: Speaker, last: str = "", feedback: str = "") -> str:
        """A whole narrative in the backbone's own words, or its revision of `last`."""
        facts, brief, slots = self.sentences.facts, self.sentences.brief, dict(self._slots())
        reply = speaker.ask(
            "narrator.txt",
            form(story=prose(_CHARACTERS_A_SENTENCE * (len(facts.top) + 2))),
            **_OF_A_VALUE if facts.quantity else _OF_A_DECISION,
            slots="\n".join(f"[{slot}] = {quoted(text, 200)}" for slot, text in slots.items()),
            factors="\n".join(self._factor(n, feature) for n, feature in enumerate(facts.top, 1)),
            reader=_READERS.get(brief.reader or "", "anyone"),
            length=brief.length or "medium",
            last=last and f"Your last version, with its slots filled: {quoted(last, len(last))}",
            feedback=feedback and f"Revise it as follows, and change nothing else:\n{feedback}",
        )

        def filled(found: re.Match[str]) -> str:
            if (text := slots.get(found["slot"])) is None:
                return found[0]
            return text if found["start"] is None else found["start"] + capital(text)

        return _SLOT.sub(filled, " ".join(reply["story"].split()))

    def mend(self, last: str, speaker: Speaker | None = None) -> tuple[str, list[str]]:
        """Keep the sentences of `last` that are true, and make the others from the facts.

        Returns the story and the sentences so made. A `speaker` chooses their wordings.
        """
        kept = self._own_in(last)
        for place, sentence in true_sentences(
            _without(last, [*kept.values()]), self.sentences.facts
        ):
            kept.setdefault(place, sentence)
        plan = self.sentences.plan(apart=bool(kept))
        story: list[str] = []
        made: list[str] = []
        told: set[Feature] = set()
        for number, (place, wordings) in enumerate(plan.items(), 1):
            if isinstance(place, tuple):
                if place[0] in told:
                    continue
                # A sentence that was kept may tell the next few features too.
                runs = (run for run in kept if isinstance(run, tuple) and run[0] is place[0])
                told.update(run := max(runs, key=len, default=place))
                place = run
            if place in kept:
                story.append(kept[place])
                continue
            sentence = wordings[0]
            if speaker:
                with speaker.progress.step(f"Sentence {number} of {len(plan)}") as step:
                    sentence = self.choose(speaker, story, wordings)
                    step.output = escape(sentence)
            story.append(sentence)
            made.append(sentence)
        return " ".join(story), made

    def vouches_for(self, text: str) -> bool:
        """Whether it is a whole story of our own sentences, and of others' that are each true."""
        return bool(self._own_in(text)) and self.mend(text) == (text, [])

    def wordings_in(self, text: str) -> list[tuple[str, list[str]]]:
        """Our own sentences in `text`, in order, each with all the wordings of its place."""
        found = {each: wordings for _, wordings in self._places() for each in wordings}
        own = sorted(self._own_in(text).values(), key=text.index)
        return [(sentence, found[sentence]) for sentence in own]

    def choose(self, speaker: Speaker, before: Sequence[str], wordings: Sequence[str]) -> str:
        """The next sentence, decoded under a grammar that allows only true ones."""
        # Left to itself, a small model copies the start of the sentence before.
        starts = {sentence.split()[0] for sentence in before[1:][-1:]}
        fresh = [each for each in wordings if each.split()[0] not in starts] or list(wordings)
        reply = speaker.ask(
            "sentence.txt",
            form(sentence={"type": "string", "enum": fresh}),
            last=quoted(before[-1], 300) if before else "nothing yet",
        )
        self.choices[reply["sentence"]] = len(fresh)
        return reply["sentence"]

    def _places(self) -> list[tuple[Place, list[str]]]:
        return [*self.sentences.plan().items(), *self.sentences.plan(apart=True).items()]

    def _own_in(self, text: str) -> dict[Place, str]:
        places = self._places() if text else []
        return {place: each for place, wordings in places for each in wordings if each in text}

    def _slots(self) -> Iterator[tuple[str, str]]:
        sentences = self.sentences
        if quantity := sentences.facts.quantity:
            yield "target", tidy(quantity.label)
            yield "typical prediction", quantity.show(quantity.typical)
        else:
            yield "decision", sentences.decision
        if sentences.output:
            yield "prediction" if quantity else sentences.facts.unit, sentences.output
        if sentences.facts.others_only:
            yield "others", sentences.others
        for number, feature in enumerate(sentences.facts.top, 1):
            slots = {
                "name": sentences.call(feature),
                "value": sentences.value(feature) if feature.has_value else None,
                "average": sentences.average(feature),
                "size": sentences.size(feature) if sentences.output else None,
            }
            yield from ((f"{slot} {number}", text) for slot, text in slots.items() if text)

    def _factor(self, number: int, feature: Feature) -> str:
        way = "towards" if feature.sign > 0 else "away from"
        role = ", and is a principal reason" if feature.is_reason else ""
        state = f" Its value is {feature.way} for this model." if feature.way else ""
        did = f"pushed the model {way} [decision]"
        if self.sentences.facts.quantity:
            did = f"{'raised' if feature.sign > 0 else 'lowered'} the prediction"
        return f"{number}. [name {number}] {did}{role}.{state}"


def _without(text: str, sentences: Sequence[str]) -> str:
    for sentence in sentences:
        text = text.replace(sentence, " ")
    return text
