"""Every way of naming the data's columns, categories and classes."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mea.inputs.dataset import Dataset
from mea.router import english
from mea.router.columns import Column, Level, survey
from mea.router.english import stem
from mea.router.intents import is_everyday
from mea.router.tokens import PERSON, Token, tokenize

GLUE = ("little", "be", "were", "have", "for", "with", "to", "from", "by", "each", "they", "it")
"""Tags of the words that a name may have, or lack, without being another name."""
_SILENT = (*GLUE, "and", "or", "comma", "stop", "who", "asks", "if", "whether", "would", "==")
_OPPOSITES = {">": "<", "<": ">", "male": stem("female"), stem("female"): "male"}
_ENDINGS = ("ment", "ness", "able", "ship", "tion", "ings")
_PLAIN_CLASSES = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1, "0.0": 0, "1.0": 1}


@dataclass(frozen=True)
class Meaning:
    """A column, one of its categories, or a class. With none: what the model predicts."""

    column: Column | None = None
    level: Level | None = None
    position: int | None = None
    """Of a class."""
    negated: bool = False
    guessed: bool = False
    """Nothing in the data says that this is the right code."""


@dataclass(frozen=True)
class Name:
    keys: frozenset[str]
    meaning: Meaning
    context: frozenset[str] = frozenset()
    """Words that may come with the name, such as those of a category's column."""
    described: bool = False


class Vocabulary:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.columns = survey(dataset)
        self.by_feature = {level.feature: c for c in self.columns for level in c.levels}
        self.by_feature |= {column.name: column for column in self.columns}
        self._words: set[str] = set()
        names = [name for column in self.columns for name in self._column_names(column)]
        self.names: dict[str, list[Name]] = defaultdict(list)
        """By each of their keys."""
        for name in dict.fromkeys([*names, *self._class_names()]):
            for key in name.keys:
                self.names[key].append(name)
        self._spellings = sorted(self._words) + english.SPELLINGS
        self._stems = {stem(word) for word in self._words}
        described = Counter(key for c in self.columns for key in self._keys(c.description))
        self.subjects = {key for key, n in described.items() if n > max(2, len(self.columns) / 4)}
        """What many descriptions speak of is what a row is: the "team" of "shots the team took"."""
        ages = [n for n in self.names.get("age", ()) if n.meaning.column and not n.meaning.level]
        ages = [name for name in ages if name.keys <= {"age", "year", "yrs"}]
        self.age = next((c for n in ages if (c := n.meaning.column) and c.kind == "number"), None)

    def weight(self, key: str) -> float:
        """Less for a word that many names share."""
        return 1 / (1 + math.log(len(self.names.get(key, ())) or 1) / 4)

    def keys(self, token: Token) -> dict[str, float]:
        """The keys that a token may stand for, each with how surely."""
        key = token.key
        found = dict.fromkeys(english.SYNONYMS.get(key, ()), 0.8) | {key: 1.0}
        if not token.tag and key not in self.names and not is_everyday(token.text):
            found = {k: 0.7 for k in self._stems if _same_start(k, key, token.text)} | found
        return found

    def respell(self, word: str) -> str:
        """Put a slip right, and take "non" or "un" off a word of the data's."""
        if self._knows(word):
            return word
        if (bare := re.sub("^(non|un)", "", word)) != word and stem(bare) in self._stems:
            return f"not {bare}"
        slips = 0 if len(word) < 5 else 1 if len(word) < 9 else 2
        close = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=slips)
        # A slip seldom hits the first letter, and another word often differs just there.
        return next((other for other, *_ in close if other[0] == word[0]), word)

    def _knows(self, word: str) -> bool:
        lists = self._stems, english.SYNONYMS, english.CUES
        return is_everyday(word) or any(stem(word) in known for known in lists)

    def _keys(self, text: str, described: bool = False) -> frozenset[str]:
        tokens = tokenize(text[:200])
        silent = (*_SILENT, *PERSON) if described else _SILENT
        tokens[:] = [token for token in tokens if token.tag not in silent] or tokens
        self._words.update(token.text for token in tokens if token.text.isalpha())
        return frozenset(token.key for token in tokens)

    def _spelt(self, text: str) -> list[frozenset[str]]:
        """A name as it is, with its words run together, and with run-together words apart."""
        apart = re.sub("[a-z]{7,}", lambda word: _apart(word[0]), text)
        joined = re.sub(r"[\W_]", "", text).casefold()
        forms = [text, apart, *([joined] if joined.isalpha() and len(joined) < 40 else [])]
        return [keys for form in dict.fromkeys(forms) if (keys := self._keys(form))]

    def _gist(self, description: str) -> frozenset[str]:
        text = re.sub(r"^\s*(1|true) if |\(.*?\)", "", description, flags=re.IGNORECASE)
        return self._keys(re.split(r"[,;:]|\. ", text)[0], described=True)

    def _column_names(self, column: Column) -> Iterator[Name]:
        meaning, gist = Meaning(column), self._gist(column.description)
        spelt = self._spelt(column.name)
        context = gist.union(*spelt)
        for keys in spelt:
            yield from _forms(Name(keys, meaning, gist - keys))
        if gist:
            yield from _forms(Name(gist, meaning, described=True))
        for initials in _initials(column.name):
            yield Name(frozenset([initials]), meaning, context)
        if column.kind == "flag" and (
            bare := re.fullmatch("(?i)(?:un|non)([a-z]{5,})", column.name)
        ):
            yield Name(self._keys(bare[1]), Meaning(column, negated=True))
        if column.one_hot:  # What the dummies' descriptions share describes the set.
            uses = Counter(key for level in column.levels for key in self._gist(level.description))
            shared = frozenset(key for key, n in uses.items() if n > max(1, len(column.levels) / 2))
            context |= shared
            yield Name(shared | {k for k in spelt[-1] if shared}, meaning, described=True)
        if context & {"sex", "gender"} and len(column.levels) <= 3:
            yield from _sexes(column, context)
        for level in column.levels if column.kind != "flag" else ():
            own = Meaning(column, level)
            for keys in self._spelt(level.label):
                yield Name(keys, own, context - keys)
            for initials in _initials(level.label)[:1] if column.kind == "category" else ():
                yield Name(frozenset([initials]), own, context)
            if keys := self._gist(level.description) - context:
                yield Name(keys, own, context, described=True)

    def _class_names(self) -> Iterator[Name]:
        names, target = self.dataset.classifier.names, str(self.dataset.target or "")
        topic = frozenset() if is_everyday(target.lower()) else self._keys(target, described=True)
        topic = topic if len(target) > 1 else frozenset()
        if len(names) != 2:
            for at, name in enumerate(names):
                for part in name.split(",") if not name.isdecimal() else ():
                    yield Name(self._keys(part), Meaning(position=at))
            yield Name(topic, Meaning())
            return
        plain = [_PLAIN_CLASSES.get(name.casefold()) for name in names]
        if None not in plain:  # With classes 0 and 1, the target's name says what 1 is: "churn".
            yield Name(topic, Meaning(position=plain.index(1) if 1 in plain else None))
            return
        first, second = (self._keys(name) - {stem("likely")} for name in names)
        if first ^ second == {"not"}:  # "diabetes" and "no diabetes"
            yield Name(first & second, Meaning(position=int("not" in first)))
            return
        shared = frozenset(key for key in first & second if not key[0].isdecimal())
        for at, keys in enumerate((first, second)):
            yield Name(keys - shared, Meaning(position=at), shared | topic)
            for word in keys & english.VERDICTS.keys():
                yield Name(self._keys(english.VERDICTS[word]), Meaning(position=at))
        yield from (
            Name(keys, Meaning()) for keys in (shared, topic) if keys not in (first, second)
        )


def _initials(name: str) -> list[str]:
    """Of all its words, and of the last two: "BP" for resting_blood_pressure."""
    letters = "".join(word[0] for word in re.findall(r"[A-Za-z][a-z]+", name)).lower()
    forms = dict.fromkeys((letters, letters[-2:]))
    return [each for each in forms if len(each) > 1 and (each == "hr" or not is_everyday(each))]


def _forms(name: Name) -> Iterator[Name]:
    """A flag is also named by its opposite: "a current loan" for NoCurrentLoan."""
    if name.meaning.column and name.meaning.column.kind == "flag":
        if "not" in name.keys:
            name = replace(name, keys=name.keys - {"not"}, meaning=_opposite(name.meaning))
        if name.keys & _OPPOSITES.keys():
            keys = frozenset(_OPPOSITES.get(key, key) for key in name.keys)
            yield replace(name, keys=keys, meaning=_opposite(name.meaning))
    yield name


def _opposite(meaning: Meaning) -> Meaning:
    return replace(meaning, negated=not meaning.negated)


def _sexes(column: Column, context: frozenset[str]) -> Iterator[Name]:
    letters = {"m": "male", "f": "female", "w": "female"}
    guessed = column.kind == "flag" and not context & {"male", stem("female")}
    for at, level in enumerate(column.levels):
        if word := ("male", "female")[at] if guessed else letters.get(level.label.casefold()):
            yield Name(frozenset([stem(word)]), Meaning(column, level, guessed=guessed), context)


def _apart(word: str) -> str:
    """ "studytime" as "study time"."""
    if not is_everyday(word):
        for cut in range(3, len(word) - 3):
            halves = word[:cut], word[cut:]
            known = (h for h in halves if h in english.HARMLESS or h in english.SYNONYMS)
            if any(len(half) > 3 for half in known) and halves[1] not in _ENDINGS:
                return " ".join(halves)
    return word


def _same_start(key: str, word: str, typed: str) -> bool:
    """Whether one is short for the other, or they differ only in their endings."""
    if key[:3] != word[:3] or min(len(key), len(word)) < 3:
        return False
    if word.startswith(key):
        return len(key) > 3 or not is_everyday(key)
    shared = max(5, min(len(key), len(word)) - 1)
    cut_short = key.startswith(word) and (len(word) > 4 or (len(word) > 3 and word == typed))
    return cut_short or key[:shared] == word[:shared]
