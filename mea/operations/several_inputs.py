"""Questions about mistakes, and about rows set side by side. Rows not named are looked for."""

from collections.abc import Sequence

from mea.errors import MeaError
from mea.explainers.choosing_rows import alike_mistakes, counterpart, mistakes
from mea.explainers.kinds import KINDS, Swap
from mea.explainers.search import search_for
from mea.explainers.search.shared import SharedSearch
from mea.explainers.together import together
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.models.budget import Budget
from mea.operations.job import Job
from mea.operations.one_input import reasons
from mea.results import Finding
from mea.words import listing

_MISLEADING = KINDS["misleading"]


def misleading(job: Job) -> list[Finding]:
    positions = _labelled(job) or _wrong(job)[:1]
    cases = (_mistaken(job, position, job.budget()) for position in positions)
    return [_with_truth(job, job.pipeline.find(search_for(case, _MISLEADING))) for case in cases]


def shared_mistake(job: Job) -> list[Finding]:
    positions, budget = _labelled(job), job.budget()
    if len(positions) < 2:
        lead = _mistaken(job, positions[0], budget).position if positions else None
        positions = alike_mistakes(job.dataset, budget, _wrong(job), lead)
    if job.dataset.input_kind == "image":  # An area of one picture is nothing to another.
        cases = [_mistaken(job, position, job.budget()) for position in positions]
        finding = _apart([job.pipeline.find(search_for(case, _MISLEADING)) for case in cases])
    else:
        search = SharedSearch([_mistaken(job, each, budget) for each in positions], _MISLEADING)
        if not search.open.any():
            rows = listing([str(case.row_id) for case in search.cases])
            raise MeaError(f"Rows {rows} have no word in common. Ask what misled it on each.")
        finding = job.pipeline.find(search)
    return [_with_truth(job, finding.model_copy(update={"kind": job.operation}))]


def contrast(job: Job) -> list[Finding]:
    positions = _as_they_are(job)
    if len(positions) == 1:
        positions.append(counterpart(job.dataset, job.budget(), positions[0], by_truth=False))
    return [_side_by_side(job, positions)]


def similar_but_different(job: Job) -> list[Finding]:
    positions = _labelled(job) or _wrong(job)[:1]
    if len(positions) == 1:
        positions.append(counterpart(job.dataset, job.budget(), positions[0], by_truth=True))
    return [_with_truth(job, _side_by_side(job, positions))]


def _side_by_side(job: Job, positions: Sequence[int]) -> Finding:
    if len({*positions}) != 2:
        raise MeaError("Name two different rows to compare.")
    one, other = (job.dataset.case(position, job.budget()) for position in positions)
    if isinstance(one, Row) and isinstance(other, Row):
        finding = job.pipeline.find(SharedSearch([one.beside(other), other.beside(one)], Swap()))
    else:
        finding = _apart([reasons(job, case, "most_responsible") for case in (one, other)])
    return finding.model_copy(update={"kind": job.operation})


def _apart(members: list[Finding]) -> Finding:
    """One finding from several that were made independently."""
    own = together([member.model_copy(update=dict(member.own_claim or {})) for member in members])
    sources = {member.source for member in members}
    return members[0].model_copy(
        update={
            **dict(together(members)),
            "own_claim": own,
            "source": sources.pop() if len(sources) == 1 else "search",
            "model_calls": sum(member.model_calls for member in members),
            "rough": any(member.rough for member in members),
            "notes": list(dict.fromkeys(note for member in members for note in member.notes)),
            "fallback": next(filter(None, (member.fallback for member in members)), None),
        }
    )


def _as_they_are(job: Job) -> list[int]:
    request = job.request
    if request.changes or request.replacement or request.texts or request.new_case:
        raise MeaError("That can only be asked about rows of the data, as they are.")
    return job.positions()


def _labelled(job: Job) -> list[int]:
    truth, positions = job.dataset.truth, _as_they_are(job)
    for position in positions:
        if truth[position] < 0:
            raise MeaError(f"Row {job.dataset.ids.values[position]} has no true label.")
    return positions


def _wrong(job: Job) -> list[int]:
    return mistakes(job.group().labelled())


def _mistaken(job: Job, position: int, budget: Budget) -> Case:
    case, truth = job.dataset.case(position, budget), int(job.dataset.truth[position])
    if case.decided == truth:
        raise MeaError(
            f"The model is right about row {case.row_id}: it is {case.classifier.names[truth]}. "
            "Name no row, and a mistake will be found."
        )
    case.rival = truth
    return case


def _with_truth(job: Job, finding: Finding) -> Finding:
    dataset = job.dataset
    for each in (finding, *finding.members):
        each.truth = dataset.classifier.names[dataset.truth[dataset.ids.position(each.row_id)]]
    return finding
