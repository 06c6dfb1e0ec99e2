"""What to say when a question cannot be acted on."""

from collections.abc import Iterator

from mea.errors import some
from mea.request import Request
from mea.router.arguments import COMPARE_GROUPS, NEED_COLUMNS
from mea.router.english import UNSURE
from mea.router.reading import OPERATIONS
from mea.router.tokens import Tokens
from mea.router.vocabulary import Vocabulary

_HELP = "Ask 'what can I ask?' for examples."
REFUSALS = {
    "empty": f"Please type a question about the model or its data. {_HELP}",
    "empty_text": "That text is empty. Please paste some words for the model to read.",
    "off_topic": f"I can only answer questions about this model and its data. {_HELP}",
    "causal": (
        "I can only show what the model does, not what causes an outcome in real life, so I cannot "
        "give advice on that. I can show how its prediction changes when a value changes."
    ),
    "thanks": "Glad to help. Ask whenever you want to know more about the model.",
    "nothing_new": f"I did not understand that. {_HELP}",
    "unsupported": (
        "That is not something I can do. I can explain and predict rows, try what-ifs, summarise "
        f"columns, and compare the model's scores between groups. {_HELP}"
    ),
    "fairness": (
        "I give no verdict on fairness, but I can set groups side by side. Name the column or the "
        "groups, as in 'predictions by sex' or 'recall for people under 25 versus over 25', or ask "
        "whether a column matters."
    ),
    "other_side": (
        "I check the reasons for a decision, and not those against it. For a row of a table, its "
        "story gives both. You can also ask what would change the decision."
    ),
    "rambling": "That is more than I can follow at once. Please ask in a sentence or two.",
    "two_groups": (
        "I can set two groups side by side for scores, counts, predictions and summaries. "
        "For this question, please ask about one group at a time."
    ),
}
_SURENESS = "sure surest certain confident confidence confidently clear clearest"
_ONE_ROW = {"distinctive", "narrative", "concept", "change_effect"}


def between(first: str, second: str) -> str:
    """For when two readings are close."""
    known = OPERATIONS.keys() - {"previous"}
    options = [OPERATIONS[name] for name in dict.fromkeys((first, second)) if name in known]
    if len(options) < 2:
        return f"I am not sure what you are asking. {_HELP}"
    return f"Do you want {', or '.join(options)}? Please ask again in other words."


def lacking(request: Request, tokens: Tokens, vocabulary: Vocabulary) -> Iterator[str]:
    """What the operations need, and neither the question nor the conversation gave."""
    operations, dataset = set(request.operations), vocabulary.dataset
    named = len(request.row_ids) + len(request.texts) + request.new_case
    example = f"such as 'row {dataset.ids.values[0]}'"
    if "previous" in operations:
        yield f"There is no earlier question to go on. What would you like to know? {_HELP}"
    if request.by and not operations & COMPARE_GROUPS:
        yield REFUSALS["two_groups"]
    if named and (request.by or request.versus):
        yield "I can compare groups, or answer for the rows that you name, but not both at once."
    if "contrast" in operations and named != 2 and not (named and request.texts):
        yield f"Which two rows should I compare? Name each, {example}."
    singular = bool(tokens.tagged("it")) or tokens.says("this", "that") or len(tokens) < 4
    singular &= not (tokens.tagged("they", "people") or request.changes or tokens.says("someone"))
    explains = operations & {"most_responsible", "least_responsible", "flip", "mask_effect"}
    about_all_texts = dataset.input_kind == "text" and bool(request.words or request.assumed)
    singular |= dataset.input_kind != "table" and not about_all_texts
    if not (named or request.filters) and (operations & _ONE_ROW or (explains and singular)):
        yield f"Which row do you mean? Please ask again and name one, {example}."
    by_sureness = tokens.says(*_SURENESS.split(), *UNSURE)
    if "ranking" in operations and not (request.features or request.against or by_sureness):
        name = dataset.classifier.names[-1]
        yield f"What should I rank by? Name a column, or a class, as in 'most likely to be {name}'."
    parts = request.features or request.words or request.box
    if operations & {*NEED_COLUMNS, "change_effect"} and not parts:
        if dataset.input_kind == "text" and operations & {"mask_effect", "change_effect"}:
            yield 'Which words do you mean? Put them in quotes, as in: remove "boring".'
        elif dataset.input_kind == "image" and operations & {"mask_effect", "change_effect"}:
            yield "Which area do you mean? For example the top left, the centre or the right half."
        elif vocabulary.columns:
            yield f"Which column do you mean? There are {some(c.name for c in vocabulary.columns)}."
        else:
            yield f"This data has no columns to do that with. {_HELP}"
    if "change_effect" in operations and request.words and request.replacement is None:
        yield 'What should take their place? For example: replace "good" with "bad".'
    what_if = tokens.says("what") and tokens.tagged("if") and "predict" in operations
    narrowed = request.filters and len(request.row_ids) == 1  # No one means to filter one row.
    moves = tokens.tagged("if") and (narrowed or tokens.tagged("twice", "half"))
    if not request.changes and (moves or (what_if and not request.filters)):
        yield "I could not tell what to change. Please name a column and its new value."
