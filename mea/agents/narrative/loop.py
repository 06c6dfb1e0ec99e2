"""The one loop of which the five designs are settings: write, check, criticise, revise."""

from collections.abc import Sequence
from dataclasses import replace

from mea.agents.narrative import critics
from mea.agents.narrative.brief import Brief
from mea.agents.narrative.evaluator import Evaluator
from mea.agents.narrative.facts import Facts
from mea.agents.narrative.markdown import word_round
from mea.agents.narrative.narrator import Narrator
from mea.agents.narrative.sentences import Sentences
from mea.agents.narrative.speaker import Speaker
from mea.backbones.protocol import Backbone, BackboneFailed
from mea.limits import Limits
from mea.progress import Progress
from mea.story import Author, Round, Story


class Loop:
    """Tells one story. Afterwards, `fallback` says why the backbone dropped out, if it did."""

    def __init__(
        self,
        facts: Facts,
        backbone: Backbone | None,
        brief: Brief,
        progress: Progress,
        limits: Limits,
        extractors: Sequence[Backbone] = (),
    ) -> None:
        self.brief, self.progress = brief, progress
        facts = replace(facts, needs_output=brief.reader != "customer")
        self.narrator = Narrator(Sentences(facts, brief))
        self.speaker = Speaker(backbone, progress, limits) if backbone else None
        voters = [Speaker(extractor, progress, limits) for extractor in extractors]
        writer = self.speaker if backbone and backbone.writes else None
        self.evaluator = Evaluator(facts, voters, strict=True, writer=writer)
        self.rounds: list[Round] = []
        self.fallback: str | None = None

    def run(self) -> Story:
        if self.brief.draft is not None:
            with self.progress.step("Draft") as step:
                step.output = self._keep(self._checked(" ".join(self.brief.draft.split()), "user"))
        if self.speaker:
            try:
                self._refine(self.speaker)
            except BackboneFailed as failure:
                self.fallback = f"The language model ({self.speaker.name}) failed: {failure}."
        return self._deliver()

    def _refine(self, speaker: Speaker) -> None:
        coherent = self.brief.design.startswith("coherent")
        while len(self.rounds) < self.brief.rounds:
            last = self.rounds[-1] if self.rounds else None
            if last and _passed(last) and not coherent:
                return
            speaker.backbone.wait_until_ready(self.progress)
            with self.progress.step(f"Revision {len(self.rounds)}" if last else "Draft") as step:
                if last and _passed(last):
                    new = self._polish(last, speaker)
                elif speaker.backbone.writes:
                    feedback = self._feedback(last, speaker, coherent) if last else ""
                    text = self.narrator.write(speaker, last.text if last else "", feedback)
                    new = self._checked(text, "backbone")
                else:
                    text, _ = self.narrator.mend(last.text if last else "", speaker)
                    new = Round(text=text, author="held", report=self.evaluator.carried(text))
                step.output = self._keep(new)

    def _feedback(self, last: Round, speaker: Speaker, coherent: bool) -> str:
        if self.brief.design == "basic":
            return critics.bare_feedback(last.report)
        if self.brief.design.endswith("-rule"):
            feedback = critics.rule_feedback(last.report)
        else:
            feedback = critics.condensed_feedback(last.report, self.evaluator.facts, speaker)
        edits = critics.suggest_edits(last.text, self.narrator, speaker) if coherent else ()
        return "\n".join([feedback, *map(str, edits)])

    def _polish(self, last: Round, speaker: Speaker) -> Round:
        """An edit for coherence is kept only if the text still passes."""
        best, kept = last, 0
        edits = critics.suggest_edits(last.text, self.narrator, speaker)
        author: Author = "backbone" if speaker.backbone.writes else "held"
        for edit in edits:
            text = edit.apply(best.text)
            if text != best.text and _passed(tried := self._checked(text, author)):
                best, kept = tried, kept + 1
        return best.model_copy(update={"edits_kept": kept, "edits_refused": len(edits) - kept})

    def _deliver(self) -> Story:
        """The best round or, if none passed, what can be saved of it."""
        best = min(reversed(self.rounds), key=_badness, default=None)
        made: list[str] = []
        if best is None or not _passed(best):
            with self.progress.step("Sentences from the table") as step:
                text, made = self.narrator.mend(best.text if best else "")
                if best and text == best.text:  # Only the voters object, and not to one sentence.
                    text, made = self.narrator.mend("")
                report = Evaluator(self.evaluator.facts).carried(text)
                best = Round(text=text, author="table", report=report)
                step.output = word_round(best)
        return Story(
            text=best.text,
            author=best.author,
            report=best.report,
            features=len(self.evaluator.facts.top),
            design=self.brief.design,
            rounds=self.rounds,
            from_table=made,
            wordings=[n for sentence, n in self.narrator.choices.items() if sentence in best.text],
        )

    def _checked(self, text: str, author: Author) -> Round:
        if self.narrator.vouches_for(text):
            report = self.evaluator.carried(text)
        elif self.brief.was_read:
            report = self.evaluator.recheck(text)
        else:
            report = self.evaluator.check(text)
        return Round(text=text, author=author, report=report)

    def _keep(self, new: Round) -> str:
        self.rounds.append(new)
        return word_round(new)


def _passed(attempt: Round) -> bool:
    return attempt.report.verdict == "faithful"


def _badness(attempt: Round) -> int:
    return len(attempt.report.faults) + len(attempt.report.doubts)
