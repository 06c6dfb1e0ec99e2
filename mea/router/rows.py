"""Finding the rows that a question names: "applicant 12", "#12", "rows 3, 5 and 8", "A-1042"."""

import re

from mea.inputs.dataset import Dataset
from mea.request import RowId
from mea.router.english import UNITS
from mea.router.intents import is_everyday
from mea.router.tokens import PERSON, Token, Tokens

_LONGEST_RUN = 1000
_LONGEST_NAME = 5
_BEFORE_OWNER = ("if", "would", "be", "were", "little", "set", "up", "down", "stop", "")
_CHUNK = re.compile(r"[^\s,;?!\"“”()#]+")
_CODE = re.compile(r"[A-Za-z]+[-_]?[0-9][\w-]*")


def mark_named_rows(tokens: Tokens, question: str, dataset: Dataset) -> None:
    """Rows whose ids are text. They are looked for as typed, since an id can hold anything."""
    ids, chunks = dataset.ids, list(_CHUNK.finditer(question))
    textual = isinstance(ids.values[0], str) or isinstance(ids.values[-1], str)
    for at, chunk in enumerate(chunks):
        first = next((i for i, token in enumerate(tokens) if token.end > chunk.start()), None)
        if first is None or tokens[first].tag == "row":
            continue
        introduced = tokens.at(first - 1).tag in ("person", "id")
        for last in reversed(chunks[at : at + _LONGEST_NAME] if textual else [chunk]):
            typed = question[chunk.start() : last.end()]
            name = typed if typed in ids else re.sub(r"['’]s$", "", typed.strip(".:'‘’"))
            name = name.strip(".:'‘’") if name not in ids else name
            ordinary = name.isdecimal() or (is_everyday(name.casefold()) and not introduced)
            known = textual and name in ids and not ordinary
            if known or (introduced and _CODE.fullmatch(name)):
                end = max((i for i, t in enumerate(tokens) if t.start < last.end()), default=-1)
                if end >= first:
                    tokens.merge(first - introduced, end, "row", [_as_in_data(name, dataset)])
                break


def _as_in_data(name: str, dataset: Dataset) -> RowId:
    try:
        return dataset.ids.values[dataset.ids.position(name)]
    except ValueError:  # Unknown, or not the only one: reported by whoever looks the row up.
        return name


def mark_numbered_rows(tokens: Tokens, question: str, dataset: Dataset) -> None:
    own = {word.text for word in tokens if word.text == str(dataset.id_column).casefold()}
    at = 0
    while at < len(tokens):
        token, following = tokens[at], tokens.at(at + 1)
        if token.text in ("first", "last") and following.tag == "person":
            tokens.merge(at, at + 1, "row", [dataset.ids.values[-(token.text == "last")]])
        elif token.text in ("first", "last") and is_whole(following) and _are_rows(tokens, at + 2):
            count, ids = following.value, dataset.ids.values
            tokens.merge(at, at + 2, "row", ids[:count] if token.text == "first" else ids[-count:])
        elif token.tag == "ordinal" and following.tag == "person":
            tokens.merge(at, at + 1, "row", [token.value])
        elif token.tag in (*PERSON, "id") or token.text in (*own, "point", "the row", "no"):
            _mark_list(tokens, at, question)
        at += 1
    for at, token in enumerate(tokens):
        if _is_subject(tokens, at, question) and token.value in dataset.ids:
            token.tag, token.value = "row", [token.value]


def _is_subject(tokens: Tokens, at: int, question: str) -> bool:
    """A bare id that has or does something: "12's age", "if 12 rented". What-ifs depend on it."""
    token, before, after = tokens[at], tokens.at(at - 1), tokens.at(at + 1)
    if not (_is_id(tokens, at) and token.text.isdecimal()) or tokens.tagged("row"):
        return False
    owns = question[token.end : token.end + 2] in ("'s", "’s") and before.tag in _BEFORE_OWNER
    verb = after.tag in ("were", "have", "be") or (not after.tag and not after.text.endswith("s"))
    return owns or (before.tag in ("if", "would") and verb)


def _are_rows(tokens: Tokens, at: int) -> bool:
    """As in "the first 5 rows", but not "the first 5 people who smoke"."""
    alone = tokens.at(at + 1).tag not in ("with", "who", "for", ">", "<")
    return tokens.at(at).tag == "people" and alone and 0 < tokens[at - 1].value <= _LONGEST_RUN


def _mark_list(tokens: Tokens, first: int, question: str) -> None:
    at = first + 1
    # "the data point with an id of 33", "patient no. 12"
    label = tokens.seek(first, 1, ("with", "little", "who"), most=3)
    if tokens.at(label).tag == "id" or tokens.at(label).text == "no":
        at = label + 1
    labelled = tokens.at(at - 1).tag == "id"
    while labelled and (tokens.at(at).tag in ("id", "be", "==") or tokens.at(at).text == "of"):
        if tokens.at(at - 1).text.startswith("number") and tokens.at(at).text == "of":
            return
        at += 1
    if not _is_id(tokens, at) or "_" in question[tokens[at - 1].end : tokens[at].start]:
        return
    ids = [tokens[at].value]
    while (joint := tokens.at(at + 1)).tag in ("comma", "and", "or", "to", "versus"):
        after = at + 2 + (joint.tag == "comma" and tokens.at(at + 2).tag == "and")
        if not _is_id(tokens, after) or (joint.tag == "comma" and not _ends_item(tokens, after)):
            break
        last = tokens[after].value
        if joint.tag == "to" and tokens[first].tag == "people":
            if tokens[first].text not in ("rows", "records") or last - ids[-1] > _LONGEST_RUN:
                return  # "people 20 to 30" are of an age
            ids += range(ids[-1] + 1, last)
        elif joint.tag == "to" and not tokens.says("compare"):
            break  # "set the age of row 3 to 40"
        ids.append(last)
        at = after
    tokens.merge(first, at, "row", ids)


def _is_id(tokens: Tokens, at: int) -> bool:
    following = tokens.at(at + 1)
    measured = following.tag in ("or>", "or<") or following.text in (*UNITS, "old")
    return is_whole(tokens.at(at)) and not measured


def _ends_item(tokens: Tokens, at: int) -> bool:
    """False of the 2 in "row 7, 2 pregnancies"."""
    following = tokens.at(at + 1)
    return bool(following.tag) or is_everyday(following.text) or following.text.endswith("ed")


def mark_bare_rows(tokens: Tokens, dataset: Dataset) -> list[Token]:
    """A whole number that no column claims is a row: "why was 12 declined?"."""
    found, has_conditions = [], any(token.role == "GROUP" for token in tokens)
    for at, token in enumerate(tokens):
        if token.tag == "quantity" and not token.role and _could_be_id(tokens, at):
            if has_conditions and token.value.bounds[0][1] not in dataset.ids:
                continue  # More likely a value that found no column.
            token.tag, token.value = "row", [token.value.bounds[0][1]]
            found.append(token)
            noun = tokens.at(at - 1)
            if (noun.tag == "column" or noun.hint) and not noun.concept:
                noun.role = "ROW"
    return found


def _could_be_id(tokens: Tokens, at: int) -> bool:
    quantity, before, after = tokens[at].value, tokens.at(at - 1), tokens.at(at + 1)
    supposed = tokens.tagged("if") and (before.tag in ("were", "be") or tokens.tagged("row"))
    counts = not after.tag and after.text.endswith("s") and not after.concept
    led = quantity.lead and not tokens.says("compare", "similar")
    if supposed or counts or led or before.tag in ("with", "have") or tokens[at].text.isalpha():
        return False
    return quantity.is_bare and isinstance(quantity.bounds[0][1], int)


def is_whole(token: Token) -> bool:
    return token.tag == "number" and isinstance(token.value, int)
