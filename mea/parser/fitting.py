"""Fitting what was said to the operation that takes it.

Operations have near twins, and so do fields. The encoder need not tell those apart, since the rest
of the request does.
"""

from typing import Any

from mea.operations import OPERATIONS
from mea.parser import statements
from mea.parser.asking import Unclear
from mea.parser.vocabulary import Vocabulary
from mea.request import CONFIDENCE, OUTCOME, SCORE, Filter, Request

CASE = ("row_ids", "texts", "new_case")
WHAT_IFS = ("predict", "change_effect", "mask_effect")
SHADES = ("assumed", "against", "order", "statistic", "reader", "length")
"""These colour a question without changing what it asks, so an operation may do without them."""

_SIDE_BY_SIDE = (("drift", "reference"), ("compare_models", "challenger"))

Fields = dict[str, Any]


def fitted(fields: Fields, vocabulary: Vocabulary) -> Request:
    fields = {name: value for name, value in fields.items() if value}
    names = list(dict.fromkeys(_twin(name, fields, vocabulary) for name in fields["operations"]))
    takes = {field for name in names for field in vocabulary.fields_of(name)}
    is_a_test = any("labels" in OPERATIONS[name].needs for name in names if name != "labels")
    if vocabulary.predicted and "mistake" in names[0]:  # All of a regressor's answers are off.
        fields["filters"] = [each for each in fields.get("filters", []) if each != statements.WRONG]
    if vocabulary.predicted and (names[0] == "predict" or OPERATIONS[names[0]].explains):
        # "What drives the price?" names no column to ask about.
        fields["features"] = [f for f in fields.get("features", []) if f not in (SCORE, OUTCOME)]
    if fields.get("source") == "reference" and not vocabulary.has_reference and not is_a_test:
        del fields["source"]  # People call the only data that there is "the training data".
    if (names[0], fields.get("source")) in _SIDE_BY_SIDE:
        del fields["source"]
    if "replacement" not in fields:
        fields.pop("place", None)
    _place_columns(fields, names)
    _place_classes(fields, names, takes, vocabulary)
    if "ranking" in names and fields.get("statistic") in ("highest", "lowest"):
        fields.setdefault("order", fields["statistic"])
    kept = {name: value for name, value in fields.items() if name in takes or name not in SHADES}
    return Request.model_validate(kept | {"operations": names})


def _twin(name: str, fields: Fields, vocabulary: Vocabulary) -> str:
    def has(*names: str) -> bool:
        return any(each in fields for each in names)

    if name in WHAT_IFS:
        if has("directions"):
            return "sweep"
        if has("replacement"):
            return "change_effect"
        if has("words") or (has("box") and name == "predict"):
            return "mask_effect"
        if has("changes") and not has("features"):
            name = "predict"
    if name in ("predict", "labels") and has("share"):
        return "count"
    if name == "score" and has("goal"):
        return "threshold"
    if name == "threshold" and has("source") and has("cut_off"):
        return "score"
    if name == "calibration" and has("metric"):
        return "score"
    if name == "mistakes" and has("by", "versus"):
        fields.setdefault("metric", "mae" if vocabulary.predicted else "error_rate")
        return "score"
    if name in ("most_responsible", "distinctive", "importance"):
        return _kind_of_why(name, fields, vocabulary)
    return name


def _kind_of_why(name: str, fields: Fields, vocabulary: Vocabulary) -> str:
    is_case = any(each in fields for each in CASE)
    if is_case and "reader" in fields:
        return "narrative"
    if is_case and "words" in fields and "replacement" not in fields:
        return "mask_effect"
    if "features" in fields:
        return "importance"
    if "side" in fields:
        return "most_responsible" if is_case or vocabulary.kind != "text" else "importance"
    if name == "importance" and not is_case:
        return name
    if fields.get("order") == "lowest":
        return "least_responsible"
    is_contrast = "against" in fields or (name == "distinctive" and "towards" not in fields)
    return "distinctive" if is_contrast else "most_responsible"


def _place_columns(fields: Fields, names: list[str]) -> None:
    features = fields.pop("features", [])
    if "sweep" in names:
        features = [*features, *fields.get("directions", ())]
    if "by" in fields and not features and {"sweep", "ranking", "mistake_patterns"} & {*names}:
        features = [fields.pop("by")]
    # The model's own output is what these operations give when no column is named.
    if {"predict", "ranking"} & {*names} and len(features) == 1:
        column, _, named = features[0].partition(":")
        if column == SCORE and named:
            fields.setdefault("assumed", named)
        if column == CONFIDENCE or (column == SCORE and (named or "predict" in names)):
            features = []
    if features:
        fields["features"] = list(dict.fromkeys(features))


def _place_classes(
    fields: Fields, names: list[str], takes: set[str], vocabulary: Vocabulary
) -> None:
    is_case = any(each in fields for each in CASE)
    if "towards" in fields and "side" not in fields and is_case and "most_responsible" in names:
        fields["side"] = "for"
    if "side" not in takes and fields.get("side") == "for":
        del fields["side"]
    if "towards" in fields and "side" not in fields:
        fields.setdefault("against" if "flip" in names else "assumed", fields.pop("towards"))
    # Where a group's figures cannot be of a class, a class that is named picks the rows.
    picks_rows = "filters" in takes and not OPERATIONS[names[0]].finds_its_rows
    if picks_rows and not is_case and "assumed" not in takes:
        labels = {each.decision: each.label for each in vocabulary.classes}
        for field, op in (("assumed", "=="), ("against", "!=")):
            if field in fields and vocabulary.predicted:
                if not OPERATIONS[names[0]].explains:
                    raise Unclear(f"Which predictions count as {fields[field]}? Give a number.")
            elif field in fields:
                name = fields.pop(field)
                picked = Filter(on="prediction", op=op, value=labels.get(name, name))  # type: ignore[arg-type]
                fields["filters"] = statements.both(fields.get("filters", []), [picked])
