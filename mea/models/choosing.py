"""One output of a multi-label or multi-output model, as a model of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mea.errors import MeaError, some
from mea.models.base import Adapter, Call, several_outputs
from mea.models.classes import find_class
from mea.models.outputs import as_array, by_label, normalise

_ONE_OUTPUT = (
    "output_name picks one output of a multi-label or multi-output model, and this model gives "
    "one number or makes one choice between classes. Leave it out."
)


@dataclass(frozen=True)
class OutputChoice:
    key: str | int | None = None
    """A name, or a position from 0."""
    names: Sequence[str] = ()
    """Of all the outputs in order, as the user calls them."""

    def of(self, adapter: Adapter) -> Adapter:
        own = adapter.outputs or adapter.names or ()
        if self.names and own and len(self.names) != len(own):
            raise self._miscounted(len(own))
        if self.key is None:
            if self.names or adapter.outputs:
                raise several_outputs(self.names or own)
            return adapter
        if adapter.is_one_choice:
            raise MeaError(_ONE_OUTPUT)
        return replace(self, names=[*map(str, self.names or own)])._chosen(adapter)

    def _chosen(self, adapter: Adapter) -> Adapter:
        name = self.names[self._position(self.names)] if self.names else str(self.key)
        name = f"output {name}" if name.isdecimal() else name
        chosen = replace(adapter, outputs=None, names=None, output_name=name)
        if network := adapter.network:  # Its gradients must be those of the one output too.
            network.pick = lambda outputs: outputs[:, [self._column(outputs.shape)]]
            if network.ends_in_sigmoid and adapter.output == "score":
                chosen.output = "probability"
        else:
            chosen.call = self._picking(adapter.call)
        chosen.decide = adapter.decide and self._picking(adapter.decide)
        chosen.value = adapter.value and self._picking(adapter.value)
        chosen.fallback = adapter.fallback and self._chosen(adapter.fallback)
        if adapter.classes and adapter.outputs:  # a list for each output
            chosen.classes = adapter.classes[self._position(self.names)]
        if adapter.public is not None:
            public = self._picking(adapter.public)
            chosen.public = lambda batch: _as_outputs(public(batch), chosen)
        return chosen

    def _picking(self, call: Call) -> Call:
        return lambda inputs: self._pick(call(inputs), len(inputs))

    def _pick(self, raw: Any, rows: int) -> Any:
        if isinstance(raw, list) and raw and all(np.ndim(each) == 2 for each in raw):
            return raw[self._column((rows, len(raw)))]  # scikit-learn's probabilities
        if (table := by_label(raw)) is None:
            values = as_array(raw.toarray() if sparse.issparse(raw) else raw, rows)
            return values[:, self._column(values.shape)]
        if isinstance(self.key, str) and find_class(self.key, [*table]) is not None:
            return table.iloc[:, self._position([*table])]
        if not hasattr(raw, "columns"):  # Labels that come sorted by score have no positions.
            raise self._unknown([*table])
        return table.iloc[:, self._column(table.shape) if self.names else self._position([*table])]

    def _column(self, shape: Sequence[int]) -> int:
        if len(shape) < 2 or shape[1] < 2:
            raise MeaError(_ONE_OUTPUT)
        if self.names and len(self.names) != shape[1]:
            raise self._miscounted(shape[1])
        return self._position(self.names or range(shape[1]))

    def _position(self, names: Sequence[Any]) -> int:
        if (position := find_class(self.key, names)) is not None:
            return position
        if str(self.key).isdecimal() and int(str(self.key)) < len(names):
            return int(str(self.key))
        raise self._unknown(names)

    def _unknown(self, names: Sequence[Any]) -> MeaError:
        return MeaError(f"There is no output {self.key!r}. {several_outputs(names)}")

    def _miscounted(self, count: int) -> MeaError:
        return MeaError(
            f"The model has {count} outputs, but output_names lists {len(self.names)}: "
            f"{some(self.names)}. Name each one, in the model's order."
        )


def _as_outputs(values: np.ndarray, adapter: Adapter) -> np.ndarray:
    if adapter.output == "value":
        return values[:, None]
    return normalise(values, "score" if adapter.output == "score" else "probability", [0, 1])
