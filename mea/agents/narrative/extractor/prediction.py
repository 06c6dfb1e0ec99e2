"""What a narrative says that a regressor predicted, and how that stands to the typical."""

import re
from collections.abc import Iterator, Sequence

from mea.agents.narrative.extractor.numbers import Number, numbers, states
from mea.agents.narrative.extractor.text import Span, Text
from mea.agents.narrative.facts import Facts
from mea.story import Fault

_USUAL = r"average|typical|baseline|mean|usual"
_UP, _DOWN = r"above|higher than|more than", r"below|lower than|less than"
_TYPICAL_NEXT = re.compile(
    rf"(?P<against>against )?(?:an? |the )?\b(?P<word>{_USUAL})(?: \w+){{0,3}}?(?: of| is|:)? \(?$"
)
_A_GAP = re.compile(rf"(?: [^\s,;]+){{0,3}}? (?:{_UP}|{_DOWN})\b")
_STANDING = re.compile(
    rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))[- ](?:an? |the )?(?P<word>{_USUAL})"
)
_A_SIDE = re.compile(r"\ban? (?:\w+ly )?(?:(?P<up>high)|(?P<down>low)) (?:predict\w+|ǂ)")
_GIVES_IT = re.compile(r"\b(?:of|is|was|at|be|predict\w+|estimat\w+):? $")


class Prediction:
    """Takes the place of `Decision`, for the clauses that come before any feature."""

    has_class = False

    def __init__(self, facts: Facts, text: Text, clauses: Sequence[Span]) -> None:
        assert facts.quantity
        self.facts, self.text, self.quantity = facts, text, facts.quantity
        self.faults: list[Fault] = []
        self.has_output = False
        for clause in clauses:
            self._side(clause)
            for number in numbers(text, clause):
                self._number(number, clause)

    def unstated(self) -> Iterator[Fault]:
        if self.facts.output is not None and not self.has_output:
            yield self._wrong("", "prediction", self.facts.output)

    def recheck(self, sentence: Span) -> None:
        """A summary may give the prediction again."""
        self._side(sentence)
        for number in numbers(self.text, sentence):
            before = self.text.plain[sentence.start : number.span.start]
            if re.search(r"(?:prediction|estimate|ǂ) (?:of|is|was|at|to) $", before):
                self._number(number, sentence)

    def _side(self, clause: Span) -> None:
        if self.facts.output is None:
            return
        patterns = [_A_SIDE] if self.text.named_in(clause) else [_A_SIDE, _STANDING]
        for pattern in patterns:
            for found in self.text.take(pattern, clause):
                if bool(found["up"]) != (self.facts.side > 0):
                    said = self.text[found.span()]
                    self.faults.append(
                        self._wrong(said, "typical prediction", self.quantity.typical)
                    )

    def _number(self, number: Number, clause: Span) -> None:
        output, typical = self.facts.output, self.quantity.typical
        before = Span(clause.start, number.span.start)
        if output is None:
            return
        if any(self.text.take(_TYPICAL_NEXT, before)):
            self._compare(number, "typical prediction", typical, self.facts.baseline)
        elif _A_GAP.match(self.text.plain, number.span.end, clause.end):
            shown = (round(each, self.quantity.decimals) for each in (output, -typical))
            self._compare(
                number, "gap to the typical prediction", abs(output - typical), abs(sum(shown))
            )
        elif states(number, self.text, output, self.quantity) or self._is_a_figure(number, before):
            self.has_output = True
            self._compare(number, "prediction", output)

    def _is_a_figure(self, number: Number, before: Span) -> bool:
        """And not an id, as in "house 12"."""
        has_units = number.unit or re.search("[$€£]", self.text[number.span])
        return bool(has_units or _GIVES_IT.search(self.text.plain, *before))

    def _compare(self, number: Number, what: str, true: float, also: float | None = None) -> None:
        truths = [true] if also is None else [true, also]
        if any(states(number, self.text, each, self.quantity) for each in truths):
            self.text.mark(number.span)
        else:
            self.faults.append(self._wrong(self.text[number.span], what, true))

    def _wrong(self, said: str, what: str, true: float) -> Fault:
        advice = f"The {what} is {self.quantity.show(true)}."
        return Fault(kind="prediction", words=said, advice=advice)
