"""One pass through a narrative, giving each clause to the feature that it is about."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from mea.agents.narrative.extractor.directions import Directions, Force
from mea.agents.narrative.extractor.mentions import Index, Mention
from mea.agents.narrative.extractor.summary import SUMS_UP
from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.facts import Facts, Feature

_REFERS_BACK = re.compile(
    r"\s*(?:(?:however|but|and|so),? |(?:at|with|being) [^,]{1,30}, )?(?:this|that|it|its|such)\b"
)
_CONTRAST = re.compile(
    r"[;—]|\b(?:while|whereas|but|though|although|despite|unlike|followed|with|offset\w*)\b"
)
_OPENS = re.compile(r"\b(?:predict(?:ed|s|ing)\b(?! probab)|classif|classed|decid)")
_OF_THE_WHOLE = re.compile(
    r"\s*(?:[a-z ]{1,15}, )?(?:the|this) (?:\w+'s )?(?:model|prediction|overall)\b"
)
_PLAYS_A_PART = re.compile(
    r"\b(?:factor|reason|role|matter|contribut|impact|effect|influenc|driv|due to|because|count|"
    r"weigh|help|hurt|also|too\b|next|finally|lastly|important)"
)
_GIVES_A_REASON = re.compile(r"\b(?:due to|because|driven by|factor|reason)")
_TURNS = re.compile(r"\s*(?:but|while|whereas|as did|as does) (?:the|their|his|her)\b")
_AND = re.compile(r"\s*and\b")
_JOINT = re.compile(r"\b(?:and|by)\b")
_PRONOUN = r"this|that|it|which|thus|so\b|also|still|both"
_NOUN = rf"(?:the |their |his |her )?(?!{_PRONOUN})(\w+\b(?<!ed)(?<!ly))"
_COMMENTS = re.compile(r"\s*(?!being|having)\w+ing (?:\w+ )?$")
_OFFSET_BY = re.compile(r"(?:offset|outweighed) by (?:\w+ ){0,4}$")
_AND_BEFORE = re.compile(rf"\b{_NOUN} and (?:the |their )?$")
_AND_AFTER = re.compile(rf" and {_NOUN}")
_NEW_SUBJECT = re.compile(rf"\s*(?:and|but|while|whereas|as (?:did|does|do)) {_NOUN}")


@dataclass
class Passage:
    """The clauses about one feature."""

    mention: Mention
    stretch: Span
    """The sentence that brings it in, or its own part of it."""
    effects: list[Span] = field(default_factory=list)
    values: list[Span] = field(default_factory=list)
    """The same, but of a clause that it shares with other features, only its own stretch."""


class Outline:
    """With `strict`, only a feature's whole name counts as a mention."""

    def __init__(self, text: Text, facts: Facts, strict: bool) -> None:
        self.text, self.facts, self.strict = text, facts, strict
        self.index = Index(facts)
        self.opening: list[Span] = []
        self.told: dict[Feature, Passage] = {}
        self.summaries: list[Span] = []
        self.orphans: list[str] = []
        """Words that bring in something as a factor, but name no feature that we know."""
        self.pairs: list[str] = []
        """Clauses that join a feature to something unknown: "age and shoe size"."""
        self._last: list[Feature] = []
        sentences = text.sentences()
        for sentence in sentences:
            if sentence != sentences[0] and self._sums_up(sentence, sentence == sentences[-1]):
                self.summaries.append(sentence)
                self._last = []
            else:
                self._share_out(sentence)

    def _sums_up(self, sentence: Span, closes: bool) -> bool:
        """It says so, or closes the story with several features or a remark. It adds no feature."""
        mentions = self.index.find(self.text, sentence, self.told)
        untold = set(self.facts.top) - self.told.keys()
        if SUMS_UP.match(self.text.plain, *sentence):
            return untold.isdisjoint(mention.feature for mention in mentions if mention.sure)
        named = {mention.feature for mention in mentions}
        if not untold and not self.strict and named <= self.told.keys():
            is_remark = not named and _OF_THE_WHOLE.match(self.text.plain, *sentence)
            if is_remark or len(named) > 1:
                return True
        return closes and not untold and len(named) > (not self.summaries)

    def _share_out(self, sentence: Span) -> None:
        text, before = self.text, set(self.told)
        current: list[Feature] = []
        waiting: list[Span] = []
        for clause in text.clauses(sentence):
            if mentions := self._mentions(clause, current):
                opens = _OPENS.search(text.plain, sentence.start, clause.end)
                if opens and not self.told and not self.opening:
                    self.opening, waiting = [*waiting, Span(clause[0], mentions[0].span[0])], []
                # "Corners (3) and shots (2) lowered it": the first still waits for its verb.
                listed = self._continues_a_list(clause, sentence)
                current = [f for f in current if listed and self._idle(f)]
                for feature in current:
                    self.told[feature].effects.append(clause)
                current += [mention.feature for mention in mentions]
                for feature in self.told.keys() - before - set(current):
                    start, end = self.told[feature].stretch
                    self.told[feature].stretch = Span(start, min(end, clause.start))
                self._give(mentions, clause, sentence)
            elif current and self._is_stray(clause):
                self.orphans.append(text[clause])
            else:
                waiting.append(clause)
            if current:
                self._attach(waiting, current)
                waiting = []
        if not self.told:
            self.opening += waiting
        elif not current and self._last and _REFERS_BACK.match(text.plain, *sentence):
            self._attach(waiting, current := self._last)
        elif waiting and (self.strict or self._plays_a_part(sentence)):
            self.orphans.append(text[sentence])
        self._last = current

    def _plays_a_part(self, sentence: Span) -> bool:
        """Otherwise it is an aside, which someone else's story may have."""
        return bool(_PLAYS_A_PART.search(self.text.plain, *sentence)) or self._has_effect(sentence)

    def _continues_a_list(self, clause: Span, sentence: Span) -> bool:
        plain = self.text.plain
        more = plain[clause.start - 1] == "," and " and " in plain[clause.start : sentence.end]
        contrast = _CONTRAST.search(plain, sentence.start, clause.end)
        return bool(_AND.match(plain, *clause) or (more and not contrast))

    def _attach(self, clauses: list[Span], features: list[Feature]) -> None:
        for feature in features:
            self.told[feature].effects += clauses
        self.told[features[-1]].values += clauses

    def _mentions(self, clause: Span, current: list[Feature]) -> list[Mention]:
        """A stray word in a sentence that is already about something starts no new claim."""
        found = self.index.find(self.text, clause, self.told)
        found = [mention for mention in found if mention.sure or not self.strict]
        top, told = self.facts.top, self.told
        if not told:
            said = self.text.plain[slice(*clause)]
            opens = _OPENS.search(said) and not _GIVES_A_REASON.search(said)
            found = [m for m in found if m.sure or (m.feature in top and not opens)]
        lead = current or [m.feature for m in found if m.feature in top and m.feature not in told]
        kept: dict[Feature, Mention] = {}
        for mention in found:
            before = self.text.plain[clause.start : mention.span.start]
            # ", limiting scoring chances" and "offset by the corners" go on with the same feature.
            if (current or kept) and (
                (not mention.sure and _COMMENTS.match(before))
                or (mention.feature in told and _OFFSET_BY.search(before))
            ):
                continue
            awaited = mention.feature in top and mention.feature not in told
            awaited &= mention.sure or mention.feature not in self.text.named.values()
            # "Never smoked, compared to smokers" brings in no second feature.
            anew = _TURNS.match(self.text.plain, *clause) or self._has_effect(clause)
            # In "the size (3) and the age (40) raised it", each is given its value in turn.
            is_listed = self.text.plain[mention.span.end :].startswith(" (")
            anew = anew or (is_listed and all(map(self._idle, current)))
            plain = mention.sure and (mention.feature in top or anew)
            if not lead or plain or (awaited and not (current and mention.ambiguous)):
                kept.setdefault(mention.feature, mention)
        return list(kept.values())

    def _give(self, mentions: list[Mention], clause: Span, sentence: Span) -> None:
        """Several features in one clause share its effect, unless each is given its own."""
        if len(mentions) == 1 and self._is_paired(mentions[0], clause):
            self.pairs.append(self.text[clause])
        cuts = [clause.start]
        shared = any(told.mention.span.start >= sentence.start for told in self.told.values())
        for left, right in pairwise(mentions):
            joints = _JOINT.finditer(self.text.plain, left.span.end, right.span.start)
            cuts.append(max((joint.start() for joint in joints), default=right.span.start))
        for mention, own in zip(mentions, map(Span, cuts, [*cuts[1:], clause.end]), strict=True):
            stretch = Span(clause.start if shared else sentence.start, sentence.end)
            told = self.told.setdefault(mention.feature, Passage(mention, stretch))
            self.text.mark(*mention.name)
            told.values.append(own)
            told.effects.append(own if self._has_effect(own) else clause)

    def _is_paired(self, mention: Mention, clause: Span) -> bool:
        plain, (start, end) = self.text.plain, mention.span
        before = _AND_BEFORE.search(plain, clause.start, start)
        return mention.sure and self._is_strange(before or _AND_AFTER.match(plain, end, clause.end))

    def _is_stray(self, clause: Span) -> bool:
        """An effect with a subject of its own, as in ", and the shoe size raised it too"."""
        subject = _NEW_SUBJECT.match(self.text.plain, *clause)
        acts = self._has_effect(clause) or self.text.plain[slice(*clause)].lstrip().startswith(
            "as "
        )
        return acts and self._is_strange(subject)

    def _is_strange(self, noun: re.Match[str] | None) -> bool:
        return bool(noun and self.text.unchecked(Span(*noun.span(1))))

    def _idle(self, feature: Feature) -> bool:
        return not any(map(self._has_effect, self.told[feature].effects))

    def _has_effect(self, span: Span) -> bool:
        effects = Directions(self.facts, self.text).effects(span, None)
        return any(effect.force > Force.IMPLIED for effect in effects)
