"""The Actor's turn with tests: it tries a few candidate claims on the model, and commits to one."""

from collections.abc import Sequence
from string import ascii_uppercase

from mea.agents import brief
from mea.agents.actor import notes, preferences_from
from mea.agents.candidates import candidates
from mea.agents.inquiry import Inquiry
from mea.agents.prompts import quoted
from mea.agents.tasks import Observation
from mea.backbones.protocol import Brief, choices, form
from mea.explainers.tools import Attribution
from mea.inputs.case import Case, Parts
from mea.models.budget import BudgetSpent

MOST_TESTS = 7  # so that a grade is one digit
TEST, COMMIT = "test", "commit to"

_SHARE = 0.5  # of the budget, with the tools; the search and the check need the rest
_MOST_NAMED = 8


def tested_claim(
    inquiry: Inquiry,
    attributions: Sequence[Attribution],
    observations: Sequence[Observation],
    feedback: str = "",
) -> tuple[Parts, int]:
    """The claim, and how many tests it took. The results are used by the language model alone."""
    case, search = inquiry.case, inquiry.search
    evidence = preferences_from(inquiry, attributions, observations)
    offered = candidates(search, list(evidence.values()))
    claims = dict(zip(ascii_uppercase, offered, strict=False))
    rows = [
        brief.spread([each[list(parts)].sum() for parts in offered]) for each in evidence.values()
    ]
    opening = brief.listed(case, inquiry.job, list(evidence), list(claims), rows).text
    lines = [
        f"{key}: {' '.join(f'{brief.TOP * row[at]:.0f}' for row in rows)} {_named(case, parts)}"
        for at, (key, parts) in enumerate(claims.items())
    ]
    thoughts, results, allowed = notes(observations), dict[str, float](), inquiry.tests
    while len(claims) > 1:
        untested = [key for key in claims if key not in results and len(results) < allowed]
        moves = {f"{TEST} {key}": key for key in untested}
        moves |= {f"{COMMIT} {key}": key.lower() for key in results}
        graded = zip(brief.grades(list(results.values())), results, strict=True)
        so_far = "".join(f"{grade}{key.lower()}?" for grade, key in graded)
        (move,) = inquiry.ask(
            "testing.txt",
            form(move=choices(list(moves), 1)),
            brief=None if thoughts or feedback else Brief(opening + so_far, moves),
            claims={move: claims[key.upper()] for move, key in moves.items()},
            sources=f"Weights from {', '.join(evidence)}:",
            candidates="\n".join(lines),
            thoughts=thoughts,
            feedback=feedback,
            results="\n".join(f"Result of {key}: {each:.4g}" for key, each in results.items()),
            left=allowed - len(results),
        )["move"]
        key = moves[move].upper()
        if key in results:
            return claims[key], len(results)
        try:
            with case.budget.up_to(_SHARE):
                results[key] = search.test(claims[key])
        except BudgetSpent:
            if not results:
                return claims[key], 0
            allowed = len(results)
    return offered[0], 0


def _named(case: Case, parts: Parts) -> str:
    pieces = case.pieces(parts)
    names = ", ".join(quoted(case.describe(piece).label, 40) for piece in pieces[:_MOST_NAMED])
    return f"{names} and more" if len(pieces) > _MOST_NAMED else names
