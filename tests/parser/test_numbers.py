import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mea.parser import numbers


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("$5,000", 5000, None),
        ("4.5k", 4500, None),
        ("thirty-two years old", 32, "year"),
        ("one hundred and five", 105, None),
        ("half a million", 500_000, None),
        ("£1.2m", 1_200_000, None),
        ("6 mm", 6, "mm"),
        ("2 more months", 2, "month"),
        ("over a year", 1, "year"),
        ("two and a half years", 2.5, "year"),
        ("40 a week", 40, None),
        ("10 per cent", 10, "%"),
        ("-0.5", -0.5, None),
        ("under-25s", 25, None),
    ],
)
def test_an_amount(text, value, unit):
    assert [(each.value, each.unit) for each in numbers.amounts(text)] == [(value, unit)]


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "about ${:,}", "x = {}?"]))
def test_any_whole_number_is_read_exactly(value, form):
    assert [each.value for each in numbers.amounts(form.format(value))] == [value]


@given(st.text("0123456789 ,.-$%kmex/'andhlfoundrt", max_size=30))
def test_nothing_breaks_the_reading(text):
    assert all(each.value == each.value for each in numbers.amounts(text))
    assert numbers.comparison(text) in (None, "<", "<=", ">", ">=")
    assert isinstance(numbers.place(text), int)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("older than 40", ">"),
        ("no more than 3", "<="),
        ("40 or over", ">="),
        ("55+", ">="),
        ("at least 2", ">="),
        ("under 20", "<"),
        ("aged 30", None),
    ],
)
def test_a_comparison(text, sign):
    assert numbers.comparison(text) == sign


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("in February 2024", "2024-02-01", "2024-02-29"),
        ("3rd of May 2021", "2021-05-03", "2021-05-03"),
        ("Q4 2023", "2023-10-01", "2023-12-31"),
        ("2022", "2022-01-01", "2022-12-31"),
    ],
)
def test_a_period(text, first, last):
    assert numbers.periods(text) == [
        numbers.Period(*map(datetime.date.fromisoformat, (first, last)))
    ]


def test_a_date_that_could_be_two_is_not_guessed():
    with pytest.raises(ValueError, match="either way"):
        numbers.periods("after 01/02/2024")


@pytest.mark.parametrize(
    ("text", "index"), [("the second one", 1), ("#3", 2), ("last", -1), ("second to last", -2)]
)
def test_a_place_in_a_list(text, index):
    assert numbers.place(text) == index
