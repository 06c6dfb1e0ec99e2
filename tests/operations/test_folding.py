import pytest

from mea.rendering.folding import CHART, FOLD, arranged
from tests import known


@pytest.mark.parametrize(
    ("make", "kind", "rows"),
    [
        (lambda: known.agent(threshold=0.4), "most_responsible", [12]),
        (known.agent, "most_responsible", [12, 13]),
        (known.agent, "least_responsible", [12]),
        (known.valuer, "most_responsible", [12]),
        (known.reviewer, "most_responsible", [0]),
    ],
)
def test_masks_are_folded_away_and_nothing_is_lost(make, kind, rows):
    answer = make().explain(kind, rows)
    text = arranged(answer, has_chart=True)
    shown, folded = text.split(FOLD)
    assert "**Confirmed.**" in shown.split(CHART)[0] and "not what causes" in shown
    assert "\n- **" in folded and "\n- **" not in shown
    assert all(each.removeprefix("**Details.** ") in text for each in answer.text.split("\n\n"))


def test_the_options_of_a_flip_are_the_answer_and_stay_in_view():
    answer = known.agent().explain("flip", [12])
    assert arranged(answer, has_chart=False) == answer.text
