"""A few words, deleted or replaced, that flip a text's decision."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from mea.explainers.counterfactuals.base import FLIP, Counterfactual, CounterfactualSearch
from mea.explainers.search.spans import SpanSearch
from mea.inputs.case import Parts, best_first
from mea.inputs.text.case import Text
from mea.inputs.text.spans import bare
from mea.models.decision import Floats
from mea.results import Edit

_CANDIDATES, _SUBSTITUTES, _PLACES = 24, 3, 3
_MOST_READ = 2000  # texts, for words that go with the wanted class


class TextCounterfactuals(CounterfactualSearch):
    case: Text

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
            for part in parts[-2::-1] if len(parts) <= 8 else ():
                if self._flips(fewer := tuple(each for each in parts if each != part)):
                    parts = fewer
        return self.counterfactual(dict.fromkeys(parts, ""))

    def repeats(self, one: Counterfactual, other: Counterfactual) -> bool:
        deletes = [all(edit.to is None for edit in each.edits) for each in (one, other)]
        return deletes[0] == deletes[1] and super().repeats(one, other)

    def counterfactual(self, edits: Mapping[int, str]) -> Counterfactual:
        """Run on the whole text, as a person would, so an unread tail may slide into view."""
        case, parts = self.case, tuple(edits)
        texts = case.edited(edits, whole=True)
        outputs = case.classifier.predict(case.dataset.for_model([texts]), case.budget)[0]
        pieces = [(part,) for part in parts] if any(edits.values()) else case.pieces(parts)
        shown = [Edit(part=case.describe(piece), to=edits[piece[0]] or None) for piece in pieces]
        option = dict(zip(map(str, case.dataset.input_columns), texts, strict=True))
        return Counterfactual(
            parts,
            shown,
            option,
            [len(parts) / case.claims.most],
            outputs,
            case.claims.allows(parts),
        )

    def _flips(self, parts: Parts) -> bool:
        case = self.case
        return bool(FLIP.flips(case, case.run(case.masks([parts]), case.baselines.search)[0])[0])

    def _replacements(self, places: list[int]) -> list[Counterfactual]:
        words, fitted = self._substitutes() if places else [], self.case.in_place_of
        return [
            self.counterfactual({part: fitted((part,), word)}) for part in places for word in words
        ]

    def _substitutes(self) -> list[str]:
        """Words from the data that go with the wanted class, and that the model agrees about."""
        case, dataset = self.case, self.case.dataset
        if dataset.has_truth:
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
