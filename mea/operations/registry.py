"""Finding the operations."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mea.operations.definition import Operation


class Registry(Mapping[str, "Operation"]):
    """By name, the most prominent first. It is filled on first use, so an operation may read it."""

    @cached_property
    def _found(self) -> dict[str, "Operation"]:
        folder = importlib.import_module(str(__package__)).__path__
        names = (module.name for module in pkgutil.iter_modules(folder, f"{__package__}."))
        modules = map(importlib.import_module, names)
        found = [module.OPERATION for module in modules if hasattr(module, "OPERATION")]
        return {each.name: each for each in sorted(found, key=lambda each: -each.prominence)}

    def __getitem__(self, name: str) -> "Operation":
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


OPERATIONS = Registry()
