"""The start check: how fast a model is, and whether an input always gets the same output."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.models.base import Call, ModelFailed
from mea.models.caller import Caller
from mea.models.decision import Floats

_SIZES = (1, 3, 8, 64)
_SLOW = 0.1  # seconds that a batch may add to the cost of a call before no larger one is tried
_DOUBTFUL = (0.002, 0.5)  # seconds more than one input took, at which a batch is timed again
_LARGEST_BATCH = 65_536
_SECONDS_A_BATCH = 0.5  # so that Stop is felt at once
_FEW = 8  # inputs that a slow model is given again
_COMPARED = 3  # inputs that go through the public call

_NEGLIGIBLE = 1e-4  # below the digits that answers show; float32 moves by about 1e-6
_MOST_NOISE = 0.02  # half precision and 8-bit weights move by up to this with the batch


class Unstable(MeaError):
    """The same input got different outputs."""


class Trial:
    """Runs the model on growing starts of `sample`, until one is slow.

    `batch` is the last of them, and `raw` is what the model returned for it.
    """

    def __init__(self, caller: Caller, call: Call, sample: Any) -> None:
        self._caller, self._call = caller, call
        caller(call, sample[:1])  # The first call may load or compile.
        self._runs: list[tuple[int, Any]] = []
        seconds: list[float] = []
        for size in (*_SIZES, len(sample)):
            self.batch = sample[:size]
            seconds.append(self._timed())
            # One pause of a busy machine would otherwise cut every later search short.
            if _DOUBTFUL[0] < seconds[-1] - seconds[0] < _DOUBTFUL[1]:
                seconds[-1] = min(seconds[-1], self._timed())
            self._runs.append((len(self.batch), self.raw))
            self._is_slow = seconds[-1] - seconds[0] > _SLOW
            if self._is_slow or len(self.batch) == len(sample):
                break
        overhead = min(seconds)
        self.seconds_each = max((seconds[-1] - overhead) / max(len(self.batch) - 1, 1), 1e-9)
        if len(self.batch) == 1:  # Nothing tells the cost of a call from that of an input.
            self.seconds_each = seconds[0] / (1 if seconds[0] > 0.03 else 100)
        fits = max(_SECONDS_A_BATCH, 2 * overhead) / self.seconds_each
        self.batch_size = int(np.clip(fits, 4, _LARGEST_BATCH))

    def _timed(self) -> float:
        start = time.perf_counter()
        self.raw = self._caller(self._call, self.batch)
        return time.perf_counter() - start

    def noise(self, interpret: Callable[[Any, int], Floats], is_score: bool) -> float:
        """How far batching moves an output, or 0 if negligibly. Raises `Unstable` if too far.

        The timed runs serve as the other batch sizes, so this takes two more calls.
        """
        runs = [interpret(raw, size) for size, raw in self._runs]
        whole = runs[-1]
        scale = float(np.abs(whole).max()) if is_score else 1.0

        def again(positions: np.ndarray) -> Floats:
            return interpret(self._caller(self._call, _take(self.batch, positions)), len(positions))

        repeated = runs[max(len(runs) - 2, 0)] if self._is_slow else whole
        if (moved := _apart(again(np.arange(len(repeated))), repeated)) > _NEGLIGIBLE * scale:
            raise Unstable(
                f"The model gave the same inputs outputs that differ by {moved:.2g}, so no claim "
                "about it could be checked. Switch off dropout and sampling, or fix its seed."
            )
        order = np.random.default_rng(0).permutation(len(whole))
        order = order[::-1] if order[0] == 0 else order
        order = order[:_FEW] if self._is_slow else order
        moved = max(_apart(again(order), whole[order]), *(_apart(r, whole[: len(r)]) for r in runs))
        if moved > _MOST_NOISE * scale:
            raise Unstable(
                f"The model's output for an input changes by {moved:.2g} with the order or the "
                "size of the batch, so no claim about it could be checked. It should return its "
                "results in the order of its inputs, and not scale, rank or pad by the batch."
            )
        return moved if moved > _NEGLIGIBLE * scale else 0.0

    def compare(self, public: Call, outputs: Floats, noise: float) -> None:
        """Refuse unless `outputs`, which are for `batch`, are what the user's own call gives."""
        for position, ours in enumerate(outputs[:_COMPARED]):
            try:
                own = self._caller(public, self.batch[position : position + 1])[0]
            except ModelFailed:  # A pipeline that does not truncate fails on a long text.
                continue
            allowed = max(2 * noise, 10 * _NEGLIGIBLE * max(1, np.abs(own).max()))
            if (apart := _apart(ours, own)) > allowed:
                raise Unstable(
                    f"The pipeline's outputs differ by {apart:.2g} from those of its network. "
                    "Pass a function that calls it, such as `lambda x: pipeline(x, top_k=None)`."
                )


def _take(batch: Any, positions: np.ndarray) -> Any:
    if isinstance(batch, list):
        return [batch[position] for position in positions]
    return batch.take(positions, axis=0)


def _apart(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).max())
