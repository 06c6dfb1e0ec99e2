"""What drives the model over many rows, measured by changing them and running it again."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import softmax

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows, whole_words
from mea.inputs.case import best_first
from mea.inputs.tabular.case import plain_value
from mea.inputs.tabular.cohort import Cohort
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.inputs.text.spans import bare
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.results import Record
from mea.words import count

_PAIRED_COLUMNS = 6
_SWEEP_POINTS, _SWEEP_ROWS = 30, 300
_WORDS, _TEXTS_A_WORD, _TEXTS_A_NAMED_WORD = 16, 6, 50
_TINY = 1e-15


def importance(cohort: Cohort, watched: int | None) -> list[Record]:
    """Each column, by how far a class moves when it takes other rows' values.

    The class is `watched` or, without one, each row's own. `lean` keeps the sign: it is positive
    where the rows' own values count towards that class.
    """
    before, after = cohort.with_real_values(cohort.singles)
    decided = cohort.rule.decide(before)
    falls = _own(before - after, decided if watched is None else decided * 0 + watched)
    moved = np.abs(falls)
    changed = (cohort.rule.decide(after) != decided).mean(1)
    means, errors = moved.mean(1), moved.std(1) / np.sqrt(moved.shape[1])
    return [
        {
            "rank": int((means > means[at]).sum()) + 1,
            "column": cohort.parts[at].feature,
            "effect": means[at],
            "error": errors[at],
            "lean": falls[at].mean(),
            "changed": changed[at],
        }
        for at in best_first(means)
    ]


def interactions(cohort: Cohort, named: Sequence[int]) -> list[Record]:
    """Pairs, by how far changing both departs from the sum of changing each.

    The sum is taken in probability and in log-odds, and the closer counts. Otherwise the curve of
    a plain logistic regression would pass for an interaction.
    """
    if cohort.rule.unit == "label":
        raise MeaError(
            "This model gives only its decisions. Without probabilities or scores, effects that "
            "merely add up cannot be told from an interaction."
        )
    base, alone = cohort.with_real_values(cohort.singles)
    decided = cohort.rule.decide(base)
    leading = best_first(np.abs(_own(alone - base, decided)).mean(1))[:_PAIRED_COLUMNS]
    pairs = list(combinations(named if len(named) > 1 else leading, 2))
    if len(named) == 1:
        pairs = [(named[0], other) for other in leading if other != named[0]]
    if not pairs:
        raise MeaError("The model reads only one column, so there is nothing to interact.")
    both = cohort.with_real_values(cohort.masks(pairs))[1]
    records: list[Record] = []
    for (a, b), found in zip(pairs, both, strict=True):
        sums = [alone[a] + alone[b] - base]
        if cohort.rule.unit == "probability":
            logs = np.log(np.clip([alone[a], alone[b], base], _TINY, 1))
            sums.append(softmax(logs[0] + logs[1] - logs[2], axis=-1))
        effect = min(float(np.abs(_own(found - each, decided)).mean()) for each in sums)
        records.append(
            {"column": cohort.parts[a].feature, "with": cohort.parts[b].feature, "effect": effect}
        )
    return sorted(records, key=lambda record: -record["effect"])


def sweep(
    table: Table, rows: pd.DataFrame, part: int, watched: int, budget: Budget
) -> list[Record]:
    """The mean output for one class as a column takes each value, all else staying as it is."""
    value_grid, group = table.value_grid(part), table.groups[part]
    rungs = np.arange(len(value_grid.rungs))[:_SWEEP_POINTS]
    if value_grid.heights is not None and len(value_grid.heights) > _SWEEP_POINTS:
        even = np.linspace(0, len(value_grid.heights) - 1, _SWEEP_POINTS).round().astype(int)
        rungs = np.union1d(even, value_grid.landmarks)
    rows = rows.head(max(1, min(_SWEEP_ROWS, table.most_rows // len(rungs))))
    inputs = rows.iloc[np.tile(np.arange(len(rows)), len(rungs))].reset_index(drop=True)
    for name in group.columns:
        inputs[name] = (
            value_grid.rungs[name].iloc[np.repeat(rungs, len(rows))].reset_index(drop=True)
        )
    outputs = table.run(inputs, budget).reshape(len(rungs), len(rows), -1)
    decided = table.classifier.rule.decide(outputs) == watched
    records: list[Record] = []
    for rung, run, got in zip(rungs, outputs, decided, strict=True):
        values = [plain_value(value_grid.rungs[name].iloc[rung]) for name in group.columns]
        is_number = value_grid.heights is not None and isinstance(values[0], int | float)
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


def telling_words(rows: Rows, watched: int | None) -> list[Record]:
    """Words that go with a decision in the group, each tested by deleting it where it stands."""
    dataset, decisions = rows.dataset, rows.decisions
    assert isinstance(dataset, Texts)
    bags = [dict.fromkeys(map(bare, " ".join(texts).split())) for texts in rows.inputs]
    uses = Counter(word for bag in bags for word in bag)
    by_class = Counter((w, d) for bag, d in zip(bags, decisions.tolist(), strict=True) for w in bag)
    shares = np.bincount(decisions) / len(decisions)
    leaning = {
        (w, d): (n - uses[w] * shares[d] * 0.99) / uses[w] ** 0.5
        for (w, d), n in by_class.items()
        if watched in (None, d)
    }
    most = max(2, min(_TEXTS_A_WORD, dataset.most_rows // (2 * _WORDS)))
    records: list[Record] = []
    for word, decided in sorted(leaning, key=leaning.__getitem__, reverse=True)[:_WORDS]:
        alike = np.flatnonzero(decisions == decided).tolist()
        holding = [at for at in alike if word in bags[at]][:most]
        records.append(_deleting(word, rows, holding, decided))
    return sorted(records, key=lambda record: -record["effect"])


def named_word(rows: Rows, word: str, watched: int | None) -> Record:
    """What deleting a word does where it stands: to `watched`, or to the class that falls most."""
    search, most = whole_words(word).search, min(_TEXTS_A_NAMED_WORD, len(rows.sample))
    holding = [at for at, texts in enumerate(rows.inputs) if any(map(search, texts))]
    if not holding:
        raise MeaError(f"None of the {count(len(rows.sample), 'text')} tried has {word!r} in it.")
    return _deleting(word, rows, holding[:most], watched)


def _deleting(word: str, rows: Rows, holding: list[int], watched: int | None) -> Record:
    dataset, positions, delete = rows.dataset, rows.sample[holding], whole_words(word).sub
    cut = [tuple(delete("", text) for text in texts) for texts in dataset.inputs(positions)]
    falls = (dataset.outputs(positions, rows.budget) - dataset.run(cut, rows.budget)).mean(0)
    at = int(falls.argmax()) if watched is None else watched
    name = dataset.classifier.names[at]
    return {"word": word, "class": name, "rows": len(holding), "effect": float(falls[at])}


def _own(outputs: Floats, decided: np.ndarray) -> Floats:
    """Each row's output for the class that it was given."""
    return outputs[..., np.arange(len(decided)), decided]
