"""The Narrator: it writes freely where the backbone can, and else with the facts held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mea.agents.narrative.evaluator import Evaluator
from mea.agents.narrative.extractor import Reading
from mea.agents.narrative.facts import Feature, is_number
from mea.agents.narrative.naming import tidy
from mea.agents.narrative.sentences import Sentences
from mea.agents.narrative.speaker import Speaker
from mea.agents.prompts import quoted
from mea.backbones.protocol import form, prose
from mea.words import escape

_CHARACTERS_A_SENTENCE = 200


@dataclass
class Narrator:
    sentences: Sentences
    rules: Evaluator
    wordings: list[list[str]] = field(init=False)
    choices: dict[str, int] = field(default_factory=dict)
    """Each sentence that a held backbone chose, and among how many."""

    def __post_init__(self) -> None:
        self.wordings = self.sentences.wordings()

    def write(self, speaker: Speaker, last: str = "", feedback: str = "") -> str:
        """A whole narrative in the backbone's own words, or its revision of `last`."""
        facts, brief = self.sentences.facts, self.sentences.brief
        reply = speaker.ask(
            "narrator.txt",
            form(story=prose(_CHARACTERS_A_SENTENCE * len(self.wordings))),
            opening=self.wordings[0][0],
            decided=f"“{tidy(facts.positive)}”",
            features="\n".join(self._row(n, feature) for n, feature in enumerate(facts.top, 1)),
            reader={"customer": "the customer", "analyst": "an analyst"}.get(
                brief.reader or "", "anyone"
            ),
            length=brief.length or "medium",
            last=last and f"Your last version: {quoted(last, len(last))}",
            feedback=feedback and f"Revise it as follows, and change nothing else:\n{feedback}",
        )
        return " ".join(reply["story"].split())

    def mend(self, last: str, speaker: Speaker | None) -> tuple[str, list[str]]:
        """Keep the sentences of `last` that pass, and make the others from the table.

        Returns the story and the sentences so made. A `speaker` chooses their wordings.
        """
        story = [wordings[0] for wordings in self.wordings]
        kept: set[int] = set()
        for slot, sentence in Reading(last, self.sentences.facts).outline.slots:
            slot %= len(story)
            if slot not in kept and self.passes([*story[:slot], sentence, *story[slot + 1 :]]):
                story[slot] = sentence
                kept.add(slot)
        made = [slot for slot in range(len(story)) if slot not in kept]
        if speaker is None:
            return " ".join(story), [story[slot] for slot in made]
        for slot in made:
            with speaker.progress.step(f"Sentence {slot + 1} of {len(story)}") as step:
                chosen = self.choose(speaker, story[:slot], self.wordings[slot])
                if self.passes([*story[:slot], chosen, *story[slot + 1 :]]):
                    story[slot] = chosen
                step.output = escape(story[slot])
        return " ".join(story), [story[slot] for slot in made]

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

    def passes(self, story: Sequence[str]) -> bool:
        return self.rules.check(" ".join(story)).verdict == "faithful"

    def _row(self, number: int, feature: Feature) -> str:
        facts, fields = self.sentences.facts, [f"{number}. {self.sentences.call(feature)}"]
        if feature.has_value:
            fields.append(f"value {feature.shown}")
        if feature.usual:
            fields.append(f"most common “{feature.usual}”")
        elif is_number(feature.average) and not feature.category:
            fields.append(f"average {feature.amount(feature.average)}")
        fields.append("raised it" if feature.shap > 0 else "lowered it")
        if facts.additive and facts.unit == "probability":
            fields[-1] += f" by {100 * abs(feature.shap):.1f} points"
        return "; ".join(fields)
