"""Noticing what a question said that was not used, so that it is never dropped silently."""

import difflib
from collections.abc import Iterator
from itertools import takewhile

from mea import words
from mea.errors import some, unknown
from mea.request import Request
from mea.router import english
from mea.router.columns import Column
from mea.router.intents import is_everyday
from mea.router.mentions import Mention
from mea.router.tokens import PERSON, Token, Tokens
from mea.router.vocabulary import Vocabulary

_OPENS = ("for", "with", "who", "from", "not", "if", "by", "each", "versus", "people")
_NEUTRAL = {"model", "you", "it", "data", "dataset", "table", "right", "apply", "applied", "group"}
_NEUTRAL |= {"total", "general", "all", "subset", "set", "question", "there", "exist", "order"}
_NEUTRAL |= {"future", "past", "cohort", "population", "sample", "portfolio"}
_METRICS = ("accuracy", "precision", "recall", "f1", "auc")
_RIVALS = ("choice", "best", "most", "order", "place")
_ONWARD = ("little", "for", "to", "from", "", "it", "they")
_CLOSES = ("stop", "asks", "whether", "comma")
_ABOUT_MISTAKES = {"mistakes", "mistake_patterns", "misleading", "shared_mistake", "score"}
_ABOUT_MISTAKES |= {"similar_but_different", "contrast", "most_responsible", "narrative"}
_NEGATIVE = {"distinctive", "least_responsible", "mask_effect", "contrast", "similar_but_different"}
_NEGATIVE |= {"flip", "mistakes", "mistake_patterns", "misleading", "help", "change_effect"}


def unused(
    tokens: Tokens, question: str, request: Request, vocabulary: Vocabulary
) -> Iterator[str]:
    """What to ask back, the most telling first."""
    operations = set(request.operations)
    changed = [change.feature for change in request.changes]
    for name in {name for name in changed if changed.count(name) > 1}:
        yield f"That gives {name} two new values. Please ask about one change to it at a time."
    are_mistakes = {"label", "prediction"} <= {each.on for each in request.filters}
    cut_off = any(t.text in ("threshold", "cutoff") and not t.tag for t in tokens)
    if cut_off and (tokens.tagged("if") or any(not t.role for t in tokens.tagged("quantity"))):
        yield "A question cannot move the cut-off. Give another in the setting 'threshold'."
    for at, token in enumerate(tokens):
        valued = token.role == "COL" and token.tag == "column" and _is_strange(tokens.at(at + 1))
        valued = valued and token.value.columns[0].kind == "category" and "statistic" in operations
        if valued or (token.tag in ("column", "flag") and not token.role):
            yield from _loose_column(tokens, at, question, request)
    for token in _strange_words(tokens, request, vocabulary):
        yield _no_such(question[token.start : token.end], vocabulary)
    for clause in _idle_clauses(tokens):
        typed = words.shorten(question[clause[0].start : clause[-1].end], 60)
        yield f"I could not turn '{typed}' into a condition. Please name a column and a value."
    for at, token in enumerate(tokens):
        typed = words.shorten(question[token.start : token.end], 60)
        if token.role:
            continue
        if token.tag == "ordinal" and tokens.at(at + 1).text == "one":
            if (token.value, operations) != (1, {"misleading"}):  # which starts from the worst
                yield "Which row is that? Please ask again with its number or id."
        elif _is_idle_number(tokens, at):
            yield f"I could not tell what '{typed}' refers to. Which column or row is it about?"
        elif token.text in english.VAGUE and token.tag != "class" and _picks_people(tokens, at):
            ranks = "ranking" in operations and token.text.endswith("est")
            if "similar_but_different" not in operations and not ranks:
                yield f"What counts as '{typed}'? Please give a column and a value."
        elif _is_idle_adjective(tokens, at):
            yield f"I could not match '{typed}' to a column, a category or a class."
        elif token.tag == "not" and not operations & _NEGATIVE and not _is_polite(tokens, at):
            yield f"I could not tell what '{typed}' applies to. Could you put that another way?"
        elif token.text in _METRICS and "score" not in operations:
            yield f"I cannot work out {typed} together with that. Please ask for one at a time."
        elif token.concept == "mistake" and not (operations & _ABOUT_MISTAKES or are_mistakes):
            yield (
                "I cannot narrow that to the model's mistakes. I can show them, find their "
                "patterns, or take the rows with one label and another prediction."
            )


def _is_idle_number(tokens: Tokens, at: int) -> bool:
    """True of "first class men", but not of "first, ..." or "row 3's second choice"."""
    token, after = tokens[at], tokens.at(at + 1)
    if token.tag == "ordinal":
        picks = not (after.tag or after.concept or tokens.tagged("row", "it") or at == 0)
        return (picks and after.text not in _RIVALS) or after.tag in (*PERSON, "column")
    return token.tag in ("quantity", "date") and token.text not in ("one", "two")


def _idle_clauses(tokens: Tokens) -> Iterator[list[Token]]:
    """Clauses such as "(people) who live far away", of everyday words that came to nothing."""
    for at, token in enumerate(tokens):
        subject = tokens.at(at - 1)
        opens = token.tag == "with" or token.text in ("who", "whose", "without", "in")
        opens |= subject.tag == "people" and tokens.at(at - 2).text == "many" and not token.tag
        if opens and (subject.tag in (*PERSON, "they") or subject.role == "GROUP"):
            clause = list(takewhile(lambda each: each.tag not in _CLOSES, tokens[at:]))
            about_model = (t.concept not in ("", "affect") or t.text in _NEUTRAL for t in clause)
            if not any(t.role or t.value for t in clause) and not any(about_model):
                yield clause


def _loose_column(tokens: Tokens, at: int, question: str, request: Request) -> Iterator[str]:
    """A column that was named, but given no value that could be read."""
    token = tokens[at]
    column: Column = token.value.columns[0]
    value = tokens.at(tokens.seek(at, 1, ("be", "were", "==", "little", "to", "set", "not")))
    strange = [t for t in (value, tokens.at(at - 1)) if _is_strange(t) or t.text in english.VAGUE]
    if column.kind == "category" and column.levels and strange:
        typed = question[strange[0].start : strange[0].end]
        yield f"{unknown(f'{column.name} called', typed, (v.label for v in column.levels))}"
    elif not token.value.whole and not strange and not tokens.tagged("if"):
        return
    elif "flip" in request.operations and tokens.says("without", "keeping"):
        yield f"A question cannot hold {column.name} fixed. List it in the setting 'frozen'."
    elif request.row_ids and tokens.says("why") and not tokens.tagged("if"):
        return  # "why was she declined, when her income is so high?"
    elif column.kind == "category":
        yield f"Which {column.name} do you mean? It has {some(v.label for v in column.levels)}."
    elif request.row_ids and not tokens.tagged("if", "up", "down", "set"):
        yield (
            f"I could not tell what to do with {column.name}. You can ask how important it is, "
            "or what would happen if it had another value."
        )
    else:
        ends = f"It runs from {words.number(column.low)} to {words.number(column.high)}."
        known = column.kind == "number" and column.low <= column.high
        yield f"What value of {column.name} do you mean? {ends if known else ''}".strip()


def _strange_words(tokens: Tokens, request: Request, vocabulary: Vocabulary) -> Iterator[Token]:
    """Words that are neither everyday ones nor the data's, where they could narrow the rows."""
    one_row = bool(request.row_ids or request.texts or tokens.tagged("it"))
    operations = set(request.operations)
    wants_column = operations & {"statistic", "sweep", "mask_effect", "describe"} and not (
        request.features or request.words or request.box
    )
    inside = everywhere = bool(
        operations & {"count", "show"} or wants_column or operations == {"previous"}
    )
    for at, token in enumerate(tokens):
        before, after = tokens.at(at - 1), tokens.at(at + 1)
        if token.tag in _CLOSES or token.concept == "likely":
            inside = everywhere
        elif (
            token.tag == "if"
            or (token.tag in _OPENS and not one_row and (at or token.text != "where"))
            or token.role == "GROUP"
        ):
            inside = True
        if not (_is_strange(token) or _is_foreign_hint(tokens, at)):
            continue
        partial = [t for t in (before, after) if t.role and (m := _mention(t)) and not m.whole]
        named = after.tag in ("column", "people") or (after.tag == "level" and bool(after.role))
        if token.key in vocabulary.subjects and token.text.endswith("s"):
            continue
        if _is_verb(tokens, at) or (partial and token.key in english.MEASURES):
            continue
        topic = "importance" in operations and not request.features and _is_topic(tokens, at)
        if inside or partial or topic or (named and (after.role or not one_row)):
            yield token


def _mention(token: Token) -> Mention | None:
    return token.value if token.tag in ("column", "flag", "level") else token.hint


def _is_strange(token: Token) -> bool:
    plain = not (token.tag or token.role or token.key in english.THINGS) and len(token.text) > 1
    plain &= english.CUES.get(token.key) not in ("count", "describe", "show", "borderline")
    return plain and not is_everyday(token.text) and not token.text.endswith("ly")


def _is_foreign_hint(tokens: Tokens, at: int) -> bool:
    """The "score" of "credit score over 700", where only "credit" is in a column's name."""
    token, before = tokens[at], tokens.at(at - 1)
    partial = before.tag == "column" and before.role and not before.value.whole
    between = partial and tokens.at(at + 1).tag == "quantity" and not token.tag and not token.role
    return bool(between) and token.key not in english.MEASURES


def _is_verb(tokens: Tokens, at: int) -> bool:
    """A word that only leads to a condition: "people who requested a car loan"."""
    before = tokens.at(at - 1)
    subject = before.tag in (
        *PERSON,
        "who",
        "be",
        "were",
        "have",
        "they",
        "it",
        "row",
        "not",
        "and",
    )
    onward = tokens.at(tokens.seek(at, 1, _ONWARD, most=5))
    held = tokens.at(tokens.seek(at + 1, 1, ("little",)))
    if tokens.at(at + 1).tag == "with" and held.tag in ("flag", "level", "class"):
        onward = held  # "charged with a felony"
    inflected = tokens[at].text.endswith(("ed", "ing")) or before.tag in ("who", "not")
    leads = onward.tag in ("column", "flag", "level", "quantity", "class")
    return (subject or bool(before.role)) and inflected and leads and not _is_age(onward)


def _is_age(token: Token) -> bool:
    return token.tag == "quantity" and token.value.of_age


def _is_topic(tokens: Tokens, at: int) -> bool:
    """The "height" of "how important is height?"."""
    before = tokens.at(tokens.seek(at, -1, ("little",), most=3))
    return (
        before.tag in ("be", "would")
        or (before.concept in ("important", "affect") and (tokens.at(at - 1).text == "of"))
        or (before.text == "on" and tokens.at(at - 2).concept == "important")
    )


def _picks_people(tokens: Tokens, at: int) -> bool:
    before, after = tokens.at(at - 1), tokens.at(at + 1)
    said_of = before.tag in ("be", "were") and tokens.at(at - 2).tag in ("who", "row", "it", "they")
    noun = after.tag in (*PERSON, "level") and after.text not in ("examples", "example")
    measure = after.hint and not (after.concept or after.role) and after.hint.columns
    noun |= bool(measure) and not tokens.tagged("row")
    return (
        noun
        or (said_of and after.tag in ("stop", "comma", "and"))
        or (before.text == "the" and after.tag == "stop" and tokens.at(at - 2).tag == "for")
    )


def _is_idle_adjective(tokens: Tokens, at: int) -> bool:
    """An everyday word that narrows the rows all the same: "for part-time workers"."""
    token, noun = tokens[at], tokens.at(at + 1)
    rows = noun.tag == "people" or (noun.key in english.THINGS and noun.text.endswith("s"))
    narrows = not (token.tag or token.concept or token.key in english.THINGS | english.POINTERS)
    lead = tokens.at(tokens.seek(at, -1, ("little", ""), most=3))
    verb = token.text.endswith("ing")
    return rows and narrows and not verb and lead.text in ("for", "among", "on")


def _is_polite(tokens: Tokens, at: int) -> bool:
    """As in "I do not understand why" and "no, for women"."""
    opens = at == 0 and tokens.at(1).tag == "comma"
    return opens or tokens.at(at + 1).text in ("understand", "sure", "know", "see", "mind")


def _no_such(typed: str, vocabulary: Vocabulary) -> str:
    names = {column.name.casefold(): column.name for column in vocabulary.columns}
    for column in vocabulary.columns:
        names |= {v.label.casefold(): v.label for v in column.levels if column.kind == "category"}
    typed = words.shorten(typed, 60)
    close = difflib.get_close_matches(typed.casefold(), list(names)[:2000], n=3)
    if close:
        advice = f"Did you mean {words.listing([repr(names[each]) for each in close], 'or')}?"
    elif vocabulary.columns:
        advice = f"The columns are {some(column.name for column in vocabulary.columns)}."
    else:
        advice = "Could you put that another way?"
    return f"I could not match '{typed}' to a column, a category or a class. {advice}"
