"""Bayesian optimisation over masks, for the searches whose every model call is dear."""

from collections.abc import Sequence

import numpy as np

from mea.explainers.kinds import Kind
from mea.inputs.case import Baseline, Case, Masks, Parts, best_first
from mea.models.decision import Floats

# The kernel's constants were fitted by marginal likelihood to a ResNet-18's boxes.
_AGREEMENT = 0.75  # the correlation of two baselines' pulls
_TRUST = 2.0  # the variance that a hint explains, against 1 for all else
_QUIET = 0.55  # the spread of the pulls where the hints are weakest, against 1 where strongest
_NOISE = 1e-3

_AT_RANDOM = 3  # claims, the fewest that a check tries
_CAUTIOUS = 6  # the last calls, which take ever less risk


class Surrogate:
    """A Gaussian process that predicts a claim's pull from those of the claims that overlap it.

    `hints` weigh the parts. How far each is believed is learnt from the pulls, and so is their
    scale. Predictions only say what to try next: `pulls` holds what the model itself said.
    `optimism` is in standard deviations. A claim's parts must be sorted.
    """

    def __init__(
        self,
        case: Case,
        kind: Kind,
        baselines: Sequence[Baseline],
        hints: Sequence[Floats],
        optimism: float,
    ) -> None:
        self.case, self.kind, self.baselines = case, kind, baselines
        self.optimism = optimism
        self.pulls: dict[Parts, list[float]] = {}
        """Under each baseline in turn, as far as the claim has been tried."""
        weights = np.reshape(hints, (len(hints), len(case.parts)))
        self._hints = weights - weights.mean(1, keepdims=True)
        ranked, most = np.sort(self._hints), case.claims.most
        self._least = ranked[:, :most].sum(1)
        self._range = ranked[:, -most:].sum(1) - self._least
        self._range[self._range <= 0] = np.inf  # A flat hint says nothing.

    @property
    def calls(self) -> int:
        return sum(map(len, self.pulls.values()))

    @property
    def complete(self) -> list[Parts]:
        """The claims that have met every baseline."""
        return [parts for parts, pulls in self.pulls.items() if len(pulls) == len(self.baselines)]

    def best(self) -> tuple[Parts, float]:
        """The complete claim of most merit, and that merit."""
        claims = self.complete
        merits = self.kind.merit(self.case, self.case.masks(claims), self.baselines)
        return claims[merits.argmax()], float(merits.max())

    def start(self, seeds: Sequence[Parts]) -> None:
        """Try these, and the random claims that the first one's check has already paid for."""
        by_chance = self.case.claims.at_random(seeds[0], _AT_RANDOM)
        claims = [*seeds, *(tuple(sorted(parts)) for parts in by_chance)]
        allowed = [parts for parts in claims if self.case.claims.allows(parts)]
        for _ in self.baselines:
            self.attempt(allowed or seeds)

    def attempt(self, claims: Sequence[Parts]) -> None:
        """Run each claim under its next baseline, so that only one with promise pays for all."""
        steps = {parts: len(self.pulls.get(parts, ())) for parts in claims}
        wanted = {
            parts: (self.case.masks([parts]), self.baselines[step : step + 1])
            for parts, step in steps.items()
            if step < len(self.baselines)
        }
        if wanted:
            self.case.fetch(*wanted.values())
        for parts, run in wanted.items():
            (pull,) = self.kind.pull(self.case, self.case.run(*run)[0])
            self.pulls.setdefault(parts, []).append(float(pull))

    def ranked(self, claims: Sequence[Parts], calls_left: int) -> list[Parts]:
        """Those that are not complete, the most promising first."""
        done = {*self.complete}
        claims = [parts for parts in dict.fromkeys(claims) if parts not in done]
        optimism = self.optimism * min(1, (calls_left - 1) / _CAUTIOUS)
        return [claims[at] for at in best_first(self._bound(self.case.masks(claims), optimism))]

    def _bound(self, masks: Masks, optimism: float) -> Floats:
        """The upper confidence bound on each mask's pull, averaged over the baselines."""
        claims, steps, pulls = zip(
            *((parts, *each) for parts, row in self.pulls.items() for each in enumerate(row)),
            strict=True,
        )
        tried, step, seen = self.case.masks(claims), np.array(steps), np.array(pulls)
        among = self._kernel(tried, tried) * np.where(step[:, None] == step, 1, _AGREEMENT)
        inverse = np.linalg.inv(among + _NOISE * np.eye(len(seen)))
        # If nothing has moved the model yet, what is least known is tried.
        variance = seen @ inverse @ seen / len(seen) or 1.0
        hinted, spread = self._hinted(masks)
        prior = spread**2 + _TRUST * (hinted**2).sum(1)
        kernel, bounds = self._kernel(masks, tried), []
        for each in range(len(self.baselines)):
            across = kernel * np.where(step == each, 1, _AGREEMENT)
            weights = across @ inverse
            doubt = np.sqrt(variance * (prior - (weights * across).sum(1)).clip(0))
            bounds.append(weights @ seen + optimism * doubt)
        return np.mean(bounds, axis=0)

    def _kernel(self, one: Masks, other: Masks) -> Floats:
        overlap = one.astype(float) @ other.T / np.sqrt(np.outer(one.sum(1), other.sum(1)))
        (hinted, spread), (other_hinted, other_spread) = self._hinted(one), self._hinted(other)
        return (
            np.exp(overlap - 1) * np.outer(spread, other_spread) + _TRUST * hinted @ other_hinted.T
        )

    def _hinted(self, masks: Masks) -> tuple[Floats, Floats]:
        """Masks by hints: the weight hidden, from 0 to 1. And the spread of each mask's pull."""
        hinted = (masks @ self._hints.T - self._least) / self._range
        return hinted, _QUIET + (1 - _QUIET) * hinted.max(1, initial=0)
