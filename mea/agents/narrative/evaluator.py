"""The Faithful Evaluator: extractors say what a narrative claims, and rules compare that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from mea.agents.narrative.advice import fault
from mea.agents.narrative.extractor import Reading
from mea.agents.narrative.facts import Facts, Feature, is_number
from mea.agents.narrative.naming import tidy
from mea.agents.narrative.speaker import Speaker
from mea.agents.prompts import quoted
from mea.backbones.protocol import BackboneFailed, form
from mea.story import Fault, FeatureClaim, Report

Claims = dict[str, FeatureClaim]

RULES = "rules"
_LISTED = 60  # features offered to an extractor


@dataclass(frozen=True)
class Evaluator:
    """With `strict`, for a story that we deliver, no vote can overrule the rule-based extractor."""

    facts: Facts
    extractors: Sequence[Speaker] = ()
    strict: bool = False

    def check(self, narrative: str) -> Report:
        reading = Reading(narrative, self.facts, self.strict)
        own = self._by_rules(reading)
        if not self.extractors or (self.strict and own.verdict != "faithful"):
            return own
        readings, names, notes = [], [], []
        for extractor in self.extractors:
            try:
                readings.append(self._ask(extractor, narrative))
                names.append(extractor.name)
            except BackboneFailed as failure:
                notes.append(f"The reader {extractor.name} was left out: {failure}.")
        report = self._by_vote(reading, own, readings, names) if readings else own
        report.notes += notes
        return report

    def _by_rules(self, reading: Reading) -> Report:
        faults, doubts = [*self._compare(reading.claims, reading), *reading.faults], reading.doubts
        advice = "This names no feature of the table; leave it out."
        strays = [
            Fault(kind="invented", words=words, advice=advice) for words in reading.outline.orphans
        ]
        omitted = [each for each in faults if each.kind == "omitted"]
        if omitted and (strays or not reading.claims):  # It may be there, in words we do not know.
            faults = [each for each in faults if each.kind != "omitted"]
            return _report(reading.claims, faults, [*omitted, *strays, *doubts], [RULES])
        return _report(reading.claims, [*faults, *strays], doubts, [RULES])

    def _by_vote(
        self, reading: Reading, own: Report, readings: list[Claims], names: list[str]
    ) -> Report:
        # An extractor can list only real features, so it cannot clear one that may be invented.
        unsure = [
            doubt
            for doubt in own.doubts
            if doubt.kind in ("sign", "omitted") or doubt.words in reading.outline.orphans
        ]
        ballots = list(zip(names, readings, strict=True))
        ballots = ballots if unsure else [(RULES, own.claims), *ballots]
        claims = vote([ballot for _, ballot in ballots])
        used = [name for name, ballot in ballots if ballot.keys() == claims.keys()]
        # An extractor may fill the rules' gaps only if it also saw what they did see.
        if (unsure and not _confirms(claims, own.claims)) or not own.claims.keys() <= claims.keys():
            own.notes.append("The language models' reading contradicts the text, and was not used.")
            return own
        faults = [*self._compare(claims, reading), *reading.faults]
        faults += [each for each in own.faults if each.kind == "invented" and not each.feature]
        doubts = [doubt for doubt in own.doubts if doubt not in unsure]
        doubts += [
            fault("sign", f, self.facts) for f in self._told(claims) if not claims[f.name].sign
        ]
        alike = [each for each in readings if each.keys() == claims.keys()]
        # One extractor against the rules is a tie, which settles nothing.
        if len(alike) == 1 and not faults:
            doubts += self._compare(alike[0], reading)
        notes = [
            f"The reader {n} found other features, and was left out."
            for n in names
            if n not in used
        ]
        return _report(claims, faults, doubts, used, notes)

    def _told(self, claims: Claims) -> list[Feature]:
        return [feature for feature in self.facts.top if feature.name in claims]

    def _compare(self, claims: Claims, reading: Reading) -> Iterator[Fault]:
        facts = self.facts
        for feature in facts.features:
            if (feature.name in claims) != (feature in facts.top):
                yield fault("omitted" if feature in facts.top else "invented", feature, facts)
        # Order among those told, so that one omission does not put all that follow in the wrong.
        told = self._told(claims)
        ranked = sorted(told, key=lambda feature: claims[feature.name].rank or 0)
        # Where the order of telling is right, only words such as "most critically" can be wrong.
        in_order = claims is reading.claims and [*claims] == [feature.name for feature in told]
        for feature, due in zip(ranked, told, strict=True):
            name, claim = feature.name, claims[feature.name]
            words = reading.words.get((name, "rank"), "")
            misplaced = reading.places.get(feature, told.index(feature)) != told.index(feature)
            if abs(feature.shap) != abs(due.shap) and (misplaced or not in_order):
                yield fault("rank", feature, facts, words)
            if claim.sign and claim.sign != feature.sign:
                yield fault("sign", feature, facts, reading.words.get((name, "sign"), ""))
            by_rule = reading.claims.get(name, FeatureClaim()).value
            if by_rule is None and not _same_value(claim.value, feature):
                yield fault("value", feature, facts)

    def _ask(self, extractor: Speaker, narrative: str) -> Claims:
        """It is shown neither the table's figures nor its order, or it would copy them."""
        features = sorted(self.facts.features[:_LISTED], key=lambda feature: feature.name)
        claim = form(
            feature={"type": "string", "enum": [feature.name for feature in features]},
            direction={"type": "string", "enum": ["towards", "away", "unclear"]},
            value={"type": ["number", "null"]},
        )
        most = min(len(features), len(self.facts.top) + 2)
        reply = extractor.ask(
            "extractor.txt",
            form(claims={"type": "array", "items": claim, "maxItems": most}),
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
        return claims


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


def _confirms(voted: Claims, own: Claims) -> bool:
    if not own.keys() <= voted.keys():
        return False
    orders = [sorted(own, key=lambda name: each[name].rank or 0) for each in (voted, own)]
    signs = all(claim.sign in (None, voted[name].sign) for name, claim in own.items())
    return signs and orders[0] == orders[1]


def _same_value(said: object, feature: Feature) -> bool:
    if not isinstance(said, int | float) or not is_number(feature.value):
        return True  # nothing was stated, or it is a category, which only the rules read
    decimals = len(f"{said:.10f}".rstrip("0").partition(".")[2])
    return abs(said - float(feature.value or 0)) <= 0.5 * 10**-decimals + 1e-12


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
