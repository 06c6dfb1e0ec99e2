"""What the tools that hide one unit after another have in common."""

import numpy as np

from mea.inputs.case import Case, Masks
from mea.models.decision import Floats

_USUAL = 500


def samples(case: Case) -> int:
    """A share of the budget so small that two tools leave room for the search and the check."""
    return min(
        max(_USUAL, 3 * len(case.units)), case.affordable // (8 * case.baselines.calls_a_mask)
    )


def can_sample(case: Case) -> bool:
    """With fewer than two masks a unit, the fitted weights are noise."""
    return case.masks_combine and 2 < 2 * len(case.units) <= samples(case)


def masked_output(case: Case, masks: Masks) -> Floats:
    """The function that tools explain: the target under each mask, in its `effect_unit`."""
    runs = case.run(masks, case.baselines.search)
    return np.mean([case.target.scaled(run.mean(1)) for run in runs], axis=0)


def output(case: Case, hidden: Masks) -> Floats:
    """The same for masks over the case's units."""
    return masked_output(case, hidden.astype("f4") @ case.units.astype("f4") > 0)


def by_part(case: Case, weights: Floats) -> Floats:
    """Each unit's weight, shared out among its parts."""
    return (weights / case.units.sum(1)) @ case.units
