"""A model that predicts a number."""

from typing import Any

import numpy as np

from mea.errors import MeaError, some
from mea.models.base import NO_CLASSES, Adapter
from mea.models.decision import Floats, Rule
from mea.models.model import Model
from mea.models.outputs import as_numbers


class Regressor(Model):
    """Its outputs are rows by one column, which is called `name`."""

    def __init__(self, adapter: Adapter, sample: Any, name: str) -> None:
        if classes := adapter.classes or adapter.names:
            raise MeaError(
                f"output='value' is for a regressor, and this model decides among classes "
                f"({some(classes, 6)}). Leave output out."
            )
        super().__init__(adapter)
        self.output, self.classes, self.names = "value", [name], [name]
        outputs = self._steady_outputs(self._try(sample))
        self.rule = Rule("value", spread=float(outputs.std()) or 1.0)
        self.sample_decisions = (outputs[:, 0] > outputs.mean()).astype(np.intp)

    def interpret(self, raw: Any, rows: int) -> Floats:
        return as_numbers(raw, rows)

    def position_of(self, label: Any) -> int | None:
        raise MeaError(NO_CLASSES)
