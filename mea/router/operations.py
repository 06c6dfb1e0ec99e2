"""From a question's tokens to the operations that it asks for, in order."""

from itertools import groupby

from mea.router.intents import NOT_ABOUT_THE_MODEL, Guess, classify
from mea.router.tokens import Token, Tokens

_PLACEHOLDERS = {
    "column": "COL",
    "flag": "COL",
    "level": "GROUP",
    "class": "CLASS",
    "quantity": "NUM",
    "pasted": "ROW",
    "words": "WORDS",
    "area": "AREA",
}
SURE = 0.45
"""What a reading needs to be acted on, and a clause to count as a question of its own."""
_MOST_CLAUSES = 12
_FRAGMENTS = ("row", "pasted", "stop", "and", "for", "little", "column", "area", "words")
_FILLERS = ("ok", "okay", "now", "next", "please", ",")
_PREVIOUS, _PREDICT = (Guess(name, 1, name, 0) for name in ("previous", "predict"))
# These are asked in two clauses: "why was row 3 approved and row 4 declined?".
_TWO_PART = {"contrast", "similar_but_different", "distinctive", "misleading", "shared_mistake"}
_ONE_IDEA = [
    {"mistakes", "mistake_patterns"},
    {"mask_effect", "predict"},
    {"change_effect", "predict"},
]


def find_operations(tokens: Tokens) -> list[Guess]:
    """One guess for each thing that is asked. There is always at least one."""
    whole = _guess(tokens)
    clauses = [clause for clause in _clauses(tokens) if _has_words(clause)][:_MOST_CLAUSES]
    asking = [clause for clause in clauses if not _is_background(clause)]
    if len(clauses) < 2 or not asking:
        return [whole]
    if (
        len(asking) == 1
        and (only := _guess(asking[0])).chance >= SURE
        and only.operation != "previous"
    ):
        return [only]
    clauses = asking
    guesses = [
        _PREDICT if _is_what_if(clause) and clause[0].text == "what" else _guess(clause)
        for clause in clauses
    ]
    sure = [g for g in guesses if g.chance >= SURE and g.operation != "previous"]
    sure = [g for g in sure if g.operation not in ("help", *NOT_ABOUT_THE_MODEL)] or sure[:1]
    asked = list({guess.operation: guess for guess in sure}.values())
    names = {guess.operation for guess in asked}
    if whole.operation in _TWO_PART and whole.chance >= SURE and not _each_asks(clauses):
        return [whole]
    if names == {"mistakes", "show"}:
        return [next(guess for guess in asked if guess.operation == "mistakes")]
    if names in _ONE_IDEA:
        return [next(guess for guess in asked if guess.operation not in ("predict", "mistakes"))]
    if len(asked) == 1 and (whole.chance < SURE or whole.operation == "previous"):
        return asked
    return asked if len(asked) > 1 else [whole]


def _guess(tokens: list[Token]) -> Guess:
    return _PREVIOUS if _is_fragment(tokens) or _is_what_if(tokens) else classify(skeleton(tokens))


def _is_fragment(tokens: list[Token]) -> bool:
    """Nothing but what to apply the last question to: "what about row 4?", "use six features"."""
    if any(token.role == "NUM" for token in tokens):
        tokens = [t for t in tokens if t.text not in ("use", "with") and t.concept != "feature"]
    free = [t.text for t in tokens if not t.role and t.tag not in _FRAGMENTS]
    free = [word for word in free if word not in _FILLERS]
    asks_about = free in (["what"], ["how"]) and any(token.text == "about" for token in tokens)
    return asks_about or not free


def _has_words(clause: list[Token]) -> bool:
    """False of "(and) have two children", which only goes on with a condition."""
    return any(not t.role and t.tag in ("", "asks", "class", "set", "id") for t in clause)


def _is_background(clause: list[Token]) -> bool:
    """A statement that leads up to the question: "Row 12 has written to complain"."""
    asks = any(t.tag in ("asks", "would", "if") or t.role == "CHANGE" for t in clause)
    rows = sum(len(token.value) for token in clause if token.tag == "row")
    return clause[0].tag == "row" and rows == 1 and not asks


def _is_what_if(tokens: list[Token]) -> bool:
    """A change, and not a word about what to work out."""
    free = [token for token in tokens if not token.role]
    asks = any(t.concept or t.tag == "class" or t.text in ("why", "how") for t in free)
    return not asks and any(t.tag == "if" for t in free) and any(t.role == "CHANGE" for t in tokens)


def skeleton(tokens: list[Token]) -> list[str]:
    """The question in general terms: "why was ROW CLASS"."""
    words = [_general(token) for token in tokens]
    for at in range(1, len(words) - 1):
        if tokens[at].text in ("labelled", "labeled") and "CLASS" in words[at + 1 : at + 3]:
            words[at] = "GROUP"  # It picks rows, and does not ask for labels.
        alike = words[at - 1] == words[at + 1] and words[at - 1] in ("GROUP", "CHANGE", "ROW")
        if alike and tokens[at].tag in ("and", "or", "comma"):
            words[at] = words[at - 1]
    rows = [token.tag in ("row", "pasted") for token in tokens]
    runs = groupby(zip(words, rows, strict=True), key=lambda pair: pair[0])
    return ["ROWS" if sum(row for _, row in run) > 1 else word for word, run in runs]


def _general(token: Token) -> str:
    if token.tag == "row":
        return "ROWS" if len(token.value) > 1 else "ROW"
    return token.role or _PLACEHOLDERS.get(token.tag, token.text)


def _clauses(tokens: Tokens) -> list[list[Token]]:
    clauses: list[list[Token]] = [[]]
    for at, token in enumerate(tokens):
        before, after = tokens.at(at - 1), tokens.at(tokens.seek(at, 1, ("little",), most=2))
        listed = after.tag in ("column", "flag", "level", "quantity", "row", "class", "not")
        listed |= after.text == "their" and not tokens.at(at + 2).concept
        listed |= bool(after.role) or (before.concept == after.concept == "important")
        joins = token.text in ("and", "then", "plus") or token.text in ("along", "well")
        opens = after.tag == "asks" or after.concept in ("show", "reason", "predict", "mistake")
        opens &= not after.text.endswith("ed")  # "why is this patient, 33, flagged?"
        pause = token.tag == "comma" and opens and _asks(clauses[-1])
        if token.tag == "stop" or pause or (joins and not listed and _is_joint(tokens, at)):
            clauses.append([])
        else:
            clauses[-1].append(token)
    return [clause for clause in clauses if clause]


def _is_joint(tokens: Tokens, at: int) -> bool:
    """False of the "well" in "how well", and of the "and" in "best and important features"."""
    if tokens[at].text == "well":
        return tokens.at(at - 1).text == tokens.at(at + 1).text == "as"
    return tokens.at(at - 1).text not in ("best", "top", "again", "right", "short", "main")


def _asks(clause: list[Token]) -> bool:
    return bool(clause) and (clause[0].tag in ("asks", "would") or bool(clause[0].concept))


def _each_asks(clauses: list[list[Token]]) -> bool:
    return sum(any(t.tag == "asks" or t.concept == "show" for t in c) for c in clauses) > 1
