"""A model's classes, and the names that people know them by."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mea.errors import MeaError, some, unknown

ClassNames = Mapping[Any, str] | Sequence[str]


def guess_classes(values: np.ndarray, are_labels: bool, known: list[Any] | None) -> list[Any]:
    """The classes of a model that does not list them, from its outputs and the known labels."""
    if not are_labels:
        count = values.shape[1] if values.ndim == 2 else 2
        return known if known and len(known) == count else list(range(count))
    seen = set(values.tolist())
    if known and seen <= set(known):
        return known
    if seen <= {0, 1}:
        return [False, True] if values.dtype == bool else [0, 1]
    return sorted(seen, key=lambda label: (isinstance(label, str), label))


def name_classes(classes: list[Any], class_names: ClassNames | None) -> list[str]:
    """One name a class. A mapping is keyed by label; a sequence follows the model's order."""
    if class_names is None or isinstance(class_names, Mapping):
        names = [str(label) for label in classes]
        for label, name in (class_names or {}).items():
            position = find_class(label, classes)
            if position is None:
                raise unknown("class labelled", label, classes)
            names[position] = str(name)
    else:
        names = [str(name) for name in class_names]
    if len(set(names)) != len(classes) or len(names) != len(classes):
        raise MeaError(
            f"The model has {len(classes)} classes ({some(classes)}), and class_names should "
            f"give each its own name, but gives {some(names)}."
        )
    return names


def find_class(label: Any, classes: Sequence[Any]) -> int | None:
    """The position of a label. Also by its spelling, since the keys of mea.toml are strings."""
    for same in (lambda other: other == label, lambda other: _spelt(other) == _spelt(label)):
        for position, other in enumerate(classes):
            if same(other):
                return position
    return None


def _spelt(label: Any) -> str:
    return str(label).strip().casefold().removesuffix(".0")
