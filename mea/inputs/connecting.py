"""Finding how a model takes a dataset's rows, and refusing settings that do not suit it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mea.errors import MeaError
from mea.models.base import Adapter, Call, ModelFailed
from mea.models.caller import Caller
from mea.models.model import Model
from mea.request import HIGH, LOW

Form = tuple[Adapter, Call]
"""A way to call the model, and what turns a batch of our inputs into one for it."""


def first_that_fits(
    forms: Sequence[Form],
    sample: Any,
    model: Callable[[Adapter, Any], Model],
    misfit: Callable[[BaseException], str],
) -> tuple[Model, Call]:
    """Try the model on each form of input in turn, since a function does not say its own."""
    failures = []
    for adapter, convert in forms:
        try:
            return model(adapter, Caller()(convert, sample)), convert
        except ModelFailed as failure:
            failures.append(failure)
    raise ModelFailed(misfit(failures[0].__cause__ or failures[0])) from failures[0]


def refuse_class_settings(given: Mapping[str, Any]) -> None:
    """For a regressor."""
    for name in ("threshold", "class_names", "outcome_names"):
        if given[name] is not None:
            raise MeaError(
                f"{name} is for a classifier, and this model is a regressor: it predicts a "
                "number. Leave it out or, to explain a decision that is made from the number, "
                "pass a function such as `lambda rows: model.predict(rows) > cut_off`."
            )


def favourable_side(favourable: str | int | None) -> str | None:
    """For a regressor."""
    if favourable not in (None, HIGH, LOW):
        raise MeaError(
            f"This model predicts a number, so favourable is {HIGH!r} or {LOW!r}, and not "
            f"{favourable!r}."
        )
    return None if favourable is None else str(favourable)
