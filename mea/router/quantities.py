"""Numbers together with the words around them: "over 40", "between 2 and 5", "10% higher"."""

from dataclasses import dataclass
from typing import Literal

from mea.router.english import UNITS
from mea.router.numbers import Number, Period
from mea.router.tokens import COMPARISONS, Tokens

Op = Literal["==", "!=", "<", "<=", ">", ">="]
_AMOUNTS = ("number", "date", "decade")
_PADDING = ("the", "a", "an", "of", "to", "about", "around", "approximately", "roughly", "value")
_DECADES = {str(tens) for tens in range(20, 100, 10)}
_AGE_WORDS = {"old", "olds", "older", "younger", "aged", "ages", "yo"}


@dataclass
class Quantity:
    bounds: list[tuple[Op, Number | Period]]
    """All of these hold."""
    unit: str = ""
    lead: str = ""
    """The word that says what is done with it: by, to or from."""
    direction: str = ""
    """up or down, in "5 more"."""
    negated: bool = False
    of_age: bool = False

    @property
    def is_exact(self) -> bool:
        return self.bounds[0][0] == "=="

    @property
    def is_bare(self) -> bool:
        return self.is_exact and not (self.unit or self.direction or self.negated or self.of_age)


def mark_quantities(tokens: Tokens) -> None:
    for at, token in enumerate(tokens):
        one = token.text in ("a", "an") and tokens.at(at + 1).text in ("year", "month")
        counted = tokens.at(at - 1).tag in (*COMPARISONS, "by")
        if token.text in ("a", "an", "per") and tokens.at(at - 1).tag == "number":
            one = False  # "15k a month or more" is no month or more
        if one and (counted or tokens.at(at + 2).tag in ("up", "down", "or>", "or<")):
            token.tag, token.value = "number", 1
        elif token.text in _DECADES and tokens.at(at - 1).text in ("their", "his", "her"):
            token.tag = "decade"  # "in their 30's"
        elif (
            token.text == "past"
            and tokens.at(at + 1).tag == "number"
            and tokens.at(at - 1).text != "the"
        ):
            token.tag = ">"
        elif token.text == "twice" or (token.text == "once" and counted):
            token.tag, token.value = "number", 1 + (token.text == "twice")
    at = 0
    while at < len(tokens):
        if tokens[at].tag in _AMOUNTS and tokens[at].value is not None and not tokens[at].role:
            at = _fold(tokens, at)
        at += 1


def _fold(tokens: Tokens, at: int) -> int:
    """Merge the quantity whose first number is at `at`, and return its new index."""
    token = tokens[at]
    quantity = Quantity([("==", token.value)])
    first, last = at, _unit(tokens, at, quantity)
    before = at - 1
    while tokens.at(before).text in _PADDING or _is_age(tokens, before):
        before -= 1
    lead, joint = tokens.at(before), tokens.at(last + 1)
    spans = joint.tag == "to" or joint.text == "through"
    adjoins = token.tag == "number" and tokens.at(last + 2).value == token.value + 1
    spans |= joint.tag == "and" and adjoins and tokens.at(last + 4).text in ("old", "olds")
    spans |= joint.tag == "and" and (
        lead.tag in ("between", "outside") or _after_between(tokens, at)
    )
    if token.tag == "decade" and lead.tag not in COMPARISONS:
        quantity.bounds = [(">=", token.value), ("<", token.value + 10)]
        quantity.of_age = token.value < 100
    elif spans and tokens.at(last + 2).tag == token.tag and tokens.at(last + 2).value is not None:
        quantity.bounds = [(">=", token.value), ("<=", tokens[last + 2].value)]
        last = _unit(tokens, last + 2, quantity)
        if lead.tag in ("between", "outside", "from"):
            first, quantity.negated = before, lead.tag == "outside"
            quantity.lead = "from" if lead.tag == "from" else ""
    elif lead.text == "up to" and any(t.tag in ("up", "set") for t in tokens[:before]):
        first, quantity.lead = before, "to"
    elif lead.tag in COMPARISONS:
        first, quantity.bounds = before, [(lead.tag, token.value)]  # type: ignore[list-item]
    elif lead.tag == "by" or tokens.at(at - 1).tag == "to":
        first, quantity.lead = (before, "by") if lead.tag == "by" else (at - 1, "to")
    last = _suffix(tokens, last, quantity)
    negation = tokens.seek(first, -1, ("be", "were"), most=2)
    if tokens.at(negation).tag == "not":
        first, quantity.negated = negation, not quantity.negated
    merged = tokens[first : last + 1]
    words = {word for each in merged for word in each.text.split()}
    quantity.of_age |= bool(words & _AGE_WORDS) or any(_is_age(tokens, i) for i in range(first, at))
    hints = [each.hint for each in merged if each.hint and each.text in UNITS]
    tokens.merge(first, last, "quantity", quantity).hint = hints[0] if hints else None
    return first


def _unit(tokens: Tokens, at: int, quantity: Quantity) -> int:
    if unit := UNITS.get(tokens.at(at + 1).text):
        quantity.unit = unit
        at += 1
    if tokens.at(at + 1).text in ("old", "olds"):
        return at + 1
    if unit == "year" and tokens.at(at + 1).text == "of" and _is_age(tokens, at + 2):
        quantity.of_age = True
        return at + 2
    return at


def _suffix(tokens: Tokens, last: int, quantity: Quantity) -> int:
    is_rate = tokens.at(last + 1).text in ("a", "an", "per") and tokens.at(last + 2).text in UNITS
    if is_rate and quantity.is_exact and tokens.at(last + 3).tag in ("or>", "or<"):
        tokens.insert(last + 1, tokens.pop(last + 3))  # as "15k or more a month"
        tokens[last + 1].end = tokens[last].end
    following = tokens.at(last + 1)
    if quantity.is_exact and following.tag in ("or>", "or<"):
        quantity.bounds = [(">=" if following.tag == "or>" else "<=", quantity.bounds[0][1])]
        return _unit(tokens, last + 1, quantity)
    if quantity.is_exact and not quantity.lead and following.tag in ("up", "down"):
        quantity.direction = following.tag
        return _unit(tokens, last + 1, quantity)
    return last


def _is_age(tokens: Tokens, at: int) -> bool:
    """The "age" of "over the age of 40", which belongs to the quantity."""
    inside = tokens.at(tokens.seek(at, -1, ("little",))).tag in (*COMPARISONS, "between")
    after_unit = tokens.at(at - 2).text in UNITS and tokens.at(at - 1).text == "of"
    return tokens.at(at).text in ("age", "ages", "age of") and (inside or after_unit)


def _after_between(tokens: Tokens, at: int) -> bool:
    """As in "between a BMI of 20 and 30"."""
    return tokens.at(tokens.seek(at, -1, ("little", "column"), most=4)).tag == "between"
