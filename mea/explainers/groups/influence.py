"""What drives the model over many rows, measured by changing them and running it again."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import softmax

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows, whole_words
from mea.inputs.case import best_first
from mea.inputs.tabular.cohort import Cohort
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.inputs.text.spans import bare
from mea.models.decision import Floats
from mea.results import Line, Part
from mea.words import count

PAIRED_COLUMNS = 6
_WORDS, _TEXTS_A_WORD, _TEXTS_A_NAMED_WORD = 16, 6, 50
_TINY = 1e-15


class ColumnEffect(Line):
    rank: int
    column: str
    effect: float
    error: float
    lean: float
    changed: float
    """The share of decisions that change."""


class PairEffect(Line):
    column: str
    with_: str
    effect: float


class WordEffect(Line):
    word: str
    class_: str
    rows: int
    """How many texts it was deleted from."""
    effect: float


def importance(cohort: Cohort, watched: int | None) -> list[ColumnEffect]:
    """Each column, by how far a class moves when it takes other rows' values.

    The class is `watched` or, without one, each row's own. `lean` keeps the sign: it is positive
    where the rows' own values count towards that class.
    """
    before, after = cohort.with_real_values(cohort.singles)
    decided = cohort.classifier.rule.decide(before)
    falls = _own(before - after, decided if watched is None else np.full_like(decided, watched))
    moved = np.abs(falls)
    changed = (cohort.classifier.rule.decide(after) != decided).mean(1)
    means, errors = moved.mean(1), moved.std(1) / np.sqrt(moved.shape[1])
    return [
        ColumnEffect(
            rank=(means > means[at]).sum() + 1,
            column=str(cohort.parts[at].feature),
            effect=means[at],
            error=errors[at],
            lean=falls[at].mean(),
            changed=changed[at],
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
    decided = cohort.classifier.rule.decide(base)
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


def telling_words(rows: Rows, watched: int | None) -> list[WordEffect]:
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
    lines = []
    for word, decided in sorted(leaning, key=leaning.__getitem__, reverse=True)[:_WORDS]:
        alike = np.flatnonzero(decisions == decided).tolist()
        holding = [at for at in alike if word in bags[at]][:most]
        lines.append(_deleting(word, rows, holding, decided))
    return sorted(lines, key=lambda line: -line.effect)


def named_word(rows: Rows, word: str, watched: int | None) -> WordEffect:
    """What deleting a word does where it stands: to `watched`, or to the class that falls most."""
    search, most = whole_words(word).search, min(_TEXTS_A_NAMED_WORD, len(rows.sample))
    holding = [at for at, texts in enumerate(rows.inputs) if any(map(search, texts))]
    if not holding:
        raise MeaError(f"None of the {count(len(rows.sample), 'text')} tried has {word!r} in it.")
    return _deleting(word, rows, holding[:most], watched)


def _deleting(word: str, rows: Rows, holding: list[int], watched: int | None) -> WordEffect:
    dataset, positions, delete = rows.dataset, rows.sample[holding], whole_words(word).sub
    cut = [tuple(delete("", text) for text in texts) for texts in dataset.inputs(positions)]
    falls = (dataset.outputs(positions, rows.budget) - dataset.run(cut, rows.budget)).mean(0)
    at = int(falls.argmax()) if watched is None else watched
    name = dataset.classifier.names[at]
    return WordEffect(word=word, class_=name, rows=len(holding), effect=falls[at])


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
