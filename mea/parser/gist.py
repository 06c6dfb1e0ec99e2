"""When two requests come to the same question, so that a doubt between them is no doubt."""

from mea.parser.state import names_a_case
from mea.parser.statements import WRONG
from mea.parser.vocabulary import Vocabulary
from mea.parser.words import stems
from mea.request import SCORE, Bracket, Condition, Filter, Request

_USUAL = {"metric": "accuracy", "order": "highest", "statistic": "mean"}
"""What an answer leads with, if the request does not say."""
_OF_A_CASE = {"narrative": "most_responsible"}
_OF_A_GROUP = {"importance": "most_responsible", "shared_mistake": "mistake_patterns"}


def gist(request: Request, vocabulary: Vocabulary) -> str:
    """The same for requests that differ only in how the answer would be put."""
    fields = _USUAL | request.model_dump(exclude_defaults=True, exclude={"reader", "length"})
    is_case, filters = names_a_case(request), [*map(_plain, request.filters)]
    is_binary = len(vocabulary.classes) == 2 and not vocabulary.predicted
    twins = _OF_A_CASE if is_case else _OF_A_GROUP
    names = {twins.get(name, name) for name in request.operations}
    if names & {"most_responsible", "distinctive", "flip"}:
        names -= {"predict"}  # A reason comes with its decision.
    is_of_all = is_binary and names <= {"predict", "sweep"}  # One class's output gives the other's.
    if is_of_all or names == {"flip"} or (is_case and names != {"predict"}):
        fields.pop("assumed", None)
        if is_binary:
            fields.pop("against", None)
            names = {"most_responsible" if name == "distinctive" else name for name in names}
    if is_binary and names & {"score", "threshold", "calibration"} and not request.assumed:
        fields["assumed"] = vocabulary.classes[vocabulary.positive].decision
    if is_binary and request.side and request.towards:
        is_first = request.towards == vocabulary.classes[0].decision
        fields |= {"side": (request.side == "for") == is_first, "towards": True}
    if not any(each.join == "or" for each in filters):
        if names in ({"show"}, {"count"}, {"mistakes"}) and _are_mistakes(filters):
            names, filters = {"mistakes"}, [each for each in filters if each != WRONG]
        if names == {"mistake_patterns"}:
            filters = [each for each in filters if each != WRONG]
        fields["filters"] = sorted(map(str, filters))
    if names == {"define"} and (column := _column_called(request.term or "", vocabulary)):
        names, fields["features"] = {"describe"}, [column]
        del fields["term"]
    if names == {"ranking"} and is_binary and request.features == [SCORE] and not request.assumed:
        fields["assumed"] = vocabulary.classes[vocabulary.positive].decision
        del fields["features"]
    if names == {"fairness"} and request.by and not request.features:
        fields["features"] = [fields.pop("by")]
    if names == {"drift"} and request.features == [SCORE]:  # Any drift report starts with it.
        del fields["features"]
    return str(sorted((fields | {"operations": sorted(names)}).items()))


def is_alike(one: Request, other: Request, vocabulary: Vocabulary) -> bool:
    """Whether they differ only in that one narrows an answer, and the other gives all of it."""
    if one.operations != other.operations:
        return False
    fields = ["check"] if "score" in one.operations else ["check", "metric"]
    unset = {name: None for name in fields if None in (getattr(one, name), getattr(other, name))}
    return len({gist(each.model_copy(update=unset), vocabulary) for each in (one, other)}) == 1


def _plain(condition: Condition) -> Condition:
    """All but one category is the same as not that one."""
    if isinstance(condition, Bracket) and condition.negated and len(condition.filters) == 1:
        only = condition.filters[0]
        if isinstance(only, Filter) and only.op == "==":
            return only.model_copy(update={"op": "!=", "join": condition.join})
    return condition


def _column_called(term: str, vocabulary: Vocabulary) -> str | None:
    return next((each.name for each in vocabulary.columns if stems(each.name) == stems(term)), None)


def _are_mistakes(conditions: list[Condition]) -> bool:
    plain = (each for each in conditions if isinstance(each, Filter) and each.op == "==")
    classes = {each.on: each.value for each in plain if each.on in ("prediction", "label")}
    return WRONG in conditions or len({*classes.values()}) == 2
