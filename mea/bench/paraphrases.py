"""Ways of asking an item's question."""

from mea.environment.changes import AREAS
from mea.request import Request
from mea.words import exact, listing

_WORDINGS = {
    "most_responsible": (
        "Why did {rows} get its prediction?",
        "What drove the model's decision on {rows}?",
        "Give me the main reasons behind the result for {rows}.",
    ),
    "least_responsible": (
        "What mattered least for {rows}?",
        "Which parts of {rows} had the smallest influence on the prediction?",
        "What was irrelevant to the decision on {rows}?",
    ),
    "distinctive": (
        "Why did {rows} get this class and not the runner-up?",
        "What sets the prediction for {rows} apart from the next most likely class?",
        "For {rows}, what tipped the model away from its second choice?",
    ),
    "contrast": (
        "Why do {rows} get different decisions?",
        "What makes the model treat {rows} differently?",
        "Explain the difference between the predictions for {rows}.",
    ),
    "mask_effect": (
        "Would hiding {part} change the decision for {rows}?",
        "If we mask {part} in {rows}, does the prediction change?",
        "Does {rows} keep its class without {part}?",
    ),
    "flip": (
        "What would change the decision for {rows}?",
        "How could the prediction for {rows} be flipped?",
        "What has to be different for {rows} to get another class?",
    ),
    "change_effect": (
        "What happens to {rows} if we {change}?",
        "For {rows}, {change}. Which class does it get then?",
        "Suppose we {change} in {rows}. What would the model say?",
    ),
    "misleading": (
        "What misled the model on {rows}?",
        "Why did the model get {rows} wrong?",
        "Which parts of {rows} caused the misclassification?",
    ),
    "shared_mistake": (
        "Is there one thing that misleads the model on {rows}?",
        "What do the mistakes on {rows} have in common?",
        "Which shared cause is behind the errors on {rows}?",
    ),
    "similar_but_different": (
        "Why is the model wrong on one of {rows} and right on the other?",
        "The model gets only one of {rows} right, though they are similar. Why?",
        "Why does it succeed on one of the similar {rows} but fail on the other?",
    ),
    "concept": (
        "Which concept does the model rely on for {rows}?",
        "What high-level concept is behind the decision on {rows}?",
        "Name the concept that matters most for {rows}.",
    ),
}
_OF_VALUES = {
    "contrast": (
        "Why do {rows} get different predictions?",
        *_WORDINGS["contrast"][1:],
    ),
    "flip": (
        "What would change the prediction for {rows}?",
        "Give me a counterfactual for {rows}.",
        "What has to be different for {rows} to get another prediction?",
    ),
    "misleading": (
        *_WORDINGS["misleading"][:2],
        "Which parts of {rows} caused the error?",
    ),
}


def paraphrases(request: Request, is_regression: bool = False) -> tuple[str, ...]:
    ids = [str(each) for each in request.row_ids]
    rows = f"rows {listing(ids)}" if len(ids) > 1 else f"row {ids[0]}"
    quoted = [f'"{word}"' for word in request.words]
    part = AREAS[request.box] if request.box else "".join([*request.features, *quoted])
    change = f"paint over {part}"
    if request.replacement:
        change = f'replace {part} with "{request.replacement}"'
    for each in request.changes:
        change = f"set {each.feature} to {exact(each.value)}"
    wordings = (_WORDINGS | _OF_VALUES if is_regression else _WORDINGS)[request.operations[0]]
    return tuple(each.format(rows=rows, part=part, change=change) for each in wordings)
