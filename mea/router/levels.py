"""Conditions on, and changes to, categories and flags."""

from mea.router import values
from mea.router.columns import Column
from mea.router.conditions import LINKS, Conditions
from mea.router.mentions import Mention
from mea.router.tokens import PERSON
from mea.router.vocabulary import Meaning

_ABOUT_COLUMNS = {"important", "affect", "hide", "sweep", "interact", "describe", "average"}
_ABOUT_COLUMNS |= {"signify", "use", "count", "difference", "stand", "feature", "depend", "meaning"}
_ABOUT_COLUMNS |= {"by", "each", "refer", "represent", "measure", "help", "hurt"}


def read_levels(conditions: Conditions, every: bool) -> None:
    """Those that plainly pick rows or, once the operation has taken its columns, `every` one."""
    for at, token in enumerate(conditions.tokens):
        free = token.tag in ("level", "flag") and not token.role
        if free and _is_the_outcome(conditions, at):
            token.role = "COL"
        elif free and (every or _picks_rows(conditions, at)):
            _read_level(conditions, at)


def _is_the_outcome(conditions: Conditions, at: int) -> bool:
    """In "the chance of default for row 3", default is no condition, though a flag has its name."""
    tokens = conditions.tokens
    before = tokens.at(tokens.seek(at, -1, ("little", "to"), most=3))
    return before.concept == "likely" and bool(tokens.tagged("row"))


def _picks_rows(conditions: Conditions, at: int) -> bool:
    """False of "how important is MissedPayments", where the flag is what is asked about."""
    tokens, token = conditions.tokens, conditions.tokens[at]
    before = tokens.at(tokens.seek(at, -1, (*LINKS, "column")))
    if before.text == "without" and tokens.tagged("row", "it"):
        return False
    if not tokens.says(*_ABOUT_COLUMNS):
        return True
    listed = before.tag in ("and", "or", "versus") and bool(conditions.found or conditions.changes)
    marked = before.tag in (*PERSON, "for", "with", "who", "not") or bool(before.role) or listed
    follows = tokens.at(at + 1).tag in (*PERSON, "quantity", "who", "with")
    return marked or follows or token.value.negated or token in conditions.supposed


def _read_level(conditions: Conditions, at: int) -> None:
    token = conditions.tokens[at]
    if conditions.is_replaced(at):
        return
    meanings = _choose(conditions, token.value)
    column = meanings[0].column
    assert column is not None
    levels = [m.level or column.levels[0] for m in meanings if m.column is column]
    negated = meanings[0].negated ^ token.value.negated ^ conditions.take_negation(token)
    negated ^= _take_answer(conditions, at, column)
    negated |= _continues_negation(conditions, at, column)
    with conditions.noting_doubts(token):
        options = values.among(column, list(dict.fromkeys(levels)), negated)
        conditions.keep(token, column, options, token in conditions.supposed)
    tokens = conditions.tokens
    for other in tokens[max(at - 6, 0) : at + 4]:  # "education changed from … to Masters"
        if other.tag == "column" and column in other.value.columns:
            other.role = other.role or token.role
    for other in (tokens.at(at - 1), tokens.at(at + 1)):  # the "loans" of "car loans"
        if other.tag == "column" and not other.value.whole:
            other.role = other.role or token.role
    conditions.doubt_between([meaning.column for meaning in meanings if meaning.column])
    if meanings[0].guessed:
        conditions.doubts.append(
            f"{column.name} holds 0 and 1, and nothing says which is {token.text}. Ask again "
            f"with '{column.name} is 1' or '{column.name} is 0', or describe the column."
        )
    token.value = Mention(meanings, token.value.whole, negated)


def _choose(conditions: Conditions, mention: Mention) -> list[Meaning]:
    """Of a category that several columns have, that of a column named elsewhere."""
    named = [c for token in conditions.tokens.tagged("column") for c in token.value.columns]
    meanings = [m for m in mention.meanings if m.column and (m.level or m.column.kind == "flag")]
    return [m for m in meanings if m.column in (*named, conditions.last)] or meanings


def _take_answer(conditions: Conditions, at: int, column: Column) -> bool:
    """Whether a flag, or a dummy column, is followed by "is false" or "= 0"."""
    tokens = conditions.tokens
    at = tokens.seek(at, 1, ("be", "were", "==", "set", "to"), most=4)
    answer = tokens.at(at)
    said = answer.value.bounds if answer.tag == "quantity" else answer.text
    no = said in ("false", "no", [("==", 0)])
    if (column.kind != "flag" and not column.one_hot) or answer.role:
        return False
    if said == "no" and tokens.at(at + 1).tag in ("flag", "column"):
        return False
    if no or said in ("true", "yes", [("==", 1)]):
        answer.role = "GROUP"
    return no


def _continues_negation(conditions: Conditions, at: int, column: Column) -> bool:
    """ "Not in sales or farming" means neither."""
    joint, earlier = conditions.tokens.at(at - 1), conditions.tokens.at(at - 2)
    same = earlier.tag == "level" and earlier.value.negated and column is conditions.last
    if same and joint.tag in ("or", "comma"):
        joint.tag = "and"
    return same and joint.tag == "and" and joint.text != "but"
