"""What drives the decisions of a group, and what would change them."""

from dataclasses import replace
from statistics import mode

from mea.errors import MeaError
from mea.explainers.groups import influence, recourse
from mea.explainers.groups.selection import Rows
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.inputs.tabular.changes import changed
from mea.inputs.tabular.cohort import Cohort
from mea.operations.groups.shared import (
    CLASS,
    LISTED,
    found,
    group_of,
    listed,
    supposing,
    table_of,
    takes,
)
from mea.operations.job import Job
from mea.results import Finding

_FLIPPED = 12  # rows of a group


def importance(job: Job) -> Finding:
    """Also what matters least to a group, and what hiding a column or a word does to one."""
    is_about_words = job.request.words and job.dataset.input_kind == "text"
    return (_named_words if is_about_words else _importance)(job)


@takes(*CLASS, "words")
def _named_words(job: Job) -> Finding:
    rows, watched = job.group(), job.named_class()
    records = [influence.named_word(rows, word, watched) for word in job.request.words]
    finding = found(job, [rows], records)
    finding.figures["named"] = len(records)
    return finding


@takes(*CLASS, "changes", "features", "top")
def _importance(job: Job) -> Finding:
    rows, features, watched = group_of(job), job.request.features, job.named_class()
    most = job.request.top or 2 * LISTED
    is_least = job.operation == "least_responsible"
    if job.dataset.input_kind == "text" and not (
        features or is_least or job.operation == "mask_effect"
    ):
        return found(job, [rows], influence.telling_words(rows, watched)[:most], ran=True)
    cohort = _cohort(job, rows)
    if watched is None and rows.size == 1:
        watched = int(rows.decisions[0])
    ranking = influence.importance(cohort, watched)
    named = {cohort.parts[table_of(job).part_named(name)].feature for name in features}
    chosen = [each for each in ranking if each["column"] in named]
    finding = found(
        job, [rows], chosen or ranking[:: -1 if is_least else 1][:most], len(cohort.rows)
    )
    finding.figures |= {"columns": len(ranking), "named": len(named)}
    finding.rival = None if watched is None else job.dataset.classifier.names[watched]
    return finding


@takes("changes", "features", "top")
def interactions(job: Job) -> Finding:
    cohort = _cohort(job, rows := group_of(job))
    named = list(dict.fromkeys(map(table_of(job).part_named, job.request.features)))
    pairs = influence.interactions(cohort, named)[: listed(job)]
    finding = found(job, [rows], pairs, ran=len(cohort.rows))
    finding.figures["named"] = len(named)
    return finding


@takes(*CLASS, "changes", "features")
def sweep(job: Job) -> Finding:
    table, request, rule = table_of(job), job.request, job.dataset.classifier.rule
    if len(request.features) != 1:
        raise MeaError("Name the one column that should vary.")
    part, notes = table.part_named(request.features[0]), []
    if request.new_case:
        rows = replace(job.group(), positions=table.shuffled[:1])
        inputs = changed(table, table.background.typical, request.changes)
        notes.append("Columns that you did not give hold their typical values.")
    else:
        inputs = (rows := group_of(job)).inputs
    watched = job.named_class()
    if watched is None and len(table.classifier.names) == 2:
        watched = rule.positive
    if watched is None:
        watched = int(mode(rule.decide(table.run(inputs.head(100), rows.budget))))
    points = influence.sweep(table, inputs, part, watched, rows.budget)
    if (value_grid := table.value_grid(part)).heights is None and len(points) < len(
        value_grid.rungs
    ):
        notes.append(f"Only {len(points)} of the column's values were tried.")
    finding = found(job, [rows], points, ran=points[0]["rows"], notes=notes)
    finding.parts = [table.case(None, rows.budget).parts[part]]
    finding.rival = table.classifier.names[watched]
    return finding


def reasons(job: Job) -> Finding:
    """Why the rows that got one decision did: that which was named, or else the commonest."""
    return (importance if job.dataset.input_kind == "text" else _reasons)(job)


@takes(*CLASS, "changes")
def _reasons(job: Job) -> Finding:
    table, rows = table_of(job), group_of(job)
    decisions, assumed = rows.decisions, job.named_class(against=False)
    others = decisions[decisions != job.named_class(assumed=False)]
    usual = int(mode(others if len(others) else decisions))
    decided = assumed if assumed is not None and assumed in decisions else usual
    background = table.classifier.rule.is_custom and table.against(decided, rows.budget)
    inputs = rows.inputs[decisions == decided]
    cohort = Cohort(table, inputs, background or table.background, rows.budget)
    cohort.notes += supposing([rows])
    if background:
        cohort.notes.append("Typical and other rows here are those that got another decision.")
    finding = job.pipeline.find(search_for(job.aimed(cohort), KINDS[job.operation]))
    finding.rows = rows.size
    finding.sampled = len(decisions) if len(decisions) < rows.size else None
    finding.figures["share"] = float((decisions == decided).mean())
    return finding


@takes(*CLASS, "changes", "top")
def flip(job: Job) -> Finding:
    table, rows, wanted = table_of(job), group_of(job), job.named_class(assumed=False)
    assumed = job.named_class(against=False)
    if assumed is None and wanted is None:
        assumed = mode(rows.decisions.tolist())
    fits = rows.decisions != wanted if assumed is None else rows.decisions == assumed
    if not fits.any():
        raise MeaError("None of those rows has a decision that needs to change.")
    cases = [table.case(at, job.budget(), rows.changes) for at in rows.sample[fits][:_FLIPPED]]
    if cases[0].frozen.all():
        raise MeaError("Every column is frozen, so there is nothing that could be changed.")
    records, flipped = recourse.common_flips([job.aimed(case) for case in cases])
    finding = found(job, [rows], records[: job.request.top])
    finding.predicted = None if assumed is None else table.classifier.names[assumed]
    finding.figures |= {"tried": len(cases), "flipped": flipped}
    return finding


def _cohort(job: Job, rows: Rows) -> Cohort:
    table = table_of(job)
    return Cohort(table, rows.inputs, table.background, rows.budget)
