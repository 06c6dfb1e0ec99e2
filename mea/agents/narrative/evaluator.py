"""The Faithful Evaluator: extractors say what a narrative claims, and rules compare that."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from mea import words
from mea.agents.narrative.extractor import Reading
from mea.agents.narrative.facts import ONLY_THE_FACTS, Facts, Feature, fault, is_number
from mea.agents.narrative.speaker import Speaker
from mea.agents.prompts import quoted
from mea.backbones.protocol import BackboneFailed, form, prose
from mea.inputs.tabular.naming import tidy
from mea.story import Fault, FeatureClaim, Report

Claims = dict[str, FeatureClaim]

RULES, CARRIED = "rules", "facts"
UNLISTED = "something not listed"
_LISTED = 60  # features offered to an extractor
_NO_FEATURE = "This names no feature of the table; leave it out."
# Of the words that the rules did not check, those that no language model may clear.
_NEVER_CLEARED = re.compile(
    r"[\d/@\[\]<>%$€£]|\b(?:www|because|caus\w+|should|must|ought|recommend\w*|advis\w+|please|"
    r"twice|double\w*|half|hundred|thousand|percent)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Ballot:
    """What one language model read."""

    extractor: Speaker
    claims: Claims
    unsupported: list[str]


@dataclass(frozen=True)
class Evaluator:
    """With `strict`, for a story that we deliver, every word has to be accounted for."""

    facts: Facts
    extractors: Sequence[Speaker] = ()
    strict: bool = False
    writer: Speaker | None = None
    """A capable backbone, which reads a story of ours only where the rules cannot."""

    def check(self, narrative: str) -> Report:
        reading = Reading(narrative, self.facts, self.strict)
        own = self._by_rules(reading)
        if own.verdict == "faithful":
            return self._put_to_the_vote(narrative, own)
        if self.strict and self._beyond_dispute(reading, own).verdict != "faithful":
            return own
        extractors = [self.writer, *self.extractors] if self.writer else self.extractors
        ballots, notes = self._ballots(narrative, extractors, audit=self.strict)
        report = self._by_ballots(reading, own, ballots) if ballots else own
        report.notes += notes
        return report

    def carried(self, narrative: str) -> Report:
        """Of a story whose sentences carry their claims. Only the extractors read it."""
        claims = {
            feature.name: FeatureClaim(rank=rank, sign=feature.sign, value=_claimed(feature))
            for rank, feature in enumerate(self.facts.top)
        }
        return self._put_to_the_vote(narrative, _report(claims, [], [], [CARRIED]))

    def recheck(self, narrative: str) -> Report:
        """The rules' share of the check of a story that a language model has already read."""
        reading = Reading(narrative, self.facts, self.strict)
        return self._beyond_dispute(reading, self._by_rules(reading))

    def _by_rules(self, reading: Reading) -> Report:
        faults, doubts = [*self._compare(reading.claims, reading), *reading.faults], reading.doubts
        strays = [
            Fault(kind="invented", words=each, advice=_NO_FEATURE)
            for each in reading.outline.orphans
        ]
        omitted = [each for each in faults if each.kind == "omitted"]
        if omitted and (strays or not reading.claims):  # It may be there, in words we do not know.
            faults = [each for each in faults if each.kind != "omitted"]
            return _report(reading.claims, faults, [*omitted, *strays, *doubts], [RULES])
        return _report(reading.claims, [*faults, *strays], doubts, [RULES])

    def _beyond_dispute(self, reading: Reading, own: Report) -> Report:
        """What the rules found that is no guess at the meaning: numbers, above all."""
        guessed = {"omitted", "invented"}
        is_lost = reading.outline.orphans and not all(claim.sign for claim in own.claims.values())
        if is_lost or own.claims.keys() != {feature.name for feature in self.facts.top}:
            guessed.add("rank")
        doubts = [
            doubt
            for doubt in own.doubts
            if doubt.words in reading.outline.pairs
            or doubt.kind in ("average", "class", "probability", "prediction")
            or (doubt.kind == "value" and re.search(r"\d", doubt.words))
            or (doubt.kind == "wording" and _NEVER_CLEARED.search(doubt.words))
        ]
        faults = [each for each in own.faults if each.kind not in guessed]
        return _report(own.claims, faults, doubts, [RULES])

    def _by_ballots(self, reading: Reading, own: Report, ballots: list[Ballot]) -> Report:
        """Language models say which features are told, in what order and in which direction."""
        claims, firm = vote([each.claims for each in ballots]), self._beyond_dispute(reading, own)
        told = [feature for feature in self.facts.top if feature.name in claims]
        if any(f.name in own.claims and f not in told for f in self.facts.top):
            own.notes.append("The language models' reading contradicts the text, and was not used.")
            return own
        used = [each for each in ballots if each.claims.keys() == claims.keys()]
        faults = firm.faults
        if len(used) > 1:  # One against the rules is a tie, and the fault stands.
            faults = [each for each in faults if each.kind not in ("sign", "rank")]
        doubts = [fault("sign", f, self.facts) for f in told if not claims[f.name].sign]
        for feature in told:
            is_unread = own.claims.get(feature.name, FeatureClaim()).value is None
            if is_unread and not _same_category(claims[feature.name].value, feature):
                doubts.append(fault("value", feature, self.facts))
        doubts += [
            Fault(kind="wording", words=said, advice=ONLY_THE_FACTS)
            for each in ballots
            for said in each.unsupported
        ]
        faults = [*faults, *self._compare(claims, reading)]
        names = [each.extractor.name for each in used]
        return _report(claims, faults, [*firm.doubts, *doubts], names, _left_out(ballots, claims))

    def _put_to_the_vote(self, narrative: str, own: Report) -> Report:
        """The extractors may still object to a narrative that has passed."""
        ballots, notes = self._ballots(narrative, self.extractors)
        alike = [each for each in ballots if each.claims.keys() == own.claims.keys()]
        # Values have been compared exactly, so only order and direction are voted on.
        readings = [
            {
                name: claim.model_copy(update={"value": own.claims[name].value})
                for name, claim in each.claims.items()
            }
            for each in alike
        ]
        claims = vote([own.claims, *readings])
        faults = list(self._compare(claims))
        # One extractor against the rules is a tie, which settles nothing.
        doubts = list(self._compare(readings[0])) if len(readings) == 1 else []
        names = [*own.readers, *(each.extractor.name for each in alike)]
        return _report(claims, faults, doubts, names, [*_left_out(ballots, claims), *notes])

    def _compare(self, claims: Claims, reading: Reading | None = None) -> Iterator[Fault]:
        """Values are compared only with a `reading`, and only those that it did not find itself."""
        facts = self.facts
        for feature in facts.features:
            if (feature.name in claims) != (feature in facts.top):
                yield fault("omitted" if feature in facts.top else "invented", feature, facts)
        if claims.keys() - {feature.name for feature in facts.features}:
            yield Fault(kind="invented", advice="It gives a factor that is not in the table.")
        # Order among those told, so that one omission does not put all that follow in the wrong.
        told = [feature for feature in facts.top if feature.name in claims]
        ranked = sorted(told, key=lambda feature: claims[feature.name].rank or 0)
        said, places = (reading.words, reading.places) if reading else ({}, {})
        # Where the order of telling is right, only words such as "most critically" can be wrong.
        in_order = reading and claims is reading.claims and [*claims] == [f.name for f in told]
        for feature, due in zip(ranked, told, strict=True):
            name, claim = feature.name, claims[feature.name]
            misplaced = places.get(feature, told.index(feature)) != told.index(feature)
            if abs(feature.shap) != abs(due.shap) and (misplaced or not in_order):
                yield fault("rank", feature, facts, said.get((name, "rank"), ""))
            if claim.sign and claim.sign != feature.sign:
                yield fault("sign", feature, facts, said.get((name, "sign"), ""))
            is_new = reading and reading.claims.get(name, FeatureClaim()).value is None
            if is_new and not _same_value(claim.value, feature):
                yield fault("value", feature, facts)

    def _ballots(
        self, narrative: str, extractors: Sequence[Speaker], audit: bool = False
    ) -> tuple[list[Ballot], list[str]]:
        ballots, notes = [], []
        for extractor in extractors:
            try:
                ballots.append(self._ask(extractor, narrative, audit))
            except BackboneFailed as failure:
                notes.append(f"The reader {extractor.name} was left out: {failure}.")
        return ballots, notes

    def _ask(self, extractor: Speaker, narrative: str, audit: bool) -> Ballot:
        """It is shown neither the table's figures nor its order, or it would copy them."""
        features = sorted(self.facts.features[:_LISTED], key=lambda feature: feature.name)
        claim = form(
            feature={"type": "string", "enum": [*(each.name for each in features), UNLISTED]},
            direction={"type": "string", "enum": ["towards", "away", "unclear"]},
            value={"type": ["number", "string", "null"]},
        )
        most = min(len(features) + 1, len(self.facts.top) + 2)
        fields = {"claims": {"type": "array", "items": claim, "maxItems": most}}
        if audit:
            fields["unsupported"] = {"type": "array", "items": prose(200), "maxItems": 3}
        reply = extractor.ask(
            "extractor.txt",
            form(**fields),
            unlisted=UNLISTED,
            features="\n".join(
                f"{quoted(f.name)}: {quoted(f.description or f.label, 200)}" for f in features
            ),
            positive=quoted(tidy(self.facts.positive), 80),
            narrative=quoted(narrative, len(narrative)),
        )
        claims: Claims = {}
        for found in reply["claims"]:
            sign = {"towards": 1, "away": -1}.get(found["direction"])
            said = FeatureClaim(rank=len(claims), sign=sign, value=found["value"])
            claims.setdefault(found["feature"], said)
        return Ballot(extractor, claims, [*filter(str.strip, reply.get("unsupported", ()))])


def vote(readings: Sequence[Claims]) -> Claims:
    """The commonest feature set wins, each field takes its mode, and a tie goes to the first."""
    commonest = Counter(map(frozenset, readings)).most_common(1)[0][0]
    voters = [reading for reading in readings if reading.keys() == commonest]
    return {
        name: FeatureClaim(
            **{
                key: mode(getattr(v[name], key) for v in voters)
                for key in FeatureClaim.model_fields
            }
        )
        for name in voters[0]
    }


def _left_out(ballots: Sequence[Ballot], claims: Claims) -> list[str]:
    others = (each.extractor.name for each in ballots if each.claims.keys() != claims.keys())
    return [f"The reader {name} found other features, and was left out." for name in others]


def _claimed(feature: Feature) -> float | str | None:
    return words.MISSING if feature.value is None and feature.has_value else feature.value


def _same_value(said: object, feature: Feature) -> bool:
    if not isinstance(said, int | float) or not is_number(feature.value):
        return True  # nothing was stated, or it is a category
    decimals = len(f"{said:.10f}".rstrip("0").partition(".")[2])
    return abs(said - float(feature.value or 0)) <= 0.5 * 10**-decimals + 1e-12


def _same_category(said: object, feature: Feature) -> bool:
    if not isinstance(said, str) or not feature.category:
        return True
    return tidy(said).casefold() == feature.category.casefold()


def _report(
    claims: Claims,
    faults: list[Fault],
    doubts: list[Fault],
    extractors: list[str],
    notes: Sequence[str] = (),
) -> Report:
    distinct = list({(each.kind, each.advice): each for each in faults}.values())
    return Report(
        verdict="unfaithful" if faults else "unread" if doubts else "faithful",
        claims=claims,
        faults=distinct,
        doubts=doubts,
        readers=extractors,
        notes=list(notes),
    )
