"""An answer kept with all that it takes to repeat its check."""

import os
from pathlib import Path

from mea.agent import Agent
from mea.errors import MeaError
from mea.inputs.fingerprint import fingerprints
from mea.io.files import existing
from mea.io.pictures import Source
from mea.private import write_private
from mea.results import Answer
from mea.saved.record import SavedAnswer
from mea.saved.repetition import Repetition, repeated
from mea.saved.report import embedded, report

__all__ = ["repeat_check", "save_answer"]


def save_answer(
    agent: Agent,
    answer: Answer,
    file: str | os.PathLike[str],
    *,
    question: str | None = None,
    image: Source | None = None,
) -> None:
    """Save an answer with all that it takes to repeat its check.

    Only its owner can read the file. See docs/embedding.md#saved-answers.

    Args:
        agent: The agent that gave the answer.
        answer: The answer to save.
        file: A path that ends in `.html`, for a report, or in `.json`.
        question: The words that were asked, for the record.
        image: The picture that was given with the question, if there was one.
    """
    path, dataset = Path(file).expanduser(), agent.dataset
    if path.suffix not in (".html", ".json"):
        raise MeaError(f"An answer is saved as .html or .json, and {path.name} is neither.")
    saved = SavedAnswer.of(agent, answer, question, fingerprints(dataset))
    if dataset.takes_uploads and answer.request.new_case:
        if image is None:
            raise MeaError("This answer is about a picture that was given. Pass it as image.")
        saved.attach(dataset.upload(image))
    try:
        write_private(path, written(saved, agent, path))
    except OSError as error:
        raise MeaError(f"{path} cannot be written ({error.strerror}). Name another.") from None


def written(saved: SavedAnswer, agent: Agent, file: Path) -> str:
    """The content for a file of this name."""
    return report(saved, agent, file) if file.suffix == ".html" else saved.model_dump_json(indent=2)


def repeat_check(agent: Agent, file: str | os.PathLike[str]) -> Repetition:
    """Put a saved answer's claims to the model again, and return a `Repetition`.

    No language model is used.

    Args:
        agent: An agent with the same model and data.
        file: The saved report or JSON file.
    """
    content = existing(file, "saved answer").read_bytes()
    return repeated(agent, SavedAnswer.read(embedded(content) or content, str(file)))
