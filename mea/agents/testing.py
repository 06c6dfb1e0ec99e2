"""The Actor's turn with tests: it tries a few candidate claims on the model, and commits to one."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from mea.agents import brief
from mea.agents.actor import notes, preferences_from
from mea.agents.candidates import candidates
from mea.agents.inquiry import Inquiry
from mea.agents.prompts import quoted, shuffled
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
    # Shuffled names, so that a model which reads the full prompt must go by the evidence.
    names = shuffled(ascii_uppercase[: len(offered)], case.position)
    claims = dict(zip(names, offered, strict=True))
    weights = {
        step: brief.spread([preference[list(parts)].sum() for parts in offered])
        for step, preference in evidence.items()
    }
    opening = brief.ranked(case, inquiry.job, weights, names)
    digits = [" ".join(map(brief.digit, each)) for each in zip(*weights.values(), strict=True)]
    lines = sorted(
        f"{name}: {cue} {_named(case, claims[name])}"
        for name, cue in zip(names, digits, strict=True)
    )
    thoughts, results, allowed = notes(observations), dict[str, float](), inquiry.tests
    while len(claims) > 1:
        grades = dict(zip(results, brief.grades(list(results.values())), strict=True))
        untested = sorted(claims.keys() - results.keys()) if len(results) < allowed else []
        tests = {f"{TEST} {name}": name for name in untested}
        commits = {f"{COMMIT} {name}": name for name in results}
        moves = tests | commits
        (move,) = inquiry.ask(
            "testing.txt",
            form(move=choices(list(moves), 1)),
            cues={move: f"{grades[name]} " for move, name in commits.items()},
            brief=None if thoughts or feedback else _after_tests(opening, untested, grades),
            claims={move: claims[name] for move, name in moves.items()},
            sources=f"Weights from {', '.join(evidence)}:",
            candidates="\n".join(lines),
            thoughts=thoughts,
            feedback=feedback,
            results="\n".join(
                f"Result of {name}: {results[name]:.4g}, grade {grades[name]}" for name in results
            ),
            left=allowed - len(results),
        )["move"]
        name = moves[move]
        if move in commits:
            return claims[name], len(results)
        try:
            with case.budget.up_to(_SHARE):
                results[name] = search.test(claims[name])
        except BudgetSpent:
            if not results:
                return claims[name], 0
            allowed = len(results)
    return offered[0], 0


def _after_tests(opening: Brief, untested: Sequence[str], grades: Mapping[str, int]) -> Brief:
    """A letter tests its candidate, and a grade commits to the first that got it."""
    first_with = {grade: name for name, grade in reversed([*grades.items()])}
    keys = {f"{TEST} {name}": opening.keys[name] for name in untested}
    keys |= {f"{COMMIT} {name}": str(grade) for grade, name in first_with.items()}
    so_far = "".join(f"{opening.keys[name]}{grade}?" for name, grade in grades.items())
    return Brief(opening.text + so_far, keys)


def _named(case: Case, parts: Parts) -> str:
    pieces = case.pieces(parts)
    names = ", ".join(quoted(case.describe(piece).label, 40) for piece in pieces[:_MOST_NAMED])
    return f"{names} and more" if len(pieces) > _MOST_NAMED else names
