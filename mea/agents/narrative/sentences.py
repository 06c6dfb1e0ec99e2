"""Sentences made from the table. Each place in a story has several wordings, all true."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from mea import words
from mea.agents.narrative.brief import Brief
from mea.agents.narrative.extractor.decision import OTHERS_ONLY
from mea.agents.narrative.extractor.lexicon import keywords
from mea.agents.narrative.extractor.ranks import ORDINALS
from mea.agents.narrative.extractor.summary import NOT_ENOUGH, NOTHING
from mea.agents.narrative.facts import Facts, Feature, is_number
from mea.agents.narrative.naming import spaced, tidy

_SUBJECTS = {"column": "case", "word": "text", "area": "picture"}
_ASKS = re.compile(r"(?:how|who|what|where|when|whether|which) ")
_SHORT_LIST = 60  # characters
_READS_AS_PROSE = re.compile(r"[^\W\d][\w'&/%-]*(?: [\w'&/%-]+){0,12}")


@dataclass(frozen=True)
class Sentences:
    facts: Facts
    brief: Brief

    def wordings(self) -> list[list[str]]:
        """For the opening, each feature and the summary. The first of each is the table's own."""
        told = map(self._feature, range(len(self.facts.top)))
        return [self._opening(), *told, self._summary()]

    def call(self, feature: Feature) -> str:
        """A name that is not plain prose is quoted, and so cannot pass for the story's words."""
        facts, label = self.facts, feature.label
        if facts.noun == "word":
            return f"the words “{label}”" if " " in label else f"the word “{label}”"
        is_name = label.casefold() == spaced(feature.name).casefold()
        wordy = is_name and feature.has_value and label.count(" ") > 4
        if facts.spelt_out or wordy or not (keywords(label) and _READS_AS_PROSE.fullmatch(label)):
            return f"the {facts.noun} “{label}”"
        described = (feature.description and not is_name) or " of " in label
        return f"the {label}" if described and not _ASKS.match(label) else label

    @property
    def _class(self) -> str:
        return f"“{tidy(self.facts.positive)}”"

    @property
    def _in_full(self) -> bool:
        brief = self.brief
        return brief.length == "long" or (brief.reader == "analyst" and brief.length is None)

    @property
    def _with_the_rest(self) -> bool:
        """Where the features told do not account for the decision, the story says what does."""
        unexplained = sum(feature.shap for feature in self.facts.top) < 0
        return (self._in_full or unexplained) and self.facts.additive

    def _opening(self) -> list[str]:
        facts, end = self.facts, ""
        shown = words.percent if facts.unit == "probability" else words.number
        if facts.output is not None and facts.unit != "label":
            end = f", with a {facts.unit} of {shown(facts.output)}"
            if self._with_the_rest and facts.baseline is not None:
                end += f" compared with an average of {shown(facts.baseline)}"
            if facts.cut_off is not None:
                end += f", where the cut-off for this decision is {shown(facts.cut_off)}"
        if facts.others_only:
            end += f"; {OTHERS_ONLY}"
        by_id = facts.row and self.brief.reader != "customer"
        subject = f"row {facts.row}" if by_id else f"this {_SUBJECTS[facts.noun]}"
        leads = [
            f"The model classed {subject} as",
            f"The model's decision for {subject} is",
            f"The model's prediction for {subject} is",
        ]
        return [f"{lead} {self._class}{end}." for lead in leads]

    def _feature(self, position: int) -> list[str]:
        feature, name = self.facts.top[position], self.call(self.facts.top[position])
        renamed = feature.label.casefold() != spaced(feature.name).casefold()
        if self.brief.reader == "analyst" and feature.has_value and renamed:
            name += f" (column “{tidy(feature.name)}”)"
        also = "also " if position == 1 and self.facts.top[0].sign == feature.sign else ""
        effects = self._effects(feature, position)
        parts = product(self._leads(position), self._states(feature), effects)
        return [f"{lead} {name}{state} {also}{effect}." for lead, state, effect in parts]

    def _leads(self, position: int) -> list[str]:
        if position == 0:
            return ["The biggest factor was", "What mattered most was", "The main influence was"]
        numbered = [f"The {ordinal} factor was" for ordinal in ORDINALS[position : position + 1]]
        if position == len(self.facts.top) - 1 > 1:
            return ["Finally, there was", *numbered]
        links = ["Next came", "Then came", "After that came"]
        return [links[(position - 1) % len(links)], *numbered]

    def _states(self, feature: Feature) -> list[str]:
        """The value, as what stands between the name and the verb."""
        value, average = feature.shown, feature.average
        if not feature.has_value:
            return [", which"]
        is_flag = feature.category in ("yes", "no") and self.brief.reader != "analyst"
        if self.brief.length == "short" or is_flag:
            return [f" ({value}), which"]
        if feature.category or not is_number(average):
            usual = feature.usual if feature.usual != feature.category else None
            beside = f" (the most common is “{usual}”)" if usual else ""
            return [f": it is {value}{beside}, which", f", which is {value}{beside}; this"]
        own, mean = float(feature.value or 0), float(average or 0)
        rounded = round(mean) if abs(mean) >= 100 else float(f"{mean:.{2 + (abs(mean) >= 10)}g}")
        shown = words.number(rounded) if " " in feature.naming.unit else feature.amount(rounded)
        side = (
            "close to"
            if abs(own - mean) <= 0.05 * abs(mean)
            else "above"
            if own > mean
            else "below"
        )
        return [
            f": at {value}, {side} the average of {shown}, it",
            f", at {value} against an average of {shown}, which",
        ]

    def _effects(self, feature: Feature, position: int) -> list[str]:
        facts, brief, up = self.facts, self.brief, feature.shap > 0
        pushed = f"pushed the model {'towards' if up else 'away from'} {self._class}"
        plain = [
            f"made {self._class} {'more' if up else 'less'} likely",
            f"counted {'towards' if up else 'against'} {self._class}",
            pushed,
        ]
        brisk = brief.length == "short" or (brief.reader == "customer" and not self._in_full)
        if brisk or not facts.additive or facts.unit == "label":
            return plain[position % 2 :] + plain[: position % 2]
        size = self._size(feature, spelt=position == 0)
        verbs = ("raised", "increased") if up else ("lowered", "reduced")
        return [f"{verb} the {facts.unit} of {self._class}{size}" for verb in verbs]

    def _size(self, feature: Feature, spelt: bool = False) -> str:
        if self.facts.unit == "score":
            return f" by {abs(feature.shap):.2g}"
        points, exact = 100 * abs(feature.shap), self.brief.reader == "analyst"
        rounded = float(f"{points:.{1 + exact}g}") if points < 1 else round(points, int(exact))
        points_word = "point" if rounded == 1 else "points"
        unit = f"percentage {points_word}" if spelt else points_word
        return f" by {'' if exact else 'about '}{words.number(rounded)} {unit}"

    def _summary(self) -> list[str]:
        facts, rest = self.facts, ""
        if self._with_the_rest and facts.unit != "label" and facts.rest.shap:
            verb = "raised" if facts.rest.shap > 0 else "lowered"
            rest = f"; the other columns together {verb} the {facts.unit}{self._size(facts.rest)}"
        leads = ("Overall", "Taken together") if len(facts.top) > 1 else ("Overall", "In short")
        return [f"{lead}, {self._balance()}{rest}." for lead in leads]

    def _balance(self) -> str:
        top = self.facts.top
        towards, away = [f for f in top if f.shap > 0], [f for f in top if f.shap < 0]
        if not top:
            return NOTHING
        if len(top) == 1 and towards:
            return f"{self.call(top[0])} was the main reason for the decision"
        everything = "all of these" if len(top) > 2 else "both" if top[1:] else self.call(top[0])
        if not away:
            return f"{everything} pointed towards {self._class}"
        if not towards:
            return f"{everything} counted against {self._class}, but {NOT_ENOUGH}"
        lead = sum(f.shap for f in towards) + sum(f.shap for f in away)
        pro, con = self._list(towards), self._list(away)
        if not self.facts.additive or not lead:
            return f"{pro} pointed towards {self._class}, while {con} counted against it"
        if len(pro + con) > _SHORT_LIST and lead > 0:
            pro, con = f"the factors in favour of {self._class}", "those against it"
        elif len(pro + con) > _SHORT_LIST:
            pro, con = "those in favour", f"the factors against {self._class}"
        return (
            f"{pro} outweighed {con}" if lead > 0 else f"{con} outweighed {pro}, but {NOT_ENOUGH}"
        )

    def _list(self, features: Sequence[Feature]) -> str:
        return words.listing([self.call(feature) for feature in features])
