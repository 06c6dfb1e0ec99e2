"""The sizes past which MEA refuses."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from mea.errors import MeaError


class PastLimit(MeaError):
    """An input is too large."""


class Limits(BaseModel):
    """The groups bound the input, the work done for one finding, and a server's queue."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    question_characters: PositiveInt = 10_000
    text_characters: PositiveInt = 200_000
    upload_bytes: PositiveInt = 20_000_000
    image_pixels: PositiveInt = 50_000_000
    columns: PositiveInt = 5_000

    model_calls: PositiveInt = 200_000
    """Inputs given to the classifier. A batch of 500 rows counts as 500."""
    model_seconds: PositiveFloat = 60
    """Time spent inside the classifier."""
    llm_seconds: PositiveFloat = 60
    """Time allowed for one reply of the language model."""

    at_once: PositiveInt = 4
    """Questions that a server works on together."""
    waiting: NonNegativeInt = 200
    """Questions that may wait behind those."""
    waiting_local: NonNegativeInt = 8
    """The same with a language model in this process, which takes seconds for each."""

    def enforce(self, name: str, found: float, subject: str) -> None:
        """Refuse if `found` is past the limit called `name`. `subject` has a {} for the size."""
        if found > (limit := getattr(self, name)):
            raise PastLimit(
                f"{subject.format(f'{found:,.0f}')}, and the limit is {limit:,} (limits.{name})."
            )
