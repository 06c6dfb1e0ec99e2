"""Which class a phrase names, and which way a clause says that a feature pushed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from mea.agents.narrative.facts import Facts
from mea.agents.narrative.reader.lexicon import NEGATION, keywords, words_of
from mea.agents.narrative.reader.text import OTHER, POSITIVE, QUOTE, Span, Text

_GOOD = re.compile(r"\b(?:good|repa[yi]|approv|accept|pass|succe|win|surviv|healthy|benign)")
_BAD = re.compile(r"\b(?:bad|default|declin|reject|den[yi]|fail(?!\w* to)|lose|fraud|malignant)")
_LOW = re.compile(r"\blow(?:er)?[- ](?:\w+ ){0,2}risk")

_UP = (
    r"increas\w+|rais\w+|boost\w*|elevat\w+|improv\w+|lift\w*|heighten\w+|add\w* to|"
    r"strengthen\w+|enhanc\w+|bolster\w*|amplif\w+"
)
_DOWN = (
    r"reduc\w+|lower(?:ed|ing|s)|decreas\w+|diminish\w+|weaken\w+|cuts?|lessen\w+|"
    r"detract\w+ from|dampen\w*|mitigat\w+|temper(?:ed|ing)|depress(?:ed|ing)"
)
_VERB = rf"(?:(?P<up>{_UP})|(?P<down>{_DOWN}))"
_NOUN = (
    r"probability|likelihood|chances?|odds|risk|prediction|score|confidence|success|outlook|"
    r"(?<=predicted )(?:outcome|performance|\w+ility|\w+ness)"
)
_GAP = r"(?:[^\s,;]+ ){0,4}?"
_OF = r"(?: (?:of|for|that) (?!\d)((?:(?!by |and |compared )[^\s,;]+ ?){1,9}))?"
_CLASS = r"((?:(?!by |and )[^\s,;]+ ?){1,6})"
_NOT_A_VERB = r"(?<!\bthe )(?<!\btheir )(?<!\ban )(?<!\ba )(?<!\bof )(?<!\bsuggest )"
_EFFECT = r"(?:impact|effect|contribut|influence|factor|driver|outlook|role|signal|shap)"

_MOVES = re.compile(
    rf"{_NOT_A_VERB}(?!(?<=this )\w+ed (?:{_NOUN}))\b{_VERB} ({_GAP})({_NOUN}|it)\b{_OF}"
)
_MOVED = re.compile(rf"\b()({_NOUN}){_OF} ?(?:was|is) (?:\w+ly |further )?{_VERB}")
_SHIFTS = re.compile(
    rf"\b(?P<verb>(?:push|pull|dr[aio]|br[io]|nudg|mov)\w*) ({_GAP})({_NOUN}|it){_OF} ?"
    r"(?:(?P<up>up|upwards?|higher)|(?P<down>down|downwards?|lower))\b"
)
_LEADS = re.compile(
    r"\b(?P<verb>contribut\w+|led|leads?|leading) (?:\w+ly )?to (?:an? |the )?"
    rf"(?:(?P<up>higher|increased|elevated)|(?P<down>lower|reduced)) ({_GAP})({_NOUN})\b{_OF}"
)
_LIKELY = re.compile(
    rf"\bma(?:de|kes?|king) {_CLASS}(?:(?P<up>more)|(?P<down>less)) (?P<likely>likely)"
)
_TOWARDS = re.compile(
    r"\b(?P<verb>(?:push|pull|point|mov|nudg|tip|tilt|lean|count|weigh|work|shift|steer|sway|"
    r"dr[io]v|sp(?:eak|oke))\w*) "
    rf"{_GAP}(?:(?P<up>towards?|in favou?r of)|(?P<down>away from|against)) "
    rf"(?!them\b|the (?:team|customer|applicant|student|patient)\b){_CLASS}"
)
_SIGNED = re.compile(
    rf"(?<!this )\b(?:(positive)|negative)(?:ly)? (?:(?:\w+ ){{0,2}}{_EFFECT}|affect)|"
    rf"\b(?:{_EFFECT}|affect)\w* (?:\w+ ){{0,2}}(?:(positive)|negative)(?:ly|(?! \w))"
)
_WELCOME = re.compile(
    r"\b(?:(help(?:ed|ing|s)(?! (?:to )?(?:offset|reduc|lower))|boost\b|benefit(?:ed|ted)|"
    r"beneficial|in (?:their|his|her|the \w+'s) favou?r\b(?! of)|"
    r"protective(?! factors)|favou?rabl[ey] (?:effect|impact))|hurt\w*|harm(?:ed|ing)|detrimental|"
    r"hinder(?:ed|ing)|undermin\w+|"
    r"(?:rais\w+|add\w+ to) (?:\w+ )?concerns?|(?:work|weigh|count)\w* against (?=them|the [a-z]))"
)
_AGREES = re.compile(
    rf"\b(?:support\w+|reinforc\w+|contribut\w+ (?:\w+ )?to) ({_GAP})"
    rf"({_NOUN}|diagnosis|decision|grade|this)\b|\bsupporting evidence"
)
_LIKEWISE = re.compile(r"\b(?:also|further|similarly) (?:played a role|contributed)\b")
_OFFSET = re.compile(r"\b(?:offset|outweighed|countered|counterbalanced) by\b")
_INFINITIVE = re.compile(r"\b(?:enough|expected|known|thought) to (?:\w+ly )?$")
_DENIED = re.compile(r"(?:\b(?:not|never|hardly|neither|nor)|n't|failed to) (?:\w+ly |to )?$")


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
        self.decided = 1
        """The side of the class that the narrative says was predicted."""
        self._name = " ".join(words_of(facts.positive))
        self._welcome = _welcome(self._name)
        others = keywords(" ".join(facts.others))
        self._own, self._others = keywords(self._name) - others, others - keywords(self._name)
        self._shared = keywords(self._name) & others

    def side(self, phrase: str) -> int | None:
        """1 if `phrase` names the positive class, and -1 if another."""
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
            if _DENIED.search(self.text.plain, clause.start, effect.span.start)
            else effect
            for effect in found
        ]

    @property
    def _feared(self) -> int:
        """The side that a risk is of."""
        return -1 if self._welcome == 1 or NEGATION.search(self._name) else 1

    def _exact(self, clause: Span) -> Iterator[Effect]:
        for pattern in (_MOVES, _MOVED, _SHIFTS, _LEADS, _LIKELY, _TOWARDS):
            for found in self.text.take(pattern, clause):
                if _INFINITIVE.search(self.text.plain, clause.start, found.start()):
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
            if word[0] in self._name.split() or POSITIVE in word[0]:
                self.text.mark(word.span())

    def _loose(self, clause: Span, previous: int | None) -> Iterator[Effect]:
        plain = self.text.plain
        for found in _SIGNED.finditer(plain, *clause):
            yield Effect(1 if found[1] or found[2] else -1, Force.STATED, Span(*found.span()))
        for found in _WELCOME.finditer(plain, *clause):
            known = self._welcome == 1 or found[1] == "protective"
            sign = self._feared * (-1 if found[1] else 1)
            if known or self._welcome:
                yield Effect(sign, Force.STATED if known else Force.IMPLIED, Span(*found.span()))
        for found in _AGREES.finditer(plain, *clause):
            side = self.side(f"{found[1] or ''}{found[2] or ''}") or self.decided
            yield Effect(side, Force.IMPLIED, Span(*found.span()))
        for pattern, turn in ((_LIKEWISE, 1), (_OFFSET, -1)):
            if previous and (link := pattern.search(plain, *clause)):
                yield Effect(previous * turn, Force.IMPLIED, Span(*link.span()))


def _welcome(phrase: str) -> int:
    """1 for an outcome that people hope for, -1 for one that they fear, and else 0."""
    denied = -1 if NEGATION.search(phrase) or _LOW.search(phrase) else 1
    if _BAD.search(phrase):
        return -denied
    return denied if _GOOD.search(phrase) else -denied if "risk" in phrase else 0
