"""A model's classes, and the names that people know them by."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mea.errors import MeaError, some, unknown

ClassNames = Mapping[Any, str] | Sequence[str]


def plain_names(names: Any) -> ClassNames | None:
    """A dict or a list, also from an array or a Series, such as a LabelEncoder's `classes_`."""
    if names is None or isinstance(names, Mapping):
        return names
    if isinstance(names, str):
        raise MeaError(f"Give the names of classes as a list or a dict, and not as {names!r}.")
    return names.to_dict() if hasattr(names, "to_dict") else np.array([*names], object).tolist()


def sorted_labels(labels: Iterable[Any]) -> list[Any]:
    """In the order that scikit-learn would give them."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def expected_classes(labels: list[Any] | None, class_names: ClassNames | None) -> list[Any] | None:
    """What the target's distinct labels and `class_names` say that the classes are."""
    if not class_names:
        return labels
    if isinstance(class_names, Mapping):
        if labels and find_all(class_names, labels):
            return labels
        keys = [int(key) if str(key).lstrip("-").isdecimal() else key for key in class_names]
        return sorted_labels(keys)
    if labels and not find_all(labels, class_names):
        if len(labels) == len(class_names):
            return labels
        if find_all(labels, positions := list(range(len(class_names)))):  # Some do not occur.
            return positions
    return list(class_names)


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
    return sorted_labels(seen)


def name_classes(
    classes: list[Any],
    class_names: ClassNames | None,
    own: list[str] | None = None,
    argument: str = "class_names",
) -> list[str]:
    """One name a class. A mapping is keyed by label; a sequence follows the model's order.

    `own` are the names that hold where none is given. By default they are the labels.
    """
    own = own or [str(label) for label in classes]
    if class_names is None or isinstance(class_names, Mapping):
        names = list(own)
        for label, name in (class_names or {}).items():
            position = find_class(label, classes)
            position = find_class(label, own) if position is None else position
            if position is None:
                raise unknown("class labelled", label, classes)
            names[position] = str(name)
    else:
        names = [str(name) for name in class_names]
        if len(names) == len(own) and _takes_anothers_name(names, own):
            raise MeaError(
                f"The model's classes are in the order {some(own)}, so {argument} would give one "
                "the name of another. List them in that order, or give a dict."
            )
    if len(set(names)) != len(classes) or len(names) != len(classes):
        raise MeaError(
            f"The model has {len(classes)} classes ({some(classes)}), and {argument} should "
            f"give each its own name, but gives {some(names)}."
        )
    return names


def _takes_anothers_name(names: list[str], own: list[str]) -> bool:
    """Numbers may shift, as when grades 1 to 3 were fitted as 0 to 2, but may not be shuffled."""
    positions = {_spelt(name): position for position, name in enumerate(own)}
    moved = [name for at, name in enumerate(names) if positions.get(_spelt(name), at) != at]
    is_shuffled = all(_spelt(name) in positions for name in names)
    return any(is_shuffled or not name.lstrip("-").isdecimal() for name in moved)


def find_class(label: Any, classes: Sequence[Any]) -> int | None:
    """The position of a label. Also by its spelling, since the keys of mea.toml are strings."""
    for same in (lambda other: other == label, lambda other: _spelt(other) == _spelt(label)):
        for position, other in enumerate(classes):
            if same(other):
                return position
    return None


def find_all(labels: Iterable[Any], classes: Sequence[Any]) -> list[int] | None:
    """The position of each label, unless one of them has none."""
    positions = [find_class(label, classes) for label in labels]
    return None if None in positions else positions  # type: ignore[return-value]


def _spelt(label: Any) -> str:
    return str(label).strip().casefold().removesuffix(".0")
