"""What a message plainly names and its reading lacks, so that it must be confirmed.

The tagger ignores filler. But a period, or another model or table, changes every figure.
"""

import re

from mea.operations import OPERATIONS
from mea.parser.labels import Parse
from mea.parser.state import names_a_case
from mea.parser.vocabulary import Vocabulary
from mea.request import Request

_PERIOD = re.compile(r"\b(?:last|this|past) (?:week|month|quarter|year)\b(?!['’])", re.IGNORECASE)
_SOURCES = {
    "challenger": ("compare_models", r"\bchallenger"),
    "reference": ("drift", r"\b(?:training|reference|development) (?:data|set|sample)"),
}


def ways_round(
    question: str, parse: Parse, request: Request, vocabulary: Vocabulary
) -> list[Request]:
    """The readings to offer in place of an answer, or none if nothing was left out."""
    if names_a_case(request) or OPERATIONS[request.operations[0]].finds_its_rows:
        return []
    filler = question
    for span in parse.spans:
        filler = filler.replace(span.text, " ")
    for source, (compares, name) in _SOURCES.items():
        is_there = source == "challenger" or vocabulary.has_reference
        is_used = request.source == source or compares in request.operations
        if is_there and not is_used and re.search(name, filler, re.IGNORECASE):
            return [request.model_copy(update={"source": source}), request]
    return [request] if _PERIOD.search(filler) and "drift" not in request.operations else []
