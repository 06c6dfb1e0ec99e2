"""The path from a question to a `Request`."""

import re
from collections.abc import Sequence
from functools import cached_property

from mea.backbones.protocol import Backbone
from mea.inputs.dataset import Dataset
from mea.progress import Progress
from mea.request import Filter, Request
from mea.router import media
from mea.router.parser import Trouble, parse
from mea.router.reading import conditions, read_out
from mea.router.replies import REFUSALS
from mea.router.second_opinion import ask, improves
from mea.router.vocabulary import Vocabulary


class Router:
    """Reads questions about one dataset. It keeps no conversation, so threads may share it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.dataset)

    def prepare(self) -> None:
        pass

    def understand(self, question: str, earlier: Sequence[Request] = ()) -> Request:
        """A request that stands alone. `earlier` are those already answered, oldest first.

        Raises `MeaError` only past a limit. Any other trouble is put in `unclear`.
        """
        return self._read(question, earlier)[0]

    def understand_with(
        self, backbone: Backbone, question: str, earlier: Sequence[Request], progress: Progress
    ) -> Request:
        """As `understand`, but a question that leaves the rules in doubt is put to `backbone`.

        A clear reading is never overruled, and a backbone too small to write is never asked.
        Raises `BackboneFailed` if the reply cannot be used.
        """
        request, trouble = self._read(question, earlier)
        if trouble is None or not backbone.writes or self.dataset.input_kind != "table":
            return request
        better = ask(backbone, question, earlier, self._vocabulary, progress)
        return better if better and improves(better, request, trouble) else request

    def reading(self, request: Request) -> str:
        """How the question was read, as one line of plain text in the data's own names."""
        return read_out(request, self._vocabulary)

    def conditions(self, filters: Sequence[Filter]) -> str:
        """The same for a group's filters alone."""
        return conditions(list(filters), self._vocabulary) if filters else "all rows"

    def _read(self, question: str, earlier: Sequence[Request]) -> tuple[Request, Trouble]:
        limits, request = self.dataset.limits, Request()
        question = media.lift(re.sub("[\ue000-\ue002]", " ", question), request, self.dataset)
        limits.enforce("question_characters", len(question), "The question has {} characters")
        for text in request.texts:
            limits.enforce("text_characters", len(text), "The text has {} characters")
        if not all(text.strip() for text in request.texts):
            return Request(unclear=REFUSALS["empty_text"]), None
        if not request.texts and not re.search(r"[^\W_]", question):
            return Request(unclear=REFUSALS["empty"]), None
        trouble = parse(question, request, earlier, self._vocabulary)
        return request.model_copy(deep=True), trouble  # It may share parts with `earlier`.
