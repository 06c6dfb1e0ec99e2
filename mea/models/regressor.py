"""A model that predicts a number."""

from dataclasses import replace
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.models.base import NO_CLASSES, Adapter
from mea.models.decision import Floats, Rule
from mea.models.model import Model
from mea.models.outputs import as_numbers


class Regressor(Model):
    """Its outputs are rows by one column, which is called `name`."""

    def __init__(self, adapter: Adapter, sample: Any, name: str) -> None:
        if adapter.classes or adapter.names or adapter.is_one_choice:
            raise MeaError(
                "output='value' is for a regressor, and this model decides among classes. Leave "
                "output out."
            )
        super().__init__(replace(adapter, call=adapter.value) if adapter.value else adapter)
        self.output, self.classes, self.names = "value", [name], [name]
        outputs = self._steady_outputs(self._try(sample))
        self.rule = Rule("value", spread=float(outputs.std()) or 1.0)
        self.sample_decisions = (outputs[:, 0] > outputs.mean()).astype(np.intp)

    def interpret(self, raw: Any, rows: int) -> Floats:
        return as_numbers(raw, rows)

    def position_of(self, label: Any) -> int | None:
        raise MeaError(NO_CLASSES)
