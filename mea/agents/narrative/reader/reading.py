"""One pass through a narrative, giving each clause to the feature that it is about."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from mea.agents.narrative.advice import fault
from mea.agents.narrative.facts import Facts, Feature
from mea.agents.narrative.reader.decision import Decision
from mea.agents.narrative.reader.directions import Directions, Effect, Force
from mea.agents.narrative.reader.mentions import Index, Mention
from mea.agents.narrative.reader.ranks import rank, stated_places, stress
from mea.agents.narrative.reader.summary import SUMS_UP, Summary
from mea.agents.narrative.reader.text import Span, Text
from mea.agents.narrative.reader.values import Values
from mea.story import Fault, FeatureClaim

_REFERS_BACK = re.compile(r"\s*(?:(?:however|but|and|so),? )?(?:this|that|it|its|such)\b")
_OPENS = re.compile(r"\b(?:predict(?:ed|s|ing)\b(?! probab)|classif|classed|decid)")
_GIVES_A_REASON = re.compile(r"\b(?:due to|because|driven by|factor|reason)")
_AND_BEFORE = re.compile(r"\w+(?<!ed) and (?:the |their )?$")
_AND_AFTER = re.compile(r" and (?:the |their )?\w+\b(?<!ed)(?<!ly)")
_NEW_SUBJECT = re.compile(r"\s*(?:and|but|while|whereas) (?!this|that|it|its|which|thus|so|also)")


@dataclass
class _Told:
    """The clauses about one feature."""

    mention: Mention
    effects: list[Span] = field(default_factory=list)
    values: list[Span] = field(default_factory=list)
    """The same, but for those that it shares with other features: then only its own stretch."""


class Reading:
    """With `strict`, as for a story that we deliver, nothing may be left out or go unchecked."""

    def __init__(self, narrative: str, facts: Facts, strict: bool = False) -> None:
        self.facts, self.strict = facts, strict
        self.text = Text(narrative, facts)
        self.claims: dict[str, FeatureClaim] = {}
        self.words: dict[tuple[str, str], str] = {}
        """For a feature and "rank" or "sign", the words that the claim was read from."""
        self.places: dict[Feature, int] = {}
        """The ranks that are given in words."""
        self.faults: list[Fault] = []
        """All but those of rank, sign and coverage, which wait for the readers' vote."""
        self.doubts: list[Fault] = []
        self.orphans: list[str] = []
        """Sentences that credit something with an effect, but name no feature that we know."""
        self.slots: list[tuple[int, str]] = []
        """Sentences with their place in a story: 0 opens, 1 is the top feature's, -1 sums up."""
        self._index, self._directions = Index(facts), Directions(facts, self.text)
        self._told: dict[Feature, _Told] = {}
        self._opening: list[Span] = []
        self._current: list[Feature] = []

        sentences, summaries = self.text.sentences(), []
        for position, sentence in enumerate(sentences):
            if position and SUMS_UP.match(self.text.plain, *sentence) and not self._adds(sentence):
                summaries.append(sentence)
                self.slots.append((-1, self.text[sentence]))
                self._current = []
            else:
                self._share_out(sentence)
        decision = Decision(facts, self.text, self._directions, self._opening)
        self.faults += decision.faults
        self._read_features()
        for sentence in summaries:
            self.faults += Summary(facts, self.text, self._index, self._directions).faults(sentence)
        if strict:
            self.faults += decision.unstated()
            self._hold_to_the_letter(sentences)
        elif not (decision.has_class or decision.has_output):
            self.doubts += decision.unstated()

    def _adds(self, sentence: Span) -> bool:
        """Whether it names a top feature that has not been told yet."""
        mentions = self._index.find(self.text, sentence, self._told)
        untold = {mention.feature for mention in mentions if mention.sure} - self._told.keys()
        return not untold.isdisjoint(self.facts.top)

    def _share_out(self, sentence: Span) -> None:
        text, before = self.text, set(self._told)
        carried = self._current if _REFERS_BACK.match(text.plain, *sentence) else []
        current: list[Feature] = []
        waiting: list[Span] = []
        for clause in text.clauses(sentence):
            mentions = self._mentions(clause, current)
            if mentions and not self._told and not self._opening:
                self._opening, waiting = [*waiting, Span(clause.start, mentions[0].span.start)], []
                if not _OPENS.search(text.plain, sentence.start, clause.end):
                    self._opening, waiting = [], self._opening[:-1]
            if mentions:
                # "Corners (3) and shots (2) lowered it": the first still waits for its verb.
                listed = re.compile(r"\s*and\b").match(text.plain, *clause) and [
                    f for f in current if not any(map(self._has_effect, self._told[f].effects))
                ]
                for feature in listed or ():
                    self._told[feature].effects.append(clause)
                current = [*(listed or ()), *(mention.feature for mention in mentions)]
                self._give(mentions, clause)
            elif current and self._is_stray(clause):
                self.orphans.append(text[clause])
            else:
                waiting.append(clause)
            for feature in current:
                self._told[feature].effects += waiting
            if current:
                self._told[current[-1]].values += waiting
                waiting = []
        if not self._told:
            self._opening += waiting
            self.slots.append((0, text[sentence]))
        elif not current and carried:
            self._told[carried[-1]].effects += waiting
            self._told[carried[-1]].values += waiting
        elif not current and waiting:
            self.orphans.append(text[sentence])
        self._current = current or carried
        if len(new := self._told.keys() - before) == 1 and new <= set(self.facts.top):
            self.slots.append((1 + self.facts.top.index(new.pop()), text[sentence]))

    def _mentions(self, clause: Span, current: list[Feature]) -> list[Mention]:
        """A stray word in a sentence that is already about something starts no new claim."""
        found = self._index.find(self.text, clause, self._told)
        found = [mention for mention in found if mention.sure or not self.strict]
        top, told = self.facts.top, self._told
        if not told:
            said = self.text.plain[slice(*clause)]
            opens = _OPENS.search(said) and not _GIVES_A_REASON.search(said)
            found = [m for m in found if m.sure or (m.feature in top and not opens)]
        lead = current or [m.feature for m in found if m.feature in top and m.feature not in told]
        kept: dict[Feature, Mention] = {}
        for mention in found:
            awaited = mention.feature in top and mention.feature not in told
            # "Never smoked, compared to smokers" brings in no second feature.
            plain = mention.sure and (mention.feature in top or self._has_effect(clause))
            if not lead or plain or (awaited and not (current and mention.ambiguous)):
                kept.setdefault(mention.feature, mention)
        return list(kept.values())

    def _give(self, mentions: list[Mention], clause: Span) -> None:
        """Several features in one clause share its effect, unless each is given its own."""
        if len(mentions) == 1 and self._is_paired(mentions[0], clause):
            advice = "Name only features of the table, each with its own effect."
            self.doubts.append(Fault(kind="invented", words=self.text[clause], advice=advice))
        cuts = [clause.start]
        for left, right in pairwise(mentions):
            joints = re.compile(r"\b(?:and|by)\b").finditer(
                self.text.plain, left.span.end, right.span.start
            )
            cuts.append(max((joint.start() for joint in joints), default=right.span.start))
        for mention, own in zip(mentions, map(Span, cuts, [*cuts[1:], clause.end]), strict=True):
            told = self._told.setdefault(mention.feature, _Told(mention))
            self.text.mark(*mention.name)
            told.values.append(own)
            told.effects.append(own if self._has_effect(own) else clause)

    def _is_paired(self, mention: Mention, clause: Span) -> bool:
        """As in "age and shoe size", where the other of the two is nothing that we know."""
        plain, (start, end) = self.text.plain, mention.span
        other = _AND_BEFORE.search(plain, clause.start, start) or _AND_AFTER.match(
            plain, end, clause.end
        )
        return bool(other and mention.sure and self.text.unchecked(Span(*other.span())))

    def _has_effect(self, span: Span) -> bool:
        effects = Directions(self.facts, self.text).effects(span, None)
        return any(effect.force > Force.IMPLIED for effect in effects)

    def _is_stray(self, clause: Span) -> bool:
        """An effect with a subject of its own, as in ", and the shoe size raised it too"."""
        if not (joint := _NEW_SUBJECT.match(self.text.plain, *clause)):
            return False
        effects = Directions(self.facts, self.text).effects(clause, None)
        subject = Span(joint.end(), min((e.span.start for e in effects), default=joint.end()))
        return any(not word.endswith("ly") for word in self.text.unchecked(subject))

    def _read_features(self) -> None:
        facts, text = self.facts, self.text
        places = self.places
        previous, slight = None, False
        for position, (feature, told) in enumerate(self._told.items()):
            values = Values(facts, text, told.mention, told.values)
            self.faults += values.faults
            self.doubts += values.doubts
            effects = [e for span in told.effects for e in self._directions.effects(span, previous)]
            previous = self._sign(feature, effects)
            if feature is facts.rest:
                self.faults += [fault("sign", feature, facts)] * (previous == -feature.sign)
                continue
            self.claims[feature.name] = FeatureClaim(sign=previous, value=values.stated)
            for place, span in stated_places(facts, text, feature, told.values, position):
                if feature not in places or place != position:
                    places[feature], self.words[feature.name, "rank"] = place, text[span]
            if told.mention.ambiguous:
                self.doubts.append(fault("omitted", feature, facts, text[told.mention.span]))
            if self.strict and feature.has_value and values.stated is None:
                self.faults.append(fault("value", feature, facts))
            stressed = stress(text, [Span(e.span.start - 14, e.span.end + 14) for e in effects])
            if slight and stressed > 0:
                self.doubts.append(fault("rank", feature, facts, text[told.effects[0]]))
            slight = slight or (stressed < 0 and position > 0)
        told_of = [feature for feature in self._told if feature is not facts.rest]
        for feature, place in rank(told_of, places).items():
            self.claims[feature.name].rank = place
            if places.get(feature, place) != place:
                self.faults.append(fault("rank", feature, facts, self.words[feature.name, "rank"]))

    def _sign(self, feature: Feature, effects: list[Effect]) -> int | None:
        stated = [effect for effect in effects if effect.force > Force.IMPLIED] or effects
        signs = {effect.sign for effect in stated}
        force = max((effect.force for effect in stated), default=Force.IMPLIED)
        said = "; ".join(self.text[effect.span] for effect in stated)
        self.words[feature.name, "sign"] = said
        # What is only implied can clear a narrative, but is too weak to convict it.
        weak = force < Force.EXACT if self.strict else not force and signs != {feature.sign}
        if len(signs) == 1 and None not in signs and not weak:
            return signs.pop()
        self.doubts.append(fault("sign", feature, self.facts, said))
        return None

    def _hold_to_the_letter(self, sentences: list[Span]) -> None:
        for sentence in sentences:
            if words := self.text.unchecked(sentence):
                advice = "Say only what the table shows: no cause, judgement or advice."
                self.doubts.append(Fault(kind="wording", words=" ".join(words), advice=advice))
        if len(sentences) > self.facts.most_sentences:
            advice = f"Use at most {self.facts.most_sentences} sentences."
            self.faults.append(Fault(kind="wording", advice=advice))
