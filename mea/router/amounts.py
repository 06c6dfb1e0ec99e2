"""Conditions on, and changes to, how much a column holds."""

from mea.errors import MeaError
from mea.router import values
from mea.router.binding import Binder
from mea.router.columns import Column
from mea.router.conditions import Conditions
from mea.router.english import THINGS, VAGUE
from mea.router.quantities import Quantity
from mea.router.tokens import PERSON, Token, Tokens
from mea.router.vocabulary import Vocabulary

_VERBS = ("up", "down", "set")
_ONWARD = ("be", "were", "not", "little", "row")


def read_amounts(conditions: Conditions, vocabulary: Vocabulary, recent: Column | None) -> None:
    binder = Binder(conditions.tokens, vocabulary, recent)
    for at, token in enumerate(conditions.tokens):
        if token.tag == "quantity":
            _read_quantity(conditions, binder, at)
    for at, token in enumerate(conditions.tokens):
        if token.tag == "column" and not token.role:
            _read_column(conditions, at)


def _read_quantity(conditions: Conditions, binder: Binder, at: int) -> None:
    tokens, token = conditions.tokens, conditions.tokens[at]
    if conditions.is_replaced(at):
        return
    columns, name = binder.bind(at)
    if not columns:
        return
    quantity, column = token.value, columns[0]
    verb, supposed = _verb(tokens, at, quantity), token in conditions.supposed
    direction = quantity.direction or (verb.tag if verb and verb.tag != "set" else "")
    with conditions.noting_doubts(token):
        spread = token.text.startswith("over ") and quantity.unit in values.TIMES and not name
        if spread and column is not binder.vocabulary.age and (supposed or tokens.says("new")):
            quantity.bounds = [("==", quantity.bounds[0][1])]  # "borrowed 2000 over 24 months"
        if quantity.lead == "from" and (verb or supposed):
            quantity = Quantity([("==", quantity.bounds[-1][1])], quantity.unit, "to")
        if quantity.lead == "by" or (direction and quantity.lead != "to"):
            token.role = "CHANGE"
            if not direction:
                raise MeaError(f"Should {column.name} go up or down by that much?")
            conditions.changes.append(values.shift(column, quantity, direction))
        else:
            quantity.negated ^= conditions.take_negation(name)
            # "If they were over 40" supposes, but "if they have had over two" picks out.
            supposed &= (
                quantity.is_exact or tokens.says("were", "was") or bool(tokens.tagged("row"))
            )
            conditions.keep(token, column, values.compare(column, quantity), bool(verb) or supposed)
    conditions.doubt_between(columns)
    for part in filter(None, (name, verb)):
        part.role = token.role


def _verb(tokens: Tokens, at: int, quantity: Quantity) -> Token | None:
    """The "raise" of "raise it by 5", the "lost" of "lost 5", or the "rise" of "a rise of 5"."""
    if quantity.direction or not (quantity.is_exact or quantity.lead == "from"):
        return None
    if quantity.lead:
        nearest = next((t for t in reversed(tokens[:at]) if t.tag in (*_VERBS, "stop")), None)
        return nearest if nearest and nearest.tag in _VERBS else None
    column, after, beyond = (tokens.at(at + step) for step in (1, 2, 3))
    if column.tag == "column" and after.tag in ("up", "down"):
        return after if beyond.tag != "column" else None
    before = tokens.at(at - 1)
    if before.text == "of":  # "a rise in BMI of 5"
        before = tokens.at(tokens.seek(at, -1, ("little", "for", "column")))
    return before if before.tag in ("up", "down") else None


def _read_column(conditions: Conditions, at: int) -> None:
    """Conditions without a number: "no pregnancies", "income is missing", "BMI doubled"."""
    tokens, token = conditions.tokens, conditions.tokens[at]
    column, supposed = token.value.columns[0], token in conditions.supposed
    lead = tokens.seek(at, -1, ("little", "be", "were", "it", "they", "have"), most=3)
    before, after = tokens.at(lead), tokens.at(tokens.seek(at, 1, _ONWARD, most=5))
    near = {each.tag: each for each in (after, before) if not each.role}
    if supposed and tokens.at(at + 1).text == "of":  # "if the income of people over 50 doubled"
        near |= {each.tag: each for each in tokens[at:] if each.tag in ("twice", "half")}
    with conditions.noting_doubts(token):
        if scale := near.get("twice") or near.get("half"):
            size, direction = (100, "up") if scale.tag == "twice" else (50, "down")
            token.role = scale.role = "CHANGE"
            share = Quantity([("==", size)], "percent")
            conditions.changes.append(values.shift(column, share, direction))
        elif (missing := near.get("missing")) and not column.one_hot:
            missing.role = "GROUP"
            negated = conditions.take_negation(missing) or conditions.take_negation(token)
            absent = values.where(column.name, "!=" if negated else "==", None)
            conditions.keep(token, column, [[absent]], supposed)
        elif column.kind == "number" and column.low <= 0 and _has_none(tokens, lead):
            before.role = "GROUP"
            conditions.keep(token, column, [[values.where(column.name, "==", 0)]], supposed)
        elif _is_vague(tokens, lead):
            before.role = "GROUP"
            raise MeaError(f"What counts as {before.text} for {column.name}? Please give a value.")
        elif _may_be_none(column) and _has_some(tokens, at) and not supposed:
            conditions.add(token, column.name, [[values.where(column.name, ">", 0)]])
    if token.role:
        conditions.doubt_between(token.value.columns)


def _may_be_none(column: Column) -> bool:
    return column.often_zero or (column.kind == "number" and column.low == 0 and column.high < 20)


def _has_none(tokens: Tokens, lead: int) -> bool:
    """True of "people without children", but "row 3 without children" hides the column."""
    asks_model = tokens.tagged("row", "it") or tokens.says("predict", "accurate")
    hides = tokens.at(lead).text == "without" and tokens.at(lead - 1).tag not in PERSON
    return tokens.at(lead).tag == "not" and not (hides and asks_model)


def _has_some(tokens: Tokens, at: int) -> bool:
    before = tokens.at(tokens.seek(at, -1, ("little", "be"), most=3))
    whose = tokens.at(tokens.seek(at, -1, ("little", "be", "with", "have", "were")))
    had = before.tag in ("with", "have") or before.text == "had"
    ends = tokens.at(at + 1).text == "at" or tokens.at(at + 1).tag in (
        "stop",
        "and",
        "or",
        "comma",
        "be",
        "would",
    )
    rows = whose.tag in (*PERSON, "who", "they", "level") or whose.key in THINGS
    return had and ends and (rows or whose.text == "many")


def _is_vague(tokens: Tokens, lead: int) -> bool:
    """As in "people with high glucose"."""
    word, before = tokens.at(lead).text, tokens.at(tokens.seek(lead, -1, ("little", "")))
    had = before.tag in ("with", "for") or (before.tag == "have" and not tokens.tagged("versus"))
    return word in VAGUE and not word.endswith("est") and had
