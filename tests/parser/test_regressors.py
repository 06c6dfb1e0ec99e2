"""Questions about a model that predicts a number."""

from functools import cache

import pytest

from mea.parser.asking import Unclear
from tests import known
from tests.parser.made_up import brief, composed

valuer = cache(known.valuer)
TO_900 = "flip :: [7](row) [to 900](limit @score = 900)"


@pytest.mark.parametrize(
    ("said", "goal"),
    [
        ("[at least 1.2k](limit @score >= 1200)", "at_least:1200.0"),
        ("[under 800](limit @outcome < 800)", "at_most:800.0"),
        ("[between 900 and 1,000](limit @score in 900..1000)", "at_least:900.0,at_most:1000.0"),
        ("[down by 10%](limit @score -= 10%)", "by:-10.0,percent:True"),
        ("[50 more](limit @score += 50)", "by:50.0"),
        ("[double](limit @score += 100%)", "by:100.0,percent:True"),
        ("[within 5%](limit @score in 5%)", "by:5.0,percent:True"),
    ],
)
def test_a_limit_on_the_prediction_is_a_goal(said, goal):
    assert composed(valuer(), f"flip :: [7](row) {said}") == f"flip goal={goal} row_ids=7"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["flip :: [7](row) [lower](limit @score down)"], "flip against=low row_ids=7"),
        (
            [TO_900, "flip +focus :: without [area](keep area)"],
            "flip frozen=area goal=to:900.0 row_ids=7",
        ),
        ([TO_900, "again :: just [cheaper](not low)"], "flip against=low row_ids=7"),
        (["count :: [over 900](where @outcome > 900)"], "count filters=@outcome>900"),
        (["count :: [within 20](where @error in 20)"], "count filters=@error<=20"),
        (["count :: [high by over 20](where @over > 20)"], "count filters=@residual<0,@error>20"),
        (["mistakes :: [too low](where @error = under)"], "mistakes filters=@residual>0"),
        (["mistakes :: the [wrong](where @correct = 0) ones"], "mistakes"),
    ],
)
def test_marked_up_words_become_requests(rows, expected):
    assert composed(valuer(), *rows) == expected


@pytest.mark.parametrize(
    "row",
    [
        "count :: [off by over 10%](where @error > 10)",
        "count :: the [dear](was high) ones",
        "flip :: change [7](row)",
        "most_responsible side=for :: what pushes [7](row)",
    ],
)
def test_a_missing_number_or_direction_is_asked_about(row):
    with pytest.raises(Unclear):
        composed(valuer(), row)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Why is row 12 so high?", "most_responsible assumed=high row_ids=12"),
        ("What would get row 13 to at least 900?", "flip goal=at_least:900.0 row_ids=13"),
        ("How could I bring row 12 down?", "flip against=low row_ids=12"),
        (
            "What keeps row 12 between 1,300 and 1,450?",
            "sufficient goal=at_least:1300.0,at_most:1450.0 row_ids=12",
        ),
        ("What is the RMSE in York?", "score filters=city==York metric=rmse"),
        ("Show the residuals", "score metric=residuals"),
        ("Show the 3 worst errors", "mistakes top=3"),
        ("How many are predicted above 1000?", "count filters=@score>1000"),
    ],
)
def test_the_shipped_parser_reads(question, expected):
    assert brief(valuer().understand(question)) == expected
