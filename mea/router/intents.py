"""Which operations a question asks for: a linear classifier, trained on phrases.txt at first use.

It sees a question's skeleton, in which rows, columns, classes and conditions are placeholders,
so one classifier serves every dataset.
"""

import random
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from scipy import sparse

from mea.router import english
from mea.router.english import stem

NOT_ABOUT_THE_MODEL = ("off_topic", "causal", "thanks")
_TEXT = files(__package__).joinpath("phrases.txt").read_text("utf-8")
_ANCHORS = {
    name: cues.split() for name, cues in re.findall(r"^\[(\w+)\] (.+)", _TEXT, re.MULTILINE)
}
_MOST_VARIANTS = 48
_ON_TOPIC = {"ROW", "ROWS", "COL", "GROUP", "CHANGE", "important", "accurate", "metric", "mistake"}
_STEPS = 45
_DECAY = 0.2
_DROPPED = 0.3  # of the features at each step, so that no reading hangs on one of them
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SKIPPED = {"a", "an", "the", "please", "me", "us", "some", "of", "exactly", "also", *",:.?!;"}
# However a group, or what the model decides, is spelt out, the operation is the same.
_WORDY_GROUP = re.compile(
    r"\b(?:people|those|patients|rows|everyone|anyone|individuals|applicants|customers) "
    r"(?:with|who|that|whose|where)\b[a-z ]{0,25}GROUP"
)
_JOINED = re.compile(
    r"(GROUP|CHANGE)(?:(?: (?:and|or|but|who|that|with|in|from|is|are|were|was|has|have|had))* \1)+"
)
_WHETHER = re.compile(r"\bwhether [a-zGROUP ]{0,60}CLASS")
# "Will it make me rich?" is about life, and "show me" is not.
_DONE_TO_ME = re.compile(r"\b(?:make|stop|keep|cure|save|protect|kill|turn)s? (?:me|us)\b")
_TRAINING = threading.Lock()


@dataclass(frozen=True)
class Guess:
    operation: str
    chance: float
    second: str
    second_chance: float


def classify(skeleton: Sequence[str]) -> Guess:
    with _TRAINING:
        operations, index, weights = _model()
    features = _features(skeleton)
    rows = [index[feature] for feature in features if feature in index]
    scores = weights[rows].sum(axis=0, keepdims=True) / len(rows) ** 0.25
    if _ON_TOPIC.intersection(features):
        scores[0, operations.index("off_topic")] -= 2
    for name, anchors in _ANCHORS.items():
        if not any(anchor in features or f"={stem(anchor)}" in features for anchor in anchors):
            scores[0, operations.index(name)] -= 3
    chances = _softmax(scores)[0]
    first, second = np.argsort(-chances)[:2]
    return Guess(
        operations[first], float(chances[first]), operations[second], float(chances[second])
    )


def is_everyday(word: str) -> bool:
    """Whether a word belongs to questions about models in general, and not to some dataset."""
    return stem(word) in _everyday()


def is_listed(word: str) -> bool:
    """Whether this very form is one of ours: "depends" is, and "dependents" only looks it."""
    return word in _listed()


@cache
def _listed() -> frozenset[str]:
    found = re.findall("[a-z]+", _TEXT + english.TEXT)
    return frozenset([*found, *(f"{word}s" for word in found)])


@cache
def _everyday() -> frozenset[str]:
    sections = (
        lines
        for name, lines in _phrases().items()
        if name not in (*NOT_ABOUT_THE_MODEL, "unsupported", "fairness")
    )
    text = " ".join(
        [*(line for lines in sections for line in lines), *english.TAGS, *english.UNITS]
    )
    found = {stem(word) for word in re.findall(r"\b[a-z][a-z0-9]*", text)}
    return frozenset(
        found | english.HARMLESS | english.CONCEPTS.keys() | set(map(stem, english.VAGUE))
    )


@cache
def _phrases() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in _TEXT.splitlines():
        if line.startswith("["):
            lines = sections[line[1 : line.index("]")]] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections


def _examples() -> Iterator[tuple[list[str], str]]:
    for operation, lines in _phrases().items():
        for line in lines if operation not in ("before", "introducing", "around") else ():
            draw = random.Random(line)  # Its own seed, so that a new phrase alters no others.
            for variant in range(min(_MOST_VARIANTS, 3 + 2 * line.count("|"))):
                yield _vary(line, operation, variant, draw), operation


def _vary(line: str, operation: str, variant: int, draw: random.Random) -> list[str]:
    """One form of a phrase, often with words around it that must make no difference."""

    def expand(text: str) -> list[str]:
        text = _CHOICE.sub(lambda choice: draw.choice(choice[1].split("|")), text)
        return text.replace("'s", "").split()

    words, phrases = expand(line), _phrases()
    if variant % 4 == 2:
        asks = words[0] in ("what", "which", "how", "where") and draw.random() < 0.5
        words = expand(draw.choice(phrases["introducing" if asks else "before"])) + words
    if variant % 2 and operation not in ("help", *NOT_ABOUT_THE_MODEL):
        extra = expand(draw.choice(phrases["around"]))
        words = words + extra if draw.random() < 0.7 else extra + words
    if variant % 5 == 3 and len(words) > 4:
        words.insert(draw.randrange(len(words)), "xyzzy")
    return words


@cache
def _gist(word: str) -> str:
    if word.isupper():
        return word
    tag = english.TAGS.get(word, "")
    if tag in ("person", "people", "it", "they", "set", "instead", "versus"):
        return tag
    if stem(word) in english.THINGS and stem(word) not in english.CUES:
        return "people" if word.endswith("s") else "person"
    return english.CUES.get(stem(word)) or (stem(word) if is_everyday(word) else "unknown")


def _features(skeleton: Sequence[str]) -> list[str]:
    text = _DONE_TO_ME.sub("myself", " ".join(skeleton))
    text = " ".join(word for word in text.split() if word not in _SKIPPED)
    if len(re.findall(r"\bROW\b", text)) > 1:
        text = re.sub(r"\bROW\b", "ROWS", text)
    text = _JOINED.sub(r"\1", _WORDY_GROUP.sub("GROUP", text))
    words = _WHETHER.sub("whether", text).split()
    gists = [_gist(word) for word in words]
    pairs = [f"{left} {right}" for left, right in pairwise(["^", *gists, "$"])]
    # The telling words in pairs, however far apart: "why" and "not", "least" and "important".
    telling = sorted({gist for gist in gists if gist in _telling()})
    apart = [f"{left} … {right}" for at, left in enumerate(telling) for right in telling[at + 1 :]]
    # The same word asks one thing of a row, and another of a column or of the whole model.
    about = next((each for each in ("ROWS", "ROW", "COL") if each in telling), "all")
    placed = [f"{gist} @{about}" for gist in ("", *telling)]
    return list(dict.fromkeys([*(f"={stem(w)}" for w in words), *gists, *pairs, *apart, *placed]))


@cache
def _telling() -> frozenset[str]:
    others = "why how not least most mean ROW ROWS COL CLASS CHANGE WORDS AREA set it would mani"
    return frozenset([*english.CUES.values(), *others.split()])


@cache
def _model() -> tuple[list[str], dict[str, int], np.ndarray]:
    """Multinomial logistic regression. By hand, as importing a library would take longer."""
    examples = [(_features(words), operation) for words, operation in _examples()]
    operations = sorted({operation for _, operation in examples})
    index: dict[str, int] = {}
    columns = [index.setdefault(f, len(index)) for features, _ in examples for f in features]
    sizes = np.array([len(features) for features, _ in examples])
    cells = np.repeat(sizes**-0.25, sizes).astype(np.float32)
    inputs = sparse.csr_array((cells, columns, np.r_[0, sizes.cumsum()]))
    targets = np.eye(len(operations), dtype=np.float32)[[operations.index(o) for _, o in examples]]
    weights = np.zeros((len(index), len(operations)), np.float32)
    speed, travelled = np.zeros_like(weights), np.full((len(index), 1), 1e-8, np.float32)
    draw = np.random.default_rng(0)
    for _ in range(_STEPS):  # AdaGrad with momentum
        inputs.data = cells * (draw.random(len(cells), np.float32) > _DROPPED) / (1 - _DROPPED)
        slope = inputs.T @ (targets - _softmax(inputs @ weights)) - _DECAY * weights
        travelled += (slope**2).sum(axis=1, keepdims=True)
        speed = 0.7 * speed + 0.8 * slope / np.sqrt(travelled)
        weights += speed
    return operations, index, weights


def _softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
