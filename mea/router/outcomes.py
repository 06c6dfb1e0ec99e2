"""What a named class does in a question: pick rows, or say what the person takes to be so."""

from mea.inputs.dataset import Dataset
from mea.request import Filter, Request
from mea.router import scopes
from mea.router.conditions import Conditions
from mea.router.english import SYNONYMS, stem
from mea.router.mentions import Mention
from mea.router.tokens import PERSON, Token, Tokens
from mea.router.vocabulary import Meaning

_LINKS = ("little", "be", "were", "have", "would", "to", "they", "it", "not", "with")
# Classes that are decisions, so that "how many were declined" is about the model's.
_DECISIONS = {
    key for word in map(stem, ("approved", "declined")) for key in (word, *SYNONYMS[word])
}
_LOOK_UPS = {"count", "statistic", "show"}
_NO_CLASS = {"mistakes", "mistake_patterns", "interactions", "describe", "help", *_LOOK_UPS}
_WISHES = {"flip", "predict", "mask_effect", "change_effect", "sweep", "ranking"}
_JUDGING = ("think", "thought", "say", "said", "call", "believ", "consid", "expect", "track")
_CELLS = {  # label, then prediction
    "false_positive": (0, 1),
    "false_negative": (1, 0),
    "true_positive": (1, 1),
    "true_negative": (0, 0),
}


def mark_labels(tokens: Tokens, dataset: Dataset) -> None:
    """Classes named by a bare label, which needs a cue: "class 1", "predicted yes"."""
    classifier = dataset.classifier
    spelt = {str(label).casefold(): at for at, label in enumerate(classifier.classes)}
    for at, token in enumerate(tokens):
        cue = tokens.at(tokens.seek(at, -1, ("little", "be", "were", "==", "not"), most=3))
        named = cue.text in ("class", str(dataset.target).casefold()) or cue.tag == "class"
        earlier = cue.tag in ("and", "instead", "versus") and bool(tokens.tagged("class"))
        cued = named or cue.concept in ("label", "predict") or (earlier and tokens.says("why"))
        counts = tokens.at(at + 1).tag == "column" or tokens.at(at + 1).concept == "feature"
        if token.text in spelt and token.tag in ("", "number", "not") and cued and not counts:
            if token.tag == "number" and cue.text in ("predict", "classify") and not named:
                continue  # "predict 1" is about row 1
            token.tag, token.value = "class", Mention([Meaning(position=spelt[token.text])], True)
            if cue.tag == "class":
                cue.role = "GROUP"


def read_classes(request: Request, conditions: Conditions, dataset: Dataset) -> None:
    tokens, names = conditions.tokens, dataset.classifier.names
    for at, token in enumerate(tokens):
        if token.tag in _CELLS and len(names) == 2 and not token.role:
            cell = zip(("label", "prediction"), _CELLS[token.tag], strict=True)
            conditions.add(token, "cell", [[_is(on, side, False, dataset) for on, side in cell]])
        if token.tag != "class" or token.role or _is_verb(tokens, at):
            continue
        positions = {meaning.position for meaning in token.value.meanings}
        negation = _negation(tokens, at)
        position = positions.pop() if len(positions) == 1 else None
        if position is None:
            continue
        if on := _selects(tokens, at, request, dataset):
            conditions.add(token, on, [[_is(on, position, bool(negation), dataset)]])
        else:
            _presume(request, tokens, at, position, bool(negation), names)
        if negation:
            negation.role = "CLASS"


def _is_verb(tokens: Tokens, at: int) -> bool:
    """A word that leads to a condition is no class: "failed two classes", "committed a felony"."""
    following = tokens.at(tokens.seek(at, 1, ("little",), most=2))
    counts = tokens.at(at + 1).tag == "quantity" and bool(tokens.at(at + 2).hint)
    is_part = not tokens[at].value.whole and tokens[at].text.endswith("ed")
    return following.role == "GROUP" and (counts or is_part)


def _negation(tokens: Tokens, at: int) -> Token | None:
    for index in range(at - 1, max(at - 7, -1), -1):
        token = tokens[index]
        if token.tag == "not" and not token.role:
            return token
        if token.tag not in (*_LINKS, "", "row"):
            break
    return None


def _selects(tokens: Tokens, at: int, request: Request, dataset: Dataset) -> str:
    """ "label" or "prediction" if the class picks rows by that, and otherwise nothing."""
    graded = tokens.at(at - 1).text in ("most", "least")  # "the most negative reviews"
    if tokens.tagged("row", "pasted") or scopes.under_whether(tokens, at) or graded:
        return ""
    lead = tokens.seek(at, -1, _LINKS)
    lead -= tokens.at(lead).text == "class"
    if _LOOK_UPS & set(request.operations) and _is_foreseen(tokens, at):
        return "prediction"
    cue = tokens.at(lead)
    clause = tokens[max(lead - 4, 0) : max(lead, 0)]
    described = any(t.tag == "who" or t.text == "but" for t in clause) and cue.text != "why"
    described |= (
        tokens.at(lead - 1).tag in ("people", "for", "with") or tokens.at(at + 1).tag == "people"
    )
    looks_up = bool(_LOOK_UPS & set(request.operations))
    if request.operations == ["labels"] and cue.concept == "actual" and not described:
        return ""  # "Did they really pass?" is not about those who passed.
    if cue.concept in ("label", "actual") or (tokens.at(lead - 1).key, cue.text) == ("turn", "out"):
        return "label"
    if "mistakes" in request.operations and (cue.text in ("which", "many") or cue.key == "miss"):
        return (
            "prediction" if tokens[at].key in _DECISIONS else "label"
        )  # "which frauds did it miss"
    if cue.concept == "mistake" and (tokens.at(at - 1).text == "as" or cue.text.endswith("ly")):
        return "prediction"
    if looks_up and cue.key in _JUDGING:
        return "prediction"
    if cue.concept == "predict" and not cue.text.endswith("ing"):
        asked_why = request.operations[:1] == ["most_responsible"] and tokens.says("these", "they")
        wrongly = tokens.at(lead - 1).concept == "mistake" and tokens.at(at - 1).text == "as"
        return "prediction" if (described and not asked_why) or looks_up or wrongly else ""
    if any(token.tag == "they" for token in tokens[max(lead - 1, 0) : at]) and not looks_up:
        return ""  # "the chance that they are ill" is about rows chosen before
    noun = (
        cue.tag == "for"
        and cue.text in ("for", "among", "on")
        and "predict" not in request.operations
    )
    relative = cue.tag == "who" and tokens.at(lead - 1).tag in (*PERSON, "they", "level")
    had = relative or (cue.tag == "people" and tokens.at(lead + 1).tag == "with")
    noun &= not tokens.says("likely", "reason")
    if looks_up or noun or had or tokens.at(at + 1).tag == "people":
        decided = tokens[at].key in _DECISIONS
        foreseen = cue.concept == "likely" or tokens.says("will", "would")
        return "prediction" if dataset.target is None or decided or foreseen else "label"
    return ""


def _is_foreseen(tokens: Tokens, at: int) -> bool:
    """Whether a verb of the model's leads up to the class: "it thinks is going to leave"."""
    for token in reversed(tokens[max(at - 6, 0) : at]):
        if token.concept in ("label", "actual") or token.role or token.tag in ("class", "and"):
            break
        if token.key in _JUDGING or token.concept == "predict":
            return True
    return False


def _presume(
    request: Request, tokens: Tokens, at: int, position: int, negated: bool, names: list[str]
) -> None:
    if set(request.operations) <= _NO_CLASS:
        return  # It only names the topic: "mistakes in the diabetes predictions".
    instead = tokens.at(tokens.seek(at, -1, _LINKS)).tag in ("instead", "versus")
    if ("distinctive" in request.operations and (negated or instead)) or (
        negated and len(names) > 2
    ):
        request.against = names[position]
    elif set(request.operations) <= _WISHES and not tokens.says("still"):
        request.against = names[1 - position if negated else position]
    elif request.assumed is None and not scopes.under_whether(tokens, at):
        request.assumed = names[1 - position if negated else position]


def _is(on: str, position: int, negated: bool, dataset: Dataset) -> Filter:
    classes = dataset.classifier.classes
    if negated and len(classes) == 2:
        position, negated = 1 - position, False
    label = classes[position]
    plain = label.item() if hasattr(label, "item") else label
    return Filter.model_validate({"on": on, "op": "!=" if negated else "==", "value": plain})
