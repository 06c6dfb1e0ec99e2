"""Questions in a row, each read in the light of those before it."""

from collections import deque
from collections.abc import Callable

from mea.agents.router import Router
from mea.errors import MeaError
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer
from mea.words import escape

_REMEMBERED = 20


class Conversation:
    def __init__(self, router: Router, answer: Callable[[Request, Progress], Answer]) -> None:
        self._router, self._answer = router, answer
        self._earlier: deque[Request] = deque(maxlen=_REMEMBERED)

    def ask(self, question: str, progress: Progress | None = None) -> Answer:
        """A question that cannot be answered sets `Answer.error`, and is not remembered."""
        request = Request()
        try:
            request = self._router.understand(question, list(self._earlier))
            answer = self._answer(request, progress or Progress())
        except MeaError as error:
            return Answer(text=escape(str(error)), request=request, error=str(error))
        self._earlier.append(request)
        return answer
