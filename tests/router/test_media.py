"""Questions about texts and pictures."""

import pytest

from mea.errors import MeaError
from mea.limits import Limits
from mea.router import Router
from tests.router.datasets import brief, images, texts

CLASSES = ["negative", "positive"]
REVIEW = "Why did I watch row 3? Top 5 worst films, if that."


@pytest.fixture(scope="module")
def reviews():
    return Router(texts(["review"], CLASSES))


@pytest.fixture(scope="module")
def photos():
    names = ["tabby, tabby cat", "Egyptian cat", *(f"thing {n}" for n in range(998))]
    return Router(images(names))


@pytest.mark.parametrize(
    ("question", "operation", "text"),
    [
        (f'Why is "{REVIEW}" negative?', "most_responsible", REVIEW),
        (f"Predict this: {REVIEW}", "predict", REVIEW),
        (f"What would flip it?\n{REVIEW}", "flip", REVIEW),
        ("The plot was dull: a waste.", "most_responsible", "The plot was dull: a waste."),
        ("not good", "most_responsible", "not good"),
    ],
)
def test_a_pasted_text_is_kept_verbatim_and_never_parsed(reviews, question, operation, text):
    request = reviews.understand(question)
    assert (brief(request), request.texts, request.unclear) == (operation, [text], None)


def test_a_question_is_not_taken_for_a_text(reviews):
    request = reviews.understand("how many reviews have more than 3 stars")
    assert (brief(request), request.texts) == ("count; ; stars>3", [])


def test_a_pair_of_sentences():
    router = Router(texts(["premise", "hypothesis"], CLASSES))
    for question in ('predict "A dog runs." and "It sleeps."', "predict: A dog runs.\nIt sleeps."):
        assert router.understand(question).texts == ["A dog runs.", "It sleeps."]


@pytest.mark.parametrize(
    ("question", "operation", "words", "replacement"),
    [
        ('what if we remove "dull"?', "mask_effect", ["dull"], None),
        ("would deleting the word dull change it?", "mask_effect", ["dull"], None),
        ("replace dull with gripping", "change_effect", ["dull"], "gripping"),
        ('what if it said "fun" instead of "dull"', "change_effect", ["dull"], "fun"),
    ],
)
def test_words_of_the_last_text(reviews, question, operation, words, replacement):
    request = reviews.understand(question, [reviews.understand("A dull film.")])
    assert (request.operations, request.texts) == ([operation], ["A dull film."])
    assert (request.words, request.replacement, request.unclear) == (words, replacement, None)


def test_a_text_has_its_own_limit():
    router = Router(texts(["review"], CLASSES, Limits(text_characters=20_000)))
    assert router.understand("why: " + "dull " * 3000).unclear is None
    with pytest.raises(MeaError, match="text_characters"):
        router.understand("why: " + "dull " * 5000)


def test_an_empty_text(reviews):
    assert "empty" in reviews.understand('predict ""').unclear


@pytest.mark.parametrize(
    ("question", "operation", "box"),
    [
        ("would hiding the top left change image 3?", "mask_effect", (0, 0, 0.5, 0.5)),
        ("mask the centre of picture 3", "mask_effect", (0.25, 0.25, 0.75, 0.75)),
        ("paint over the right half of row 3", "change_effect", (0.5, 0, 1, 1)),
        ("what if we cover the top half of image 3?", "mask_effect", (0, 0, 1, 0.5)),
        ("hide the bottom third of image 3", "mask_effect", (0, 1 - 1 / 3, 1, 1)),
        ("did it get image 3 right?", "score", None),
    ],
)
def test_areas(photos, question, operation, box):
    request = photos.understand(question)
    assert (brief(request), request.box, request.unclear) == (f"{operation}; 3", box, None)


def test_two_of_a_thousand_classes(photos):
    request = photos.understand("why is image 3 a tabby and not an Egyptian cat?")
    assert (request.assumed, request.against) == ("tabby, tabby cat", "Egyptian cat")
    assert photos.understand("why is image 3 a cat?").assumed is None
