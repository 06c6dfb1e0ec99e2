"""The sizes past which MEA refuses."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from mea.errors import MeaError


class PastLimit(MeaError):
    """An input is too large."""


class Limits(BaseModel):
    """Bounds on the input, on the work done for one finding, and on a server's queue.

    Pass one as `limits`, or set them under `[limits]` in `mea.toml`. An input that is past its
    limit is refused.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    question_characters: PositiveInt = 10_000
    """The length of a question."""
    text_characters: PositiveInt = 200_000
    """The length of a text that the model is given."""
    upload_bytes: PositiveInt = 20_000_000
    """The size of an uploaded picture's file."""
    image_pixels: PositiveInt = 50_000_000
    """A picture's width times its height."""
    columns: PositiveInt = 5_000
    """The number of columns in a table."""

    model_calls: PositiveInt = 200_000
    """Inputs given to the model for one finding, where a batch of 500 rows counts as 500. Past it,
    the work is cut short and the answer is called rough.
    """
    model_seconds: PositiveFloat = 60
    """Time spent inside the model for one finding. Past it, the work is cut short or a group is
    sampled, and the answer says so.
    """
    llm_seconds: PositiveFloat = 60
    """Time allowed for one reply of the language model. Past it, the answer comes without the
    language model, and says so.
    """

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
