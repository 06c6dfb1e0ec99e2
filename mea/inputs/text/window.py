"""Finding how much of a long text a model reads."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from mea.inputs.text.spans import find_words

_SHORTEST = 12  # words; a model that seems to read fewer has merely found nothing in the rest
_FILLER = "the "


def fix_window(texts: Sequence[str], seen: Callable[[tuple[str, ...]], np.ndarray]) -> list[str]:
    """The texts without any tail that the model drops.

    Were it left on, deleting a word would pull in one that the model had never read. `seen` gives
    the tokens or, failing those, the outputs, so a model that truncates in private is found out.
    """
    read = list(texts)
    for field, text in enumerate(texts):
        ends = [word.end for word in find_words([text])]

        def same(one: str, other: str, field: int = field) -> bool:
            a, b = (seen((*read[:field], each, *read[field + 1 :])) for each in (one, other))
            return a.shape == b.shape and np.allclose(a, b, rtol=1e-9, atol=0)

        filler = _FILLER * max(len(ends), len(text) // 2)
        if len(ends) > _SHORTEST and same(filler + text, filler):
            last = bisect_left(ends, True, key=lambda end, text=text: same(text[:end], text))  # type: ignore[misc]
            if _SHORTEST <= last < len(ends) - 1:
                read[field] = text[: ends[last]]
    return read
