"""What each step shows of itself, in Markdown. A language model's own words never appear."""

import numpy as np

from mea.explainers.tools import Attribution
from mea.inputs.case import Case, Parts, best_first
from mea.results import Claim
from mea.words import count, escape, listing, paragraph

_MOST_SHOWN = 8


def attribution(case: Case, found: Attribution) -> str:
    decided = escape(case.target.name)
    units = [tuple(np.flatnonzero(unit).tolist()) for unit in case.units]
    weights = case.units @ found.weights
    lines = [
        f"- {names(case, units[at])}: {weights[at]:+.3g}" for at in best_first(abs(weights))[:5]
    ]
    return f"Weights towards {decided}, in {found.unit}, not yet checked:\n\n" + "\n".join(lines)


def observation(case: Case, parts: Parts, has_thought: bool) -> str:
    if has_thought:
        return "Wrote a note for the Actor. It is not shown, since it cannot be checked."
    return f"Noted, not yet checked: {names(case, parts)}." if parts else "Found nothing to note."


def claimed(case: Case, parts: Parts, tests: int) -> str:
    tried = f"Tested {count(tests, 'candidate claim')} on the model. " if tests else ""
    return f"{tried}Claims, not yet checked: {names(case, parts)}."


def names(case: Case, parts: Parts) -> str:
    return _listed([case.describe(piece).label for piece in case.pieces(parts)])


def claims(**by_author: Claim) -> str:
    """Checked claims side by side."""
    rows = [
        f"| {author} | {_listed([part.label for part in claim.parts])} | {claim.check.score:.3f} "
        f"| {claim.check.paper_score:.3f} | {claim.check.verdict} |"
        for author, claim in by_author.items()
    ]
    return "\n".join(
        ["| Claim of | Names | Score | Paper score | Verdict |", "|---" * 5 + "|", *rows]
    )


def _listed(labels: list[str]) -> str:
    labels = list(dict.fromkeys(labels)) or ["nothing"]
    rest = [f"{len(labels) - _MOST_SHOWN} more"] if len(labels) > _MOST_SHOWN else []
    return listing([*map(paragraph, labels[:_MOST_SHOWN]), *rest])
