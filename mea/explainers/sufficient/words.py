"""A few words of a text that keep its decision, whatever stands round them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mea.explainers.sufficient.evidence import TARGET, Evidence
from mea.inputs.case import Parts, best_first
from mea.inputs.dataset import Positions
from mea.inputs.text.case import Text
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats

MOST_WORDS = 6
_LENDERS = 200  # real texts whose words fill the gaps
_CANDIDATES = 4  # by each of two measures
_SEARCH_SHARE = 0.7  # of the budget; the rest is for the test


class Surroundings:
    """Made-up texts, in which each word that is not kept is deleted or is a real text's word."""

    def __init__(self, text: Text, lenders: Positions, seed: int) -> None:
        self.text, self.seed = text, seed
        rows = text.dataset.inputs(lenders[:_LENDERS])
        self.words = [word for row in rows for word in " ".join(row).split()] or [""]

    def outputs(self, kept: Sequence[Parts], draws: int) -> Floats:
        """Sets of words by draws by classes. Every set meets the same draws."""
        text, random, texts = self.text, np.random.default_rng(self.seed), []
        picks = random.integers(2 * len(self.words), size=(draws, len(text.words))).tolist()
        fills = [[self.words[n] if n < len(self.words) else "" for n in each] for each in picks]
        for parts in kept:
            for fill in fills:
                fields: list[list[str]] = [[] for _ in text.read]
                for at, span in enumerate(text.spans):
                    fields[span.field].append(text.words[at] if at in parts else fill[at])
                texts.append(tuple(" ".join(filter(None, words)) for words in fields))
        return text.dataset.run(texts, text.budget).reshape(len(kept), draws, -1)

    def evidence(self, parts: Parts, draws: int) -> Evidence:
        changed = self.text.target.is_changed(self.outputs([parts], draws)[0])
        return Evidence(int((~changed).sum()), draws)


def draws_for_test(text: Text) -> int:
    return int(np.clip(text.affordable // 8, 1, 60 if text.classifier.is_expensive else 200))


def enough_words(text: Text, lenders: Positions, most: int = MOST_WORDS) -> Parts:
    """Adds the word that does most, until the decision holds with some room to spare."""
    surroundings, draws = Surroundings(text, lenders, seed=0), draws_for_test(text)
    kept: Parts = ()
    with suppress(BudgetSpent), text.budget.up_to(_SEARCH_SHARE):
        candidates = _candidates(text, max(_CANDIDATES, most))
        while len(kept) < most and (left := [each for each in candidates if each not in kept]):
            tries = [(*kept, each) for each in left]
            outputs = surroundings.outputs(tries, max(1, draws // 10))
            best = int(text.target.bounded(outputs).mean(1).argmax())
            kept = tries[best]
            is_likely = text.target.is_changed(outputs[best]).mean() <= 1 - TARGET
            if is_likely and surroundings.evidence(kept, draws).kept >= (1 + TARGET) / 2 * draws:
                break
    return kept


def _candidates(text: Text, count: int) -> list[int]:
    """The words that say most alone, and those that are missed most, such as a "not"."""
    places, outputs = text.alone()
    ranked = [places[at][0] for at in best_first(text.target.additive(outputs))]
    missed: list[int] = []
    if len(text.units) == len(text.parts):
        without = text.run(text.singles, text.baselines.search)[0][:, 0]
        missed = list(best_first(text.target.pull(without)))[:_CANDIDATES]
    by_word = {text.keys[at]: int(at) for at in (*ranked[:count], *missed)}
    return [at for word, at in by_word.items() if word]
