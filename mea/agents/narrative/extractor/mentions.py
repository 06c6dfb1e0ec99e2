"""Finding the features that a stretch of narrative speaks of."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from mea.agents.narrative.extractor.lexicon import GLUE, VAGUE, WORD, keywords, stem, words_of
from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.facts import Facts, Feature

_JOINT = re.compile(r",|(?<!-)\b(?:and|by|than|compared|outweigh\w*|offset\w*)\b")
_REST = re.compile(r"\bthe (?:other|remaining) (?:columns|features)\b")
_DESCRIBED = 0.7  # the weight of a word from the description, against one from the name


@dataclass(frozen=True)
class Mention:
    feature: Feature
    span: Span
    name: tuple[Span, ...]
    """The words of its whole name, if they are there."""
    ambiguous: bool = False
    """The words fit another feature just as well."""

    @property
    def sure(self) -> bool:
        return bool(self.name)


class Index:
    """Which words point to which features."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        of_classes = keywords(" ".join([facts.positive, *facts.others]))
        self._weights: dict[str, dict[Feature, float]] = defaultdict(dict)
        self._names: dict[Feature, set[str]] = {}
        self._written_out = {
            feature: _written_out(feature.name.lower())
            for feature in facts.top
            if not feature.description and re.fullmatch("[A-Za-z]{4,12}", feature.name)
        }
        for feature in facts.features:
            name = keywords(feature.name) or {
                stem(word) for word in words_of(feature.name) if word in ("status", "type", "rate")
            }
            self._names[feature] = name
            if len(words_of(feature.name)) > 1:  # "a good credit" is not number_credits
                name = name - of_classes
            codes = " ".join(feature.naming.codes.values())
            described = keywords(feature.description) - of_classes - keywords(feature.naming.unit)
            if len(feature.naming.codes) > 2:  # "stores" or "primary" alone names no column
                described -= keywords(codes) - keywords(feature.label)
            for word in described | name:
                self._weights[word][feature] = 1 if word in name else _DESCRIBED

    def find(self, text: Text, span: Span, seen: Collection[Feature]) -> list[Mention]:
        """At most one for each phrase, unless it names several in full."""
        mentions, start, comparing = [], span.start, False
        joints = [(j.start(), j.end(), j[0]) for j in _JOINT.finditer(text.plain, *span)]
        for end, after, joint in [*joints, (span.end, span.end, "")]:
            named = [
                Mention(feature, at, (at,))
                for at, feature in sorted(text.named.items())
                if start <= at.start < end
            ]
            if rest := _REST.search(text.plain, start, end):
                at = Span(*rest.span())
                named.append(Mention(self.facts.rest, at, (at,)))
            if not named and not self.facts.spelt_out:
                phrase = Span(start, end)
                named = self._abbreviated(text, phrase) or self._guess(text, phrase, seen)
            mentions += [] if comparing else named
            start, comparing = after, joint in ("than", "compared")
        return mentions

    def _abbreviated(self, text: Text, phrase: Span) -> list[Mention]:
        for feature, pattern in self._written_out.items():
            if found := pattern.search(text.plain, *phrase):
                return [Mention(feature, Span(*found.span()), ())]
        return []

    def _guess(self, text: Text, phrase: Span, seen: Collection[Feature]) -> list[Mention]:
        hits: dict[Feature, dict[str, re.Match[str]]] = defaultdict(dict)
        for word in WORD.finditer(text.plain, *phrase):
            if word[0] in GLUE:
                continue
            for feature in self._weights.get(stem(word[0]), ()):
                hits[feature].setdefault(stem(word[0]), word)
        scores: Counter[Feature] = Counter()
        for feature, found in hits.items():
            name = self._names[feature]
            score = sum(self._weights[w][feature] / len(self._weights[w]) for w in found)
            spelling = words_of(feature.name)
            score += 0.02 * sum(word[0] in spelling for word in found.values())
            if feature.label.lower() in (word[0] for word in found.values()):
                score += 0.02
            if name and name <= found.keys():
                score += 0.05
            # A feature that has no place in the story needs better evidence than one that has.
            spelt = set(spelling) - VAGUE <= set(WORD.findall(text.plain, *phrase))
            rival = any(other in hits for other in self.facts.top)
            hinted = not rival and (name & found.keys() or len(found) > 1)
            if feature in self.facts.top or (name and spelt) or hinted or score > 1.5:
                scores[feature] = round(1000 * score)
        if not scores:
            return []
        best = [feature for feature, score in scores.items() if score == max(scores.values())]
        if len(best) > 1:  # "the purpose (a new car)": what follows may tell them apart
            ahead = {stem(word) for word in WORD.findall(text.plain, phrase.start, phrase.end + 40)}
            fits = {f: len(ahead & {stem(word) for word in words_of(f.name)}) for f in best}
            best = [feature for feature in best if fits[feature] == max(fits.values())]
        feature = min(best, key=lambda each: (each not in self.facts.top, each in seen))
        found = hits[feature]
        span = Span(min(w.start() for w in found.values()), max(w.end() for w in found.values()))
        sure = feature.label.lower() in (word[0] for word in found.values()) or (
            bool(self._names[feature]) and self._names[feature] <= found.keys()
        )
        words = tuple(Span(*word.span()) for word in found.values())
        rivals = [each for each in best if each is not feature and each not in seen]
        return [Mention(feature, span, words if sure else (), ambiguous=bool(rivals))]


def _written_out(name: str) -> re.Pattern[str]:
    """What a short name may stand for: "temperature" for temp, and "logging in" for login."""
    halves = (rf"{name[:cut]}\w* (?:\w+ )?{name[cut:]}\w*" for cut in range(2, len(name) - 2))
    return re.compile(rf"\b(?:{'|'.join([rf'{name}[a-z]{{5,}}', *halves])})")
