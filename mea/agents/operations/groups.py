"""Questions about a group of rows, or about all of them."""

from collections.abc import Callable
from statistics import mode

import numpy as np
import pandas as pd

from mea.agents.operations.job import Job
from mea.errors import MeaError
from mea.explainers.groups import influence, patterns, performance, recourse, summaries
from mea.explainers.groups.selection import Rows
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.models.changes import beyond_the_data, changed
from mea.models.crowd import Crowd
from mea.models.table import Table
from mea.results import Finding, Record

_LISTED, _MOST_LISTED, _MOST_COLUMNS = 5, 50, 7
_FLIPPED = 12  # rows of a group


def count(job: Job) -> Finding:
    return _each(job, job.groups(may_be_empty=True), summaries.count)


def labels(job: Job) -> Finding:
    if job.request.row_ids and job.dataset.truth is not None:
        return show(job, [str(job.dataset.target)])
    return _each(job, job.groups(), summaries.labels)


def statistic(job: Job) -> Finding:
    if not job.request.features:
        raise MeaError("Which column? Name one, or ask for an overview of the data.")
    summarise = summaries.statistic
    return _each(
        job, job.groups(), lambda g: [r for f in job.request.features for r in summarise(g, f)]
    )


def show(job: Job, names: list[str] | None = None) -> Finding:
    request, rows = job.request, job.group()
    if not (names := names or request.features):
        asked = [each.feature for each in request.filters if each.feature]
        names = list(dict.fromkeys([*asked, *summaries.column_names(job.dataset)]))
        names = names[: 10 * _MOST_COLUMNS if rows.size == 1 else _MOST_COLUMNS]
    positions = job.positions() or np.sort(rows.positions)[: _listed(job)].tolist()
    return _finding(job, [rows], summaries.show(rows, positions, names))


def describe(job: Job) -> Finding:
    finding = _finding(job, [job.group()], summaries.describe(job.dataset, job.request.features))
    finding.figures["columns"] = len(summaries.column_names(job.dataset))
    return finding


def predict(job: Job) -> Finding:
    changes, groups = job.request.changes, job.groups()
    notes = []
    if changes or job.operation == "change_effect":
        notes = beyond_the_data(_table(job), _changed(job, groups[0]), changes)
    finding = _each(job, groups, lambda rows: performance.predictions(rows, changes), ran=True)
    finding.kind, finding.notes = "predict", notes + finding.notes
    return finding


def score(job: Job) -> Finding:
    groups, classifier = [rows.labelled() for rows in job.groups()], job.dataset.classifier
    positive = job.named_class()
    if positive is None and len(classifier.names) == 2:
        positive = classifier.rule.positive
    measure = performance.confusion if job.request.metric == "confusion" else None
    finding = _each(job, groups, measure or (lambda g: performance.scores(g, positive)), ran=True)
    finding.metric = job.request.metric
    finding.rival = None if positive is None else classifier.names[positive]
    return finding


def mistakes(job: Job) -> Finding:
    rows = job.group().labelled()
    wrong = performance.wrong_rows(rows)
    finding = _finding(job, [rows], wrong[: _listed(job)], ran=True)
    finding.figures["wrong"] = len(wrong)
    return finding


def mistake_patterns(job: Job) -> Finding:
    rows = job.group().labelled()
    finding = _finding(job, [rows], patterns.patterns(rows), ran=True)
    if wrong := [(each["truth"], each["predicted"]) for each in performance.wrong_rows(rows)]:
        finding.truth, finding.rival = commonest = mode(wrong)
        finding.figures["commonest"] = wrong.count(commonest)
    finding.figures["wrong"] = len(wrong)
    return finding


def importance(job: Job) -> Finding:
    """Also what matters least to a group, and what hiding a column does to one."""
    rows, request = job.group(), job.request
    if job.dataset.input_kind == "text":
        if job.operation in ("least_responsible", "mask_effect") or request.words:
            _table(job)
        words = influence.telling_words(rows)[: request.top or 2 * _LISTED]
        return _finding(job, [rows], words, ran=True)
    crowd = _crowd(job, rows)
    ranking = influence.importance(crowd)
    if named := {crowd.parts[_table(job).part_named(name)].feature for name in request.features}:
        chosen = [each for each in ranking if each["column"] in named]
    else:
        order = -1 if job.operation == "least_responsible" else 1
        chosen = ranking[::order][: request.top or 2 * _LISTED]
    finding = _finding(job, [rows], chosen, ran=len(crowd.rows))
    finding.figures["columns"] = len(ranking)
    return finding


def interactions(job: Job) -> Finding:
    rows = job.group()
    crowd, named = _crowd(job, rows), [_table(job).part_named(f) for f in job.request.features]
    pairs = influence.interactions(crowd, named)[: job.request.top or _LISTED]
    return _finding(job, [rows], pairs, ran=len(crowd.rows))


def sweep(job: Job) -> Finding:
    table, request = _table(job), job.request
    if len(request.features) != 1:
        raise MeaError("Name the one column that should vary.")
    rows, part = job.group(), table.part_named(request.features[0])
    inputs = _changed(job, rows)
    if request.new_case:
        inputs = changed(table, table.background.typical, request.changes)
    if (watched := job.named_class()) is None:
        decisions = table.classifier.rule.decide(table.run(inputs.head(100), rows.budget))
        watched = (
            table.classifier.rule.positive if len(table.classifier.names) == 2 else mode(decisions)
        )
    points = influence.sweep(table, inputs, part, watched, rows.budget)
    finding = _finding(job, [rows], points, ran=points[0]["rows"])
    finding.rows = len(inputs) if request.new_case else finding.rows
    finding.parts = [table.case(None, rows.budget).parts[part]]
    finding.rival = table.classifier.names[watched]
    return finding


def reasons(job: Job) -> Finding:
    """Why the rows that got one decision did: that which was named, or else the commonest."""
    if job.dataset.input_kind == "text":
        return importance(job)
    table, rows = _table(job), job.group()
    inputs = _changed(job, rows)
    outputs = table.run(inputs, rows.budget) if job.request.changes else rows.outputs
    decisions, assumed = table.classifier.rule.decide(outputs), job.named_class(against=False)
    others = decisions[decisions != table.classifier.position_of(job.request.against)]
    decided = assumed if assumed in decisions else int(mode(others if len(others) else decisions))
    background = table.classifier.rule.is_custom and table.against(decided, rows.budget)
    crowd = Crowd(table, inputs[decisions == decided], background or table.background, rows.budget)
    if background:
        crowd.notes.append("Typical and other rows here are those that got another decision.")
    finding = job.team.find(search_for(job.aimed(crowd), KINDS[job.operation]))
    finding.rows, finding.sampled = (
        rows.size,
        len(decisions) if len(decisions) < rows.size else None,
    )
    finding.figures["share"] = float((decisions == decided).mean())
    return finding


def flip(job: Job) -> Finding:
    table, rows, wanted = _table(job), job.group(), job.named_class(assumed=False)
    assumed = job.named_class(against=False)
    if assumed is None and wanted is None:
        assumed = mode(rows.decisions.tolist())
    fits = rows.decisions != wanted if assumed is None else rows.decisions == assumed
    if not fits.any():
        raise MeaError("None of those rows has a decision that needs to change.")
    cases = [
        table.case(at, job.budget(), job.request.changes) for at in rows.sample[fits][:_FLIPPED]
    ]
    records, flipped = recourse.common_flips([job.aimed(case) for case in cases])
    finding = _finding(job, [rows], records)
    finding.predicted = None if assumed is None else table.classifier.names[assumed]
    finding.figures |= {"tried": len(cases), "flipped": flipped}
    return finding


def _each(
    job: Job, groups: list[Rows], measure: Callable[[Rows], list[Record]], ran: bool = False
) -> Finding:
    named = (lambda rows: {"group": rows.name}) if len(groups) > 1 else (lambda rows: {})
    return _finding(job, groups, [named(g) | r for g in groups for r in measure(g)], ran)


def _finding(
    job: Job, groups: list[Rows], records: list[Record], ran: bool | int = False
) -> Finding:
    """`ran` is on how many rows the model was run, or True for the groups' samples."""
    size, classifier = sum(rows.size for rows in groups), job.dataset.classifier
    used = sum(len(rows.sample) for rows in groups) if ran is True else ran or size
    notes = list(classifier.notes) if ran else []
    if (scale := max(rows.scale for rows in groups)) > 1:
        notes.append(f"Sizes are estimated from a random {1 / scale:.0%} of the rows in question.")
    if job.request.texts or (job.request.new_case and job.operation != "sweep"):
        raise MeaError("That is a question about the data, so it cannot be asked of a new input.")
    only = job.request.row_ids[0] if len(job.request.row_ids) == 1 else None
    return Finding(
        kind=job.operation,
        input_kind=job.dataset.input_kind,
        row_id=only,
        unit=classifier.rule.unit,
        effect_unit=classifier.rule.unit,
        rows=size,
        sampled=used if used < size else None,
        table=[
            {k: v.item() if isinstance(v, np.generic) else v for k, v in r.items()} for r in records
        ],
        model_calls=groups[0].budget.calls,
        figures={"estimated": 1} if scale > 1 else {},
        notes=notes,
    )


def _table(job: Job) -> Table:
    if not isinstance(job.dataset, Table):
        raise MeaError(
            f"For a model of {job.dataset.input_kind}s, that can only be asked about one at a time. "
            f"Name one, as in 'Why row {job.dataset.ids.values[0]}?'."
        )
    return job.dataset


def _changed(job: Job, rows: Rows) -> pd.DataFrame:
    return changed(_table(job), _table(job).inputs(rows.sample), job.request.changes)


def _crowd(job: Job, rows: Rows) -> Crowd:
    return Crowd(_table(job), _changed(job, rows), _table(job).background, rows.budget)


def _listed(job: Job) -> int:
    return min(job.request.top or _LISTED, _MOST_LISTED)
