"""The order of importance that a narrative gives: by its words, or else by its own order."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.facts import Facts, Feature

ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905

_GREATEST = (
    r"most (?:\w+ly|influential|important|significant|critical|decisive|impactful)|strongest|"
    r"biggest|largest|greatest|"
    r"(?:dominant|decisive|main|primary|leading|top)"
    r"(?= (?:\w+ )?(?:factor|reason|influence|driver|contribut|feature|effect|role)| *(?:[,.;]|$))|"
    r"(?<=mattered )most|(?<=counted )most|above all"
)
_PLACE = re.compile(
    rf"\b(?:(?P<ordinal>{'|'.join(ORDINALS)})(?:ly)?(?![- ](?:time|class|half))|(?P<next>next))"
    rf"\b(?:[- ](?P<degree>{_GREATEST}))?|"
    rf"\b(?:(?P<greatest>{_GREATEST})|(?P<least>smallest|weakest|least \w+))\b"
    r"(?= (?:\w+ )?(positive|negative|protective|risk|opposing)|)"
)
_SEVERAL = re.compile(r" (?:\w+ )?(?:factors|reasons|influences|drivers|contributors|features)\b")
_SLIGHT = re.compile(r"\b(?:slight|marginal|minor|minimal|small|tiny)(?:ly)?\b(?! (?:\w+er|ab|be))")
_STRONG = re.compile(
    r"\b(?:strong|significant|substantial|major|dramatic)(?:ly)?\b(?! (?:\w+er|ab|be))"
)


def stated_places(
    facts: Facts, text: Text, feature: Feature, clauses: Sequence[Span], position: int
) -> Iterator[tuple[int, Span]]:
    """The ranks that words such as "most critically" give to the feature told at `position`."""
    for clause in clauses:
        for found in text.take(_PLACE, clause):
            span = Span(*found.span())
            if found["next"] or re.search(r"\d $", text.plain[: span.start]):
                continue
            if found["ordinal"]:
                yield ORDINALS.index(found["ordinal"]), span
            elif _SEVERAL.match(text.plain, span.end):
                # "The two strongest factors" puts neither first.
                count = 2 if text.plain.endswith("two ", 0, span.start) else len(facts.top) - 1
                yield (position if (position < count) == (not found["least"]) else 0), span
            elif found["least"]:
                yield len(facts.top) - 1, span
            elif found[_PLACE.groups] or re.search(
                r"against", text.plain[span.end : span.end + 16]
            ):
                # The strongest of its own sign may come anywhere.
                alike = [each for each in facts.top if each.sign == feature.sign]
                yield (position if alike[:1] == [feature] else 0), span
            else:
                yield 0, span


def rank(told: Sequence[Feature], places: Mapping[Feature, int]) -> dict[Feature, int]:
    """A feature with a stated place takes it. Of two that claim the same, the earlier wins."""
    order = [feature for feature in told if feature not in places]
    for feature in sorted(places, key=lambda feature: (places[feature], -told.index(feature))):
        order.insert(places[feature], feature)
    return {feature: order.index(feature) for feature in told}


def stress(text: Text, spans: Sequence[Span]) -> int:
    """1 if the effect is called strong, -1 if slight."""
    said = " ".join(text.plain[slice(*span)] for span in spans)
    return bool(_STRONG.search(said)) - bool(_SLIGHT.search(said))
