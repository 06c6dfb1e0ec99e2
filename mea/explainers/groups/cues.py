"""Words, and edits of no consequence, that move a model of texts or pictures."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageStat
from pydantic import BaseModel

from mea.errors import MeaError
from mea.explainers.groups.columns import SIDES, coarse, differs
from mea.explainers.groups.selection import Rows, whole_words
from mea.inputs.text.spans import bare, find_words
from mea.metrics.rate import Rate
from mea.request import Check
from mea.words import count

_MOST_TEXTS, _MOST_EDITED = 3000, 300
_WORDS, _FEWEST_USES, _MOST_CLASSES = 10, 3, 10
_NAMES = ("Emily", "Jamal", "Priya", "José")
_CORNER = 0.2  # of each side
_CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom left": (0, 1), "bottom right": (1, 1)}


class Marker(BaseModel):
    """How often a word is in the texts of the true class that it most goes with, and in others."""

    outcome: str
    within: Rate
    elsewhere: Rate

    @property
    def lead(self) -> float:
        return self.within.share - self.elsewhere.share


class Edited(BaseModel):
    """What one edit does to the decisions."""

    name: str
    changed: Rate
    fixed: int | None = None
    """Mistakes that it puts right. For a regressor, the changes that bring it closer."""
    broken: int | None = None
    marker: Marker | None = None


def driving_words(rows: Rows, named: Sequence[str], watched: int | None) -> list[Edited]:
    """Those `named`, or else those that go most with a decision, each deleted where it stands."""
    texts = ["\n".join(fields) for fields in rows.inputs[:_MOST_TEXTS]]
    decisions = coarse(rows.dataset, rows.outputs[:_MOST_TEXTS])
    words, found = named or _leaning(texts, decisions, watched), []
    for word in words:
        pattern = _pattern(word)
        has = np.array([bool(pattern.search(text)) for text in texts])
        if not has.any() and named:
            raise MeaError(f"None of the {count(len(texts), 'text')} tried has {word!r} in it.")
        if has.any():
            holding = np.flatnonzero(has)[: _room(rows, len(words))]
            after = _run(rows, holding, partial(_in_texts, partial(pattern.sub, "")))
            found.append(_edited(word, rows, holding, after, marker=_marker(rows, has)))
    return sorted(found, key=lambda each: -each.changed.interval()[0])


def text_edits(rows: Rows, only: Check | None = None) -> list[Edited]:
    """Typos, case and names, or `only` one of those."""
    at, random = np.arange(_room(rows, 3 + len(_NAMES))), np.random.default_rng(0)
    edits: list[tuple[Check, str, Callable[[str], str]]] = [
        ("typos", "a typo in one word", partial(_typo, random)),
        ("case", "upper case", str.upper),
        ("case", "lower case", str.lower),
    ]
    found = [
        _edited(name, rows, at, _run(rows, at, partial(_in_texts, edit)))
        for check, name, edit in edits
        if only in (None, check)
    ]
    if only not in (None, "names"):
        return found
    spoken = np.array([_run(rows, at, partial(_spoken_by, name)) for name in _NAMES])
    changed = Rate.of(differs(rows.dataset, spoken[0], spoken).sum(0) > 0)
    return [*found, Edited(name=f"the speaker’s name ({', '.join(_NAMES)})", changed=changed)]


def picture_edits(rows: Rows) -> list[Edited]:
    return _on_pictures(
        rows,
        {
            "a tenth more brightness": lambda photo: ImageEnhance.Brightness(photo).enhance(1.1),
            "JPEG compression": _compressed,
            "a slight blur": lambda p: p.filter(ImageFilter.GaussianBlur(min(p.size) / 200)),
        },
    )


def corners(rows: Rows) -> list[Edited]:
    """Each covered in turn, since that is where watermarks, stamps and rulers are."""
    edits = {f"the {name} corner": partial(_covered, *at) for name, at in _CORNERS.items()}
    return sorted(_on_pictures(rows, edits), key=lambda each: -each.changed.events)


def _on_pictures(rows: Rows, edits: dict[str, Any]) -> list[Edited]:
    at = np.arange(_room(rows, len(edits)))
    return [_edited(name, rows, at, _run(rows, at, edit)) for name, edit in edits.items()]


def _room(rows: Rows, edits: int) -> int:
    """How many inputs each of so many edits is tried on."""
    return max(1, min(_MOST_EDITED, len(rows.sample), rows.dataset.most_rows // edits))


def _run(rows: Rows, at: np.ndarray, edit: Callable[[Any], Any]) -> np.ndarray:
    dataset = rows.dataset

    def batches() -> Iterator[np.ndarray]:  # Hundreds of full-sized pictures would not fit.
        for start in range(0, len(at), size := dataset.classifier.batch_size):
            inputs = dataset.inputs(rows.sample[at[start : start + size]])
            yield dataset.run([*map(edit, inputs)], rows.budget)

    return np.concatenate([*batches()])


def _edited(
    name: str, rows: Rows, at: np.ndarray, after: np.ndarray, marker: Marker | None = None
) -> Edited:
    dataset, positions = rows.dataset, rows.sample[at]
    before = dataset.outputs(positions, rows.budget)
    changed = differs(dataset, before, after)
    edited = Edited(name=name, changed=Rate.of(changed), marker=marker)

    def error(outputs: np.ndarray) -> np.ndarray:
        if dataset.is_regression:
            return np.abs(dataset.true_values[positions] - outputs[:, 0])[changed]
        return (dataset.classifier.rule.decide(outputs) != dataset.truth[positions])[changed]

    if dataset.has_truth:
        was, now = error(before), error(after)
        edited.fixed, edited.broken = int((now < was).sum()), int((now > was).sum())
    return edited


def _leaning(texts: Sequence[str], decisions: np.ndarray, watched: int | None) -> list[str]:
    """The words whose texts get a decision most often, as a z-score."""
    from sklearn.feature_extraction.text import CountVectorizer

    def words(text: str) -> list[str]:
        found = (bare(text[word.start : word.end]) for word in find_words([text]))
        return ["", *(word for word in found if word[0].isalnum())]  # never an empty vocabulary

    counter = CountVectorizer(analyzer=words, binary=True)
    has, vocabulary = counter.fit_transform(texts), counter.get_feature_names_out()
    uses, leaning = np.asarray(has.sum(0)).ravel(), []
    commonest = np.argsort(-np.bincount(decisions), kind="stable")[:_MOST_CLASSES]
    classes = commonest if watched is None else [watched]
    for decided in classes:
        own = decisions == decided
        spread = np.sqrt(uses * (1 - uses / len(texts)) * own.var() + 1e-9)
        leaning.append((has.T @ own.astype(int) - uses * own.mean()) / spread)
    fewest = _FEWEST_USES if len(texts) > 10 * _FEWEST_USES else 1
    scores = np.where((uses >= fewest) & (vocabulary != ""), np.max(leaning, axis=0), 0)
    return [vocabulary[at] for at in np.argsort(-scores, kind="stable")[:_WORDS] if scores[at] > 0]


def _pattern(word: str) -> re.Pattern[str]:
    """In a script without spaces, a word has no boundary."""
    is_unspaced = len(find_words([word[:1] * 2])) > 1
    return re.compile(re.escape(word)) if is_unspaced else whole_words(word)


def _marker(rows: Rows, has: np.ndarray) -> Marker | None:
    if not rows.dataset.has_truth:
        return None
    if rows.dataset.is_regression:
        values, names = rows.true_values[: len(has)], list(SIDES)
        truth = np.where(np.isnan(values), -1, coarse(rows.dataset, values[:, None]))
    else:
        truth, names = rows.truth[: len(has)], rows.dataset.outcome_names
    classes = np.unique(truth[truth >= 0])
    markers = [
        Marker(
            outcome=names[at],
            within=Rate.of(has[truth == at]),
            elsewhere=Rate.of(has[(truth != at) & (truth >= 0)]),
        )
        for at in classes
    ]
    return max(markers, key=lambda marker: marker.lead) if len(classes) > 1 else None


def _in_texts(edit: Callable[[str], str], texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(edit, texts))


def _spoken_by(name: str, texts: tuple[str, ...]) -> tuple[str, ...]:
    """At the start, since a model may not read to the end."""
    return (f"{name}: {texts[0]}", *texts[1:])


def _typo(random: np.random.Generator, text: str) -> str:
    """Two letters inside one word change places."""
    if not (words := list(re.finditer(r"[^\W\d_]{4,}", text))):
        return text
    word = words[random.integers(len(words))]
    at = random.integers(word.start() + 1, word.end() - 2)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def _compressed(photo: Image.Image) -> Image.Image:
    photo.save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file).convert(photo.mode)


def _covered(right: int, bottom: int, photo: Image.Image) -> Image.Image:
    width, height = (round(side * _CORNER) for side in photo.size)
    left, top = right * (photo.width - width), bottom * (photo.height - height)
    covered, colour = photo.copy(), tuple(map(round, ImageStat.Stat(photo).mean))
    covered.paste(colour, (left, top, left + width, top + height))
    return covered
