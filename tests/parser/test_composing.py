"""From marked-up words to a request, with no encoder in between."""

import pandas as pd
import pytest

import mea
from mea.parser.asking import Unclear
from mea.parser.labels import Span
from mea.parser.quantities import bounds
from mea.parser.vocabulary import Column
from tests.parser.made_up import composed, lender, reviewer

WHAT_IF = "predict :: [7](row) [in 3 years](set duration = 36)"
MEN = "count :: [men](where sex = male) [over 40](where age > 40)"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([WHAT_IF], "predict changes=duration:36 row_ids=7"),
        (["define :: [recall](term) vs [precision](term)"], "define term=recall and precision"),
        (
            ["threshold :: [5](fp) and [20](fn)", "again :: or [30](fn)"],
            "threshold costs=(5.0, 30.0)",
        ),
        (
            [WHAT_IF, "again :: [4k](set amount = 4000)"],
            "predict changes=duration:36,amount:4000 row_ids=7",
        ),
        ([WHAT_IF, "again :: [12](set duration = 12)"], "predict changes=duration:12 row_ids=7"),
        (
            [WHAT_IF, "predict +focus :: [4k](set amount = 4000)"],
            "predict changes=amount:4000 row_ids=7",
        ),
        (
            [WHAT_IF, "most_responsible +focus :: why"],
            "most_responsible changes=duration:36 row_ids=7",
        ),
        ([WHAT_IF, "predict +focus +reset :: as it was"], "predict row_ids=7"),
        ([WHAT_IF, "letter +focus :: write to her"], "letter row_ids=7"),
        ([WHAT_IF, "show +focus :: her file"], "show row_ids=7"),
        (
            ["predict :: [4k](set amount = 4000)", "predict +also :: [30](set age = 30) too"],
            "predict changes=amount:4000,age:30",
        ),
        ([WHAT_IF, "contrast +focus :: and [9](row)"], "contrast row_ids=7,9"),
        (
            ["predict :: [7](row) [twice the amount](set amount += 100%)"],
            "predict changes=amount+100% row_ids=7",
        ),
        (
            ["predict :: [amount](set amount) of [7](row) [down a fifth](set amount -= 20%)"],
            "predict changes=amount-20% row_ids=7",
        ),
        (
            ["predict +new :: [30](set age = 30)", "predict :: [7](row)", "flip +new :: her again"],
            "flip changes=age:30 new_case=True",
        ),
        ([MEN, "again :: [women](where sex = female)"], "count filters=age>40,sex==female"),
        (
            [MEN, "score +group :: [retired](where employment = retired)"],
            "score filters=sex==male,age>40,employment==retired",
        ),
        (["count source=reference :: size of the training data"], "count"),
        (["score source=reference :: on the training data"], "score source=reference"),
        (
            [
                "count :: [60 or more](where age >= 60)",
                "count +group :: [at most 60](where age <= 60)",
            ],
            "count filters=age>=60,age<=60",
        ),
        (
            ["predict :: [7](row) [from eighteen to twenty one](set age = 21)"],
            "predict changes=age:21 row_ids=7",
        ),
        (
            ["predict :: [7](row) [there a lot longer](set residence += 1)"],
            "sweep directions=residence:increase features=residence row_ids=7",
        ),
        ([MEN, "again +reset :: overall"], "count"),
        ([MEN, "count +group :: [women](where sex = female)"], "count filters=age>40,sex==female"),
        (
            ["predict :: [7](row) [another year there](set residence += 1)"],
            "predict changes=residence+1 row_ids=7",
        ),
        (["count :: [the 30 year old one](where age = 30)"], "count filters=age==30"),
        (["count :: [36m](where duration = 36)"], "count filters=duration==36"),
        (["count :: [at or higher than 30](where age >= 30)"], "count filters=age>=30"),
        (["importance :: [age](col age)", "sweep :: plot it"], "sweep features=age"),
        (
            ["threshold metric=recall :: catch [nine in ten](aim)"],
            "threshold goal=to:0.9 metric=recall",
        ),
        (
            ["threshold metric=recall :: [80%](aim)", "again :: at [0.3](cutoff)"],
            "threshold cut_off=0.3 metric=recall",
        ),
        (
            ["data_quality check=missing :: gaps", "again check=duplicates :: and repeats"],
            "data_quality check=duplicates",
        ),
        (
            [MEN + " [or](or) [women](where sex = female) [under 30](where age < 30)"],
            "count filters=sex==male,age>40|(sex==female,age<30)",
        ),
        (
            [MEN + " [or](or) [retired](where employment = retired)"],
            "count filters=age>40|employment==retired,sex==male",
        ),
        (
            ["count :: [under 20](where age < 20) and [over 60](where age > 60)"],
            "count filters=age<20|age>60",
        ),
        (["count :: [in their 30s](where age in 30..39)"], "count filters=age>=30,age<40"),
        (
            ["count :: [5 to 8k](where amount in 5000..8000)"],
            "count filters=amount>=5000,amount<=8000",
        ),
        (
            ["count :: [not between 3 and 40](where age in 3..40)"],
            "count filters=not(age>=3,age<=40)",
        ),
        (["count :: [missing age](where age > 0)"], "count filters=age==None"),
        (["count :: [not over 40](where age <= 40)"], "count filters=age<=40"),
        (["count :: [scored above 60%](where @score > 0.6)"], "count filters=@score>0.6"),
        (
            ["score :: [under-25s](where age < 25) v [the rest](rest)"],
            "score filters=age<25 versus=not(age<25)",
        ),
        (
            ["show :: [false positives](where @error = positive)"],
            "show filters=prediction==1,label==0",
        ),
    ],
)
def test_a_request_stands_alone(rows, expected):
    assert composed(lender(), *rows) == expected


@pytest.mark.parametrize(
    ("row", "asked"),
    [
        ("count :: [bankrupt](where ?)", "could not match “bankrupt”"),
        ("count :: [young](where age down)", "Which values of age"),
        ("count :: [no degree](where schooling several)", "Which values of schooling"),
        ("predict :: [7](row) [40](set age = 40) or [50](set age = 50)", "two values"),
        ("most_responsible +focus :: why", "Which case"),
        ("most_responsible :: the [second](nth)", "no list"),
        ("count :: [retired over 70](where employment = retired)", "two things"),
        ("count :: [retired over 70](where age > 70)", "two things"),
        ("count :: [women who repaid](where sex = female)", "two things"),
        ("predict +new :: a [woman of 35](set sex = female)", "two things"),
        ("score :: [excluding](except) duplicates", "left out"),
        ("again :: and [men](where sex = male)", "no earlier question"),
    ],
)
def test_what_is_not_resolved_is_asked_about_and_never_dropped(row, asked):
    with pytest.raises(Unclear, match=asked):
        composed(lender(), row)


def test_an_added_word_stays_for_a_why_and_goes_with_the_next_what_if():
    added = "change_effect place=before :: [1](row): [not](into) before [good](word)"
    why = composed(reviewer(), added, "most_responsible +focus :: why")
    assert why == "most_responsible place=before replacement=not row_ids=1 words=good"
    swapped = composed(reviewer(), added, "change_effect +focus :: [good](word) to [bad](into)")
    assert swapped == "change_effect replacement=bad row_ids=1 words=good"


def test_a_pronoun_stands_for_the_words_that_were_last_looked_for():
    without = "again :: and [without it](where @text lacks it)"
    found = composed(reviewer(), "score :: [with soup](where @text has soup)", without)
    assert found == "score filters=textlackssoup"
    with pytest.raises(Unclear, match="Which words"):
        composed(reviewer(), "score :: accuracy", without)


def dated(days):
    data = pd.DataFrame({"opened": pd.date_range("2023-06-01", periods=days), "size": range(days)})
    return mea.Agent(lambda rows: rows["size"].to_numpy() / days, data, llm="none")


def test_a_month_needs_no_year_unless_the_data_has_it_twice():
    november = "count :: [in November](where opened in 2023-11-01..2023-11-30)"
    assert composed(dated(400), november) == "count filters=opened>=2023-11-01,opened<2023-12-01"
    autumn = "count :: [from September to November](where opened in 2023-09-01..2023-11-30)"
    assert composed(dated(400), autumn) == "count filters=opened>=2023-09-01,opened<2023-12-01"
    with pytest.raises(Unclear, match="Which date"):
        composed(dated(600), november)


def test_a_month_alone_is_of_the_year_that_was_last_asked_about():
    agent = dated(1000)
    january = "count :: [in January 2024](where opened in 2024-01-01..2024-01-31)"
    found = composed(agent, january, "again :: [feb](where opened in 2024-02-01..2024-02-29)")
    assert found == "count filters=opened>=2024-02-01,opened<2024-03-01"
    with pytest.raises(Unclear, match="Which date"):
        composed(agent, january, "again :: [last month](where opened in 2023-12-01..2023-12-31)")


@pytest.mark.parametrize(
    ("column", "said", "ends"),
    [
        (Column("price", "number", high=5e6), "between 500k and 2m", [500_000, 2_000_000]),
        (Column("price", "number", high=5e6), "1 to 2m", [1_000_000, 2_000_000]),
        (Column("call_minutes", "number", high=90), "10 to 30m", [10, 30]),
        (Column("height_cm", "number", high=250), "1 to 2m", [100, 200]),
    ],
)
def test_the_column_says_what_m_stands_for(column, said, ends):
    assert [value for _, value in bounds(Span("where", said, relation="in"), column)] == ends
