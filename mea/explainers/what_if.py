"""Questions that name their own change. They are answered by making it and running the model."""

import numpy as np

from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.tools import usable_tools
from mea.inputs.case import Case, Parts
from mea.metrics import faithfulness
from mea.models.value_target import ValueTarget
from mea.request import Request
from mea.results import Check, Finding


def mask_effect(case: Case, parts: Parts) -> Finding:
    """Whether hiding the parts changes the decision. Confirmed where both masks agree on that.

    For a regressor they must agree on whether the prediction rises, falls or stays.
    """
    claim = check(case, KINDS["most_responsible"], parts)
    agree = len(claim.check.flips) in (0, len(claim.check.rests_on))
    if isinstance(case.target, ValueTarget):
        afters = {"paper": claim.check.after, "second": claim.check.after_second}
        falls = case.target.fall(
            np.array([[afters[mask]] for mask in claim.check.rests_on or ["paper"]])
        )
        agree = len({*(np.sign(falls) * case.target.is_large(np.abs(falls)))}) == 1
    known = {"score": 1, "paper_score": 1, "verdict": "confirmed" if agree else "weak"}
    return case.finding(
        "mask_effect", parts=claim.parts, check=claim.check.model_copy(update=known)
    )


def mask_named(case: Case, request: Request) -> Finding:
    """`mask_effect` for what a question names. Words in a table's cell are a `change_effect`."""
    hiding = case.hiding(request)
    if hiding is None:
        return change_effect(case, altered(case, request))
    return mask_effect(hiding, named_parts(hiding, request))


def change_effect(original: Case, changed: Case) -> Finding:
    """The decision after a change. The check's figures are those of the decision before it."""
    target, after = original.target, changed.before
    # The finding is about the changed input, so its effect is in that input's unit.
    in_unit = changed.target.about(target)
    return changed.finding(
        "change_effect",
        parts=[edit.part for edit in changed.edits],
        check=Check(
            before=float(target.value(original.before)),
            after=float(target.value(after)),
            after_second=None,
            effect=float(-in_unit.effect(original.before)),
            rests_on=["paper"],
            flips=["paper"] if target.is_changed(after) else [],
            score=1,
            paper_score=float(faithfulness.drop(changed.target.bounded(after))),
            verdict="confirmed",
        ),
    )


def is_named(request: Request) -> bool:
    """Whether the request says what to hide or change."""
    parts = request.features or request.words or request.place or request.box
    return bool(request.changes or parts)


def named_parts(case: Case, request: Request) -> Parts:
    """The columns, words or area that a question points to. If none, the part that matters most."""
    return case.named(request) or case.claims.smallest(usable_tools(case)[0].run(case).weights)


def altered(case: Case, request: Request) -> Case:
    """The input as the request would have it."""
    new = case.altered(request, lambda: named_parts(case, request))
    new.original = case.target.outcome(case.before)
    return new
