"""A pipeline that makes no claims of its own, and checks those of a saved answer."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.counterfactuals import CounterfactualSearch
from mea.explainers.counterfactuals.base import Counterfactual
from mea.explainers.search.base import Search
from mea.inputs.case import Case, Parts
from mea.inputs.image.case import Picture
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.changes import changed
from mea.inputs.text.case import Text
from mea.models.decision import Floats
from mea.request import Change
from mea.results import Check, Claim, Finding, Part


@dataclass(frozen=True)
class SavedClaims(ExplanationPipeline):
    left: deque[Finding] = field(default_factory=deque)
    """In the order in which the pipeline made them."""

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> Self:
        # A member has a source of its own only if it was found apart from the others.
        apart = ([m for m in finding.members if m.source] or [finding] for finding in findings)
        return cls(None, left=deque(each for group in apart for each in group if each.source))

    def find(self, search: Search) -> Finding:
        if not self.left:
            raise MeaError("The saved answer lacks a claim that its request calls for.")
        saved, case = self.left.popleft(), search.case
        if isinstance(search, CounterfactualSearch):
            claim = _flips(search, saved)
        else:
            claim = search.check(_located(case, (saved.members or [saved])[0].parts))
        return case.finding(search.kind.name, **dict(claim), source=saved.source, own_claim=claim)


def _located(case: Case, named: Sequence[Part]) -> Parts:
    found: list[int] = []
    for part in named:
        if isinstance(case, Picture) and part.box:
            own = [*case.grid.cells(case.grid.from_pixels(part.box))]
        else:
            own = [at for at in range(len(case.parts)) if _is_in(case.describe((at,)), part)]
        if not own or max(own) >= len(case.parts):
            raise MeaError(f"The input has no part {part.label!r}.")
        found += own
    return tuple(dict.fromkeys(found))


def _is_in(one: Part, named: Part) -> bool:
    if one.start is None or named.start is None:
        return (one.feature or one.label) == (named.feature or named.label)
    return one.feature == named.feature and named.start <= one.start < (named.end or 0)


def _flips(search: CounterfactualSearch, saved: Finding) -> Claim:
    """Each saved option is run as it stands. Where none was found, there is nothing to run."""
    target, check = search.case.target, saved.check
    if check is None or len(saved.options) != len(saved.outcomes):
        raise MeaError("The saved answer lacks the outcome of a change.")
    runs = [_run(search, option) for option in saved.options]
    if near := saved.nearest:
        search.nearest = Counterfactual((), near.edits, near.option, [], _run(search, near.option))
    works = bool(runs) and all(target.is_reached(run) for run in runs)
    now = {"before": target.value(target.before), "verdict": "confirmed" if works else "not found"}
    if not runs and check.verdict != "confirmed":  # An unrealistic change is not kept.
        now["verdict"] = check.verdict
    if runs:
        now["after"] = target.value(runs[0])
    outcomes = [
        target.outcome(run, then.edits) for run, then in zip(runs, saved.outcomes, strict=True)
    ]
    check = Check.model_validate(dict(check) | now)
    return Claim(parts=saved.parts, check=check, options=saved.options, outcomes=outcomes)


def _run(search: CounterfactualSearch, option: dict[str, Any]) -> Floats:
    case = search.case
    inputs: Any
    if isinstance(case, Row):
        changes = [Change(feature=name, action="set", value=v) for name, v in option.items()]
        inputs = changed(case.table, case.row, changes)
    elif isinstance(case, Text):
        inputs = [tuple(option.values())]
    else:
        return search.realise(_located(case, [Part(label="box", box=option["box"])])).outputs
    return case.dataset.run(inputs, case.budget)[0]
