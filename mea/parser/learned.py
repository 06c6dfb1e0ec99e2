"""The parser that needs no language model: our encoder, its linker, and exact reading."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from mea.errors import MeaError
from mea.parser.asking import UNSURE, Contradictory, Reading, Unclear, Unmatched
from mea.parser.composing import Incomplete, compose
from mea.parser.context import context_of
from mea.parser.decoding import Decoder, Weighted
from mea.parser.gist import gist, is_alike
from mea.parser.labels import Parse
from mea.parser.message import message
from mea.parser.omissions import ways_round
from mea.parser.state import State
from mea.parser.vocabulary import Vocabulary
from mea.parser.weights import Weights
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer

_MOST_CHOICES = 3
_WORTH_OFFERING = 0.03
_PLAINLY_ASKED = 0.5
_REFUSED = 0.2  # People mostly ask what can be answered, so a reading that cannot counts for less.
_STRAY = 0.25  # A reading that lost, and makes no sense, mostly comes of a stray or a lost span.


@dataclass
class Meaning:
    """A request, or a question back, with the summed probability of the parses that lead to it."""

    probability: float
    parse: Parse
    result: Request | Unclear


def _unsure(choices: list[Request]) -> str:
    return UNSURE if len(choices) == 1 else UNSURE.replace("this?", "one of these?")


class LearnedParser:
    """`validate` raises `MeaError` for a request that cannot be answered."""

    def __init__(
        self, weights: Weights, vocabulary: Vocabulary, validate: Callable[[Request], object]
    ) -> None:
        self.vocabulary, self.threshold, self._validate = vocabulary, weights.threshold, validate
        self.decoder = Decoder(weights.tagger, weights.linker, vocabulary)

    def read(self, question: str, state: State, progress: Progress) -> Reading:
        meanings = self.meanings(question, state)
        best = meanings[0]
        if rivals := self._after_a_guess(question, state, best):
            return Reading(Request(unclear=_unsure(rivals)), rivals)
        if isinstance(best.result, Request) and best.probability >= self.threshold:
            if ways := self._valid(ways_round(question, best.parse, best.result, self.vocabulary)):
                return Reading(Request(unclear=_unsure(ways)), ways)
            return Reading(best.result)
        likely = [each.result for each in meanings if each.probability >= _WORTH_OFFERING]
        others = [each for each in likely if isinstance(each, Request)]
        # In doubt about a message to a model of texts, it may be a text itself.
        is_text = self.vocabulary.input == "text" and not best.parse.having("row", "text", "word")
        is_text &= best.probability < _PLAINLY_ASKED or not isinstance(best.result, Request)
        as_text = [Request(operations=["predict"], texts=[question])] if is_text else []
        if isinstance(best.result, Request):
            choices = self._valid([best.result, *others[:2], *as_text, *others])
            if not choices:
                return Reading(best.result)  # The validation will say what is wrong with it.
            return Reading(Request(unclear=_unsure(choices)), choices)
        partial, instead = self._ways_on(best.result, best.parse, state)
        unclear = partial.model_copy(update={"unclear": str(best.result)})
        return Reading(unclear, self._valid([*instead, *others[:2], *as_text]))

    def meanings(self, question: str, state: State) -> list[Meaning]:
        """The likeliest first. A doubt that makes no difference to the request is no doubt."""
        told = message(question, self.vocabulary, context_of(state, self.vocabulary))
        return self._merged(self.decoder.parses(told), state)

    def _after_a_guess(self, question: str, state: State, best: Meaning) -> list[Request]:
        """A follow-up to a message that was asked back may lean on that one, or on an earlier."""
        is_again = best.parse.operations[0] == "again"
        is_reply = is_again and (state.pending or best.parse.having("nth", "option"))
        if not state.guess or is_reply or best.parse.operations[0] == "yes":
            return []
        with suppress(Unclear):
            is_own = best.parse.options.get("about") not in ("focus", "group")
            if is_own and compose(best.parse, self.vocabulary, State()) == best.result:
                return []  # It leans on nothing.
        other = None
        if state.guess.operations:
            guess = state.guess.model_copy(update={"unclear": None})
            other = self.meanings(question, state.after(Answer(text="", request=guess)))[0].result
        if other == best.result:
            return []
        return self._valid(each for each in (other, best.result) if isinstance(each, Request))

    def _merged(self, parses: Weighted[Parse], state: State) -> list[Meaning]:
        meanings: dict[str, Meaning] = {}
        for probability, parse in parses:
            result: Request | Unclear
            try:
                result = compose(parse, self.vocabulary, state)
                key = gist(result, self.vocabulary)
            except Unclear as unclear:
                result, key = unclear, re.sub("“.*”", "", str(unclear))
            is_refused = isinstance(result, Request) and not self._valid([result])
            if is_refused or isinstance(result, Contradictory):
                probability *= _REFUSED
            meanings.setdefault(key, Meaning(0, parse, result)).probability += probability
        ranked = sorted(meanings.values(), key=lambda each: -each.probability)
        for each in ranked[1:]:
            if isinstance(each.result, Unmatched | Contradictory | Incomplete):
                each.probability *= _STRAY
        ranked.sort(key=lambda each: -each.probability)
        best, others = ranked[0], ranked[1:]
        alike = [each for each in others if self._are_alike(best, each)]
        best.probability += sum(each.probability for each in alike)
        ranked = [best, *(each for each in others if each not in alike)]
        total = sum(each.probability for each in ranked)
        return [replace(each, probability=each.probability / total) for each in ranked]

    def _are_alike(self, one: Meaning, other: Meaning) -> bool:
        if isinstance(one.result, Request) and isinstance(other.result, Request):
            return is_alike(one.result, other.result, self.vocabulary)
        return False

    def _ways_on(
        self, unclear: Unclear, parse: Parse, state: State
    ) -> tuple[Request, list[Request]]:
        """As much of the request as is clear, for a reply to complete, and those to offer."""
        if isinstance(unclear, Incomplete):
            return unclear.partial, unclear.requests
        if unclear.span is None:
            return Request(), []
        found: list[Request | None] = []
        for new in [None, *unclear.instead.values()]:
            spans = (new if span == unclear.span else span for span in parse.spans)
            found.append(None)
            with suppress(Unclear):
                edited = replace(parse, spans=tuple(filter(None, spans)))
                found[-1] = compose(edited, self.vocabulary, state)
        return found[0] or Request(), [each for each in found[1:] if each]

    def _valid(self, requests: Iterable[Request]) -> list[Request]:
        valid: list[Request] = []
        for request in requests:
            with suppress(MeaError):
                self._validate(request)
                if request not in valid:
                    valid.append(request)
        return valid[:_MOST_CHOICES]
