"""One question, read in stages: names, conditions, operations, memory, doubts."""

from collections.abc import Iterator, Sequence
from typing import Literal

from mea.errors import MeaError
from mea.request import Request
from mea.router import arguments, doubts, logic, memory, outcomes, rows, scopes
from mea.router.amounts import read_amounts
from mea.router.conditions import Conditions
from mea.router.intents import Guess
from mea.router.levels import read_levels
from mea.router.mentions import mark_mentions
from mea.router.operations import SURE, find_operations
from mea.router.quantities import Quantity, mark_quantities
from mea.router.replies import REFUSALS, between, lacking
from mea.router.tokens import PERSON, Tokens, tokenize
from mea.router.values import as_change
from mea.router.vocabulary import Vocabulary

Trouble = Literal["operation", "words", None]
"""What a better reader could settle: which operation is meant, or words that went unused."""

_MOST_TOKENS = 300
_EDITS = {"mask_effect", "change_effect", "previous"}
_NEW = ("new", "hypothetical", "imaginary", "fictional")
_TAKE_A_BARE_NUMBER = memory.ABOUT_ROWS | {"predict", "show", "labels", "misleading", "previous"}
_TAKE_A_BARE_NUMBER |= {"shared_mistake", "similar_but_different", "sweep"}


def parse(
    question: str, request: Request, earlier: Sequence[Request], vocabulary: Vocabulary
) -> Trouble:
    """Fill in `request`, which holds whatever was lifted out of the question."""
    if len(question.split()) > _MOST_TOKENS or len(tokenize(question)) > _MOST_TOKENS:
        request.unclear = REFUSALS["rambling"]
        return None
    tokens = _tag(question, request, vocabulary)
    conditions = Conditions(tokens)
    if memory.goes_on_supposing(tokens, earlier):
        conditions.supposed = set(tokens)
    read_amounts(conditions, vocabulary, memory.recent_column(earlier, vocabulary.by_feature))
    read_levels(conditions, every=False)
    arguments.read_split(tokens, request, vocabulary.dataset.target)
    bare = rows.mark_bare_rows(tokens, vocabulary.dataset)
    guesses = find_operations(tokens)
    request.operations = [guess.operation for guess in guesses]
    if refused := next((name for name in request.operations if name in REFUSALS), None):
        request.operations, request.unclear = [], REFUSALS[refused]
        return "operation" if refused == "off_topic" else None
    if not _TAKE_A_BARE_NUMBER & set(request.operations):
        for token in bare:
            token.tag, token.value = "quantity", Quantity([("==", token.value[0])])
    request.row_ids = list(dict.fromkeys(row for t in tokens.tagged("row") for row in t.value))
    questions = arguments.read_arguments(tokens, request, vocabulary)
    read_levels(conditions, every=True)
    outcomes.read_classes(request, conditions, vocabulary.dataset)
    _select(request, conditions, vocabulary)
    unused = list(doubts.unused(tokens, question, request, vocabulary))
    _settle(request, vocabulary)
    if request == Request(operations=["previous"]) and not memory.asks_again(tokens):
        request.operations, request.unclear = [], next(iter(unused), REFUSALS["nothing_new"])
        return "operation"
    memory.complete(request, tokens, earlier, vocabulary.by_feature)
    _settle(request, vocabulary)
    torn = list(_torn(guesses, _swaps(request, vocabulary)))
    asks = [*conditions.doubts, *questions, *unused, *torn, *lacking(request, tokens, vocabulary)]
    request.unclear = request.unclear or next(iter(asks), None)
    if conditions.doubts or questions:
        return None  # Only the person knows which they meant.
    return "words" if unused else "operation" if torn else None


def _tag(question: str, request: Request, vocabulary: Vocabulary) -> Tokens:
    tokens = tokenize(question, vocabulary.respell)
    scopes.mark_senses(tokens)
    rows.mark_named_rows(tokens, question, vocabulary.dataset)
    rows.mark_numbered_rows(tokens, question, vocabulary.dataset)
    mark_mentions(tokens, vocabulary)
    outcomes.mark_labels(tokens, vocabulary.dataset)
    arguments.read_presentation(tokens, request)
    mark_quantities(tokens)
    return tokens


def _select(request: Request, conditions: Conditions, vocabulary: Vocabulary) -> None:
    """Turn the conditions into filters, or into the values of a case that is not in the data."""
    tokens, columns = conditions.tokens, vocabulary.by_feature
    request.changes = conditions.changes
    try:
        if _is_new_case(request, conditions):
            request.new_case = True
            given = [as_change(columns[c.subject], c.options) for c in conditions.found]
            request.changes = [*given, *request.changes]
            return
        compares = bool(arguments.COMPARE_GROUPS & set(request.operations))
        first, second = logic.split(tokens, conditions.found, compares)
        lifted = request.filters  # the words that a text must have
        request.filters = logic.flatten(tokens, first, columns) + lifted
        request.versus = logic.flatten(tokens, second, columns) + lifted * bool(second)
        if not second and len(first) > 1 and tokens.tagged("versus"):
            raise MeaError(REFUSALS["two_groups"])
    except MeaError as doubt:
        conditions.doubts.append(str(doubt))


def _is_new_case(request: Request, conditions: Conditions) -> bool:
    tokens, found = conditions.tokens, conditions.found
    exact = all(
        len(c.options) == len(c.options[0]) == 1 and c.options[0][0].op == "==" for c in found
    )
    asked = set(request.operations) <= memory.ABOUT_ROWS | {"predict", "previous"}
    features = all(condition.options[0][0].on == "feature" for condition in found)
    if request.row_ids or not (exact and asked and features and (found or conditions.changes)):
        return False
    called_new = any(
        token.text in _NEW
        and tokens.at(tokens.seek(at, 1, ("", "level", "quantity"))).tag in PERSON
        for at, token in enumerate(tokens)
    )
    first = tokens.index(min((c.token for c in found), key=lambda t: t.start)) if found else 0
    one = any(t.text in ("a", "an", "someone", "somebody") for t in tokens[:first])
    one |= request.operations == ["predict"] and any(t.tag == "if" for t in tokens[:first])
    one &= not any(token.tag == "people" for token in tokens[: first + 2])
    mine = any(
        t.text == "my" or (t.text == "i" and tokens.at(at + 1).text in ("am", "have"))
        for at, t in enumerate(tokens)
    )
    return called_new or (mine and bool(found)) or (one and len(found) > 1)


def _swaps(request: Request, vocabulary: Vocabulary) -> dict[str, str]:
    """The neighbours that operations give way to, by what the question turned out to be about."""
    rows_named, table = len(request.row_ids), vocabulary.dataset.input_kind == "table"
    one = rows_named == 1 or bool(request.texts) or request.new_case
    erring = "misleading" if rows_named == 1 else "shared_mistake" if rows_named else None
    swaps = {
        "importance": "most_responsible" if one and not request.features else None,
        "most_responsible": "importance" if request.top and request.filters and not one else None,
        **dict.fromkeys(("misleading", "shared_mistake", "mistake_patterns"), erring),
        "statistic": "show" if rows_named == 1 else None,
        "describe": "show" if rows_named else None,
        "change_effect": "predict" if table else None,
        "mask_effect": "change_effect" if request.replacement else None,
        "predict": "change_effect" if request.replacement else None,
        "distinctive": "contrast" if rows_named == 2 and not request.against else None,
        "previous": "most_responsible" if request.texts and not request.words else None,
    }
    return {name: other for name, other in swaps.items() if other}


def _settle(request: Request, vocabulary: Vocabulary) -> None:
    swaps = _swaps(request, vocabulary)
    request.operations = list(dict.fromkeys(swaps.get(name, name) for name in request.operations))
    classes = [each for each in request.filters if each.on != "feature" and each.op == "=="]
    if request.operations == ["count"] and len(classes) == 1 and (only := classes[0]).join == "and":
        # "How many would be declined if…": a filter would pick those who are declined now. And
        # groups of different sizes are compared by their shares, not by their counts alone.
        compares = request.by or only in request.versus
        if compares or (request.changes and only.on == "prediction"):
            classifier = vocabulary.dataset.classifier
            request.against = classifier.names[classifier.classes.index(only.value)]
            request.operations = ["predict" if only.on == "prediction" else "labels"]
            request.filters = [each for each in request.filters if each != only]
            request.versus = [each for each in request.versus if each != only]
    if request.operations == ["labels"] and request.by == vocabulary.dataset.target:
        request.by = None
    if (request.words or request.box) and not _EDITS & set(request.operations):
        request.operations = ["mask_effect"]  # How much a part matters is found by hiding it.
    if request.row_ids and request.operations == ["show"] and request.filters:  # "is row 3 male?"
        columns = [vocabulary.by_feature.get(str(each.feature)) for each in request.filters]
        request.features = list(dict.fromkeys([*request.features, *(c.name for c in columns if c)]))
        request.filters = []


def _torn(guesses: list[Guess], swaps: dict[str, str]) -> Iterator[str]:
    for guess in guesses:
        first, second = (swaps.get(name, name) for name in (guess.operation, guess.second))
        agree = first == second or {first, second} == {"previous", "predict"}
        if guess.chance + agree * guess.second_chance < SURE:
            yield between(first, second)
