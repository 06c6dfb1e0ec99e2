"""The prompts of a model that was trained on them: no instructions, and a letter for each choice.

An adapter depends on every character here. After a change, `make agents` must train it again.
"""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from mea.backbones.protocol import Brief
from mea.inputs.case import Case
from mea.models.decision import Floats

STEP_KEYS = {
    "grad_cam": "C",
    "sensitivity": "O",
    "shap": "S",
    "lime": "L",
    "integrated_gradients": "I",
    "smoothgrad": "N",
    "guided_backprop": "B",
    "grounding": "G",
    "comparison": "P",
    "reasoning": "R",
}
TOP = 9
_FIRST_GRADE = 3
_SHORTFALLS = (0.02, 0.15)  # of the best result, beyond which one more grade is lost


def plan(case: Case, job: str, steps: Sequence[str]) -> Brief | None:
    """Such as "plan test most table?". None if a step has no letter."""
    if not {*steps} <= STEP_KEYS.keys():
        return None
    keys = {name: key for name, key in STEP_KEYS.items() if name in steps}
    return Brief(f"plan {job} {case.input_kind}?", keys)


def listed(
    case: Case, job: str, steps: Sequence[str], options: Sequence[str], rows: Sequence[Floats]
) -> Brief:
    """Such as "name most table SO:97A03B55C?": before each option's letter, a digit for each step.

    `rows` are the steps' evidence for the options, from 0 to 1.
    """
    keys = dict(zip(options, ascii_uppercase, strict=False))
    digits = np.round(TOP * np.reshape(rows, (-1, len(options)))).astype(int).T
    cues = ("".join(map(str, each)) + key for each, key in zip(digits, keys.values(), strict=True))
    sources = "".join(STEP_KEYS.get(name, "") for name in steps)
    return Brief(f"{job} {case.input_kind} {sources}:{''.join(cues)}?", keys)


def spread(weights: Sequence[float]) -> Floats:
    """From 0 for the least to 1 for the most. What is barred gets 0."""
    values = np.array(weights)
    finite = values[np.isfinite(values)]
    if not len(finite) or not np.ptp(finite):
        return np.isfinite(values).astype(float)
    return ((values - finite.min()) / np.ptp(finite)).clip(0, 1)


def grades(results: Sequence[float]) -> list[int]:
    """A digit for each test in turn, since small models cannot compare long numbers.

    A later test never changes an earlier grade, so a prompt only grows and is read once.
    """
    given = [_FIRST_GRADE] if results else []
    for at, result in enumerate(results[1:], 1):
        best = max(results[:at])
        lost = sum(best - result > share * abs(best) for share in _SHORTFALLS)
        given.append(max(given) + int(np.sign(result - best)) - lost)
    return given
