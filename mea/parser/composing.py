"""Making a request that stands alone, from one parse and the conversation's state."""

import re
from dataclasses import replace
from typing import Any

from mea.operations import OPERATIONS
from mea.parser import statements
from mea.parser.asking import CANNOT, Unclear
from mea.parser.details import details, pick
from mea.parser.fitting import CASE, SHADES, WHAT_IFS, fitted
from mea.parser.labels import Parse
from mea.parser.state import State, case_of, names_a_case, stacked
from mea.parser.vocabulary import Vocabulary
from mea.request import HIGH, LOW, Change, Filter, Request

_WHAT_IS_THIS = ("model_info", "describe", "help", "show")
_OF_A_COLUMN = ("statistic", "sweep")
_SUPPOSED = ("changes", "words", "replacement", "place")
_LISTED = 5  # rows in a list whose length was not given


class Incomplete(Unclear):
    """The message leaves out something that `partial` needs. `requests` are ways to go on."""

    def __init__(self, text: str, partial: Request, requests: list[Request]) -> None:
        super().__init__(text)
        self.partial, self.requests = partial, requests


def compose(parse: Parse, vocabulary: Vocabulary, state: State) -> Request:
    """Raises `Unclear` if it cannot be done."""
    first = parse.operations[0]
    if state.choices and (first == "yes" or (first == "again" and parse.having("nth", "option"))):
        places = parse.having("nth", "option")
        return (pick(places[0], state.choices, "list") if places else state.choices[0]).request
    is_bare = first in ("chat", "cannot") or (
        first == "again" and not (state.last or state.pending)
    )
    if is_bare and parse.having("text"):
        first, parse = "predict", Parse(("predict",), {}, tuple(parse.having("text")))
    if first in ("yes", "no", "chat"):
        return Request(operations=["help"])
    if first != "again" and not {*parse.operations} <= OPERATIONS.keys():
        raise Unclear(CANNOT)
    if parse.options.get("about") == "new" and vocabulary.kind == "image":
        # What an upload shows does not name a row.
        parse = replace(parse, spans=tuple(span for span in parse.spans if span.role != "name"))
    if state.is_upload and first != "again" and not parse.spans:
        # "What is this?", sent with a picture, is about that picture.
        if first in _WHAT_IS_THIS:
            parse = Parse(("predict",), {"about": "focus"}, ())
        elif "new_case" in vocabulary.fields_of(first):
            parse = Parse(parse.operations, parse.options | {"about": "focus"}, ())
    said = details(parse, vocabulary, state)
    if spans := parse.having("option"):
        option = pick(spans[0], state.options, "list of options")
        changes = stacked(option.changes, said.get("changes", []))
        said |= option.model_dump(exclude_defaults=True) | {"changes": changes}
        parse = Parse(("predict",) if first == "again" else parse.operations, {}, parse.spans)
    if parse.operations[0] == "again":
        fields = _again(parse, said, vocabulary, state)
    else:
        fields = {"operations": list(dict.fromkeys(parse.operations))} | said
        fields |= _subject(parse, said, vocabulary, state)
        if first in _OF_A_COLUMN and not said.keys() & {"features", "directions", "by"}:
            fields["features"] = _column_in_view(state)
    request = fitted(fields, vocabulary)
    if vocabulary.predicted:
        _require_an_end(request)
    return request


def _column_in_view(state: State) -> list[str]:
    """What "that" stands for in "what is the average for that?"."""
    last = state.last or Request()
    columns = {*last.features, *(change.feature for change in last.changes)}
    return [*columns] if len(columns) == 1 else []


def _require_an_end(request: Request) -> None:
    """A class has an obvious other side, but a number may be wanted higher or lower."""
    has_no_aim = "flip" in request.operations and not (request.goal or request.against)
    if has_no_aim or (request.side and not request.towards):
        told = (
            {"against": end} if has_no_aim else {"side": "for", "towards": end}
            for end in (HIGH, LOW)
        )
        ways = [request.model_copy(update=each) for each in told]
        raise Incomplete("Towards a higher prediction, or a lower one?", request, ways)


def _again(
    parse: Parse, said: dict[str, Any], vocabulary: Vocabulary, state: State
) -> dict[str, Any]:
    """The last request, with what this message says in place of what that one did."""
    last = state.pending if state.pending and said else state.last
    if last is None:
        raise Unclear("There is no earlier question to build on. Please ask it in full.")
    is_reset = parse.options.get("edit") == "reset"
    fields = {name: getattr(last, name) for name in last.model_dump(exclude_defaults=True)}
    dropped = {"significance"}
    searches = any(m.searches for name in last.operations for m in OPERATIONS[name].methods)
    if (
        names_a_case(last)
        and not searches
        and said.get("filters")
        and (last.new_case or last.changes)
    ):
        said = said | {"filters": [], "changes": _as_changes(said["filters"])}
    if "towards" in said and not last.side:  # the class that the last question had
        said["against" if last.against else "assumed"] = said.pop("towards")
    if said.get("row_ids") or said.get("texts"):
        if "contrast" in last.operations and len(said.get("row_ids", ())) == 1:
            said["row_ids"] = [*last.row_ids[:1], *said["row_ids"]]
        dropped |= {*CASE, "filters", "assumed"}
        if last.new_case or said.get("texts") or not {*last.operations} <= {*WHAT_IFS}:
            dropped |= {*_SUPPOSED}
    elif said.get("filters"):
        dropped |= set() if searches else {*CASE}
        if last.versus and not said.get("versus"):
            said |= _in_both_groups(said["filters"], last, vocabulary)
            dropped.add("versus")
        elif not is_reset:
            said["filters"] = statements.narrowed(last.filters, said["filters"], vocabulary)
        if last.by in statements.subjects(said["filters"], vocabulary):
            dropped |= {"by", "bands"}
    elif is_reset:
        is_what_if = bool(last.changes and not last.new_case) or bool(last.words)
        dropped |= {*_SUPPOSED} if is_what_if else {"filters", "versus"}
        dropped |= {"frozen", "bounds", "directions"}
        if not said and not is_what_if:
            dropped |= {"by", "bands", *CASE}
    if said.keys() & {"goal", "against"}:
        dropped |= {"goal", "against", "cut_off"}
    if said.keys() & {"cut_off", "costs"}:
        dropped.add("goal")
    if "by" in said:
        dropped |= {"bands", "versus"}
    if "features" in said or "changes" in said:
        dropped |= {"directions"} if "sweep" in last.operations else set()
    fields = {name: value for name, value in fields.items() if name not in dropped}
    if "changes" in said:
        if all(re.fullmatch(r"[\d,.]+k?", span.text) for span in parse.having("set")):
            said["changes"] = [_in_the_same_way(each, last) for each in said["changes"]]
        said["changes"] = stacked(fields.get("changes", []), said["changes"])
        if "sweep" in last.operations and said["changes"][-1].feature in last.features:
            fields |= {"operations": ["predict"], "features": []}
    for name in ("frozen", "bounds"):
        if name in said:
            said[name] = [
                *(each for each in fields.get(name, []) if each not in said[name]),
                *said[name],
            ]
    if "costs" in said and last.costs:  # One cost may be corrected alone.
        pairs = zip(("fp", "fn"), said["costs"], last.costs, strict=True)
        said["costs"] = tuple(new if parse.having(role) else old for role, new, old in pairs)
    if parse.options.get("extra") == "more":
        said.setdefault("top", 2 * (last.top or _LISTED))
    return fields | said


def _in_the_same_way(change: Change, last: Request) -> Change:
    """A bare number is a new value after "were 3000", and a new step after "rose by 3000"."""
    before = [each for each in last.changes if each.feature == change.feature]
    return before[-1].model_copy(update={"value": change.value}) if before else change


def _as_changes(conditions: list[Any]) -> list[Change]:
    """ "And for a woman?", said of a case, supposes something of it."""
    if not all(
        isinstance(each, Filter) and each.op == "==" and each.feature for each in conditions
    ):
        raise Unclear("Is that about the case in focus, or about a group? Please ask it in full.")
    return [Change(feature=each.feature, action="set", value=each.value) for each in conditions]


def _in_both_groups(new: list[Any], last: Request, vocabulary: Vocabulary) -> dict[str, Any]:
    """A condition narrows both groups, unless it is on the column that set them apart."""
    first, second = (
        statements.narrowed(group, new, vocabulary) for group in (last.filters, last.versus)
    )
    return {"filters": first, "versus": [] if first == second else second}


def _subject(
    parse: Parse, said: dict[str, Any], vocabulary: Vocabulary, state: State
) -> dict[str, Any]:
    """The fields that say which case or group a full question is about."""
    about, edit, case = parse.options.get("about"), parse.options.get("edit"), state.case
    operation = OPERATIONS[parse.operations[0]]
    takes = vocabulary.fields_of(operation.name)
    if said.get("row_ids") or said.get("texts"):
        rows = said.get("row_ids", [])
        is_pair = operation.name == "contrast" and len(rows) == 1
        if is_pair and case and case.row_ids and case.row_ids[:1] != rows:
            return {"row_ids": [case.row_ids[0], *rows]}
        if case and edit == "also" and case.row_ids == rows:
            return {"changes": stacked(case.changes, said.get("changes", []))}
        return {}
    if about == "new" and said.get("changes"):
        return {"new_case": True}
    if edit == "also" and not about and state.last and state.last.changes:
        about = "focus" if names_a_case(state.last) else "group"
    if about == "new":
        case, about = state.own, "focus"
    if (
        about == "group"
        and case
        and len(case.row_ids) < 2
        and state.subject == case
        and state.view != "all rows"
    ):
        about = (
            "focus" if not state.group or not said.get("filters") else about
        )  # "they", of one firm
    is_of_group = state.view in ("group", "list") and case is None and "filters" in takes
    if about == "group" or (about == "focus" and is_of_group):
        if (
            vocabulary.predicted
            and state.is_list
            and state.last
            and "mistakes" in state.last.operations
        ):
            return {"row_ids": [*state.listed]}  # A regressor's mistakes are no group but these.
        return _group(operation.name, takes, said, edit, state)
    of_groups = [m for m in operation.methods if m.about == "group" and vocabulary.kind in m.inputs]
    fits_a_group = any(said.keys() - {*SHADES, "towards"} <= {*m.takes} for m in of_groups)
    needs_case = not (fits_a_group or operation.finds_its_rows or said.get("filters"))
    if (about != "focus" and not (needs_case and case)) or "row_ids" not in takes:
        return {}
    if case is None:
        partial = fitted({"operations": [*parse.operations]} | said, vocabulary)
        is_typed = partial.changes and all(each.action == "set" for each in partial.changes)
        ways = [partial.model_copy(update={"new_case": True})] if is_typed else []
        other = {"table": "describe a new one", "image": "upload a picture"}
        raise Incomplete(
            f"Which case do you mean? Name a row, as in 'row {vocabulary.example_row}', or "
            f"{other.get(vocabulary.input, 'paste a text')}.",
            partial,
            [*ways, partial] if "filters" in takes else ways,
        )
    fields = {name: getattr(case, name) for name in case_of(case).model_dump(exclude_defaults=True)}
    # A full what-if starts afresh, unless it says that it adds. A typed case keeps its facts.
    # A file, and what a person is told, are as on record, whatever has been supposed since.
    is_told = operation.name in ("letter", "show") or said.get("reader") == "customer"
    is_fresh = edit == "reset" or (edit != "also" and bool(is_told or said.keys() & {*_SUPPOSED}))
    if (is_fresh and not case.new_case) or not takes & {"changes", "replacement"}:
        fields = {name: value for name, value in fields.items() if name in CASE or case.new_case}
    if said.keys() & {"words", "replacement"}:
        fields = {name: value for name, value in fields.items() if name not in _SUPPOSED[1:]}
    changes = stacked(fields.get("changes", []), said.get("changes", []))
    if operation.name == "flip" and state.last and "flip" in state.last.operations:
        fields |= _kept_limits(said, state.last, edit)
        if vocabulary.predicted and not said.keys() & {"goal", "against", "towards"}:
            fields |= {"goal": state.last.goal, "against": state.last.against}
    return fields | {"changes": changes}


def _kept_limits(said: dict[str, Any], last: Request, edit: str | None) -> dict[str, Any]:
    if edit == "reset":
        return {}
    frozen = [name for name in last.frozen if name not in said.get("features", ())]
    return {
        "frozen": list(dict.fromkeys([*frozen, *said.get("frozen", ())])),
        "bounds": [*last.bounds, *said.get("bounds", ())],
        "directions": last.directions | said.get("directions", {}),
    }


def _group(
    operation: str, takes: Any, said: dict[str, Any], edit: str | None, state: State
) -> dict[str, Any]:
    last = state.last or Request()
    if len(last.row_ids) > 1:
        return {"row_ids": last.row_ids}
    is_short_list = state.is_list and len(state.listed) <= 10 and "row_ids" in takes
    if is_short_list and "mistakes" in last.operations and operation == "most_responsible":
        return {"operations": ["shared_mistake"], "filters": [*state.group]}
    is_each = operation in ("predict", "labels", "show") and not said.get("changes")
    if is_short_list and ({"ranking", "similar"} & {*last.operations} or (is_each and last.top)):
        return {"row_ids": [*state.listed]}
    group = [*state.group]
    if "mistakes" in last.operations and "mistake" not in operation:
        group = statements.both(group, [statements.WRONG])
    fields: dict[str, Any] = {"filters": statements.within(group, said.get("filters", []))}
    if said.get("versus") or (last.versus and "versus" in takes):
        second = statements.both(group, said["versus"]) if "versus" in said else last.versus
        fields["versus"] = (
            second if "versus" in said else statements.both(second, said.get("filters", []))
        )
    if edit == "also" or (edit != "reset" and not said.get("changes") and "changes" in takes):
        supposed = [] if names_a_case(last) else last.changes
        fields["changes"] = stacked(supposed, said.get("changes", []))
    return fields
