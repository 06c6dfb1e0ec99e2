"""The path from a question to a `Request`."""

import re
from collections.abc import Sequence

from mea.models.dataset import Dataset
from mea.request import Request

_CUES = {
    "help": r"\bhelp\b|what can",
    "least_responsible": r"\bleast\b",
    "distinctive": r"why.*(\bnot\b|n't|rather than|instead of)",
    "most_responsible": r"\bwhy\b|explain|reason",
    "predict": r"predict|likely|chance|probab",
}


class Router:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def understand(self, question: str, earlier: Sequence[Request] = ()) -> Request:
        limits = self.dataset.limits
        limits.enforce("question_characters", len(question), "The question has {} characters")
        text = question.casefold()
        found = [name for name, cue in _CUES.items() if re.search(cue, text)]
        request = Request(operations=found[:1], row_ids=[int(n) for n in re.findall(r"\d+", text)])
        if not found:
            request.unclear = "I did not understand that. Ask 'help' to see what I can answer."
        elif not request.row_ids and earlier and found[0] != "help":
            request.row_ids = list(earlier[-1].row_ids)
        for name in self.dataset.classifier.names:
            if re.search(rf"(not|n't)( \w+)? {re.escape(name.casefold())}", text):
                request.against = name
            elif not name.isdecimal() and name.casefold() in text:
                request.assumed = name
        return request

    def reading(self, request: Request) -> str:
        asked = ", ".join(request.operations).replace("_", " ").capitalize()
        rows = ", ".join(map(str, request.row_ids))
        return f"{asked}, for row {rows}" if rows else asked
