"""What cannot be answered is said plainly, and nothing in a request is passed over."""

import pytest

from mea.errors import MeaError
from mea.request import Request
from tests import known
from tests.operations.bank import (
    MALE,
    bank,
    change,
    where,
)

FIELDS = {
    "by": "sex",
    "versus": [{"on": "feature", "feature": "age", "op": ">", "value": 50}],
    "changes": [{"feature": "debt", "action": "increase", "value": 4}],
    "features": ["income"],
    "top": 1,
    "assumed": "approved",
    "against": "approved",
    "metric": "recall",
    "words": ["debt"],
}
GROUP = [{"on": "feature", "feature": "debt", "op": ">", "value": 19}]
KINDS = "count labels statistic show describe predict score mistakes importance interactions sweep"


@pytest.mark.parametrize("kind", KINDS.split())
def test_each_field_changes_the_answer_or_is_refused(kind):
    base = {"filters": GROUP}
    base |= {"features": ["debt"]} if kind in ("statistic", "sweep") else {}
    plain = bank().explain(kind, **base).text
    for name, value in FIELDS.items():
        if (kind, name) in {("statistic", "top"), ("sweep", "changes")}:
            continue  # A number has no values to list, and a sweep overwrites its own column.
        try:
            assert bank().explain(kind, **base | {name: value}).text != plain, name
        except MeaError as refusal:
            assert "cannot" in str(refusal) or "one group" in str(refusal)


@pytest.mark.parametrize(
    ("kind", "fields", "reply"),
    [
        ("score", {"filters": [where("age", ">", 110)]}, "no rows where age is over 110"),
        (
            "most_responsible",
            {"filters": [where("debt", ">", 900)], "assumed": "declined"},
            "no rows",
        ),
        ("score", {"filters": [where("city", "==", "Paris")]}, "Leeds"),
        ("predict", {"changes": [change("age", "set", -5)]}, "never negative"),
        ("predict", {"changes": [change("age", "set", 30.5)]}, "whole numbers"),
        ("predict", {"changes": [change("housing_rent", "set", 0)]}, "housing be instead"),
        ("importance", {"by": "city"}, "one group at a time"),
        ("predict", {"row_ids": [3, 4], "by": "sex"}, "not both"),
    ],
)
def test_bad_input_keeps_the_conversation(kind, fields, reply):
    chat = bank().conversation()
    chat.ask(Request(operations=["score"], filters=[MALE]))
    before = chat.focus
    assert reply in chat.ask(Request(operations=[kind], **fields)).error
    assert chat.focus == before and "sex is male" in before


def test_scores_need_labels():
    with pytest.raises(MeaError, match="true labels"):
        known.agent().explain("score")
