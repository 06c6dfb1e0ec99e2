"""Which class a phrase names, and which way a clause says that a feature pushed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from mea.agents.narrative.extractor import phrases
from mea.agents.narrative.extractor.lexicon import NEGATION, keywords, words_of
from mea.agents.narrative.extractor.text import OTHER, POSITIVE, QUOTE, Span, Text
from mea.agents.narrative.extractor.tone import tone
from mea.agents.narrative.facts import Facts

_GOOD = re.compile(
    r"\b(?:good|repa[yi]|approv|accept|pass|succe|win|surviv|healthy|benign|stay|retain|retention)"
)
_BAD = re.compile(
    r"\b(?:bad|default|declin|reject|den[yi]|fail(?!\w* to)|los[esi]|fraud|malignant|churn|leav|"
    r"attrition|disease)"
)
_LOW = re.compile(r"\blow(?:er)?[- ](?:\w+ ){0,2}risk")
_WAY = re.compile(r"\b(?:(high|higher|greater|larger)|low|lower|smaller)\b")
_THE_DECISION = re.compile(r"\b(?:prediction|diagnosis|decision|outcome|result|this(?! \w))")


class Force(IntEnum):
    IMPLIED = 0
    """By the flow of the story: "also played a role"."""
    STATED = 1
    """In words that a reader could take either way: "a negative impact"."""
    EXACT = 2


@dataclass(frozen=True)
class Effect:
    sign: int | None
    """None if it is denied, or is towards a class that could not be made out."""
    force: Force
    span: Span


class Directions:
    """Follows one narrative: a bare "the probability" is that of the class last spoken of."""

    def __init__(self, facts: Facts, text: Text) -> None:
        self.facts, self.text = facts, text
        self.subject = 1
        self.decided = facts.side
        """The side of the class that the narrative says was predicted."""
        self._name = " ".join(words_of(facts.positive))
        self._welcome = _welcome(self._name)
        others = keywords(" ".join(facts.others))
        self._own, self._others = keywords(self._name) - others, others - keywords(self._name)
        self._shared = keywords(self._name) & others

    def side(self, phrase: str) -> int | None:
        """1 if `phrase` names the positive class, and -1 if another."""
        if self.facts.quantity:
            way = _WAY.search(phrase)
            return None if not way or NEGATION.search(phrase) else 1 if way[1] else -1
        denied = -1 if NEGATION.search(phrase) or _LOW.search(phrase) else 1
        if POSITIVE in phrase or OTHER in phrase:
            return denied * (1 if POSITIVE in phrase else -1)
        if QUOTE in phrase:
            return None
        said = keywords(phrase)
        if self._welcome and (welcome := _welcome(phrase)):
            return welcome * self._welcome
        if said & self._others:
            return -1
        if said & (self._own | self._shared):
            return denied * (-1 if NEGATION.search(self._name) else 1)
        if plain := re.search(r"\b(?:(positive|yes)|negative|no\b(?! \w))", phrase):
            return 1 if plain[1] else -1
        return denied * self._feared if "risk" in phrase else None

    def effects(self, clause: Span, previous: int | None) -> list[Effect]:
        """`previous` is the sign of the feature before."""
        found = [*self._exact(clause), *self._loose(clause, previous)]
        return [
            Effect(None, Force.EXACT, effect.span)
            if phrases.DENIED.search(self.text.plain, clause.start, effect.span.start)
            else effect
            for effect in found
        ]

    @property
    def _feared(self) -> int:
        """The side that a risk is of."""
        return -1 if self._welcome == 1 or NEGATION.search(self._name) else 1

    def _exact(self, clause: Span) -> Iterator[Effect]:
        for pattern in phrases.EXACT:
            for found in self.text.take(pattern, clause):
                if phrases.INFINITIVE.search(self.text.plain, clause.start, found.start()):
                    self.text.unmark(Span(*found.span()))
                    continue
                named = set(pattern.groupindex.values())
                loose = [g for g in range(1, pattern.groups + 1) if g not in named]
                before, noun, target = ["", "", *(found[g] or "" for g in loose)][-3:]
                side, force = self._target(before, noun, target)
                if side:
                    self.mark_class(Span(*found.span()))
                sign = side and side * (1 if found["up"] else -1)
                yield Effect(sign, force, Span(*found.span()))

    def _target(self, before: str, noun: str, target: str) -> tuple[int | None, Force]:
        if self.facts.quantity and noun:  # There is only one number to raise or to lower.
            return 1, Force.EXACT
        if re.match(r"(?:it|this|that|the (?:decision|prediction|result|outcome))\W*$", target):
            return (self.subject if target.startswith("it") else self.decided), Force.EXACT
        if target:
            side = self.side(target)
            self.subject = side or self.subject
            return side, Force.EXACT
        if side := self.side(before):
            return side, Force.EXACT
        return (self._feared, Force.STATED) if noun == "risk" else (self.subject, Force.EXACT)

    def mark_class(self, span: Span) -> None:
        """Count the positive class's own words as checked."""
        for word in re.compile(r"\w+|▲+").finditer(self.text.plain, *span):
            is_a_way = self.facts.quantity and _WAY.fullmatch(word[0])
            if word[0] in self._name.split() or POSITIVE in word[0] or is_a_way:
                self.text.mark(word.span())

    def hints(self, span: Span, linked: bool) -> list[Effect]:
        """What asides imply, where a sentence gives no direction in so many words.

        A remark on risk at large may be about other people, so it only tests a `linked` reading.
        """
        said = self.text.plain[slice(*span)]
        signs = tone(said) if self._welcome == 1 else set()
        if linked:
            for found in phrases.RISK_AT_LARGE.finditer(said):
                signs.add(self._feared * (1 if found[1] else -1))
        return [Effect(sign, Force.IMPLIED, span) for sign in signs]

    def _loose(self, clause: Span, previous: int | None) -> Iterator[Effect]:
        plain = self.text.plain
        for found in phrases.SIGNED.finditer(plain, *clause):
            # "A negative effect on default" is said of either direction.
            aim = phrases.AIMED_AT.match(plain, found.end(), clause.end)
            unclear = aim and self.side(aim[1]) == -1
            sign = None if unclear else 1 if any(found.groups()) else -1
            yield Effect(sign, Force.STATED, Span(*found.span()))
        if self._welcome:
            # Where the class is feared, "helped" may mean the person or the prediction.
            force = Force.STATED if self._welcome == 1 else Force.IMPLIED
            for found in phrases.WELCOME.finditer(plain, *clause):
                yield Effect(self._feared * (-1 if found[1] else 1), force, Span(*found.span()))
        for found in phrases.RISKY.finditer(plain, *clause):
            # "A risk factor" may be said of the feature at large.
            force = Force.IMPLIED if found[0].endswith("factor") else Force.STATED
            yield Effect(self._feared * (-1 if found[1] else 1), force, Span(*found.span()))
        for found in phrases.AGREES.finditer(plain, *clause):
            if side := self._supported(found[1] or "this"):
                yield Effect(side, Force.IMPLIED, Span(*found.span()))
        for pattern, turn in ((phrases.LIKEWISE, 1), (phrases.CONTRARY, -1)):
            if previous and (link := pattern.search(plain, *clause)):
                yield Effect(previous * turn, Force.IMPLIED, Span(*link.span()))

    def _supported(self, phrase: str) -> int | None:
        side = self.side(phrase)
        if not side and _THE_DECISION.search(phrase):
            return self.decided
        if not side and re.search(phrases.OUTPUT, phrase):
            side = self.subject
        lessened = re.search(r"\b(?:low|lower|reduced)\b", phrase) and not _LOW.search(phrase)
        return side and (-side if lessened else side)


def _welcome(phrase: str) -> int:
    """1 for an outcome that people hope for, -1 for one that they fear, and else 0."""
    denied = -1 if NEGATION.search(phrase) or _LOW.search(phrase) else 1
    if _BAD.search(phrase):
        return -denied
    return denied if _GOOD.search(phrase) else -denied if "risk" in phrase else 0
