"""The path from a question to a `Request`."""

import re
from collections.abc import Sequence
from functools import cached_property

from mea.agents.router import media
from mea.agents.router.parser import parse
from mea.agents.router.reading import read_out
from mea.agents.router.replies import REFUSALS
from mea.agents.router.vocabulary import Vocabulary
from mea.models.dataset import Dataset
from mea.request import Request


class Router:
    """Reads questions about one dataset. It keeps no conversation, so threads may share it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.dataset)

    def understand(self, question: str, earlier: Sequence[Request] = ()) -> Request:
        """A request that stands alone. `earlier` are those already answered, oldest first.

        Raises `MeaError` only past a limit. Any other trouble is put in `unclear`.
        """
        limits, request = self.dataset.limits, Request()
        question = media.lift(re.sub("[\ue000-\ue002]", " ", question), request, self.dataset)
        limits.enforce("question_characters", len(question), "The question has {} characters")
        for text in request.texts:
            limits.enforce("text_characters", len(text), "The text has {} characters")
        if not all(text.strip() for text in request.texts):
            request.unclear = REFUSALS["empty_text"]
        elif not request.texts and not re.search(r"[^\W_]", question):
            request.unclear = REFUSALS["empty"]
        else:
            parse(question, request, earlier, self._vocabulary)
        return request.model_copy(deep=True)  # It may share parts with `earlier`.

    def reading(self, request: Request) -> str:
        """How the question was read, as one line of plain text in the data's own names."""
        return read_out(request, self._vocabulary)
