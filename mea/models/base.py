"""What every family of model is reduced to, and the errors that they share."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from mea.errors import MeaError, some

if TYPE_CHECKING:
    from mea.models.network import Network

Output = Literal["probability", "logit", "score", "label", "value"]
Call = Callable[[Any], Any]

REGRESSOR = (
    "If the model is a regressor, which predicts a quantity and not a class, pass output='value'."
)
NO_CLASSES = "That does not apply to this model, which predicts a number and has no classes."


def several_outputs(names: Sequence[Any], advice: str = "") -> MeaError:
    """For a model of which no output was chosen. `names` are positions if it has none."""
    unnamed = all(str(name).isdecimal() for name in names)
    return MeaError(
        f"The model is multi-label or multi-output, and is explained one output at a time. Choose "
        f"one of {some(names, 30)} with output_name"
        f"{', or name them all in order with output_names' if unnamed else ''}.{advice}"
    )


class ModelFailed(MeaError):
    """The user's model raised an exception, or returned NaN."""


@dataclass
class Adapter:
    """A model as a function of a batch. Fields left at None are found by running it."""

    name: str
    call: Call
    output: Output | None = None
    classes: list[Any] | None = None
    names: list[str] | None = None
    """What the model itself calls its classes."""
    outputs: list[str] | None = None
    """Of a model that says it has several. `classes` then holds a list for each."""
    is_one_choice: bool = False
    """It says that its outputs compete, so none can be explained apart from the others."""
    output_name: str | None = None
    """Of the one that was chosen."""
    value: Call | None = None
    """The user's own number, for output='value', where `call` gives another."""
    has_order: bool = True
    """Whether its owner knows of an order of the classes, which a list of names could follow."""
    threshold: float | None = None
    positive: int = 1
    """The class that `threshold` is on."""
    decide: Call | None = None
    """The model's own labels, which our decision rule must reproduce."""
    public: Call | None = None
    """The user's own call, as rows by classes, where `call` goes round it."""
    fallback: "Adapter | None" = None
    """The same model through a poorer output, for when this one cannot reproduce its labels."""
    notes: list[str] = field(default_factory=list)
    """What was assumed about the model, which every answer must say."""
    network: "Network | None" = field(default=None, repr=False)
    model: Any = field(default=None, repr=False)
    """As the user gave it, only to be described."""

    def converting(self, convert: Call) -> "Adapter":
        """The same model, with each batch converted on its way in."""

        def after(call: Call) -> Call:
            return lambda inputs: call(convert(inputs))

        return replace(
            self,
            call=after(self.call),
            decide=after(self.decide) if self.decide else None,
            value=after(self.value) if self.value else None,
            fallback=self.fallback.converting(convert) if self.fallback else None,
        )


def numbered(count: int) -> list[str] | None:
    """`Adapter.outputs` for a model that has no names for them."""
    return [*map(str, range(count))] if count > 1 else None


def is_a(model: object, package: str, name: str) -> bool:
    """`isinstance` without the import: a model's own package is loaded already."""
    # Another thread may be half way through importing it, as the parser does with torch.
    return isinstance(model, getattr(sys.modules.get(package), name, ()))
