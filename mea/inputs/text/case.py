"""One text, or one pair, as a `Case` whose parts are its words."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mea.errors import MeaError, unknown
from mea.inputs.case import (
    Baseline,
    Baselines,
    Case,
    Masks,
    Parts,
    Preview,
    Source,
    nearest_other,
    refuse_columns,
)
from mea.inputs.text.edits import (
    Rewording,
    Rewrite,
    core,
    is_mark,
    joined,
    places,
    rewritten,
    spans_of,
)
from mea.inputs.text.spans import Word, bare, find_words, passages
from mea.inputs.text.window import fix_window
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.request import Request
from mea.results import Edit, Part, Passage
from mea.words import count, shorten

if TYPE_CHECKING:
    from mea.inputs.gradients import Gradients

_MOST_ALONE = 400
_COMPARED = 200  # texts against which a word is called rare


class TextSource(Source, Protocol):
    """What a text needs of its dataset."""

    tokenize: Callable[[list[tuple[str, ...]]], Any] | None
    mask_token: str | None

    @property
    def usual_length(self) -> float: ...
    def pasted(self, texts: Sequence[str], budget: Budget, position: int | None) -> "Text": ...


class Text(Case):
    """Draw 0 deletes a word, and draw 1 puts the tokenizer's mask token in its place."""

    input_kind = "text"
    noun = "word"
    dataset: TextSource
    keeps_punctuation = False
    """Whether a mask hides a word alone. The paper's also hides the punctuation round it."""

    def __init__(
        self, dataset: TextSource, texts: tuple[str, ...], budget: Budget, position: int | None
    ) -> None:
        super().__init__(dataset, budget, position)
        self.texts, self.tokenize = texts, dataset.tokenize
        self.read = fix_window(texts, cache(self._seen))
        self.spans = find_words(self.read)
        self.words = [self.read[field][start:end] for field, start, end in self.spans]
        self.parts = [Part(label=word) for word in self.words]
        self._mask_token = dataset.mask_token
        self._length = sum(map(len, self.read)) / dataset.usual_length
        both = (Baseline("paper", range(1)), Baseline("second", range(1, 2)))[
            : 2 if self._mask_token else 1
        ]
        self.baselines = Baselines(search=both[:1], finalists=both, check=both)
        self.changes = np.ones((len(both), len(self.spans)), dtype=bool)
        if unread := len(find_words(texts)) - len(self.spans):
            self.notes.append(
                f"The model reads only the first {count(len(self.spans), 'word')} here, and never "
                f"sees the other {unread:,}."
            )

    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        stand_ins = ["", self._mask_token or ""]
        hidden = (tuple(np.flatnonzero(mask).tolist()) for mask in masks)
        pairs = zip(hidden, draws, strict=True)
        return self.dataset.for_model([self.masked(each, stand_ins[d]) for each, d in pairs])

    def masked(self, parts: Parts, stand_in: str = "") -> tuple[str, ...]:
        """What the model reads, with these words deleted or each replaced by `stand_in`."""
        if self.keeps_punctuation:
            pieces = [(part,) for part in parts] if stand_in else self.pieces(parts)
            return rewritten(self.read, dict.fromkeys(map(self.core, pieces), stand_in))
        kept: list[list[str]] = [[] for _ in self.read]
        at = [0] * len(self.read)
        for part in sorted(parts):
            field, start, end = self.spans[part]
            kept[field] += [self.read[field][at[field] : start], stand_in]
            is_spare = not stand_in and self.read[field][end : end + 1] == " "
            at[field] = end + 1 if is_spare else end
        return tuple("".join(k) + t[a:] for k, t, a in zip(kept, self.read, at, strict=True))

    def core(self, piece: Parts) -> Word:
        """The characters that a person means by these neighbouring words."""
        return core(self.texts, joined(self.spans, piece))

    def as_edits(self, rewrite: Rewrite) -> list[Edit]:
        return [Edit(part=self._part(span), to=new or None) for span, new in rewrite.items()]

    def locate(self, phrases: Sequence[str]) -> list[Parts]:
        """Every place where one of these words or phrases stands."""
        self._require(phrases)
        return [piece for phrase in phrases for piece in places(self.read, phrase)]

    def _require(self, phrases: Sequence[str]) -> None:
        for phrase in phrases:
            if not spans_of(self.texts, phrase):
                raise unknown("word in this text like", phrase, dict.fromkeys(self.keys))
            if not spans_of(self.read, phrase):
                raise MeaError(f"{phrase!r} is in the part of the text that the model never reads.")

    def pieces(self, parts: Parts) -> list[Parts]:
        """Words that stand together are one span. The span of the first part comes first."""
        numbered = enumerate(sorted(parts))
        runs = groupby(numbered, lambda each: (each[1] - each[0], self.spans[each[1]].field))
        order = {part: rank for rank, part in enumerate(parts)}
        spans = [tuple(part for _, part in run) for _, run in runs]
        return sorted(spans, key=lambda span: min(order[part] for part in span))

    def describe(self, piece: Parts) -> Part:
        return self._part(joined(self.spans, piece))

    def _part(self, span: Word) -> Part:
        field, start, end = span
        text = self.texts[field][start:end]
        feature = str(self.dataset.input_columns[field]) if len(self.texts) > 1 else None
        label = shorten(" ".join(text.split()), 80)
        return Part(label=label, feature=feature, text=text, start=start, end=end)

    def named(self, request: Request) -> Parts:
        return tuple(dict.fromkeys(part for place in self.locate(request.words) for part in place))

    def hiding(self, request: Request) -> "Text | None":
        if any(map(is_mark, request.words)):  # A mask takes a whole word.
            return None
        text = self.dataset.pasted(self.texts, self.budget, self.position)
        text.keeps_punctuation = True
        text.notes, text.edits, text.original = self.notes, self.edits, self.original
        return text

    def altered(self, request: Request, parts: Callable[[], Parts]) -> "Text":
        refuse_columns(request)
        self._require(request.words)
        edit = Rewording.of(request)
        # A person who changes a word changes it in the unread tail too.
        rewrite = edit.rewrite(self.texts) or {self.core(parts()): edit.to}
        new = self.dataset.pasted(rewritten(self.texts, rewrite), self.budget, self.position)
        new.edits = [edit.edit(self._part(span)) for span in rewrite]
        return new

    @property
    def most_alone(self) -> tuple[int, int]:
        pieces, bundles = super().most_alone
        return pieces, 2 * bundles

    def _shown(self, weights: Floats | None) -> dict[str, Any]:
        named = zip(self.dataset.input_columns, self.texts, self.read, strict=True)
        return {"texts": [Passage(name=str(n), text=text, read=len(r)) for n, text, r in named]}

    @cached_property
    def keys(self) -> Sequence[Hashable]:
        return [bare(word) for word in self.words]

    @property
    def preview(self) -> Preview:
        return Preview(f"a text of {super().preview.summary}", text=" / ".join(self.read))

    @property
    def _seconds_each(self) -> float:
        return self.classifier.seconds_each * min(self._length, 8)

    @cached_property
    def effort(self) -> int:
        """Every word once and a little more, but fewer calls as each of them grows longer."""
        words = len(self.parts)
        in_all = 7_000 if self.classifier.is_expensive else 200_000
        return min(words + 72, 320, max(48, in_all // words), self.affordable // 2)

    @cached_property
    def units(self) -> Masks:
        if len(self.parts) <= 0.8 * self.effort:
            return self.singles
        return self.masks(map(tuple, passages(self.words, max(2, self.effort // 3))))

    def alone(self) -> tuple[list[Parts], Floats]:
        """Each different word's places, and the outputs for that word as a text of its own.

        A word this short costs the model next to nothing.
        """
        places: dict[Hashable, Parts] = {}
        for part, key in enumerate(self.keys):
            places[key] = (*places.get(key, ()), part)
        words = list(places)[
            : min(_MOST_ALONE, self.budget.affords(self.classifier.seconds_each / 8) // 4 + 1)
        ]
        texts = [(*[""] * (len(self.read) - 1), word) for word in words]
        return [places[word] for word in words], self.dataset.run(texts, self.budget)

    def standing_out(self) -> Floats:
        others = self.dataset.inputs(self.dataset.shuffled[:_COMPARED])
        uses = Counter(w for row in others for w in {*map(bare, " ".join(row).split())})
        return np.array([1 / (1 + uses[bare(word)]) for word in self.words])

    def neighbour(self) -> dict[int, str]:
        if (nearest := nearest_other(self)) is None:
            return {}
        shared = {*map(bare, " ".join(self.dataset.inputs(np.array([nearest]))[0]).split())}
        return {at: "absent" for at, word in enumerate(self.words) if bare(word) not in shared}

    @cached_property
    def gradients(self) -> "Gradients | None":
        if not self.tokenize:
            return None
        from mea.inputs.text.gradients import embedding_gradients

        return embedding_gradients(self, tuple(self.read), self.tokens)

    def tokens(self, texts: tuple[str, ...]) -> np.ndarray:
        assert self.tokenize is not None
        encoded = self.tokenize([texts])
        if isinstance(encoded, Mapping):
            encoded = encoded.get("input_ids", next(iter(encoded.values())))
        return np.asarray(encoded[0])

    def _seen(self, texts: tuple[str, ...]) -> np.ndarray:
        if self.tokenize:
            return self.tokens(texts)
        return self.classifier.predict(self.dataset.for_model([texts]), self.budget)
