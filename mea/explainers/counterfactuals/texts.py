"""A few words, deleted or replaced, that flip a text's decision."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mea.explainers.counterfactuals.base import FLIP, Counterfactual, CounterfactualSearch
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.search.spans import SpanSearch
from mea.inputs.case import Parts, best_first
from mea.inputs.text.case import Text
from mea.inputs.text.edits import Rewrite, joined, rewritten
from mea.inputs.text.spans import Word, bare
from mea.models.decision import Floats
from mea.models.value_target import ValueTarget

_CANDIDATES, _SUBSTITUTES, _PLACES = 24, 3, 3
_FEW = 8  # words, each of which is worth a try at keeping
_MOST_READ = 2000  # texts, for words that go with the wanted class


class TextCounterfactuals(CounterfactualSearch):
    """Each one is run on the whole text as its edits word it, so an unread tail may come in."""

    case: Text

    def __init__(self, case: Text, constraints: Constraints | None = None) -> None:
        super().__init__(case, constraints)
        self._known: dict[tuple[str, ...], Floats] = {}

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        search = SpanSearch(self.case, FLIP)
        spans = [span for span, _ in search.rank_spans()]
        leaning = search.by_themselves()
        strongest = tuple(part for (part,) in leaning)[: self.case.claims.most]
        self.keep([*map(self.realise, (seeds[0], search.grow(spans, leaning), strongest))])
        self.keep(self._replacements([span[0] for span in spans if len(span) == 1][:_PLACES]))

    def realise(self, parts: Parts) -> Counterfactual:
        """Delete as few of the words as will do, taking them in order."""
        if self._flips(parts):
            low, high = 0, len(parts)
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if self._flips(parts[:middle]) else (middle, high)
            parts = parts[:high]
            if len(parts) <= _FEW:
                for part in parts[-2::-1]:
                    if self._flips(fewer := tuple(each for each in parts if each != part)):
                        parts = fewer
        pieces = self.case.pieces(parts)
        words = self.counterfactual(parts, dict.fromkeys(map(self.case.core, pieces), ""))
        if self.score(words) or not self._flips(parts):
            return words
        # The search's masks also hid the punctuation round the words. It counts, so it is named.
        spans = [span for piece in pieces for span in self._with_punctuation(piece)]
        return self.counterfactual(parts, dict.fromkeys(spans, ""))

    def repeats(self, one: Counterfactual, other: Counterfactual) -> bool:
        deletes = [all(edit.to is None for edit in each.edits) for each in (one, other)]
        return deletes[0] == deletes[1] and super().repeats(one, other)

    def counterfactual(self, parts: Parts, rewrite: Rewrite) -> Counterfactual:
        case = self.case
        texts = rewritten(case.texts, rewrite)
        if texts not in self._known:
            self._known[texts] = case.dataset.run([texts], case.budget)[0]
        return Counterfactual(
            parts,
            case.as_edits(rewrite),
            option=dict(zip(map(str, case.dataset.input_columns), texts, strict=True)),
            sizes=[len(parts) / case.claims.most],
            outputs=self._known[texts],
            allowed=case.claims.allows(parts),
        )

    def _with_punctuation(self, piece: Parts) -> list[Word]:
        whole, core = joined(self.case.spans, piece), self.case.core(piece)
        spans = whole._replace(end=core.start), core, whole._replace(start=core.end)
        return [span for span in spans if span.start < span.end]

    def _flips(self, parts: Parts) -> bool:
        case = self.case
        return bool(FLIP.flips(case, case.run(case.masks([parts]), case.baselines.search)[0])[0])

    def _replacements(self, places: list[int]) -> list[Counterfactual]:
        words = self._substitutes() if places else []
        return [
            self.counterfactual((part,), {self.case.core((part,)): word})
            for part in places
            for word in words
        ]

    def _substitutes(self) -> list[str]:
        """Words from the data that go with the wanted class, and that the model agrees about."""
        case, dataset = self.case, self.case.dataset
        if isinstance(case.target, ValueTarget):  # No text need reach a far goal.
            positions, outputs = dataset.survey(case.budget)
            leans = case.target.scaled(outputs)
            are_wanted = leans <= np.quantile(leans, 0.25)
        elif dataset.has_truth:
            positions = dataset.shuffled[:_MOST_READ]
            are_wanted = dataset.truth[positions] == case.target.of_classes().rival
        else:
            positions, outputs = dataset.survey(case.budget)
            are_wanted = case.target.is_reached(outputs)
        wanted: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for texts, is_wanted in zip(dataset.inputs(positions), are_wanted, strict=True):
            words = dict.fromkeys(map(bare, texts[-1].split()))
            (wanted if is_wanted else others).update(w for w in words if w.isalpha())
        words = dict.fromkeys(
            sorted(wanted, key=lambda w: -wanted[w] / (3 + others[w]))[:_CANDIDATES]
        )
        if not words:
            return []
        alone = dataset.for_model([(*case.read[:-1], word) for word in words])
        lead = case.target.progress(case.classifier.predict(alone, case.budget))
        return np.array([*words])[list(best_first(lead)[:_SUBSTITUTES])].tolist()
