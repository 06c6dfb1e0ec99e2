"""Whether what a sentence infers from a feature is good or bad: "suggesting weak attacks"."""

import re

from mea.agents.narrative.extractor.lexicon import NEGATION
from mea.agents.narrative.extractor.phrases import CHANCE

_INFERS = re.compile(
    r"\b(?:suggest|indicat|reflect|signal|impl[yi]|highlight|hint|show|demonstrat|underscor|"
    r"reinforc)\w*"
)
_GOOD = (
    r"\b(?:strong\w*|strength|stab\w+|steady|reliab\w+|consisten\w+(?! with)|balanced?|better|good|"
    r"healthy|disciplined?|dominan\w+|sustained|solid|effective|efficien\w+|responsib(?:le|ility)|"
    r"focus(?:ed)?|engagement|motivation|control|security|resilien\w+|manageable)\b"
)
_BAD = (
    r"\b(?:weak\w*|poor\w*|strain\w*|stress\w*|struggl\w+|instability|unstable|inefficien\w+|"
    r"ineffective|un(?:disciplined|reliable|healthy)|difficult\w+|challeng\w+|concerns?|burden\w*|"
    r"distract\w+|delays?|gaps|problems?|trouble|vulnerab\w+|risk\w*)\b"
)
_LESS = re.compile(r"\b(?:less|fewer|lower|low|limited|reduced|avoid\w*|lack\w*|without|little)\b")
_TWIST = re.compile(
    r"\b(?:but|yet|still|though|although|despite|actually|surprising\w*|unexpected\w*|"
    r"paradox\w*|counterintuitiv\w*|interestingly|curiously)\b"
)
_OF_THE_MODEL = re.compile(rf"\b(?:{CHANCE}|predict\w+|model|effect|impact|influence\w*)\b")


def tone(sentence: str) -> set[int]:
    """1 for good and -1 for bad; both if it is mixed.

    Nothing if the sentence speaks of the model, or has a twist: its point then lies elsewhere.
    """
    infers = _INFERS.search(sentence)
    if not infers or _TWIST.search(sentence) or _OF_THE_MODEL.search(sentence, 0, infers.start()):
        return set()
    tones = set()
    for phrase in re.split(r"[,;—]", sentence[infers.end() :]):
        # The first word sets the tone: "weaker control" is bad.
        if word := re.search(f"({_GOOD})|{_BAD}", phrase):
            before, sign = phrase[: word.start()], 1 if word[1] else -1
            tones.add(-sign if _LESS.search(before) or NEGATION.search(before) else sign)
    return tones
