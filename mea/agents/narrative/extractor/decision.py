"""What a narrative says that the model decided, and with what probability."""

import re
from collections.abc import Iterator, Sequence

from mea import words
from mea.agents.narrative.extractor.directions import Directions
from mea.agents.narrative.extractor.numbers import Number, numbers
from mea.agents.narrative.extractor.text import QUOTE, Span, Text
from mea.agents.narrative.facts import Facts
from mea.inputs.tabular.naming import tidy
from mea.story import Fault

_DECIDES = re.compile(
    r"\b(?:class(?:ed|es|if\w+)|decid\w+|decision|predict\w+|result\w*|answer)\b"
    r"(?! (?:probability|chance|likelihood|risk))"
)
_OF_A_CLASS = re.compile(
    r" (?:probability|chance|likelihood|risk|confidence|certainty) (?:of|that)"
)
_A_CHANCE = re.compile(r" (?:probability|chance|likelihood)")
_CLASS_FIRST = re.compile(r"(?:probability|chance|likelihood) (?:of|for) (\D+) (?:is|was|of|at) $")
_BASELINE = re.compile(r"\b(?P<word>average|baseline|base rate)(?: \w+)?(?: of| is)? $")
_CUT_OFF = re.compile(r"\b(?P<word>cut-off|threshold)(?: \w+){0,4} $")
_OTHERS_ONLY = re.compile("(?P<all>comparisons are with cases that got another decision)")


class Decision:
    """Reads the clauses that come before any feature."""

    def __init__(self, facts: Facts, text: Text, directions: Directions, clauses: Sequence[Span]):
        self.facts, self.text, self.directions = facts, text, directions
        self.faults: list[Fault] = []
        self.has_class = self.has_output = False
        self.is_of_other = False
        """The probability that was last given is that of the class which the cut-off is on."""
        for clause in clauses:
            self._class(clause)
        for clause in clauses:
            if facts.others_only:
                list(text.take(_OTHERS_ONLY, clause))
            for number in numbers(text, clause):
                self._number(number, clause)

    def unstated(self) -> Iterator[Fault]:
        if self.facts.predicted is not None and not self.has_class:
            yield self._wrong_class("")
        facts = self.facts
        is_due = facts.needs_output and facts.unit != "label"
        if is_due and facts.output is not None and not self.has_output:
            yield self._wrong_output("", facts.output, facts.unit)

    def recheck(self, sentence: Span) -> None:
        """A summary may give the probability again."""
        for number in numbers(self.text, sentence):
            if number.unit == "%" and _A_CHANCE.match(self.text.plain, number.span.end):
                self._number(number, sentence)

    def _class(self, clause: Span) -> None:
        facts, plain = self.facts, self.text.plain
        # "Predicted a 30% chance of X" decides nothing, and "classed it as X" runs past "as".
        verb = _DECIDES.search(plain, *clause) or re.compile(r"\s*(?:as|that)\b").match(
            plain, *clause
        )
        if not verb or re.search(
            r"% (?:probability|chance|likelihood|risk) (?:of|that)", plain[slice(*clause)]
        ):
            return
        said = Span(verb.end(), clause.end)
        quoted = [name for at, name in self.text.quoted.items() if said[0] <= at.start < said[1]]
        side = self._side(plain[slice(*said)])
        if side is None:
            return
        self.directions.decided, self.has_class = side, True
        self.directions.mark_class(said)
        if facts.predicted is None:
            return
        right = side == (1 if facts.predicted == facts.positive else -1)
        if side < 0 and quoted and facts.predicted in facts.others:
            right = right and quoted[0] == tidy(facts.predicted).casefold()
        if not right:
            self.faults.append(self._wrong_class(self.text[said]))

    def _number(self, number: Number, clause: Span) -> None:
        facts, plain, (start, end) = self.facts, self.text.plain, number.span
        before = Span(clause.start, start)
        named = re.search(r"(?:probability|score)(?: \S+){0,3} $", plain[slice(*before)])
        if any(self.text.take(_BASELINE, before)):
            return self._compare(number, [self._as_told(facts.baseline)], "average output")
        if any(self.text.take(_CUT_OFF, before)):
            return self._compare(number, [self._as_told(facts.cut_off)], "cut-off")
        if number.unit != "%" and not named:
            return None
        self.has_output = True
        side = None
        if target := _OF_A_CLASS.match(plain, end, clause.end):
            side = self._side(plain[target.end() : clause.end])
            self.directions.mark_class(Span(target.end(), clause.end))
            if side and not re.search("confidence|certainty", target[0]):
                self.directions.subject = side
        elif target := _CLASS_FIRST.search(plain, *before):
            side = self._side(target[1])
            self.directions.mark_class(Span(*target.span(1)))
        self.is_of_other = side == -1 and facts.cut_off_class is not None
        if side and not self.has_class and number.unit == "%":
            # With no class named, "this prediction" is of the likelier one.
            self.directions.decided = side if number.value >= 50 else -side
        if facts.output is None:
            return None
        sides = [side] if side else {1, self.directions.decided}
        outputs = [facts.output if each > 0 else 1 - facts.output for each in sides]
        return self._compare(number, outputs, facts.unit)

    def _as_told(self, figure: float | None) -> float | None:
        return 1 - figure if self.is_of_other and figure is not None else figure

    def _side(self, phrase: str) -> int | None:
        """A quoted name that we do not know is that of another class."""
        return self.directions.side(phrase) or (-1 if QUOTE in phrase else None)

    def _compare(self, number: Number, truths: Sequence[float | None], what: str) -> None:
        scale = 100 if number.unit == "%" else 1
        known = [truth for truth in truths if truth is not None]
        if any(number.matches(scale * truth) for truth in known):
            self.text.mark(number.span)
        elif known:
            true = self.facts.output if what == self.facts.unit else known[0]
            self.faults.append(self._wrong_output(self.text[number.span], true or 0, what))

    def _wrong_class(self, said: str) -> Fault:
        advice = f"The model decided “{tidy(self.facts.predicted)}”."
        return Fault(kind="class", words=said, advice=advice)

    def _wrong_output(self, said: str, true: float, what: str) -> Fault:
        shown = words.number(true) if self.facts.unit == "score" else words.percent(true)
        advice = f"The {what} for “{tidy(self.facts.positive)}” is {shown}."
        return Fault(kind="probability", words=said, advice=advice)
