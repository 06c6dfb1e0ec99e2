"""What cannot be answered is said plainly, and nothing in a request is passed over."""

import pytest

from mea.errors import MeaError
from tests import known
from tests.operations.bank import bank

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
    ("question", "reply"),
    [
        ("Accuracy for people over 110", "no rows where age is over 110"),
        ("Why are people with debt over 900 declined?", "no rows"),
        ("Accuracy for the city Paris", "Leeds"),
        ("What if everyone's age were -5?", "never negative"),
        ("What if everyone's age were 30.5?", "whole numbers"),
        ("What if nobody rented?", "housing be instead"),
        ("Top features by city", "one group at a time"),
        ("Predict rows 3 and 4 by sex", "not both"),
    ],
)
def test_bad_input_keeps_the_conversation(question, reply):
    chat = bank().conversation()
    first = chat.ask("Accuracy for men")
    assert reply in chat.ask(question).error
    assert chat.ask("Do it again").findings[0].table == first.findings[0].table


def test_scores_need_labels():
    assert "true labels" in known.agent().ask("How accurate is the model?").error
