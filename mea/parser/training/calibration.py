"""Setting the confidence at which the parser asks back, on batches that it was not trained on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from mea.errors import MeaError
from mea.parser.asking import Unclear
from mea.parser.gist import gist
from mea.parser.learned import LearnedParser, Meaning
from mea.parser.training.corpus import Line, Model
from mea.parser.training.replaying import replay
from mea.parser.vocabulary import Vocabulary
from mea.parser.weights import Weights
from mea.request import Request

# Under the 3% that is aimed at, since strangers are less like the training questions than these.
_MOST_MISREAD = 0.0175


@dataclass(frozen=True)
class Trial:
    line: Line
    wanted: Request | Unclear
    found: Meaning
    is_right: bool


def trials(weights: Weights, models: Sequence[Model]) -> Iterator[Trial]:
    """Each message is read in the state that the marked-up readings before it would leave."""
    for model in models:
        parser = LearnedParser(weights, model.vocabulary, _taken(model.vocabulary))
        for conversation in model.conversations:
            for line, state, wanted in replay(conversation, model.vocabulary):
                found = parser.meanings(line.text, state)[0]
                gists = {
                    gist(each, model.vocabulary) if isinstance(each, Request) else None
                    for each in (wanted, found.result)
                }
                yield Trial(line, wanted, found, len(gists) == 1)


def threshold(found: Sequence[Trial]) -> float:
    """The lowest at which few enough messages are answered as another question."""
    misread = (t for t in found if isinstance(t.found.result, Request) and not t.is_right)
    doubts = sorted((trial.found.probability for trial in misread), reverse=True)
    allowed = int(_MOST_MISREAD * len(found))
    return max(0.5, doubts[allowed] + 1e-6) if allowed < len(doubts) else 0.5


def _taken(vocabulary: Vocabulary) -> Callable[[Request], None]:
    """As much of the validation as needs no data."""

    def validate(request: Request) -> None:
        takes = {name for each in request.operations for name in vocabulary.fields_of(each)}
        if request.model_dump(exclude_defaults=True).keys() - takes - {"operations"}:
            raise MeaError("The operation does not take all of those fields.")

    return validate
