"""The user's model, whatever it is, as one function from inputs to rows of outputs."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mea.models.base import Adapter, Output
from mea.models.budget import Budget
from mea.models.caller import Caller
from mea.models.decision import Floats, Rule
from mea.models.trial import Trial

_EXPENSIVE_PARAMETERS, _EXPENSIVE_SECONDS = 10**7, 0.005

Predictor = Callable[[Any, Budget], Floats]
"""Takes the place of `Model.predict`: it charges the budget, and returns what `run` would."""


class Model(ABC):
    """What a `Classifier` and a `Regressor` share."""

    output: Output
    rule: Rule
    classes: list[Any]
    names: list[str]
    """One for each output. A regressor has one, which is named for what it predicts."""
    sample_decisions: NDArray[np.intp]
    """For as much of the sample as there was time for. A regressor's are 1 above their mean."""
    noise: float
    """How far an output may move with the batch that it is in, where that is not negligible."""
    guessed_order = False
    """Whether the outputs were matched to the target's sorted labels, for want of a list."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.notes = list(adapter.notes)
        """Caveats that hold for every answer about this model."""
        self._predictor: Predictor | None = None
        self._caller = Caller()

    def predict(self, inputs: Any, budget: Budget) -> Floats:
        """Rows by outputs, in `rule.unit`, for one batch of at most `batch_size` inputs."""
        if self._predictor:
            return self._predictor(inputs, budget)
        with budget.spending(len(inputs)):
            return self.run(inputs)

    def run(self, inputs: Any) -> Floats:
        """As `predict`, outside any budget."""
        return self.interpret(self._caller(self.adapter.call, inputs), len(inputs))

    @abstractmethod
    def interpret(self, raw: Any, rows: int) -> Floats:
        """What the model returned for so many inputs, as rows by outputs."""

    @abstractmethod
    def position_of(self, label: Any) -> int | None:
        """Of a class, by its label or any of its names."""

    def with_predictor(self, predictor: Predictor) -> Self:
        twin = copy.copy(self)
        twin._predictor = predictor
        return twin

    @cached_property
    def is_expensive(self) -> bool:
        """Whether calls must be few. By size where that is known, since timings vary."""
        if network := self.adapter.network:
            return sum(weights.numel() for weights in network.parameters()) > _EXPENSIVE_PARAMETERS
        return self.seconds_each > _EXPENSIVE_SECONDS

    def _try(self, sample: Any) -> Trial:
        """Learn the model's speed on `sample`, a batch of real inputs."""
        trial = Trial(self._caller, self.adapter.call, sample)
        self.seconds_each, self.batch_size = trial.seconds_each, trial.batch_size
        return trial

    def _steady_outputs(self, trial: Trial) -> Floats:
        """For the trial's batch, once they are known to repeat and to be the user's own."""
        self.noise = trial.noise(self.interpret, is_score=self.output in ("score", "value"))
        outputs = self.interpret(trial.raw, len(trial.batch))
        if self.adapter.public:
            trial.compare(self.adapter.public, outputs, self.noise)
        if self.noise:
            self.notes.append(
                f"The model's outputs move by up to {self.noise:.2g} with the batch that they are "
                "in, so a smaller difference means nothing."
            )
        return outputs
