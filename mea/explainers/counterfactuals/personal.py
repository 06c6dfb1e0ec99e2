"""What cannot be asked of a person, as far as names tell: to be someone else, or to go unknown."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.results import Part

_PERSONAL = {"age", "sex", "gender", "male", "female", "birth", "birthdate", "born", "dob"}
_PERSONAL |= {"race", "ethnicity"}
_PRIVATE = {"marital", "married", "spouse", "children", "kids", "dependents", "dependants"}
_PRIVATE |= {"nationality", "citizenship", "foreign", "religion", "disability", "pregnant"}
_SETTLED = {"history", "past", "previous", "prior", "purpose"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMING = 3  # words at the start of a description, which say what the column is

_UNKNOWN = re.compile(
    r"^(\?*|-+|n[/.]a\.?|nan|null|unk|no (data|answer|info(rmation)?))$"
    r"|\b(unknown|missing|unspecified|undisclosed|unreported|prefer not"
    r"|(not|don'?t) (known?|recorded|stated|specified|given|provided|available|disclosed))\b"
)
_LACK = re.compile(r"^(none|nothing|(no|not|without) .+)$|\b(unemployed|jobless|homeless)\b")
_CODES = 1, 9, 99, 999, 9999, 99_999, 999_999


def is_personal(part: Part) -> bool:
    """Whether it is age, sex or the like, which nobody can choose."""
    return _is_named(part, _PERSONAL)


def is_unaskable(part: Part) -> bool:
    """Whether it is someone's private life, their past or their purpose: no matter for advice."""
    return _is_named(part, _PRIVATE | _SETTLED)


def is_a_lack(category: object) -> bool:
    """As "no checking account" is. A name does not tell whether losing the thing is good."""
    return bool(_LACK.search(str(category).strip().lower().replace("_", " ")))


def _is_named(part: Part, names: set[str]) -> bool:
    words = [*_WORD.findall(part.feature or ""), *_WORD.findall(part.label)[:_NAMING]]
    return part.feature is not None and any(word.lower() in names for word in words)


def is_unknown(category: object) -> bool:
    return bool(_UNKNOWN.search(str(category).strip().lower().replace("_", " ")))


def is_measured(numbers: np.ndarray, data: pd.Series) -> NDArray[np.bool_]:
    """False beyond the real values, where the data ends in a code for unknown, such as -999."""
    values = np.sort(np.asarray(data.dropna().unique(), dtype=float))
    measured = np.ones(len(numbers), dtype=bool)
    if len(values) > 12:  # On a short scale, -1 or 9 is a step like any other.
        if -values[0] in _CODES and values[1] >= 0:
            measured &= numbers >= values[1]
        if values[-1] in _CODES[2:] and values[-2] < values[-1] / 2:
            measured &= numbers <= values[-2]
    return measured
