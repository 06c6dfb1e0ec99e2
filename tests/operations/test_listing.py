"""Operations that list rows, and the lines that say how a request was read."""

import pytest

import mea
from mea.operations import OPERATIONS
from mea.operations.reading import in_focus, read_out
from mea.request import Request
from tests import known
from tests.operations.bank import bank, column, rows, where

APPROVED = {"on": "prediction", "op": "==", "value": "approved"}
DEBT = {"feature": "debt", "action": "set", "value": 20}
VALUES = {
    "features": (["debt"], ["age"]),
    "assumed": ("approved", "declined"),
    "against": ("approved", "declined"),
    "towards": ("approved", "declined"),
    "side": ("for", "against"),
    "order": ("highest", "lowest"),
    "metric": ("recall", "gini"),
    "statistic": ("mean", "median"),
    "term": ("SHAP", "LIME"),
    "costs": ((1, 5), (5, 1)),
    "cut_off": (0.2, 0.3),
    "significance": (True, False),
    "directions": ({"debt": "increase"}, {"debt": "decrease"}),
    "reader": ("customer", "analyst"),
}


def test_requests_that_differ_in_a_field_are_read_out_differently():
    for name, operation in OPERATIONS.items():
        for field in operation.fields & VALUES.keys():
            requests = [Request(operations=[name], **{field: each}) for each in VALUES[field]]
            assert len({read_out(each, bank().dataset) for each in requests}) == 2, (name, field)


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({}, None),
        ({"row_ids": [12], "changes": [DEBT]}, "In focus: row 12, supposing that debt is 20"),
        ({"new_case": True, "changes": [DEBT]}, "In focus: a new case, where debt is 20"),
        ({"filters": [where("age", ">", 40)]}, "In focus: rows where age is over 40"),
        (
            {"row_ids": [1], "words": ["bad"], "replacement": "good"},
            "In focus: row 1, with “bad” changed to “good”",
        ),
    ],
)
def test_what_is_in_focus(fields, line):
    assert in_focus(Request(**fields), bank().dataset) == line


@pytest.mark.parametrize("more", [{}, {"features": ["@score"]}, {"against": "approved"}])
def test_the_riskiest_of_the_approved_are_not_the_safest(more):
    asked = {"filters": [APPROVED], "assumed": "declined", "order": "highest"} | more
    (finding,) = bank().explain("ranking", **asked).findings
    risks = bank().explain("ranking", features=["@score"], filters=[APPROVED]).findings[0]
    assert column(finding, "row") == column(risks, "row")
    assert min(column(finding, "output")) > 0.4


def test_false_positives_are_counted_and_named():
    data = rows()
    expected = (known.declined(data) & ~data["outcome"]).sum()
    both = [APPROVED | {"value": "declined"}, APPROVED | {"on": "label"}]
    for asked in ({"filters": both}, {"assumed": "declined"}, {"against": "approved"}):
        answer = bank().explain("mistakes", **asked)
        assert answer.findings[0].figures["wrong"] == expected
        assert f"That is {expected} false positives (classed as declined" in answer.text
        assert "100%" not in answer.text.splitlines()[0]
    assert (
        "**0 mistakes**" in bank().explain("mistakes", filters=[*both, where("age", ">", 200)]).text
    )


def test_a_typed_case_is_shown_with_what_was_assumed_and_has_no_label():
    text = bank().explain("show", new_case=True, changes=[DEBT]).text
    assert "| **debt** | 20 | Given |" in text
    assert text.count("| Given |") == 1 < text.count("| Assumed |")
    with pytest.raises(mea.MeaError, match="no true label"):
        bank().explain("labels", new_case=True, changes=[DEBT])


@pytest.mark.parametrize("field", ["filters", "share"])
@pytest.mark.parametrize("op", ["==", "!="])
def test_an_unknown_category_is_refused_and_not_counted(field, op):
    with pytest.raises(mea.MeaError, match=r"no city 'Yrok'\. Did you mean 'York'"):
        bank().explain("count", **{field: [where("city", op, "Yrok")]})
    assert bank().explain("count", filters=[where("age", "==", 200)]).findings[0].rows == 0
