import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mea.metrics.narrative import accuracy, errors

TABLE = [
    {"feature": "a", "shap_value": 0.3, "value": 5},
    {"feature": "b", "shap_value": -0.2, "value": 2.6},
    {"feature": "c", "shap_value": 0.1, "value": "own"},
]


def claim(rank=None, sign=None, value=None):
    return {"rank": rank, "sign": sign, "value": value}


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"a": claim(0, 1, 5), "b": claim(1, -1, 2)}, {}),
        ({"a": claim(1), "b": claim(0)}, {"rank": 2}),
        ({"a": claim(sign=-1), "b": claim(sign=0)}, {"sign": 2}),
        ({"a": claim(value=6)}, {"value": 1}),
        ({"a": claim(value=9.5), "b": claim(value="high"), "c": claim(value=1)}, {}),
        ({"invented": claim(0, 1, 1)}, {}),
    ],
)
def test_what_the_paper_counts_as_an_error(claims, expected):
    assert errors(claims, TABLE) == expected


@given(st.lists(st.tuples(st.permutations(range(3)), st.booleans()), min_size=1, max_size=6))
def test_accuracy_is_the_share_of_right_fields(narratives):
    readings = [
        ({"a": claim(a, -1 if reversed_ else 1), "b": claim(b), "c": claim(c)}, TABLE)
        for (a, b, c), reversed_ in narratives
    ]
    scores, slots = accuracy(readings, 3), 3 * len(narratives)
    in_place = sum(rank == due for ranks, _ in narratives for due, rank in enumerate(ranks))
    assert scores.rank == pytest.approx(in_place / slots)
    assert scores.sign == pytest.approx(1 - sum(wrong for _, wrong in narratives) / slots)
    assert scores.unfaithful == sum(wrong or ranks != [0, 1, 2] for ranks, wrong in narratives)


def test_the_papers_baseline(shared_data):
    lines = (shared_data / "narratives" / "baseline.jsonl").read_text("utf-8").splitlines()
    rows = map(json.loads, lines)
    reader = "claude-sonnet-4-5-20250929"
    scores = accuracy(((row["recorded_extractions"][reader], row["shap_table"]) for row in rows), 4)
    assert (scores.rank, scores.sign, scores.value) == pytest.approx((0.9, 0.9575, 0.99))
    assert scores.unfaithful == 31
