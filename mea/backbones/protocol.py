"""All that the agents know of a language model: a prompt and a schema in, valid JSON out."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mea.progress import Progress

if TYPE_CHECKING:
    from PIL.Image import Image

Schema = dict[str, Any]
"""A JSON Schema for an object whose properties are all required."""


class BackboneFailed(Exception):
    """A `Backbone` has no usable reply. The person is shown the message, which says why."""


@dataclass(frozen=True)
class Brief:
    """A prompt in a few dozen tokens, for a model that was trained to read it."""

    text: str
    keys: Mapping[str, str]
    """The options of the schema's one list that may be chosen, each with its one character."""


@dataclass(frozen=True)
class Prompt:
    """What a `Backbone` is asked."""

    system: str
    """The instructions. They are the same for every question, so a backbone can cache them."""
    user: str
    """The text of this question."""
    schema: Schema
    """The JSON Schema that the reply must fit."""
    image: "Image | None" = None
    """A picture, which only a backbone that `sees` is given."""
    cues: Mapping[str, str] = field(default_factory=dict)
    """What a local backbone writes before an option's name, and so chooses the option by."""
    brief: Brief | None = None
    """The same question in a few tokens, which only a model trained by MEA can read."""
    claims: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The parts that each option stands for. No model is shown them; the trainer's teacher is."""


class Backbone(ABC):
    """A language model. Subclass it to give `Agent` one of your own; see docs/backbones.md."""

    name: str
    """What saved answers record. By default it is the class's name."""
    writes: bool = True
    """Whether it is good and quick enough at prose to be asked for any."""

    @property
    def sees(self) -> bool:
        """Whether it takes images. Known once it is ready."""
        return False

    @property
    def tests(self) -> int:
        """How many candidate claims it was trained to test. Known once it is ready."""
        return 0

    @abstractmethod
    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        """Return a dict that fits `prompt.schema`, or raise `BackboneFailed`.

        Args:
            prompt: What is asked.
            seconds: How long it may take. MEA cannot interrupt it, so it must give up by itself.
            progress: Long work can call its `checkpoint()`, which raises once the person has
                stopped the question.
        """

    def prepare(self) -> None:  # noqa: B027
        """Start any slow set-up in the background."""

    def wait_until_ready(self, progress: Progress) -> None:  # noqa: B027
        """Finish that set-up, as a step of its own.

        Args:
            progress: As for `reply`.
        """


def form(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def choices(options: Sequence[str], most: int, least: int = 1) -> Schema:
    """A list of options. A local backbone never repeats one; others may."""
    items = {"type": "string", "enum": list(options)}
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def prose(most: int) -> Schema:
    return {"type": "string", "maxLength": most}


def nullable(schema: Schema) -> Schema:
    """Strict services want every field, so one that may be left out is null instead."""
    return {"anyOf": [schema, {"type": "null"}]}


def parse(text: str | None, schema: Schema) -> dict[str, Any]:
    return validated(decoded(text), schema)


def decoded(text: str | None) -> Any:
    if not text or not text.strip():
        raise BackboneFailed("its reply was empty")
    try:
        return json.loads(text.strip().removeprefix("```json").strip("`"))
    except (json.JSONDecodeError, RecursionError):
        raise BackboneFailed("its reply was not valid JSON") from None


def validated(reply: Any, schema: Schema) -> dict[str, Any]:
    """Many servers ignore some or all of a schema."""
    import jsonschema

    try:
        # Not jsonschema.validate, which spends 20 ms on checking the schema itself.
        jsonschema.Draft202012Validator(schema).validate(reply)
    except jsonschema.ValidationError as error:
        # Not the message, which quotes the reply: unchecked words must not reach the person.
        raise BackboneFailed(f"its reply broke the schema's {error.validator!r} rule") from None
    return reply
