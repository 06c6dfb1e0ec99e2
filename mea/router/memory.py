"""Completing a follow-up from the turns before it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mea.request import Filter, Request, RowId
from mea.router.arguments import NEED_COLUMNS, TAKE_COLUMNS
from mea.router.columns import Column
from mea.router.tokens import PERSON, Tokens

ABOUT_ROWS = {
    "most_responsible",
    "least_responsible",
    "distinctive",
    "contrast",
    "mask_effect",
    "change_effect",
    "flip",
    "concept",
    "narrative",
}
"""Operations that, with no rows named, are about those of the turn before."""
_WITHOUT_ROWS = {"help", "describe"}
_UNDER_CHANGES = {"predict", "score", "count", "statistic", "importance", "mistakes"}
_AS_THINGS_STAND = {"flip", "show", "labels", "misleading", "count"}
_MISTAKES = {"mistakes", "mistake_patterns"}
_PLURALS = ("labels", "predictions", "decisions", "outcomes", "results", "distribution", "balance")
_ARGUMENTS = ("features", "words", "replacement", "box", "top", "metric", "reader", "length", "by")
_SOMEONE = ("he", "she", "his", "her", "him")
_PLACES = ("last", "first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(rf"\bthe ({'|'.join(_PLACES)}) (?:one|of (?:them|these|those))\b", re.I)
_GROUPS = ("group", "subset", "subgroup", "segment", "population", "particular", "specific")


def by_place(question: str, listed: Sequence[RowId]) -> str:
    """With "the second one" spelt out as that row of the last list. A pasted text is left alone."""

    def named(found: re.Match[str]) -> str:
        at = _PLACES.index(found[1].lower()) - 1
        return f"row {listed[at]}" if at < len(listed) else found[0]

    is_plain = listed and len(question) < 100 and not re.search(r"[\"“:\n]", question)
    return _BY_PLACE.sub(named, question) if is_plain else question


def recent_column(earlier: Sequence[Request], columns: dict[str, Column]) -> Column | None:
    """The column that "it" means in "what if it were 30?"."""
    for last in earlier[-1:]:
        names = [*last.features[:1], *(f.feature for f in last.filters)]
        for name in reversed([*names, *(change.feature for change in last.changes)]):
            if (column := columns.get(str(name))) and column.kind in ("number", "date"):
                return column
    return None


def goes_on_supposing(tokens: Tokens, earlier: Sequence[Request]) -> bool:
    """After a what-if for one row, "and with a guarantor?" is another, and picks no group."""
    if not earlier or not _is_one(earlier[-1]) or tokens.tagged("row", "they", *PERSON):
        return False
    bare = not any(t.concept or t.text in ("for", "among", "many", "why") for t in tokens)
    opens = tokens.at(0).tag in ("and", "with") or tokens.at(1).text == "about"
    return bare and opens and bool(earlier[-1].changes or tokens.tagged("with"))


def asks_again(tokens: Tokens) -> bool:
    return tokens.says("again", "same", "more") or _points_back(tokens) or _means_all(tokens)


def complete(
    request: Request, tokens: Tokens, earlier: Sequence[Request], columns: dict[str, Column]
) -> None:
    """Fill in whatever `request` leaves to the conversation, so that it stands alone."""
    follows = request.operations == ["previous"]
    supposes = any(token.role == "CHANGE" for token in tokens)
    if follows and supposes and (_has_rows(request) or earlier or not _points_back(tokens)):
        request.operations = ["predict"]
    turns = [turn for turn in earlier if not set(turn.operations) <= _WITHOUT_ROWS]
    if follows and earlier:
        last = earlier[-1] if request.features or not turns else turns[-1]
        if tokens.says("more") and not (request.top or request.length or tokens.says("once")):
            request.top = 2 * (last.top or 5)
        _repeat(request, last, _has_rows(request))
    if not turns or set(request.operations) <= _WITHOUT_ROWS or request.new_case:
        return
    last = turns[-1]
    if tokens.says(*_SOMEONE):  # "Her" is the last person spoken of, whatever came between.
        last = next(filter(_is_one, reversed(turns)), last)
    if "contrast" in request.operations and len(request.row_ids) + len(request.texts) < 2:
        _pair(request, turns)
    elif _has_rows(request):
        if request.filters and not request.row_ids:
            _regroup(request, tokens, last, follows, columns)
        goes_on = follows or (_narrows(tokens) and tokens.says("would", "then", "now"))
        if goes_on and not request.changes and not last.new_case:
            request.changes = list(last.changes)
    elif not _means_all(tokens) and (follows or _leans_back(request, tokens, last)):
        _inherit(request, tokens, last)
        if request.operations == ["most_responsible"] and _MISTAKES & set(last.operations):
            request.operations = ["shared_mistake"]  # "Why?", of the mistakes just shown
    parts = request.features or request.words or request.box
    if NEED_COLUMNS & set(request.operations) and tokens.tagged("it") and not parts:
        request.features = list(last.features)


def _repeat(request: Request, last: Request, new_rows: bool) -> None:
    """Do the last thing again, with whatever was said anew."""
    if request.reader or (request.length and "most_responsible" in last.operations):
        request.operations = ["narrative"]
    elif request.metric:
        request.operations = ["score"]
    elif request.features and not TAKE_COLUMNS & set(last.operations):  # "what about age?"
        request.operations = ["importance" if ABOUT_ROWS & set(last.operations) else "statistic"]
    elif request.changes and not set(last.operations) <= _UNDER_CHANGES:
        return
    elif not (request.changes and new_rows):
        request.operations = list(last.operations)
    is_same = request.operations == last.operations or "narrative" in request.operations
    for name in _ARGUMENTS if is_same else ("words", "replacement", "box", "by"):
        if not getattr(request, name) and not (name == "by" and request.row_ids):
            setattr(request, name, getattr(last, name))
    if is_same:
        request.order = last.order
    if not new_rows or last.order:
        request.against = request.against or last.against


def _inherit(request: Request, tokens: Tokens, last: Request) -> None:
    if request.by and _is_one(last):
        return  # One row cannot be split into groups.
    request.row_ids, request.texts = list(last.row_ids), list(last.texts)
    request.filters, request.new_case = list(last.filters), last.new_case
    if not request.by:
        request.versus = list(last.versus)
    # A new what-if takes the place of the last, unless it adds to it or the case is made of it.
    keeps = last.new_case or tokens.says("also", "too", "well", "additionally")
    undone = set(request.operations) & _AS_THINGS_STAND
    changed = {change.feature for change in request.changes if change.action == "set"}
    if keeps or not (request.changes or undone):
        request.changes = [c for c in last.changes if c.feature not in changed] + request.changes


def _regroup(
    request: Request, tokens: Tokens, last: Request, follows: bool, columns: dict[str, Column]
) -> None:
    """ "And for women?" swaps one condition of the last group; "of those" narrows it."""

    def subject(each: Filter) -> object:
        return columns.get(str(each.feature), each.on)

    fresh = {subject(each) for each in request.filters}
    kept = [each for each in last.filters if subject(each) not in fresh]
    narrows = _narrows(tokens) or (follows and tokens.says("only", "just", "also"))
    if not (narrows or (follows and len(kept) < len(last.filters))) or not kept:
        return
    chosen = [group for group in (kept, request.filters) if any(f.join == "or" for f in group)]
    broken = len(kept) < len(last.filters) and any(f.join == "or" for f in last.filters)
    if len(chosen) > 1 or (broken and len({subject(f) for f in _choice(last.filters)}) > 1):
        request.unclear = "I cannot join that to the last group. Please give the whole condition."
    elif any(each.join == "or" for each in request.filters):
        request.filters = [*request.filters, *kept]
    else:
        request.filters = [*kept, *request.filters]


def _choice(filters: list[Filter]) -> list[Filter]:
    """The filters up to the last "or"."""
    return filters[: max(at for at, each in enumerate(filters) if each.join == "or") + 1]


def _pair(request: Request, turns: Sequence[Request]) -> None:
    rows = [row for turn in reversed(turns) for row in reversed(turn.row_ids)]
    others = [row for row in dict.fromkeys(rows) if row not in request.row_ids]
    if turns[-1].texts:
        request.texts = [*turns[-1].texts, *request.texts]
    elif not request.filters:
        missing = 2 - len(request.row_ids) - len(request.texts)
        request.row_ids = [*reversed(others[:missing]), *request.row_ids]


def _has_rows(request: Request) -> bool:
    return bool(request.row_ids or request.filters or request.texts or request.new_case)


def _is_one(request: Request) -> bool:
    return bool(request.row_ids or request.texts or request.new_case)


def _leans_back(request: Request, tokens: Tokens, last: Request) -> bool:
    operations, one_row = set(request.operations), _is_one(last)
    is_general = tokens.tagged("people") or tokens.says(*_PLURALS, "share", "someone")
    is_general = is_general or any(  # "what makes a review negative?", "...something a ship?"
        (t.text in ("a", "an") and after.tag == "person" and not after.role)
        or (t.text == "something" and after.tag in ("be", "little", "class"))
        for t, after in pairwise(tokens)
    )
    if one_row and len(last.row_ids) < 2 and is_general and not _points_back(tokens):
        return False
    if request.changes or operations & ABOUT_ROWS or _points_back(tokens):
        return True
    # "It" is often the model: "how accurate is it?"
    about_one = operations & {"predict", "show", "labels", "misleading", "sweep"}
    singled = tokens.says(*_SOMEONE, "that", "here", "this one", "that one")
    singled |= tokens.says("right", "correct") and not tokens.says("how", "many")
    bare_count = operations == {"count"} and not tokens.tagged("people")  # "how many are there?"
    adds = tokens.at(0).tag == "and" or tokens.says("too", "also") or len(tokens) == 1
    opens = (adds or bare_count) and not one_row
    return opens or (one_row and bool(about_one or singled or tokens.says("this row", "that row")))


def _points_back(tokens: Tokens) -> bool:
    for at, token in enumerate(tokens):
        nouns = (tokens.at(at + 1).text, tokens.at(at + 2).text)
        if token.tag == "they" or (token.text in ("this", "that") and set(nouns) & set(_GROUPS)):
            return True
    return tokens.says(*_SOMEONE)


def _narrows(tokens: Tokens) -> bool:
    """As in "how many of them", or "in that group"."""
    for at, token in enumerate(tokens):
        before, after = tokens.at(at - 1), tokens.at(at + 1)
        part = token.tag == "they" and token.text != "their" and before.text in ("of", "among")
        if part and after.tag not in ("who", "with", "quantity"):
            return True
        if token.text in ("this", "that") and after.text in _GROUPS[:3]:
            return True
    return False


def _means_all(tokens: Tokens) -> bool:
    whole = tokens.says("everyone", "everybody", "overall", "whole", "entire", "general", "dataset")
    every = any(
        token.text in ("all", "every") and tokens.at(at + 1).tag in ("people", "person")
        for at, token in enumerate(tokens)
    )
    return (whole or every or tokens.says("data")) and not _points_back(tokens)
