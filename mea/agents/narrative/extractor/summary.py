"""Checking the sentence that sums a narrative up."""

import re
from collections.abc import Iterator

from mea.agents.narrative.extractor.directions import Directions, Force
from mea.agents.narrative.extractor.mentions import Index, Mention
from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.extractor.values import Values
from mea.agents.narrative.facts import NOT_ENOUGH, NOTHING, Facts, fault
from mea.story import Fault

SUMS_UP = re.compile(
    r"\s*(?P<all>overall|(?:taken |all )?together|altogether|ultimately|on balance|"
    r"in (?:summary|short|sum|conclusion)|to sum up|combined|collectively|in the end|"
    r"all in all|to summari[sz]e|(?=(?:the combination of )?these (?:\w+ )?(?:factors|"
    r"features)(?! and)))\b"
)

_TURN = re.compile(r";|\b(?:but|while|whereas|though)\b|,(?= the combination of)")
_OUTWEIGHS = re.compile(r"\boutweigh(?:ed|s|ing)?( by)?\b")
_SIDES = re.compile(
    r"((?:those|factors) in favour of [▲▼]+ outweighed those against it)|"
    r"(?:those|factors) against [▲▼]+ outweighed those in favour"
)
_FIGURE = re.compile(r" (?:of |\()-?\d[\d,.]*")
_ALL = re.compile(r"\b(?P<all>all(?: of)? (?:these|them)|both|(?:these|they) all|every one)\b")
_MAIN = re.compile(r"\b(?P<main>main|biggest|strongest|largest|most (?:important|influential))\b")
_NOT_ENOUGH = re.compile(f"(?P<all>{NOT_ENOUGH})")
_NOTHING = re.compile(f"(?P<all>{NOTHING})")


class Summary:
    """Only features named in full are judged: a loose paraphrase may mean another."""

    def __init__(self, facts: Facts, text: Text, index: Index, directions: Directions) -> None:
        self.facts, self.text, self.index, self.directions = facts, text, index, directions
        self._against = False

    def faults(self, sentence: Span) -> Iterator[Fault]:
        facts, text = self.facts, self.text
        list(text.take(SUMS_UP, sentence))
        if not facts.top:
            list(text.take(_NOTHING, sentence))
        turns = [turn.span() for turn in _TURN.finditer(text.plain, *sentence)]
        starts, ends = (
            [sentence.start, *(t[1] for t in turns)],
            [*(t[0] for t in turns), sentence.end],
        )
        for part in map(Span, starts, ends):
            if self._against:
                list(text.take(_NOT_ENOUGH, part))
            mentions = []
            for mention in self.index.find(text, part, facts.top):
                figure = _FIGURE.match(text.plain, mention.span.end, part.end)
                if mention.feature is facts.rest or (figure and mention.sure):
                    said = Span(*figure.span()) if figure else part
                    yield from Values(facts, text, mention, [said]).faults
                if mention.feature is facts.rest or mention.feature in facts.top:
                    mentions.append(mention)
                elif mention.sure:
                    yield fault("invented", mention.feature, facts, text[mention.span])
            if sides := _SIDES.search(text.plain, *part):
                yield from self._weigh_sides(sides)
            elif verb := _OUTWEIGHS.search(text.plain, *part):
                yield from self._weigh(mentions, verb, part)
            else:
                yield from self._signs([mention for mention in mentions if mention.sure], part)

    def _weigh_sides(self, sides: re.Match[str]) -> Iterator[Fault]:
        heavy = (1 if sides[1] else -1) * (-1 if "▼" in sides[0] else 1)
        self._against = heavy < 0
        self.text.mark(sides.span())
        if heavy * sum(feature.shap for feature in self.facts.top) <= 0:
            advice = "It is the other side that weighs more."
            yield Fault(kind="summary", words=self.text[sides.span()], advice=advice)

    def _weigh(self, mentions: list[Mention], verb: re.Match[str], part: Span) -> Iterator[Fault]:
        left = {m.feature for m in mentions if m.span.start < verb.start()}
        right = {m.feature for m in mentions if m.span.start > verb.start()}
        heavy, light = (
            sum(f.shap for f in side) for side in (left, right)[:: -1 if verb[1] else 1]
        )
        if heavy * light >= 0 or not all(mention.sure for mention in mentions):
            return
        self.text.mark(verb.span(), *(span for mention in mentions for span in mention.name))
        self._against = heavy < 0
        if abs(heavy) <= abs(light):
            advice = "Those features do not outweigh the others named."
            yield Fault(kind="summary", words=self.text[part], advice=advice)

    def _signs(self, mentions: list[Mention], part: Span) -> Iterator[Fault]:
        facts, text, start = self.facts, self.text, part.start
        effects = [e for e in self.directions.effects(part, None) if e.force is Force.EXACT]
        for effect in sorted(effects, key=lambda each: each.span):
            subject, start = Span(start, effect.span.start), effect.span.end
            named = [m for m in mentions if subject.start <= m.span.start < subject.end]
            features = facts.top if any(text.take(_ALL, subject)) else [m.feature for m in named]
            text.mark(*(span for mention in named for span in mention.name))
            if not features:
                text.unmark(effect.span)
            self._against = effect.sign == -1
            for feature in features:
                if effect.sign != feature.sign:
                    yield fault("sign", feature, facts, text[effect.span])
        if len(mentions) == 1 and not effects:
            for main in text.take(_MAIN, part):
                text.mark(*mentions[0].name)
                feature = mentions[0].feature
                # The main reason for a decision is the strongest of those that favour it.
                is_reason = text.plain.startswith(" reason", main.end())
                field = [f for f in facts.top if not is_reason or f.sign == self.directions.decided]
                if field[:1] != [feature]:
                    yield fault("rank", feature, facts, text[main.span()])
