"""What the data holds, what the model decides, and how often it is right."""

from dataclasses import replace
from itertools import groupby
from statistics import mode

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.explainers.groups import patterns, performance, summaries
from mea.explainers.groups.selection import select
from mea.operations.groups.shared import (
    CLASS,
    GROUPS,
    LISTED,
    compared,
    found,
    group_of,
    groups_of,
    labelled,
    listed,
    takes,
)
from mea.operations.job import Job
from mea.request import Filter
from mea.results import Finding
from mea.words import listing, number, percent

_MOST_COLUMNS = 7


@takes(*GROUPS)
def count(job: Job) -> Finding:
    finding = compared(job, job.groups(may_be_empty=True), summaries.count)
    wider = _before_the_last(job.request.filters)
    if wider and finding.rows and "group" not in finding.table[0]:
        # "What share of women smoke?" is not a share of all rows.
        whole = select(job.dataset, wider, job.positions(), job.budget(), job.name_rows(wider))
        finding.table[0]["among"] = whole.name
        finding.table[0]["share among"] = finding.rows / max(whole.size, finding.rows)
    return finding


def _before_the_last(filters: list[Filter]) -> list[Filter]:
    """Those that the last condition narrows. A range is one condition."""
    runs = [list(run) for _, run in groupby(filters, lambda each: (each.on, each.feature))]
    narrows = runs and all(each.join == "and" for each in runs[-1])
    return filters[: -len(runs[-1])] if narrows else []


@takes(*GROUPS, *CLASS)
def labels(job: Job) -> Finding:
    groups, notes = labelled(job.groups())
    if job.request.row_ids and len(groups) == 1:
        return found(job, job.groups(), summaries.show(job.group(), [str(job.dataset.target)]))
    classes = _leading(job, [job.dataset.truth[rows.positions] for rows in groups])
    return compared(job, groups, lambda rows: summaries.labels(rows, classes), notes=notes)


@takes(*GROUPS, "features", "top", "changes")
def statistic(job: Job) -> Finding:
    names, most = job.request.features, listed(job, 2 * LISTED)
    if not names:
        raise MeaError("Which column? Name one, or ask for an overview of the data.")
    summarise = summaries.statistic
    return compared(
        job, groups_of(job), lambda g: [r for f in names for r in summarise(g, f, most)]
    )


@takes("features", "top", "changes")
def show(job: Job) -> Finding:
    request, rows, notes = job.request, group_of(job), []
    if not (names := request.features):
        asked = [each.feature for each in request.filters if each.feature]
        asked += [change.feature for change in request.changes]
        every = list(dict.fromkeys([*asked, *summaries.column_names(job.dataset)]))
        names = every[: 10 * _MOST_COLUMNS if rows.size == 1 else _MOST_COLUMNS]
        notes = [f"Only the first {len(names)} columns are shown."] * (len(names) < len(every))
    positions = rows.positions if request.row_ids else np.sort(rows.positions)[: listed(job)]
    shown = summaries.show(replace(rows, positions=positions), names)
    return found(job, [rows], shown, notes=notes)


@takes(*CLASS, "features", "top", "order", "changes")
def ranking(job: Job) -> Finding:
    """The rows at one end: of a column, of a class's output, or else of how sure the model is."""
    request, rows, watched = job.request, group_of(job), job.named_class()
    if len(request.features) + (watched is not None) > 1:
        raise MeaError("Rows can be ranked by one thing at a time: a column, or a class.")

    def first(keys: pd.Series) -> np.ndarray:
        keys = keys.reset_index(drop=True).dropna()
        return keys.sort_values(ascending=request.order == "lowest", kind="stable").index.to_numpy()

    if names := request.features:
        if not summaries.has_order(job.dataset, names[0]) or rows.column(names[0]).isna().all():
            raise MeaError(f"{names[0]} holds no amounts to rank those rows by.")
        ends = replace(rows, positions=rows.positions[first(rows.column(names[0]))[: listed(job)]])
        records = performance.decided(ends, np.arange(len(ends.sample)))
        values = summaries.show(ends, names)
        return found(job, [rows], [a | b for a, b in zip(values, records, strict=False)])
    if job.dataset.classifier.rule.unit == "label":
        raise MeaError("This model gives only its decisions, so no row is surer than another.")
    keys = performance.sureness(rows) if watched is None else rows.outputs[:, watched]
    records = performance.decided(rows, first(pd.Series(keys))[: listed(job)], watched)
    finding = found(job, [rows], records, ran=True)
    finding.rival = None if watched is None else job.dataset.classifier.names[watched]
    return finding


@takes("features")
def describe(job: Job) -> Finding:
    rows, names, rule = job.group(), job.dataset.classifier.names, job.dataset.classifier.rule
    classes = listing(names[:10] + [f"{len(names) - 10:,} more"] * (len(names) > 10))
    notes = [f"The model's classes are {classes}."]
    if rule.threshold is None:
        notes += [f"It decides on the one with the highest {rule.unit}."] * (rule.unit != "label")
    else:
        cut_off = (number if rule.unit == "score" else percent)(rule.threshold)
        notes += [f"It decides {names[rule.positive]} once its {rule.unit} reaches {cut_off}."]
    notes *= not job.request.features
    finding = found(job, [rows], summaries.describe(rows, job.request.features), notes=notes)
    finding.figures["columns"] = len(summaries.column_names(job.dataset))
    return finding


@takes(*GROUPS, *CLASS, "changes", "top")
def predict(job: Job) -> Finding:
    if job.operation == "change_effect" and not job.request.changes:
        raise MeaError("Which change? Name a row, or a column and its new value.")
    groups = groups_of(job)
    classes = _leading(job, [rows.decisions for rows in groups])
    finding = compared(job, groups, lambda rows: performance.predictions(rows, classes), ran=True)
    finding.kind = "predict"
    return finding


@takes(*GROUPS, *CLASS, "changes", "metric")
def score(job: Job) -> Finding:
    (groups, notes), classifier = labelled(groups_of(job)), job.dataset.classifier
    positive = job.named_class()
    if positive is None and len(classifier.names) == 2:
        positive = classifier.rule.positive
    confusion = performance.confusion if job.request.metric == "confusion" else None
    measure = confusion or (lambda rows: performance.scores(rows, positive))
    finding = compared(job, groups, measure, ran=True, notes=notes)
    finding.metric = job.request.metric
    if confusion and len(classifier.names) > performance.MOST_CLASSES:
        finding.figures["partial"] = 1
    finding.rival = None if positive is None else classifier.names[positive]
    return finding


@takes("changes", "top")
def mistakes(job: Job) -> Finding:
    groups, notes = labelled([group_of(job)])
    wrong = performance.wrong_rows(groups[0])
    finding = found(job, groups, wrong[: listed(job)], ran=True, notes=notes)
    finding.figures["wrong"] = len(wrong)
    return finding


@takes("changes", "top")
def mistake_patterns(job: Job) -> Finding:
    groups, notes = labelled([group_of(job)])
    rules = patterns.patterns(groups[0])[: job.request.top]
    finding = found(job, groups, rules, ran=True, notes=notes)
    if wrong := [(each["truth"], each["predicted"]) for each in performance.wrong_rows(groups[0])]:
        finding.truth, finding.rival = commonest = mode(wrong)
        finding.figures["commonest"] = wrong.count(commonest)
    finding.figures["wrong"] = len(wrong)
    return finding


def _leading(job: Job, classes: list[np.ndarray]) -> list[int]:
    total = len(job.dataset.classifier.names)
    return performance.leading(np.concatenate(classes), total, job.named_class(), job.request.top)
