"""Finding alike mistakes and similar rows, for questions that name none."""

from collections import Counter, defaultdict

import numpy as np

from mea.errors import MeaError
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.text.spans import bare
from mea.models.budget import Budget
from mea.request import HIGH, LOW

_CLEARLY_OTHER = 0.5  # in standard deviations of the predictions
_SHARING = 3  # wrong rows that are studied together


def alike_mistakes(
    dataset: Dataset, budget: Budget, rows: list[int], lead: int | None
) -> list[int]:
    """A few rows that were mistaken in the same way, and that resemble each other."""
    wrong = np.array(rows)
    decisions = dataset.classifier.rule.decide(dataset.outputs(wrong, budget))
    confusions = list(zip(decisions.tolist(), dataset.truth[wrong].tolist(), strict=True))
    if dataset.input_kind == "text" and (sharing := _sharing_a_word(dataset, budget, wrong, lead)):
        return sharing
    confusion = Counter(confusions).most_common(1)[0][0]
    if lead is None:
        lead = int(wrong[confusions.index(confusion)])
    else:
        confusion = (_decision(dataset, lead, budget), dataset.truth[lead])
    same = np.array([each == confusion for each in confusions]) & (wrong != lead)
    others = wrong[same] if same.any() else wrong[wrong != lead]
    if not len(others):
        raise MeaError("Only one mistake was found, so there is nothing for it to share.")
    nearest = np.argsort(dataset.distances(lead, others), kind="stable")[: _SHARING - 1]
    return [lead, *others[nearest].tolist()]


def _sharing_a_word(
    dataset: Dataset, budget: Budget, wrong: Positions, lead: int | None
) -> list[int]:
    """Wrong texts with the word in common that goes most with the decision that they got."""
    surveyed, _ = dataset.survey(budget)
    rows = np.union1d(surveyed, wrong if lead is None else [*wrong, lead])
    decisions = dataset.classifier.rule.decide(dataset.outputs(rows, budget))
    holding: dict[tuple[str, int], list[int]] = defaultdict(list)
    uses: Counter[str] = Counter()
    for row, decided, texts in zip(
        rows.tolist(), decisions.tolist(), dataset.inputs(rows), strict=True
    ):
        for word in dict.fromkeys(map(bare, " ".join(texts).split())):
            holding[word, decided].append(row)
            uses[word] += 1
    shares, is_wrong = np.bincount(decisions) / len(rows), {*wrong.tolist(), lead}
    best: tuple[float, list[int]] = (0, [])
    for (word, decided), having in holding.items():
        sharing = [row for row in having if row in is_wrong]
        sharing = sorted({*sharing}, key=lambda row: (row != lead, row))
        leaning = (len(having) - uses[word] * shares[decided]) / (uses[word] + 2)
        if len(sharing) > 1 and lead in (None, sharing[0]):
            best = max(best, (leaning * min(len(sharing), _SHARING) ** 0.5, sharing[:_SHARING]))
    return best[1]


def counterpart(
    dataset: Dataset,
    budget: Budget,
    position: int,
    by_truth: bool,
    among: Positions | None = None,
    side: str | None = None,
) -> int:
    """The most similar row that got another decision: by default, among a sample of all.

    `by_truth` asks for one of the same true class, on which the model is right if here it is wrong,
    and wrong if here it is right. A regressor's prediction is clearly another, on that `side`.
    """
    positions = dataset.survey(budget)[0] if among is None else among
    outputs = dataset.outputs(positions, budget)
    if dataset.is_regression:
        above = (outputs - dataset.outputs(np.array([position]), budget))[:, 0]
        apart = {HIGH: above, LOW: -above, None: np.abs(above)}[side]
        fits = apart >= _CLEARLY_OTHER * dataset.quantity.spread
    else:
        decisions, own = (
            dataset.classifier.rule.decide(outputs),
            _decision(dataset, position, budget),
        )
        fits = decisions != own
    if by_truth:
        truth = dataset.truth[position]
        fits &= (dataset.truth[positions] == truth) & ((decisions == truth) | (own == truth))
    if not fits.any():
        raise MeaError(
            f"No row was found to set beside row {dataset.ids.values[position]}. Name two."
        )
    return int(positions[fits][dataset.distances(position, positions[fits]).argmin()])


def _decision(dataset: Dataset, position: int, budget: Budget) -> int:
    return int(dataset.classifier.rule.decide(dataset.outputs(np.array([position]), budget)[0]))
