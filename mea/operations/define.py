"""What a term means: one of the glossary, or a column or class of the data."""

import difflib
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mea.errors import MeaError
from mea.explainers.groups.columns import column_names, computed
from mea.explainers.groups.performance import main_metrics
from mea.inputs.dataset import Dataset
from mea.operations.definition import Example, Method, Operation
from mea.operations.describe import described
from mea.operations.job import Job
from mea.request import Request
from mea.results import Line, Result
from mea.words import escape, listing, sentences, shorten

Words = tuple[str, ...]

_LONGEST = 200  # characters in a term
_NEAR, _SHORTEST_MISSPELT = 0.85, 5  # "shape" is not "SHAP", nor "conclusion" "confusion"


class Entry(NamedTuple):
    term: str
    aliases: Sequence[str]
    meaning: str | None
    """None for a column, which is described only once it is asked about."""


class Definition(Line):
    term: str
    meaning: str


class Definitions(Result):
    lines: list[Definition]


def run(job: Job) -> Definitions:
    request, notes, found = job.request, [], []
    columns = [computed(job.dataset, name) or name for name in request.features]
    metrics = (
        main_metrics(job.dataset.is_regression) if request.metric == "all" else [request.metric]
    )
    asked = [request.term, *metrics, request.assumed, *columns]
    if not any(asked):
        raise MeaError("Which term? Ask, for example, 'What does recall mean?'.")
    entries = [*_own_entries(job.dataset), *glossary()]
    for phrase in filter(None, asked):
        matched, is_exact = look_up(phrase, entries)
        found += [entry for entry in matched if entry not in found]
        if not is_exact:
            terms = listing([*dict.fromkeys(entry.term for entry in matched)])
            notes.append(f"I took “{shorten(phrase, 60)}” to ask about {terms}.")
    lines = [
        Definition(term=entry.term, meaning=entry.meaning or _column(job, entry.term))
        for entry in found
    ]
    return Definitions(kind="define", input_kind=job.dataset.input_kind, lines=lines, notes=notes)


def look_up(phrase: str, entries: Sequence[Entry]) -> tuple[list[Entry], bool]:
    """The entries that a phrase names, and whether they account for it as it was typed."""
    index: dict[Words, list[Entry]] = {}
    for entry in entries:
        for name in dict.fromkeys(map(_words, [entry.term, *entry.aliases])):
            index.setdefault(name, []).append(entry)
    typed, filler = _words(phrase[:_LONGEST]), _filler()
    if typed and typed in index:
        return index[typed], True
    vocabulary = {word for name in index for word in name} | filler
    words = tuple(_respelt(word, vocabulary) for word in typed)
    # A term with another word right beside it is another term, as in "precision medicine".
    is_break = [True, *(word in filler for word in words), True]
    spans = [
        range(start, end)
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if words[start:end] in index and is_break[start] and is_break[end + 1]
    ]
    taken: list[range] = []
    for span in sorted(spans, key=len, reverse=True):
        # A word such as "score" is a term only where the phrase has no other.
        is_term = {*words} <= filler or not {*words[span.start : span.stop]} <= filler
        if is_term and not any({*span} & {*other} for other in taken):
            taken.append(span)
    if not taken or ({*words} <= filler and len(taken) > 1):
        raise _unknown(phrase, words, index)
    taken.sort(key=lambda span: span.start)
    rest = {word for at, word in enumerate(words) if not any(at in span for span in taken)}
    found = [entry for span in taken for entry in index[words[span.start : span.stop]]]
    return found, words == typed and rest <= filler


@cache
def glossary() -> list[Entry]:
    return [Entry(term, each["aliases"], each["is"]) for term, each in _file()["terms"].items()]


@cache
def _file() -> dict:
    return tomllib.loads(files("mea.operations").joinpath("glossary.toml").read_text("utf-8"))


@cache
def _filler() -> set[str]:
    return {*_words(_file()["filler"])}


def _words(text: str) -> Words:
    """In lower case and without a plural's s. A comma or a slash counts as a word."""
    words = re.findall(r"[^\W_]+|[,/@]", text.casefold())
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


def _respelt(word: str, vocabulary: set[str]) -> str:
    if word in vocabulary or len(word) < _SHORTEST_MISSPELT:
        return word
    alike = (
        each
        for each in vocabulary
        if each[0] == word[0] and len(each) >= _SHORTEST_MISSPELT and abs(len(each) - len(word)) < 2
    )
    return next(iter(difflib.get_close_matches(word, sorted(alike), 1, _NEAR)), word)


def _unknown(phrase: str, words: Words, index: dict[Words, list[Entry]]) -> MeaError:
    names = {" ".join(name): entries[0].term for name, entries in index.items()}
    within = [name for name in names if name in words and name not in _filler()]
    close = difflib.get_close_matches(" ".join(words), names, 6, cutoff=0.4)
    nearest = [*dict.fromkeys(names[name] for name in [*within, *close])][:3]
    advice = f"The nearest terms that I know are {listing(nearest)}." if nearest else None
    return MeaError(sentences(f"I cannot define “{shorten(phrase, 60)}”.", advice))


def _own_entries(dataset: Dataset) -> list[Entry]:
    entries = [Entry(name, (), None) for name in column_names(dataset)]
    if dataset.is_regression:
        return entries
    names = zip(dataset.classifier.names, dataset.outcome_names, strict=True)
    for at, (name, outcome) in enumerate(names):
        meaning = sentences(
            f"One of the {len(dataset.outcome_names):,} classes that the model decides between.",
            f"It is the right decision where the outcome is {outcome}." if outcome != name else "",
            "It is the decision that a person wants." if at == dataset.favourable else "",
        )
        entries.append(Entry(name, (), meaning))
        if outcome != name:
            meaning = f"A true outcome, for which the right decision is {name}."
            entries.append(Entry(outcome, (), meaning))
    return entries


def _column(job: Job, name: str) -> str:
    column = described(job.group(), name)
    meaning = f": {column.meaning.rstrip('.')}" if column.meaning else ", with no description"
    return f"A column of the data{meaning}. It holds {column.holds}."


def word(result: Definitions, request: Request) -> list[str]:
    return [f"**{escape(line.term)}**: {escape(line.meaning)}" for line in result.lines]


def read_as(request: Request, parts: str) -> str | None:
    term = request.term and f"“{shorten(request.term, 60)}”"
    metric = (
        "the main metrics" if request.metric == "all" else (request.metric or "").replace("_", " ")
    )
    named = [term, metric, request.assumed, parts]
    return f"the meaning of {listing([*filter(None, named)]) or 'a term'}"


OPERATION = Operation(
    name="define",
    meaning="what a term means",
    read_as=read_as,
    examples=[
        Example("What does {term} mean?"),
        Example("Define {term}"),
        Example("What is meant by {term}?"),
        Example("Explain the term {term} in plain words"),
        Example("I don't know what {term} is"),
        Example("What is the definition of {term}?"),
    ],
    methods=[
        Method(
            about="group",
            takes={"term", "metric", "features", "assumed"},
            result=Definitions,
            run=run,
            word=word,
        )
    ],
    prominence=6,
    finds_its_rows=True,
)
