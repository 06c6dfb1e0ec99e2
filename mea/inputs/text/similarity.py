"""How unlike each other texts are, judged without the model."""

from collections.abc import Sequence

import numpy as np

from mea.models.decision import Floats


def words_apart(texts: Sequence[str]) -> Floats:
    """The cosine distance of the first from each of the others, with rare words weighing more."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if not any(character.isalnum() for character in texts[0]):
        return np.array([text != texts[0] for text in texts[1:]], dtype=float)
    # Chinese, Japanese and Thai have no spaces between words, so each character counts as one.
    words = r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]|\w+"
    weights = TfidfVectorizer(token_pattern=words, sublinear_tf=True).fit_transform(texts)
    return (1 - (weights[1:] @ weights[0].T).toarray().ravel()).clip(0, 1)
