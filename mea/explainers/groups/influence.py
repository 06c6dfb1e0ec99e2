"""What drives the model over many rows, measured by changing them and running it again."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import softmax

from mea.errors import MeaError
from mea.explainers.groups.columns import SIDES
from mea.explainers.groups.flips import Flips
from mea.explainers.groups.selection import Rows, whole_words
from mea.inputs.case import best_first
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.cohort import Cohort
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.inputs.text.spans import bare
from mea.models.decision import Floats, Rule, log_odds
from mea.results import Finding, Line, Part
from mea.words import count, unbroken

PAIRED_COLUMNS = 6
SLIGHT = 0.005  # an effect that is not worth the name
_WORDS, _TEXTS_A_WORD = 20, 8
_TEXTS_A_NAMED_WORD, _WITH_A_SLOW_MODEL = 1000, 50
_SCREENED = 600
_MANY_TEXTS = 50  # among so many, a word that stands in only one says little about the data
_CERTAIN = 1e-6
_TINY = 1e-15


class ColumnEffect(Line):
    rank: int
    column: str
    effect: float
    error: float
    lean: float
    changed: float | None
    """The share of decisions that change. A regressor makes none."""


class PairEffect(Line):
    column: str
    with_: str
    effect: float


class WordEffect(Line):
    word: str
    class_: str
    """For a regressor, `HIGH` or `LOW`."""
    rows: int
    """How many texts it was deleted from."""
    effect: float


def slight(finding: Finding) -> float:
    """`SLIGHT`, in the finding's unit."""
    return SLIGHT * (finding.quantity.spread if finding.quantity else 1)


def watched_by_row(rule: Rule, outputs: Floats, watched: int | None = None) -> np.ndarray:
    """Which output to follow in each row: `watched`, its own decision's, or a regressor's one."""
    if watched is None and rule.unit != "value":
        return rule.decide(outputs)
    return np.full(len(outputs), watched or 0)


def ends(dataset: Dataset) -> Sequence[str]:
    """What a word can push towards: a class or, for a regressor, a high or a low value."""
    return SIDES if dataset.is_regression else dataset.classifier.names


def importance(cohort: Cohort, watched: int | None) -> list[ColumnEffect]:
    """Each column, by how far a class moves when it takes other rows' values.

    The class is `watched` or, without one, each row's own. `lean` keeps the sign: it is positive
    where the rows' own values count towards that class.
    """
    before, after = cohort.with_real_values(cohort.singles)
    rule = cohort.classifier.rule
    falls = _own(before - after, watched_by_row(rule, before, watched))
    moved = np.abs(falls)
    changed = None if rule.unit == "value" else (rule.decide(after) != rule.decide(before)).mean(1)
    means, errors = moved.mean(1), moved.std(1) / np.sqrt(moved.shape[1])
    return [
        ColumnEffect(
            rank=(means > means[at]).sum() + 1,
            column=str(cohort.parts[at].feature),
            effect=means[at],
            error=errors[at],
            lean=falls[at].mean(),
            changed=None if changed is None else changed[at],
        )
        for at in best_first(means)
    ]


def interactions(cohort: Cohort, named: Sequence[int]) -> list[PairEffect]:
    """Pairs, by how far changing both departs from the sum of changing each.

    The sum is taken in probability and in log-odds, and the closer counts. Otherwise the curve of
    a plain logistic regression would pass for an interaction.
    """
    if cohort.classifier.rule.unit == "label":
        raise MeaError(
            "This model gives only its decisions. Without probabilities or scores, effects that "
            "merely add up cannot be told from an interaction."
        )
    base, alone = cohort.with_real_values(cohort.singles)
    decided = watched_by_row(cohort.classifier.rule, base)
    leading = best_first(np.abs(_own(alone - base, decided)).mean(1))[:PAIRED_COLUMNS]
    pairs = list(combinations(named if len(named) > 1 else leading, 2))
    if len(named) == 1:
        pairs = [(named[0], other) for other in leading if other != named[0]]
    if not pairs:
        raise MeaError("The model reads only one column, so there is nothing to interact.")
    both = cohort.with_real_values(cohort.masks(pairs))[1]
    lines = []
    for (a, b), found in zip(pairs, both, strict=True):
        sums = [alone[a] + alone[b] - base]
        if cohort.classifier.rule.unit == "probability":
            logs = np.log(np.clip([alone[a], alone[b], base], _TINY, 1))
            sums.append(softmax(logs[0] + logs[1] - logs[2], axis=-1))
        effect = min(float(np.abs(_own(found - each, decided)).mean()) for each in sums)
        one, other = (str(cohort.parts[at].feature) for at in (a, b))
        lines.append(PairEffect(column=one, with_=other, effect=effect))
    return sorted(lines, key=lambda line: -line.effect)


def telling_words(rows: Rows, classes: Sequence[int], sign: int, most: int) -> list[WordEffect]:
    """About `most` words for each class, by how far deleting them lowers it (`sign` -1: raises).

    A probability is measured in log-odds, where a word shows even if others say the same, and by
    the occurrence, so that a common word gains nothing from being common.
    """
    dataset = rows.dataset
    assert isinstance(dataset, Texts)
    holders = _holders(rows)
    each = max(_WORDS, 2 * most)
    tried = [(word, at) for at in classes for word in _candidates(rows, holders, at, sign, each)]
    words = list(dict.fromkeys(word for word, _ in tried))
    texts_each = max(2, min(_TEXTS_A_WORD, dataset.most_rows // max(len(words), 1)))
    pulls = _pulls(rows, {word: holders[word][:texts_each] for word in words})
    best: dict[str, WordEffect] = {}
    for word, at in tried:
        effect, name = sign * pulls[word][:, at].mean(), ends(dataset)[at]
        if word not in best or effect > best[word].effect:
            best[word] = WordEffect(word=word, class_=name, rows=len(pulls[word]), effect=effect)
    return sorted(best.values(), key=lambda line: -line.effect)


def _holders(rows: Rows) -> dict[str, list[int]]:
    """Each word, with the places in the sample of the texts that have it."""
    holders = defaultdict(list)
    for at, texts in enumerate(rows.inputs):
        for word in dict.fromkeys(map(bare, unbroken(" ".join(texts)).split())):
            holders[word].append(at)
    return holders


def _candidates(
    rows: Rows, holders: dict[str, list[int]], watched: int, sign: int, most: int
) -> list[str]:
    """The words that go most with the class, screened by what the model makes of each alone.

    A few go through unscreened, for a model that makes nothing of one word.
    """
    dataset, outputs = rows.dataset, _additive(rows, rows.outputs)[:, watched]
    ranks = sign * (pd.Series(outputs).rank().to_numpy() / (len(outputs) + 1) - 0.5)
    fewest = 2 if len(ranks) >= _MANY_TEXTS else 1
    # The mean rank of a word's texts, drawn towards the middle where they are few.
    leaning = {w: ranks[at].sum() / (len(at) + 5) for w, at in holders.items() if len(at) >= fewest}
    screened = max(most, min(_SCREENED, dataset.most_rows // 2))
    words = sorted(leaning, key=leaning.__getitem__, reverse=True)[:screened]
    if len(words) <= most:
        return words
    blank = [""] * (len(rows.inputs[0]) - 1)
    alone = _additive(rows, dataset.run([(*blank, word) for word in words], rows.budget))
    strongest = [words[at] for at in best_first(sign * alone[:, watched])]
    return list(dict.fromkeys([*words[: most // 4], *strongest]))[:most]


def _pulls(rows: Rows, holders: dict[str, list[int]]) -> dict[str, Floats]:
    """For each word, texts by classes: how far the class falls for each occurrence deleted."""
    cut, times, places = [], [], []
    for word, holding in holders.items():
        for at in holding:
            texts, counts = zip(
                *(whole_words(word).subn("", t) for t in rows.inputs[at]), strict=True
            )
            cut.append(texts)
            times.append(max(sum(counts), 1))
            places.append(at)
    if not cut:
        return {}
    after = rows.dataset.run(cut, rows.budget)
    falls = (_additive(rows, rows.outputs[places]) - _additive(rows, after)) / np.c_[times]
    ends = np.cumsum([len(holding) for holding in holders.values()])
    return dict(zip(holders, np.split(falls, ends[:-1]), strict=True))


def _additive(rows: Rows, outputs: Floats) -> Floats:
    is_probability = rows.dataset.classifier.rule.unit == "probability"
    if is_probability:
        return log_odds(outputs.clip(_CERTAIN, 1 - _CERTAIN))
    return _by_end(rows.dataset, outputs)


def _by_end(dataset: Dataset, outputs: Floats) -> Floats:
    """With one column for each of `ends`."""
    return outputs * [1, -1] if dataset.is_regression else outputs


def named_word(rows: Rows, word: str, watched: int | None) -> tuple[WordEffect, Flips | None]:
    """What deleting a word does where it stands: to `watched`, or to the class that falls most."""
    dataset, pattern = rows.dataset, whole_words(word)
    holding = [at for at, texts in enumerate(rows.inputs) if any(map(pattern.search, texts))]
    if not holding:
        none = f"None of the {count(len(rows.sample), 'text')} tried has"
        raise MeaError(f"{'That text has no' if rows.size == 1 else none} {word!r} in it.")
    most = _WITH_A_SLOW_MODEL if dataset.classifier.is_expensive else _TEXTS_A_NAMED_WORD
    return deleting(word, pattern, rows, holding[:most], watched)


def deleting(
    word: str, pattern: re.Pattern[str], rows: Rows, holding: list[int], watched: int | None
) -> tuple[WordEffect, Flips | None]:
    dataset, positions = rows.dataset, rows.sample[holding]
    cut = [tuple(pattern.sub("", text) for text in texts) for texts in dataset.inputs(positions)]
    before, after = dataset.outputs(positions, rows.budget), dataset.run(cut, rows.budget)
    falls = _by_end(dataset, (before - after).mean(0))
    at = int(falls.argmax()) if watched is None else watched
    effect = WordEffect(word=word, class_=ends(dataset)[at], rows=len(cut), effect=falls[at])
    return effect, None if dataset.is_regression else Flips.of(dataset, before, after)


def corrected(wrong: Rows, parts: Sequence[Part]) -> int | None:
    """How many of these mistakes come right under the paper's mask on the same columns or words.

    None for pictures, whose parts mean nothing to each other.
    """
    dataset = wrong.dataset
    if isinstance(dataset, Table):
        hidden = wrong.inputs.copy()
        names = [
            c for p in parts for c in dataset.groups[dataset.part_named(str(p.feature))].columns
        ]
        for decided in np.unique(wrong.decisions).tolist():
            is_custom = dataset.classifier.rule.is_custom
            against = dataset.against(decided, wrong.budget) if is_custom else None
            for name in names:
                typical = (against or dataset.background).typical[name].iloc[0]
                hidden.loc[wrong.decisions == decided, name] = typical
    elif isinstance(dataset, Texts):
        words = {bare(word) for part in parts for word in str(part.text).split()}
        hidden = [tuple(_without(words, text) for text in texts) for texts in wrong.inputs]
    else:
        return None
    after = dataset.classifier.rule.decide(dataset.run(hidden, wrong.budget))
    return int((after == wrong.truth).sum())


def _without(words: set[str], text: str) -> str:
    return " ".join(word for word in text.split() if bare(word) not in words)


def _own(outputs: Floats, decided: np.ndarray) -> Floats:
    """Each row's output for the class that it was given."""
    return outputs[..., np.arange(len(decided)), decided]
