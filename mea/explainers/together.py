"""Findings about several rows: choosing the rows, and adding up what was found in each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.metrics import faithfulness
from mea.models.budget import Budget
from mea.models.dataset import Dataset
from mea.models.spans import bare
from mea.results import Claim, Finding, Verdict
from mea.words import count

_SHARING = 3  # wrong rows that are studied together


def together(members: Sequence[Finding]) -> Claim:
    """The scores are means over the members, and the other figures are the first member's."""
    checks = [member.check for member in members if member.check]
    verdicts = {check.verdict for check in checks}
    verdict: Verdict = verdicts.pop() if len(verdicts) == 1 else "weak"
    means = {
        name: float(np.mean([getattr(check, name) for check in checks]))
        for name in ("score", "paper_score")
    }
    if members[0].kind != "misleading":
        means["paper_score"] = faithfulness.difference(*map(_named, members))
    return Claim(
        parts=[p.model_copy(update={"row_id": m.row_id}) for m in members for p in m.parts],
        check=checks[0].model_copy(update={**means, "verdict": verdict}),
        members=members,
    )


def mistakes(rows: Rows) -> list[int]:
    """The positions of the wrong rows, the surest mistakes first."""
    if not len(wrong := surest_mistakes(rows)):
        raise MeaError(
            f"The model is right on all {count(len(rows.sample), 'row')} that were tried."
        )
    return rows.sample[wrong].tolist()


def alike_mistakes(
    dataset: Dataset, budget: Budget, rows: list[int], lead: int | None
) -> list[int]:
    """A few rows that were mistaken in the same way, and that resemble each other."""
    wrong = np.array(rows)
    decisions = dataset.classifier.rule.decide(dataset.outputs(wrong, budget))
    confusions = list(zip(decisions.tolist(), dataset.truth[wrong].tolist(), strict=True))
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


def counterpart(dataset: Dataset, budget: Budget, position: int, by_truth: bool) -> int:
    """The most similar row that got another decision.

    `by_truth` asks for one of the same true class, on which the model is right if here it is wrong,
    and wrong if here it is right.
    """
    positions, outputs = dataset.survey(budget)
    decisions, own = dataset.classifier.rule.decide(outputs), _decision(dataset, position, budget)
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


def _named(finding: Finding) -> set[object]:
    """Columns, words, or the hundredths of a picture's width and height that a box covers."""
    named: set[object] = set()
    for part in finding.parts:
        if part.box and finding.size:
            left, top, right, bottom = (100 * np.array(part.box)) // (2 * finding.size)
            named |= {(x, y) for x in range(left, right) for y in range(top, bottom)}
        else:
            named |= {*map(bare, part.text.split())} if part.text else {part.feature}
    return named
