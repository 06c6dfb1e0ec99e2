"""What the user asks of a narrative."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from mea.agents.narrative.facts import Facts
from mea.errors import MeaError, unknown
from mea.story import Design
from mea.words import count

Reader = Literal["customer", "analyst"]
Length = Literal["short", "long"]

_MOST_CHARACTERS = 10_000
_MOST = {"features": 1000, "rounds": 20}


@dataclass(frozen=True)
class Brief:
    features: int = 4
    design: Design = "critic-rule"
    rounds: int = 3
    """The draft and its revisions."""
    draft: str | None = None
    """Someone's narrative to start from."""
    reader: Reader | None = None
    length: Length | None = None
    principal: bool = True
    """Without the principal reasons, it is the paper's story of the largest SHAP values."""
    was_read: bool = False
    """The draft is a saved story, in which a language model read what the rules could not."""

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            value = getattr(self, name)
            if (
                isinstance(value, bool)
                or not isinstance(value, Integral)
                or not 0 < int(value) <= most
            ):
                raise MeaError(
                    f"{name} is {value!r}, but should be a whole number from 1 to {most}."
                )
        for name, kind in (("design", Design), ("reader", Reader), ("length", Length)):
            value = getattr(self, name)
            if value not in get_args(kind) and (value is not None or name == "design"):
                raise unknown(name, value, get_args(kind))
        if self.draft is not None:
            require_text(self.draft, "draft")


def require_text(text: object, what: str) -> None:
    if not isinstance(text, str):
        raise MeaError(f"The {what} should be a string, not a {type(text).__name__}.")
    if not text.strip():
        raise MeaError(f"The {what} is empty. Give its text.")
    if len(text) > _MOST_CHARACTERS:
        raise MeaError(
            f"The {what} has {len(text):,} characters, and the limit is {_MOST_CHARACTERS:,}."
        )


def clamped(facts: Facts) -> list[str]:
    """A note, if fewer features can be told than were asked for."""
    if len(facts.top) == facts.count:
        return []
    found = count(len(facts.top), facts.noun)
    reason = "the table has" if len(facts.top) == len(facts.features) else "an effect was found for"
    return [f"{facts.count} features were asked for, but {reason} only {found}."]
