"""Questions that name their own change. They are answered by making it and running the model."""

import numpy as np

from mea.errors import MeaError
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.tools import usable_tools
from mea.inputs.case import Case, Parts, best_first
from mea.inputs.image.case import PAINT, Picture
from mea.inputs.tabular.case import Row
from mea.inputs.text.case import Text
from mea.request import Request
from mea.results import Check, Edit, Finding


def mask_effect(case: Case, parts: Parts) -> Finding:
    """Whether hiding the parts changes the decision. Confirmed where both masks agree on that."""
    claim = check(case, KINDS["most_responsible"], parts)
    agree = len(claim.check.flips) in (0, len(claim.check.rests_on))
    known = {"score": 1, "paper_score": 1, "verdict": "confirmed" if agree else "weak"}
    return case.finding(
        "mask_effect", parts=claim.parts, check=claim.check.model_copy(update=known)
    )


def change_effect(original: Case, changed: Case) -> Finding:
    """The class after a change. The check's figures are those of the class before it."""
    before, after = original.before, changed.before
    return changed.finding(
        "change_effect",
        parts=[edit.part for edit in changed.edits],
        check=Check(
            before=before[original.decided],
            after=after[original.decided],
            after_second=None,
            effect=(changed.scaled(before) - changed.scaled(after))[original.decided],
            rests_on=["paper"],
            flips=["paper"] if changed.decided != original.decided else [],
            score=1,
            paper_score=changed.rule.bounded(after)[changed.decided],
            verdict="confirmed",
        ),
    )


def is_named(request: Request) -> bool:
    """Whether the request says what to hide or change."""
    return bool(request.changes or request.features or request.words or request.box)


def named_parts(case: Case, request: Request) -> Parts:
    """The columns, words or area that a question points to. If none, the part that matters most."""
    if isinstance(case, Row) and request.features:
        return tuple(dict.fromkeys(case.table.part_named(name) for name in request.features))
    if isinstance(case, Text) and request.words:
        return tuple(dict.fromkeys(part for place in case.locate(request.words) for part in place))
    if isinstance(case, Picture) and request.box:
        return case.grid.cells(case.grid.from_shares(*request.box))
    weights = usable_tools(case)[0].run(case).weights
    return case.pick(weights, False) if isinstance(case, Picture) else best_first(weights)[:1]


def altered(case: Case, request: Request) -> Case:
    """The input as the request would have it."""
    new: Case
    if isinstance(case, Row):
        new = case.table.case(case.position, case.budget, request.changes)
        if not request.changes:
            hidden = case.masks([named_parts(case, request)])
            row = case.rows(hidden, np.zeros(1, dtype=np.intp))
            new = Row(case.table, row, case.background, case.budget, case.position)
        pairs = zip(case.parts, new.parts, strict=True)
        new.edits = [Edit(part=was, to=now.value) for was, now in pairs if was.value != now.value]
    elif request.changes:
        raise MeaError("This model reads no columns, so changing one changes nothing.")
    elif isinstance(case, Text):
        pieces = case.locate(request.words) or [named_parts(case, request)]
        edits = dict.fromkeys((part for piece in pieces for part in piece), "")
        edits |= {
            p[0]: case.in_place_of(p, request.replacement) for p in pieces if request.replacement
        }
        new = case.dataset.pasted(case.edited(edits, whole=True), case.budget, case.position)
        new.edits = [Edit(part=case.describe(p), to=edits[p[0]] or None) for p in pieces]
    else:
        assert isinstance(case, Picture)
        cells = named_parts(case, request)
        painted = case.masked(case.masks([cells])[0], PAINT)
        new = Picture(case.dataset, painted, case.budget, case.position)
        new.edits = [Edit(part=case.describe(cells))]
    new.original = case.outcome(case.before)
    return new
