"""How many masks a sampling tool may try."""

from mea.models.case import Case

_USUAL = 500


def samples(case: Case) -> int:
    """A tenth of the budget at most, so that two tools leave room for the search and check."""
    return min(max(_USUAL, 3 * len(case.parts)), case.affordable // (10 * case.calls_a_mask))


def can_sample(case: Case) -> bool:
    """With fewer than two masks a part, the fitted weights are noise."""
    return len(case.parts) > 1 and samples(case) >= 2 * len(case.parts)
