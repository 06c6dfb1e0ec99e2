"""What drives the model over many rows, measured by changing them and running it again."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows
from mea.models.budget import Budget
from mea.models.case import best_first
from mea.models.crowd import Crowd
from mea.models.decision import Floats, log_odds
from mea.models.row import plain_value
from mea.models.spans import bare
from mea.models.table import Table
from mea.models.texts import Texts
from mea.results import Record

_PAIRED_COLUMNS = 6
_SWEEP_POINTS, _SWEEP_ROWS = 30, 300
_WORDS, _TEXTS_A_WORD = 16, 6


def importance(crowd: Crowd) -> list[Record]:
    """Each column, by how far the decided class moves when it takes other rows' values."""
    before, after = crowd.with_real_values(crowd.singles)
    decided = crowd.rule.decide(before)
    moved = np.abs(_own(after, decided) - _own(before, decided))
    changed = (crowd.rule.decide(after) != decided).mean(1)
    means, errors = moved.mean(1), moved.std(1) / np.sqrt(moved.shape[1])
    return [
        {
            "rank": int((means > means[at]).sum()) + 1,
            "column": crowd.parts[at].feature,
            "effect": means[at],
            "error": errors[at],
            "changed": changed[at],
        }
        for at in best_first(means)
    ]


def interactions(crowd: Crowd, named: Sequence[int]) -> list[Record]:
    """Pairs, by how far changing both departs from the sum of changing each.

    The sum is taken in probability and in log-odds, and the closer counts. Otherwise the curve of
    a plain logistic regression would pass for an interaction.
    """
    before, alone = crowd.with_real_values(crowd.singles)
    decided = crowd.rule.decide(before)
    base, alone = _own(before, decided), _own(alone, decided)
    leading = best_first(np.abs(alone - base).mean(1))[:_PAIRED_COLUMNS]
    pairs = list(combinations(named if len(named) > 1 else leading, 2))
    if len(named) == 1:
        pairs = [(named[0], other) for other in leading if other != named[0]]
    if not pairs:
        raise MeaError("The model reads only one column, so there is nothing to interact.")
    both, records = _own(crowd.with_real_values(crowd.masks(pairs))[1], decided), []
    for (a, b), found in zip(pairs, both, strict=True):
        sums = [alone[a] + alone[b] - base]
        if crowd.rule.unit == "probability":
            sums.append(expit(log_odds(alone[a]) + log_odds(alone[b]) - log_odds(base)))
        effect = min(float(np.abs(found - expected).mean()) for expected in sums)
        records.append(
            {"column": crowd.parts[a].feature, "with": crowd.parts[b].feature, "effect": effect}
        )
    return sorted(records, key=lambda record: -record["effect"])


def sweep(
    table: Table, rows: pd.DataFrame, part: int, watched: int, budget: Budget
) -> list[Record]:
    """The mean output for one class as a column takes each value, all else staying as it is."""
    ladder, group = table.ladder(part), table.groups[part]
    rungs = np.arange(len(ladder.rungs))[:_SWEEP_POINTS]
    if ladder.heights is not None and len(ladder.heights) > _SWEEP_POINTS:
        even = np.linspace(0, len(ladder.heights) - 1, _SWEEP_POINTS).round().astype(int)
        rungs = np.union1d(even, ladder.landmarks)
    rows = rows.head(max(1, min(_SWEEP_ROWS, table.most_rows // len(rungs))))
    inputs = rows.iloc[np.tile(np.arange(len(rows)), len(rungs))].reset_index(drop=True)
    for name in group.columns:
        inputs[name] = ladder.rungs[name].iloc[np.repeat(rungs, len(rows))].reset_index(drop=True)
    outputs = table.run(inputs, budget).reshape(len(rungs), len(rows), -1)
    decided = table.classifier.rule.decide(outputs) == watched
    records: list[Record] = []
    for rung, run, got in zip(rungs, outputs, decided, strict=True):
        values = [plain_value(ladder.rungs[name].iloc[rung]) for name in group.columns]
        is_number = ladder.heights is not None and isinstance(values[0], int | float)
        value = values[0] if is_number else group.show(values)
        records.append(
            {
                "value": value,
                "output": run[:, watched].mean(),
                "share": got.mean(),
                "rows": len(rows),
            }
        )
    return records


def telling_words(rows: Rows) -> list[Record]:
    """Words that go with a decision in the group, each tested by deleting it where it stands."""
    dataset, decisions = rows.dataset, rows.decisions
    assert isinstance(dataset, Texts)
    bags = [
        dict.fromkeys(map(bare, " ".join(texts).split())) for texts in dataset.inputs(rows.sample)
    ]
    uses = Counter(word for bag in bags for word in bag)
    by_class = Counter((w, d) for bag, d in zip(bags, decisions.tolist(), strict=True) for w in bag)
    shares = np.bincount(decisions) / len(decisions)
    leaning = {
        (w, d): (n - uses[w] * shares[d] * 0.99) / uses[w] ** 0.5 for (w, d), n in by_class.items()
    }
    most = max(2, min(_TEXTS_A_WORD, dataset.most_rows // (2 * _WORDS)))
    records: list[Record] = []
    for word, decided in sorted(leaning, key=leaning.__getitem__, reverse=True)[:_WORDS]:
        holding = [at for at, bag in enumerate(bags) if word in bag and decisions[at] == decided][
            :most
        ]
        texts = dataset.inputs(rows.sample[holding])
        cut = [
            tuple(" ".join(w for w in t.split() if bare(w) != word) for t in each) for each in texts
        ]
        fall = (rows.outputs[holding] - dataset.run(cut, rows.budget))[:, decided].mean()
        name = dataset.classifier.names[decided]
        records.append({"word": word, "class": name, "rows": len(holding), "effect": float(fall)})
    return sorted(records, key=lambda record: -record["effect"])


def _own(outputs: Floats, decided: np.ndarray) -> Floats:
    """Each row's output for the class that it was given."""
    return outputs[..., np.arange(len(decided)), decided]
