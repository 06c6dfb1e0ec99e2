"""Sentences made from the facts. Each is true by the way it is made, and carries its claims."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from mea import words
from mea.agents.narrative.brief import Brief
from mea.agents.narrative.extractor.lexicon import keywords
from mea.agents.narrative.facts import NOT_ENOUGH, NOTHING, Facts, Feature, Place, is_number
from mea.inputs.tabular.naming import noun_phrase, spaced, tidy, to_be
from mea.words import capital, listing

_READS_AS_PROSE = re.compile(r"[^\W\d][\w'&/%-]*(?: [\w'&/%-]+){0,12}")
_DANGLES = re.compile(r" (?:since|until|from|to|at|by|for|of|on|in|with)$")  # as a form's labels do
_LONGEST_NAME = 5  # words; a longer name that no description gave may be anything
_LINKS = {2: "On top of this, ", 3: "In addition, ", 5: "Beyond that, "}
_NUMBERS = {3: "three", 4: "four"}
_SLIGHT = 0.15  # of the largest effect
_CLOSE = 0.05  # of the average


@dataclass(frozen=True)
class Sentences:
    facts: Facts
    brief: Brief

    def plan(self, apart: bool = False) -> dict[Place, list[str]]:
        """The story's places in order, each with its wordings, of which the first is the usual one.

        Lesser features that push the same way share a sentence. With `apart`, none do, and no
        sentence leans on another.
        """
        plan: dict[Place, list[str]] = {"opening": self._opening()}
        compared = False
        for _, group in groupby(self.facts.top, self._company):
            features = tuple(group)
            if not self._in_detail(features[0]):
                runs = [(each,) for each in features] if apart else [features]
                plan |= {run: self._in_passing(run) for run in runs}
                continue
            cases = self._other_cases
            if compared and cases and not apart:
                cases = " in those cases"
            plan[features] = self._at_length(features[0], cases)
            compared = compared or self._side(features[0]) is not None
        if self.brief.length != "short" or self.facts.account == "weak" or not self.facts.top:
            plan["summary"] = self._summary()
        return plan

    def call(self, feature: Feature) -> str:
        """A name that is not plain prose is quoted, and so cannot pass for the story's words."""
        facts, label = self.facts, feature.label
        if facts.spelt_out:
            return f"the {facts.noun}{'s' if ' ' in label else ''} “{label}”"
        if self._is_quoted(feature):
            return f"the {facts.noun} “{label}”"
        return noun_phrase(label, yours=self._for_customer and feature.has_value)

    def value(self, feature: Feature) -> str:
        shown = feature.shown
        if feature.category == words.MISSING:
            shown = words.MISSING
        elif not feature.category and self.brief.reader != "analyst":
            shown = feature.naming.with_unit(words.rounded(float(feature.value or 0)))
        return f"{shown} (assumed)" if feature.assumed else shown

    def average(self, feature: Feature) -> str | None:
        """Only where the value can be set against it."""
        if self._side(feature) is None:
            return None
        figure = words.rounded(float(feature.average or 0))
        return figure if " " in feature.naming.unit else feature.naming.with_unit(figure)

    def size(self, feature: Feature) -> str | None:
        facts = self.facts
        if not facts.additive or facts.unit == "label" or not feature.shap:
            return None
        if facts.quantity:
            is_seen = facts.quantity.figure(feature.shap) != "0"
            return facts.quantity.amount(abs(feature.shap)) if is_seen else None
        if facts.unit == "score":
            return f"{abs(feature.shap):.2g}"
        points = words.rounded(100 * abs(feature.shap), 2)
        return f"{points} percentage point{'' if points == '1' else 's'}"

    @property
    def decision(self) -> str:
        return f"“{tidy(self.facts.positive)}”"

    @property
    def output(self) -> str | None:
        """The model's figure, for a reader who is told it."""
        facts = self.facts
        if facts.quantity:
            return facts.quantity.show(facts.output or 0)
        is_told = facts.output is not None and facts.unit != "label" and not self._for_customer
        return self._figure(facts.output or 0) if is_told else None

    @property
    def others(self) -> str:
        """The rows that the principal reasons, and any averages, are compared with."""
        if self.facts.quantity:
            return "other cases"
        name = self.facts.compared_with
        return f"“{tidy(name)}” cases" if name else "cases with another decision"

    @property
    def _other_cases(self) -> str:
        return f" in {self.others}" if self.facts.others_only else ""

    @property
    def _for_customer(self) -> bool:
        return self.brief.reader == "customer"

    @property
    def _with_sizes(self) -> bool:
        brief = self.brief
        is_long = brief.length == "long" or bool(self.facts.quantity and not brief.length)
        return brief.reader == "analyst" or (is_long and not self._for_customer)

    def _in_detail(self, feature: Feature) -> bool:
        if self.brief.length == "short":
            return False
        in_full = self.brief.length == "long" or self.brief.reader == "analyst"
        return in_full or feature.is_reason or feature is self.facts.top[0]

    def _company(self, feature: Feature) -> object:
        """Neighbours for which this is equal share a sentence."""
        is_alone = self._in_detail(feature) or self._with_sizes
        return feature if is_alone else (feature.sign, feature.is_reason)

    def _opening(self) -> list[str]:
        facts, end = self.facts, ""
        subject = f"row {facts.row}" if facts.row else f"this {facts.subject}"
        if quantity := facts.quantity:
            subject = f"your {facts.subject}" if self._for_customer else subject
            what, typical = f"predicted {tidy(quantity.label)}", quantity.show(quantity.typical)
            leads = [f"The {what} for {subject}", f"For {subject}, the model's {what}"]
            return [
                f"{lead} is {self.output}, against a typical prediction of {typical}."
                for lead in leads
            ]
        if self._for_customer:
            leads = [f"The decision on your {facts.subject} is", "The decision for you is"]
            return [f"{lead} {self.decision}." for lead in leads]
        if self.output and facts.cut_off_class:
            own, cut_off = (self._figure(1 - (each or 0)) for each in (facts.output, facts.cut_off))
            end = f", with a probability of “{tidy(facts.cut_off_class)}” of {own}"
            if self._with_sizes and facts.baseline is not None:
                average = self._figure(1 - facts.baseline)
                end += f" against an average of {average}{self._other_cases}"
            end += f", where the cut-off is {cut_off}"
        elif self.output:
            end = f", with a {facts.unit} of {self.output}"
            if self._with_sizes and facts.baseline is not None:
                end += f" against an average of {self._figure(facts.baseline)}{self._other_cases}"
            if facts.cut_off is not None:
                end += f", where the cut-off for this decision is {self._figure(facts.cut_off)}"
        leads = [f"The model classed {subject} as", f"The model's decision for {subject} is"]
        return [f"{lead} {self.decision}{end}." for lead in leads]

    def _at_length(self, feature: Feature, cases: str) -> list[str]:
        """One feature in a sentence of its own. Neighbouring sentences differ in their shape."""
        position, name = self.facts.top.index(feature), self._named(feature)
        effects, verb = self._effects(feature), self._verb(feature)
        turns = position > 0 and self.facts.top[position - 1].sign != feature.sign
        link = "On the other hand, " if turns else _LINKS.get(position, "")
        also = "also " if position > 0 and not link else ""
        is_main = feature.sign == self.facts.side and (
            feature.is_reason or self.facts.account in (None, "not found")
        )
        lead = "The main reason was" if is_main else "The strongest influence was"
        if not feature.has_value:
            if position == 0:
                return [f"{lead} {name}, which {effect}." for effect in effects]
            return [capital(f"{link}{name} {also}{effect}.") for effect in effects]
        value, standing = self.value(feature), self._standing(feature, cases)
        if position == 0:
            state = f"at {value} {verb} {standing}" if standing else f"{verb} {value}"
            return [f"{lead} {name}, which {state} and {effect}." for effect in effects]
        pronoun = "they are" if verb == "are" else "it is"
        before, after = f"{name} {verb} {value}", f"{pronoun} {value}"
        if standing:
            before = f"at {value}, {name} {verb} {standing}"
            after = f"at {value}, {pronoun} {standing}"
        elif feature.usual not in (None, feature.category) and not self._for_customer:
            after += f", whereas the most common is “{feature.usual}”{self._other_cases}"
        shapes = [
            [capital(f"{link}{name} {also}{effect}: {after}.") for effect in effects],
            [capital(f"{link}{before}, and that {also}{effect}.") for effect in effects],
        ]
        return [*shapes[1 - position % 2], *shapes[position % 2]]

    def _in_passing(self, features: Sequence[Feature]) -> list[str]:
        top, first = self.facts.top, features[0]
        earlier = top[: top.index(first)]
        names = listing([self._with_value(feature) for feature in features])
        largest = max(abs(feature.shap) for feature in features)
        is_slight = not first.is_reason and largest < _SLIGHT * abs(top[0].shap)
        link, also, end = "", "", ", though only slightly" if is_slight else ""
        if earlier and earlier[-1].sign != first.sign:
            link = "On the other hand, " if first.sign != self.facts.side else "Meanwhile, "
        elif earlier:
            is_less = all(largest < abs(feature.shap) for feature in earlier)
            link, also = (
                ("To a lesser degree, ", "") if is_less and not is_slight else ("", "also ")
            )
        return [capital(f"{link}{names} {also}{effect}{end}.") for effect in self._effects(first)]

    def _summary(self) -> list[str]:
        facts, rest = self.facts, ""
        if self._with_sizes and (size := self.size(facts.rest)):
            verb = "raised" if facts.rest.shap > 0 else "lowered"
            moved = f"{verb} the {'prediction' if facts.quantity else facts.unit}"
            if facts.cut_off_class:
                verb = "lowered" if facts.rest.shap > 0 else "raised"
                moved = f"{verb} the probability of “{tidy(facts.cut_off_class)}”"
            rest = f"; the other columns together {moved} by {size}"
        return [f"{lead}, {self._balance()}{rest}." for lead in ("In short", "Overall")]

    def _balance(self) -> str:
        facts = self.facts
        reasons = [feature for feature in facts.features if feature.is_reason]
        towards, away = (
            [f for f in facts.top if f.sign == sign] for sign in (facts.side, -facts.side)
        )
        if not facts.top:
            return NOTHING
        if facts.account == "weak":
            return "no single thing decided it, and many small things added up"
        if reasons and {*reasons} <= {*towards}:
            is_plural = len(reasons) > 1 or self._verb(reasons[0]) == "are"
            verb, pronoun = ("account", "they") if is_plural else ("accounts", "it")
            names = self._list(reasons)
            if (number := _NUMBERS.get(len(reasons))) and reasons == facts.top:
                names = f"these {number} things"
            if facts.quantity:
                return f"{names} {verb} for most of the gap to the typical prediction"
            return (
                f"{names} {verb} for the decision, which would change if {pronoun} "
                f"were the same as in most {self.others}"
            )
        if facts.quantity:
            return self._balance_of_values(towards, away)
        if not away:
            return f"{self._these(towards)} pointed towards {self.decision}"
        if not towards:
            return f"{self._these(away)} counted against {self.decision}, but {NOT_ENOUGH}"
        pro, con = self._list(towards), self._list(away)
        if not facts.additive or sum(feature.shap for feature in facts.top) <= 0:
            return f"{pro} pointed towards {self.decision}, while {con} counted against it"
        return f"{pro} outweighed {con}"

    def _balance_of_values(self, towards: list[Feature], away: list[Feature]) -> str:
        def moved(features: list[Feature]) -> str:
            return f"{'raised' if features[0].sign > 0 else 'lowered'} the prediction"

        if not towards or not away:
            return f"{self._these(towards or away)} {moved(towards or away)}"
        pro, con = self._list(towards), self._list(away)
        if self.facts.additive and self.facts.side * sum(f.shap for f in self.facts.top) > 0:
            return f"{pro} outweighed {con}"
        return f"{pro} {moved(towards)}, while {con} {moved(away)}"

    def _effects(self, feature: Feature) -> list[str]:
        up, decision = feature.sign > 0, self.decision
        if self.facts.quantity:
            by = f" by {size}" if self._with_sizes and (size := self.size(feature)) else ""
            verbs = ("raised", "increased") if up else ("lowered", "reduced")
            pushed = f"pushed the prediction {'up' if up else 'down'}"
            moves = [f"{verbs[0]} the prediction", pushed, f"{verbs[1]} the prediction"]
            turn = self.facts.top.index(feature) % len(moves)
            return [move + by for move in moves[turn:] + moves[:turn]]
        if self._with_sizes and (size := self.size(feature)):
            if other := self.facts.cut_off_class:
                up, decision = not up, f"“{tidy(other)}”"
            verbs = ("raised", "increased") if up else ("lowered", "reduced")
            return [f"{verb} the {self.facts.unit} of {decision} by {size}" for verb in verbs]
        plain = [
            f"pushed the model {'towards' if up else 'away from'} {decision}",
            f"counted {'towards' if up else 'against'} {decision}",
            f"made {decision} {'more' if up else 'less'} likely",
        ]
        if self._for_customer:
            plain = plain[1:]
        turn = self.facts.top.index(feature) % len(plain)
        return plain[turn:] + plain[:turn]

    def _standing(self, feature: Feature, cases: str) -> str | None:
        """How a number stands: "above the average of 20 in “approved” cases"."""
        if self._for_customer and feature.way and self.facts.favourable is False:
            return f"too {feature.way}"
        if side := self._side(feature):
            figure = "" if self._for_customer else f" of {self.average(feature)}"
            return f"{side} the average{figure}{cases}"
        return None

    def _side(self, feature: Feature) -> str | None:
        """None where a comparison would mislead, as for a value too high yet below the average."""
        if feature.category or not is_number(feature.average):
            return None
        own, mean = float(feature.value or 0), float(feature.average or 0)
        if own in (0, 1) and 0 < mean < 1 and not feature.way:  # It may be a yes or a no.
            return None
        if feature.way and (own == mean or (own > mean) != (feature.way == "high")):
            return None
        if abs(own - mean) <= _CLOSE * abs(mean) and not feature.way:
            return "close to"
        return "above" if own > mean else "below"

    def _named(self, feature: Feature) -> str:
        """An analyst also wants the column's own name."""
        is_renamed = feature.label.casefold() != spaced(feature.name).casefold()
        if self.brief.reader == "analyst" and feature.has_value and is_renamed:
            return f"{self.call(feature)} (column “{tidy(feature.name)}”)"
        return self.call(feature)

    def _with_value(self, feature: Feature) -> str:
        if not feature.has_value:
            return self.call(feature)
        return f"{self.call(feature)} ({self.value(feature).replace(' (assumed)', ', assumed')})"

    def _is_quoted(self, feature: Feature) -> bool:
        label = feature.label
        is_long = feature.has_value and len(label.split()) > _LONGEST_NAME
        is_prose = keywords(label) and _READS_AS_PROSE.fullmatch(label)
        is_form_label = feature.has_value and _DANGLES.search(label) is not None
        return (is_long and not feature.description) or not is_prose or is_form_label

    def _verb(self, feature: Feature) -> str:
        return "is" if self._is_quoted(feature) else to_be(feature.label)

    def _figure(self, output: float) -> str:
        return words.percent(output) if self.facts.unit == "probability" else words.number(output)

    def _list(self, features: Sequence[Feature]) -> str:
        return listing([self.call(feature) for feature in features])

    def _these(self, features: Sequence[Feature]) -> str:
        return {1: self.call(features[0]), 2: "both"}.get(len(features), "all of these")
