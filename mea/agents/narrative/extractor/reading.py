"""What a narrative claims, gathered from its opening, its features and its summary."""

from collections.abc import Iterator

from mea.agents.narrative.extractor.decision import Decision
from mea.agents.narrative.extractor.directions import Directions, Effect, Force
from mea.agents.narrative.extractor.mentions import Index
from mea.agents.narrative.extractor.outline import Outline
from mea.agents.narrative.extractor.prediction import Prediction
from mea.agents.narrative.extractor.ranks import rank, stated_places, stress
from mea.agents.narrative.extractor.summary import SUMS_UP, Summary
from mea.agents.narrative.extractor.text import Span, Text, without_markup
from mea.agents.narrative.extractor.values import Values
from mea.agents.narrative.facts import ONLY_THE_FACTS, Facts, Feature, Place, fault
from mea.story import Fault, FeatureClaim


class Reading:
    """With `strict`, as for a story that we deliver, nothing may be left out or go unchecked."""

    def __init__(self, narrative: str, facts: Facts, strict: bool = False) -> None:
        self.facts, self.strict = facts, strict
        self.text = text = Text(narrative if strict else without_markup(narrative), facts)
        self.outline = outline = Outline(text, facts, strict)
        self.directions = Directions(facts, text)
        decision = _opening(facts, text, self.directions, outline.opening)

        self.claims: dict[str, FeatureClaim] = {}
        self.words: dict[tuple[str, str], str] = {}
        """For a feature and "rank" or "sign", the words that the claim was read from."""
        self.places: dict[Feature, int] = {}
        """The ranks that are given in words."""
        self.faults = decision.faults
        """All but those of rank, sign and coverage, which wait for the extractors' vote."""
        advice = "Name only features of the table, each with its own effect."
        self.doubts = [Fault(kind="invented", words=pair, advice=advice) for pair in outline.pairs]

        self.unstated: list[Fault] = []
        """Those of `faults` that are only that the decision or its output is not given."""

        self._read_features()
        for sentence in outline.summaries:
            decision.recheck(sentence)
            self.faults += Summary(facts, text, outline.index, self.directions).faults(sentence)
        if strict:
            self.unstated = list(decision.unstated())
            self.faults += self.unstated
            self._hold_to_the_letter(text.sentences())
        elif not (decision.has_class or decision.has_output):
            self.doubts += decision.unstated()

    def _read_features(self) -> None:
        facts, text = self.facts, self.text
        places = self.places
        previous, slight = None, False
        for position, (feature, told) in enumerate(self.outline.told.items()):
            values = Values(facts, text, told.mention, told.values)
            self.faults += values.faults
            self.doubts += values.doubts
            effects = [e for span in told.effects for e in self.directions.effects(span, previous)]
            effects += [Effect(feature.sign, Force.EXACT, span) for span in values.signed]
            if all(effect.force is Force.IMPLIED for effect in effects):
                effects += self.directions.hints(told.stretch, linked=bool(effects))
            previous = self._sign(feature, effects)
            if feature is facts.rest:
                if previous == -feature.sign:
                    self.faults.append(fault("sign", feature, facts))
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
        told_of = [feature for feature in self.outline.told if feature is not facts.rest]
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
                said = " ".join(words)
                self.doubts.append(Fault(kind="wording", words=said, advice=ONLY_THE_FACTS))
        if len(sentences) > self.facts.most_sentences:
            advice = f"Use at most {self.facts.most_sentences} sentences."
            self.faults.append(Fault(kind="wording", advice=advice))


def _opening(
    facts: Facts, text: Text, directions: Directions, clauses: list[Span]
) -> Decision | Prediction:
    if facts.quantity:
        return Prediction(facts, text, clauses)
    return Decision(facts, text, directions, clauses)


def true_sentences(narrative: str, facts: Facts) -> Iterator[tuple[Place, str]]:
    """Those that are true by themselves, with every word checked, and what each is about."""
    text = Text(narrative, facts)
    for span in text.sentences():
        if place := _place(text[span], facts):
            yield place, text[span]


def _place(sentence: str, facts: Facts) -> Place | None:
    text, whole = Text(sentence, facts), Span(0, len(sentence))
    if SUMS_UP.match(text.plain):
        directions = Directions(facts, text)
        decision = _opening(facts, text, directions, [])
        decision.recheck(whole)
        faults = [*decision.faults, *Summary(facts, text, Index(facts), directions).faults(whole)]
        return None if faults or text.unchecked(whole) else "summary"
    reading = Reading(sentence, facts, strict=True)
    if reading.doubts or reading.outline.orphans:
        return None
    if not reading.outline.told:
        # After another class's probability, a bare "it raised the probability" would turn round.
        return None if reading.faults or reading.directions.subject < 0 else "opening"
    feature, *others = reading.outline.told
    if others or feature not in facts.top or reading.claims[feature.name].sign != feature.sign:
        return None
    position = facts.top.index(feature)
    # Read alone it comes first, so a rank is wrong only if words give it.
    faults = [f for f in reading.faults if f.kind != "rank" and f not in reading.unstated]
    return None if faults or reading.places.get(feature, position) != position else (feature,)
