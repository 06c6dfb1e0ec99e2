"""What a narrative says that a feature's value, its average and the size of its effect are."""

import re
from collections.abc import Iterator, Sequence

from mea import words
from mea.agents.narrative.extractor.lexicon import NEGATION, words_of
from mea.agents.narrative.extractor.mentions import Mention
from mea.agents.narrative.extractor.numbers import TIMES, Number, numbers, states
from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.facts import Facts, Feature, fault, is_number
from mea.request import Value
from mea.story import Fault, FaultKind

_USUAL = r"(?:average|typical|mean|norm|usual|most common|commonest)"
_AVERAGE_NEXT = re.compile(
    rf"(?:(?:against (?:an|the) )?(?<!-)\b{_USUAL}"
    r"(?: (?:value|level|one|■+))?(?: of| is| was| being|:)? \(?|"
    rf"\b(?:vs\.?|versus|compared (?:to|with)) (?:[a-z']+ ){{0,5}})$"
)
_AVERAGE_BEFORE = re.compile(r" (?:[a-z]+ )?(?:on average|is (?:usual|typical))")
_OUT_OF = re.compile(r"(?:out of |(?<=\d)/)$")
_VERSUS = re.compile(r" ?(?:[a-z/]+ )?(?:vs|versus|compared)\b")
_SIZE_NEXT = re.compile(r"(?:(?P<shap>shap(?: value)?)(?: of| is| ?[:=])? \(?|\bby )$")
_SHARE_NEXT = re.compile(r"\b(?:contribut\w+|effect|impact)(?: of|:)? $")
_ADDS = re.compile(r"\b(?:add|subtract|contribut)\w* (?:an? )?(?:another |further )?$")
_VALUE_NEXT = re.compile(r"(?:\b(?:is|are|was|were|at|of) |\()$")
_OTHERS_NEXT = re.compile(rf"\b(?:than|to|above|below) (?:the|an?) {_USUAL}(?: [a-z']+){{1,3}} \($")
_COMPARISON = re.compile(
    r"\b(?:(?P<above>above|(?:higher|more|greater|larger|longer|older)(?=[- a-z]{0,25}than))|"
    r"(?P<below>below|(?:lower|less|fewer|smaller|shorter|younger)(?=[- a-z]{0,25}than))|"
    r"(?P<level>same as|equal to|close to))"
    rf"(?:(?: [a-z]+){{0,2}}[- ]than)?[- ](?:the |an? )?(?:dataset(?:'s)? )?(?P<word>{_USUAL})"
)
_SPELT = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


class Values:
    """Reads the clauses about one feature. `stated` is the value, if they give one."""

    def __init__(self, facts: Facts, text: Text, mention: Mention, clauses: Sequence[Span]) -> None:
        self.facts, self.text, self.mention = facts, text, mention
        self.feature = mention.feature
        self.stated: Value = None
        self.signed: list[Span] = []
        """True SHAP values, quoted with their signs."""
        self.faults: list[Fault] = []
        self.doubts: list[Fault] = []
        for clause in clauses:
            self._quotations(clause)
            self._comparisons(clause)
            for number in numbers(text, clause):
                self._number(number)
        if self.stated is None and self.feature.has_value:
            self._in_words(clauses)

    def _number(self, number: Number) -> None:
        feature, plain, (start, end) = self.feature, self.text.plain, number.span
        before = Span(max(0, start - 90), start)
        if self._is_size(number, before):
            self._size(number, before)
        elif _OTHERS_NEXT.search(plain, *before) and self._agrees(number, feature.average):
            self.text.mark(number.span)
        elif scale := _OUT_OF.search(plain, *before):
            if feature.naming.unit == f"out of {number.value}":
                self.text.mark((scale.start(), end))
            elif feature.naming.unit.startswith("out of"):
                self.faults.append(self._fault("value", number.span))
        elif not _VERSUS.match(plain, end) and self._is_average(number.span):
            if is_number(feature.average) and self._agrees(number, feature.average):
                self.text.mark(number.span)
            elif feature.average is None:
                self.doubts.append(self._fault("average", number.span))
            else:
                self.faults.append(self._fault("average", number.span))
        elif is_number(feature.value) and not number.bound and self._agrees(number, feature.value):
            self._state(number.value, number.span, right=True)
        elif self._names_it(number) or self._ends_its_scale(number):
            return
        elif self._may_be_a_code and (number.bound or number.unit):
            self.doubts.append(self._fault("value", number.span))
        elif number.bound and not feature.naming.codes and is_number(feature.value):
            if not self._agrees(number, feature.value):
                self.faults.append(self._fault("value", number.span))
        elif self.stated is None:
            self._state(number.value, number.span, right=False)
        else:
            self.doubts.append(self._fault("value", number.span))

    @property
    def _may_be_a_code(self) -> bool:
        """Undescribed, a 1 may well stand for "no account", or a 5 for "over 1,000"."""
        feature = self.feature
        return not (feature.description or feature.naming.unit) and feature.value in range(1, 6)

    def _agrees(self, number: Number, true: Value) -> bool:
        said, own = number.unit.rstrip("s"), self.feature.naming.unit.lower().rstrip("s")
        if said != own and {said, own} <= set(TIMES):
            return False
        if not isinstance(true, int | float):
            return False
        return number.matches(true) or (said == "%" != own and number.matches(100 * true))

    def _names_it(self, number: Number) -> bool:
        """Whether the number is part of the name of the true category: "under 100 DM"."""
        return str(number.value) in re.findall(r"\d+(?:\.\d+)?", self.feature.category or "")

    def _ends_its_scale(self, number: Number) -> bool:
        """As the 1 and the 5 do in "3, on a scale of 1 to 5"."""
        unit, (start, end) = self.feature.naming.unit, number.span
        is_end = unit.startswith("out of") and str(number.value) in ("1", unit.split()[-1])
        is_near = "scale" in self.text.plain[max(0, start - 40) : end + 20]
        return is_end and is_near and self.stated is not None

    def _is_size(self, number: Number, before: Span) -> bool:
        plain, feature = self.text.plain, self.feature
        if _SIZE_NEXT.search(plain, *before):
            return True
        if quantity := self.facts.quantity:  # Its effects have units, as a column's values do.
            if any(self._agrees(number, each) for each in (feature.value, feature.average)):
                return False
            is_effect = states(number, self.text, abs(feature.shap), quantity)
            is_effect &= not _VALUE_NEXT.search(plain, *before)
            return bool(is_effect or number.signed or _ADDS.search(plain, *before))
        if number.unit.startswith("point"):
            return True
        if number.unit or isinstance(number.value, int) or self._agrees(number, feature.value):
            return False
        # A sign marks a SHAP value, unless the column's own values have signs.
        below_zero = any(
            is_number(x) and float(x or 0) < 0 for x in (feature.value, feature.average)
        )
        return bool(_SHARE_NEXT.search(plain, *before)) or (number.signed and not below_zero)

    def _size(self, number: Number, before: Span) -> None:
        size = self.feature.shap * (100 if number.unit else 1)
        if quantity := self.facts.quantity:
            size = self.feature.shap if number.signed else abs(self.feature.shap)
            if self.facts.additive and states(number, self.text, size, quantity):
                self.text.mark(number.span)
                self.signed += [number.span] if number.signed and number.value else []
            else:
                self.faults.append(self._fault("size", number.span))
            return
        lead = _SIZE_NEXT.search(self.text.plain, *before)
        signed = (
            (bool(lead["shap"]) and (number.signed or not number.unit)) if lead else number.signed
        )
        if self.facts.additive and number.matches(size if signed else abs(size)):
            self.text.mark(number.span)
            if signed and number.value != 0:
                self.signed.append(number.span)
        elif self.facts.additive and number.signed and number.matches(size):
            self.text.mark(number.span)
        else:
            self.faults.append(self._fault("size", number.span))

    def _is_average(self, span: Span) -> bool:
        before = Span(max(0, span.start - 90), span.start)
        after = _AVERAGE_BEFORE.match(self.text.plain, span.end)
        if found := after or _AVERAGE_NEXT.search(self.text.plain, *before):
            words = re.compile(f"{_USUAL}|against|■+").finditer(self.text.plain, *found.span())
            self.text.mark(*(word.span() for word in words))
        return bool(found)

    def _quotations(self, clause: Span) -> None:
        feature = self.feature
        for span, name in self.text.quoted.items():
            if not clause.start <= span.start < clause.end or self.text.plain[span.start] != "◆":
                continue
            if self.text.plain.startswith(" cases", span.end):  # those of another class
                continue
            if self._is_average(span):
                if name == (feature.usual or "").casefold():
                    self.text.mark(span)
                else:
                    self.faults.append(self._fault("average", span))
            elif name == (feature.category or words.cell(feature.value)).casefold():
                self._state(_as_claimed(feature), span, right=True)
            elif not re.search(r"(?:of|towards?|against|from|made) $", self.text.plain[: span[0]]):
                codes = {text.casefold(): int(code) for code, text in feature.naming.codes.items()}
                self._state(codes.get(name, self.text[span][1:-1]), span, right=False)

    def _comparisons(self, clause: Span) -> None:
        value, average = self.feature.value, self.feature.average
        if not isinstance(value, int | float) or not isinstance(average, int | float):
            return
        for found in self.text.take(_COMPARISON, clause):
            level = abs(value - average) <= 0.05 * abs(average)
            if not (
                value > average if found["above"] else value < average if found["below"] else level
            ):
                self.faults.append(self._fault("average", Span(*found.span())))

    def _in_words(self, clauses: Sequence[Span]) -> None:
        feature, (start, end) = self.feature, self.mention.span
        home = next((c for c in clauses if c.start <= start < c.end), self.mention.span)
        before = " ".join(self.text.plain[home.start : start].split()[-6:])
        near = f"{before} {self.text.plain[start:end]}"
        denied = bool(NEGATION.search(near) or re.match(r" \w+ absent", self.text.plain[end:]))
        here = Span(max(home.start, start - len(before) - 1), end)
        names = {name: code for code, name in feature.naming.codes.items()}
        if feature.category and not names:
            names = {name: name for name in (feature.usual, feature.category) if name}  # type: ignore[misc]
        if {name.casefold() for name in names} == {"yes", "no"}:
            if not NEGATION.search(" ".join(words_of(feature.name))):
                said = "no" if denied else "yes"
                self._state(names.get(said, said), here, right=said == feature.category)
        elif found := list(self._categories(names, clauses)):
            name, span = max(found, key=lambda each: (each[0] == feature.category, len(each[0])))
            turned = _turned(self.text, span)
            if not turned:
                self._state(names[name], span, right=name == feature.category)
            elif name == feature.category:
                self.faults.append(self._fault("value", span))
        elif feature.category and not feature.naming.codes:
            self.doubts.append(self._fault("value", self.mention.span))
        elif not feature.naming.codes and is_number(feature.value):
            spelt = [_SPELT.index(word) for word in before.split()[-3:] if word in _SPELT]
            is_flag = is_number(feature.average) and 0 < float(feature.average or 0) < 1
            if NEGATION.search(" ".join(words_of(feature.name))):
                return  # In "never smoked", the denial is the name.
            if not spelt and (self._may_be_a_code if denied else is_flag and feature.value == 0):
                self.doubts.append(self._fault("value", here))
            elif denied or spelt:
                said_number = spelt[-1] if spelt else 0
                self._state(said_number, here, right=said_number == feature.value)

    def _categories(
        self, names: Sequence[str] | dict, clauses: Sequence[Span]
    ) -> Iterator[tuple[str, Span]]:
        for name in names:
            pattern = re.compile(rf"(?<!\w){re.escape(name.lower())}(?!\w)")
            for clause in clauses:
                for found in pattern.finditer(self.text.plain, *clause):
                    if not self._is_average(span := Span(*found.span())):
                        yield name, span

    def _state(self, value: Value, span: Span, right: bool) -> None:
        if right:
            self.text.mark(span)
            self.stated = value if self.stated is None else self.stated
        else:
            self.stated = value
            self.faults.append(self._fault("value", span))

    def _fault(self, kind: FaultKind, span: Span) -> Fault:
        return fault(kind, self.feature, self.facts, self.text[span])


def _turned(text: Text, span: Span) -> bool:
    return bool(NEGATION.search(" ".join(text.plain[: span.start].split()[-2:])))


def _as_claimed(feature: Feature) -> Value:
    return words.MISSING if feature.value is None else feature.value
