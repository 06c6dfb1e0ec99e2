"""How each family of model is called, and what it can tell us about itself."""

from dataclasses import replace
from typing import Any

from mea.errors import MeaError
from mea.models.adapters import boosters, estimators, networks, onnx, statistical
from mea.models.adapters.estimators import final_step
from mea.models.base import Adapter, Output, is_a
from mea.models.hub import Pretrained

__all__ = ["Adapter", "Output", "adapt", "final_step", "is_a"]

# Each gives None for a model of another family. Anything with `predict` is an estimator, so that
# comes last.
_FAMILIES = (
    networks.adapt,
    boosters.adapt,
    statistical.adapt,
    onnx.adapt,
    estimators.adapt,
)


def adapt(model: Any) -> Adapter:
    adapter = _adapt(model)
    each: Adapter | None = adapter
    while each:
        each.model, each = model.model if isinstance(model, Pretrained) else model, each.fallback
    return adapter


def _adapt(model: Any) -> Adapter:
    if isinstance(model, Pretrained) and not is_a(model.model, "torch.nn", "Module"):
        return replace(adapt(model.model), notes=list(model.notes))
    if isinstance(model, type):
        raise MeaError(f"{model.__name__} is a class. Pass a fitted instance of it.")
    for family in _FAMILIES:
        if adapter := family(model):
            return adapter
    if callable(model):
        return Adapter(getattr(model, "__name__", type(model).__name__), model)
    raise MeaError(
        f"A {type(model).__name__} cannot make predictions. Pass a fitted estimator or Pipeline, "
        "a booster, an ONNX session, a torch module, or a function of a batch of rows."
    )
