"""Lifting pasted texts, quoted words and areas of a picture out of a question."""

import re

from mea.inputs.dataset import Dataset
from mea.request import Filter, Request
from mea.router.intents import is_everyday
from mea.router.tokens import MARKS

_QUOTED = re.compile(
    r'"([^"]*)"|“([^“”]*)”|`([^`]*)`'
    r"|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))++)['’](?!\w)"
)
_EDITS = (
    r"remov|delet|hid|mask|ignor|drop|without|replac|swap|substitut|chang|instead"
    r"|le(?:ave|ft) out|t(?:ake|ook) out"
)
_WORD = r"(?:the words? )?(?!(?:the|a|it|this|that|row|words?)\b)([^\W_][\w'’-]*)"
_UNQUOTED = re.compile(
    rf"\b(?:replac|swap|substitut)\w* {_WORD} (?:with|by|for) {_WORD}"
    rf"|\bchang\w* {_WORD} (?:to|into) {_WORD}|\bthe word {_WORD}"
    rf"|\b(?:remov\w+|delet\w+|hid\w*|without) {_WORD}",
    re.IGNORECASE,
)
_HAVING = re.compile(
    r"\b(?:\w+s|many|those|them)(?P<clause>(?: that| which)?"
    r"(?P<not> do not| don['’]t| never| not)? "
    r"(?P<verb>(?P<plain>mention|contain)\w*|includ\w+|with|without|have|say|use) "
    r"(?P<named>the (?:word|phrase) )?"
    r"(?:[\"“'‘](?P<quoted>\w[^\"”]{0,60}?)[\"”'’](?!\w)|(?(plain)|(?(named)|(?!)))"
    r"(?!(?:the|an?|more|over|fewer|less)\b)(?P<word>\w[\w'’-]*)(?=[?.,!]|$)))",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"(?:please |and |so |but )?(?:why|what|how|which|would|will|can|could|is|does|do|explain"
    r"|predict|classify|tell|show|flip|compare|try|check|text|review|here|write|remove|replace"
    r"|narrate|analy[sz]e)\b",
    re.IGNORECASE,
)
_ABOUT_THE_MODEL = re.compile(
    r"\b(?:model|classifier|rows?|predict(?:ions?|s|ed)?|accuracy|dataset|misclassif\w+)\b|#[0-9]",
    re.IGNORECASE,
)
_PAIR = re.compile(r"\n+|\|+")
_AREA = re.compile(
    r"\b(?:the )?(?:(?:(top|upper|bottom|lower)(?:[ -]?(left|right))?|(left|right))(?:[ -]hand)?"
    r"(?: (half|third|quarter|corner|side|part|edge|area|quadrant))?"
    r"|(cent(?:er|re)|middle))\b(?! [0-9])",
    re.IGNORECASE,
)
_LONGEST_LEAD = 200
_FEW_WORDS = 4


def lift(question: str, request: Request, dataset: Dataset) -> str:
    """Put what was found in `request`, and return the question with a mark in its place."""
    if dataset.input_kind == "text":
        question = _lift_condition(question, request, dataset)
        return _lift_words(_lift_texts(question, request, dataset), request)
    if dataset.input_kind == "image":
        return _lift_area(question, request)
    return question


def _lift_condition(question: str, request: Request, dataset: Dataset) -> str:
    """The "that mention 'dull'" of a question about texts."""
    found = _HAVING.search(question[:_LONGEST_LEAD])
    if not found or len(dataset.input_columns) > 1 or re.search(r"\bor\b|:\s|\n", question):
        return question
    rest = question[: found.start("clause")] + question[found.end() :]
    if not _is_question(rest) or _QUOTED.search(rest):
        return question
    lacks = found["not"] or found["verb"].lower() == "without"
    column, phrase = dataset.input_columns[0], found["quoted"] or found["word"]
    request.filters = [
        Filter(on="feature", feature=column, op="lacks" if lacks else "has", value=phrase)
    ]
    return rest


def _lift_texts(question: str, request: Request, dataset: Dataset) -> str:
    lead, mark = re.split(r":\s|\n", question, maxsplit=1)[0], f" {MARKS['pasted']} "
    body = question[len(lead) + 1 :].strip()
    bare = _QUOTED.sub("", lead)
    outside = _QUOTED.sub(" ", question)
    opens = question.lstrip()[:1] in "\"“'‘`"
    if body and len(lead) < _LONGEST_LEAD and '"' not in bare and "“" not in bare and _asks(bare):
        quotes = [_inside(match) for match in _QUOTED.finditer(body)]
        only_quotes = not re.sub(r"\W|and", "", _QUOTED.sub("", body))
        request.texts, question = quotes if quotes and only_quotes else [body], lead + mark
    elif outside != question and (_asks(outside) or (opens and _is_a_tag(outside))):
        edits = re.search(rf"\b(?:{_EDITS}|words?\b)", outside, re.IGNORECASE)

        def take(match: re.Match[str]) -> str:
            if edits and len(_inside(match).split()) <= _FEW_WORDS:
                return match[0]
            request.texts.append(_inside(match))
            return mark

        question = _QUOTED.sub(take, question)
    elif question.strip() and not _is_question(question):
        request.texts, question = [question.strip()], mark
    if len(dataset.input_columns) == 2 and len(request.texts) == 1:
        halves = _PAIR.split(request.texts[0], maxsplit=1)
        request.texts = [half.strip() for half in halves] if halves[0] else request.texts
    return question


def _is_a_tag(text: str) -> bool:
    """Whether what follows a quoted text is nothing, or a few words such as "good or bad?"."""
    found = re.findall(r"\w+", text)
    return not found or (len(found) <= _FEW_WORDS and text.rstrip().endswith("?"))


def _inside(match: re.Match[str]) -> str:
    return next(group for group in match.groups() if group is not None)


def _asks(text: str) -> bool:
    """Whether `text` could be the question that a pasted text comes with."""
    found = re.findall(r"[^\W\d_]{2,}", text.casefold()[: 2 * _LONGEST_LEAD])
    strange = sum(not is_everyday(word) for word in found)
    opens = bool(_ASKING.match(text.strip(" ,.-–"))) or bool(_ABOUT_THE_MODEL.search(text))
    return len(text) < 2 * _LONGEST_LEAD and opens and strange <= max(2, len(found) // 4)


def _is_question(text: str) -> bool:
    """Whether a whole message is put to MEA, and is not itself a text to classify."""
    if len(text) > 2 * _LONGEST_LEAD:
        return False
    found = re.findall(r"[^\W\d_]{2,}", text.casefold())
    strange = sum(not is_everyday(word) for word in found)
    states = re.match(
        r"\s*(?:i|it|this|that|the|a|an|not|very|so|really|we|my)\b", text, re.IGNORECASE
    )
    if _asks(text) and not (text.rstrip().endswith("!") and strange):
        return True
    judges = re.search(r"\b(?:good|bad|great|best|worst|poor|like)\b", text, re.IGNORECASE)
    return not strange and (text.rstrip().endswith("?") or not (states or judges))


def _lift_words(question: str, request: Request) -> str:
    spans = [(match.span(), _inside(match)) for match in _QUOTED.finditer(question)]
    if not spans and (match := _UNQUOTED.search(question)):
        spans = [(match.span(at), word) for at, word in enumerate(match.groups(), 1) if word]
    request.words = [word for _, word in spans]
    if len(spans) == 2:
        joint = question[spans[0][0][1] : spans[1][0][0]].casefold()
        if re.search(r"instead of|rather than|in place of", joint):
            request.replacement = request.words.pop(0)
        elif re.search(r"\b(?:with|by|for|to|into|were|was|became)\b", joint):
            request.replacement = request.words.pop()
    for (start, end), _ in reversed(spans):
        question = f"{question[:start]} {MARKS['words']} {question[end:]}"
    return question


def _lift_area(question: str, request: Request) -> str:
    edits = re.search(
        rf"\b(?:{_EDITS}|paint|cover|fill|blur|gr[ae]y|black|crop|about|and)", question, re.I
    )
    # A bare "right" or "top" is seldom a place: "is it right?", "top features".
    places = [
        m for m in _AREA.finditer(question) if m[0].lower().startswith("the ") or m[2] or m[4]
    ]
    places = [
        m
        for m in places
        if not re.match(r" (?:class|feature|answer|label|one|pred)", question[m.end() :])
    ]
    if not edits or not places:
        return question
    if len(places) > 1:
        request.unclear = "I can change one area at a time. Which should I try first?"
    vertical, corner, side, size, centre = (part and part.lower() for part in places[0].groups())
    share = (
        1 / 3 if size == "third" else 0.25 if size in ("quarter", "edge") and not corner else 0.5
    )
    spans = {"left": (0, share), "top": (0, share), "upper": (0, share), None: (0, 1)}
    left, right = spans.get(corner or side, (1 - share, 1))
    top, bottom = spans.get(vertical, (1 - share, 1))
    request.box = (0.25, 0.25, 0.75, 0.75) if centre else (left, top, right, bottom)
    return f"{question[: places[0].start()]} {MARKS['area']} {question[places[0].end() :]}"
