"""What holds of anything that a person types."""

from hypothesis import given, settings
from hypothesis import strategies as st

from mea.request import Request
from mea.router import Router, english
from tests.router.datasets import images, loans, texts

ROUTERS = [
    loans(),
    Router(texts(["premise", "hypothesis"], ["no", "yes"])),
    Router(images(["cat", "dog", "eel"])),
]
DATA = (
    "age, income, loan, dur, men, women, rent, urban, smoker, car, opened, purpose, declined, "
    'row 3, rows 3 and 4, 0, 1, 40, 2.5, -7, 5k, 10%, years, 30s, 2020, 2020-02-30, "dull", '
    "the top left, why, what if, how many, accuracy, average, predict, compare, and, or, not, over"
)
WORDS = st.sampled_from(DATA.split(", "))
SALAD = st.lists(WORDS | WORDS.map(str) | st.sampled_from(sorted(english.TAGS)), max_size=12)
ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
SMALL = [*ONES.split(), "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def spelt(number):
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" and {spelt(number % size)}" if number % size else ""
            return f"{spelt(number // size)} {name}{rest.replace(' and', '', number % size >= 100)}"
    if number < 20:
        return SMALL[number]
    return TENS[number // 10] + (f"-{SMALL[number % 10]}" if number % 10 else "")


@settings(max_examples=300)
@given(st.sampled_from(ROUTERS), st.lists(SALAD.map(" ".join) | st.text(max_size=40), max_size=3))
def test_any_conversation_gives_requests_that_can_be_used(router, questions):
    earlier = []
    for question in questions:
        request = router.understand(question, earlier)
        assert Request.model_validate_json(request.model_dump_json()) == request
        assert "\n" not in router.reading(request)
        for part in (*request.filters, *request.versus, *request.changes):
            assert part.feature is None or part.feature in router.dataset.frame
        if not request.unclear:
            assert request.operations and "previous" not in request.operations
            earlier.append(request)


@given(st.integers(0, 999_999), st.sampled_from([str, "{:,}".format, "${:,}".format, spelt]))
def test_whole_numbers_round_trip(number, write):
    (condition,) = loans().understand(f"how many have income over {write(number)}?").filters
    assert condition.value == number and isinstance(condition.value, int)


@given(st.decimals(-1000, 1000, places=3))
def test_decimals_round_trip(number):
    (change,) = loans().understand(f"set the income of row 3 to {number}").changes
    assert change.value == float(number)
