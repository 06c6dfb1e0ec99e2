"""The prompts of a model that was trained on them: no instructions, and one token for each choice.

That token carries the evidence for its option: a letter is a rank, and a digit is a weight or a
grade. A small model learns what those are worth in a hundred steps, and would need far more to
look an arbitrary label up in its prompt.

An adapter depends on every character here. After a change, `make agents` must train it again.
"""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import SupportsFloat

import numpy as np

from mea.backbones.protocol import Brief
from mea.inputs.case import Case, best_first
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


def ranked(case: Case, job: str, evidence: Mapping[str, Floats], options: Sequence[str]) -> Brief:
    """Such as "test most text OI:9743,9861?": each step's weight for each option, in their order.

    Weights are from 0 to 1. The options are A, B, C and so on.
    """
    sources = "".join(STEP_KEYS.get(name, "") for name in evidence)
    weights = ",".join("".join(map(digit, row)) for row in evidence.values())
    keys = dict(zip(options, ascii_uppercase, strict=False))
    return Brief(f"{job} {case.input_kind} {sources}:{weights}?", keys)


def parts(case: Case, job: str, evidence: Mapping[str, Floats], options: Sequence[str]) -> Brief:
    """The weightiest option is first. One that nothing speaks for has a small letter."""
    total = np.sum([*evidence.values()], axis=0)
    order = list(best_first(total))
    in_order = {name: row[order] for name, row in evidence.items()}
    listed = ranked(case, job, in_order, [options[at] for at in order])
    idle = {options[at]: listed.keys[options[at]].lower() for at in order if not total[at]}
    return Brief(listed.text, {**listed.keys, **idle})


def answers(case: Case, job: str, evidence: Mapping[str, Floats], options: Sequence[str]) -> Brief:
    """The first answer, that nothing changes, is written as its weight."""
    listed = ranked(case, job, evidence, options)
    weight = np.mean([row[0] for row in evidence.values()] or 0.5)
    return Brief(listed.text, {**listed.keys, options[0]: digit(weight)})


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


def digit(weight: SupportsFloat) -> str:
    return str(round(TOP * float(weight)))
