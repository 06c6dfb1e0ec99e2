"""What the model decides for a group, and how often it is right."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mea.explainers.groups.selection import Rows
from mea.models.changes import changed
from mea.models.table import Table
from mea.request import Change
from mea.results import Record

_MOST_CLASSES = 10


def predictions(rows: Rows, changes: Sequence[Change]) -> list[Record]:
    """For each class: how many get it, and its mean output; with changes, also as things stand."""
    dataset, classifier = rows.dataset, rows.dataset.classifier
    outputs = rows.outputs
    if changes and isinstance(dataset, Table):
        outputs = dataset.run(changed(dataset, dataset.inputs(rows.sample), changes), rows.budget)
    decisions, records = classifier.rule.decide(outputs), []
    counts = np.bincount(decisions, minlength=len(classifier.names))
    for at in np.argsort(-counts, kind="stable")[:_MOST_CLASSES]:
        record: Record = {
            "class": classifier.names[at],
            "rows": int(counts[at]),
            "share": counts[at] / len(decisions),
            "output": outputs[:, at].mean(),
        }
        if changes:
            record["share before"] = (rows.decisions == at).mean()
            record["output before"] = rows.outputs[:, at].mean()
        records += [record] if counts[at] or len(counts) <= 3 else []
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
    pairs = (
        [(a, b) for a in range(len(names)) for b in range(len(names))]
        if len(names) <= _MOST_CLASSES
        else None
    )
    pairs = pairs or [pair for pair, _ in cells.most_common(2 * _MOST_CLASSES)]
    return [{"truth": names[a], "predicted": names[b], "rows": cells[a, b]} for a, b in pairs]


def surest_mistakes(rows: Rows) -> np.ndarray:
    """Where in the sample the mistakes are, the surest first."""
    truth = rows.dataset.truth[rows.sample]
    wrong = np.flatnonzero(truth != rows.decisions)
    return wrong[np.argsort(rows.outputs[wrong, truth[wrong]], kind="stable")]


def wrong_rows(rows: Rows) -> list[Record]:
    dataset, decisions = rows.dataset, rows.decisions
    truth, names = dataset.truth[rows.sample], dataset.classifier.names
    return [
        {
            "row": dataset.ids.values[rows.sample[at]],
            "truth": names[truth[at]],
            "predicted": names[decisions[at]],
            "output": rows.outputs[at, decisions[at]],
        }
        for at in surest_mistakes(rows)
    ]
