"""What the model decides for a group, and how often it is right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mea.explainers.groups.selection import Rows
from mea.results import Record
from mea.words import cell, unbroken

MOST_CLASSES = 10


def leading(classes: np.ndarray, total: int, first: int | None, most: int | None) -> list[int]:
    """The classes worth listing: `first`, then the commonest. Every group gets the same ones."""
    counts = np.bincount(classes, minlength=total)
    order = [at for at in np.argsort(-counts, kind="stable").tolist() if counts[at] or total <= 3]
    listed = order if first is None else list(dict.fromkeys([first, *order]))
    return listed[: most or MOST_CLASSES]


def predictions(rows: Rows, classes: Sequence[int]) -> list[Record]:
    """For each class: how many get it, and its mean output; with changes, also as things stand."""
    before, records = replace(rows, changes=()), []
    for at in classes:
        got = rows.decisions == at
        record: Record = {"class": rows.dataset.classifier.names[at], "rows": got.sum()}
        record |= {"share": got.mean(), "output": rows.outputs[:, at].mean()}
        if rows.changes:
            record["share before"] = (before.decisions == at).mean()
            record["output before"] = before.outputs[:, at].mean()
        records.append(record)
    return records


def scores(rows: Rows, positive: int | None) -> list[Record]:
    """Precision, recall and F1 are those of `positive` or, without one, means over the classes."""
    from sklearn import metrics

    truth, decisions = rows.dataset.truth[rows.sample], rows.decisions
    classes = np.unique(truth).tolist() if positive is None else [positive]
    *figures, _ = metrics.precision_recall_fscore_support(
        truth, decisions, labels=classes, average="macro", zero_division=np.nan
    )
    areas = [
        metrics.roc_auc_score(truth == at, rows.outputs[:, at])
        for at in classes
        if 0 < (truth == at).sum() < len(truth) and rows.dataset.classifier.rule.unit != "label"
    ]
    if len(np.unique(truth)) == 1:  # Among cats alone, whatever is called a cat is one.
        figures[0] = figures[2] = np.nan
    named = zip(("precision", "recall", "f1"), figures, strict=True)
    return [
        {"rows": len(truth), "accuracy": (truth == decisions).mean()}
        | {name: None if np.isnan(value) else value for name, value in named}
        | {"auc": float(np.mean(areas)) if areas else None}
    ]


def confusion(rows: Rows) -> list[Record]:
    """Every cell for a few classes; for many, the fullest."""
    names = rows.dataset.classifier.names
    cells = Counter(
        zip(rows.dataset.truth[rows.sample].tolist(), rows.decisions.tolist(), strict=True)
    )
    pairs = [pair for pair, _ in cells.most_common(2 * MOST_CLASSES)]
    if len(names) <= MOST_CLASSES:
        pairs = [(a, b) for a in range(len(names)) for b in range(len(names))]
    return [{"truth": names[a], "predicted": names[b], "rows": cells[a, b]} for a, b in pairs]


def surest_mistakes(rows: Rows) -> np.ndarray:
    """Where in the sample the mistakes are, the surest first."""
    truth = rows.dataset.truth[rows.sample]
    wrong = np.flatnonzero(truth != rows.decisions)
    return wrong[np.argsort(rows.outputs[wrong, truth[wrong]], kind="stable")]


def wrong_rows(rows: Rows) -> list[Record]:
    return decided(rows, surest_mistakes(rows))


def sureness(rows: Rows) -> np.ndarray:
    """How far each row of the sample is from another decision."""
    rule = rows.dataset.classifier.rule
    if rule.threshold is not None:
        return np.abs(rows.outputs[:, rule.positive] - rule.threshold)
    return np.diff(np.sort(rows.outputs)[:, -2:])[:, 0]


def decided(rows: Rows, places: np.ndarray, watched: int | None = None) -> list[Record]:
    """These rows of the sample, each with its output for `watched` or else for its decision."""
    dataset, decisions, records = rows.dataset, rows.decisions, []
    names = dataset.classifier.names
    texts = dataset.input_columns if dataset.input_kind == "text" else []
    for at in places:
        position = rows.sample[at]
        record: Record = {"row": dataset.ids.values[position]}
        record |= {f"{n} ": cell(unbroken(str(dataset.frame[n].iat[position]))) for n in texts}
        if dataset.has_truth:
            record["truth"] = [*names, None][dataset.truth[position]]
        output = rows.outputs[at, decisions[at] if watched is None else watched]
        records.append(record | {"predicted": names[decisions[at]], "output": output})
    return records
