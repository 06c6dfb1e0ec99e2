import pytest

import mea
from mea.demos import loans


@pytest.fixture(scope="module")
def agent():
    return mea.Agent(**loans(), llm="none")


def test_it_says_that_its_data_is_made_up(agent):
    for kind in "describe", "model_info":
        assert "The data is made up" in agent.explain(kind).text
    assert "made up" not in agent.explain("describe", features=["debt", "age"]).text


def test_every_column_is_described(agent):
    assert all(line["meaning"] for line in agent.explain("describe").findings[0].table)


def test_row_12_is_declined_and_its_letter_uses_the_reason_codes(agent):
    letter = agent.explain("letter", rows=[12]).findings[0].letter
    assert "“declined”" in letter and "Your credit score is too low" in letter


def test_the_audit_finds_the_planted_faults(agent):
    audit = agent.audit()
    flagged = {(flag.kind, feature) for flag in audit.flags for feature in flag.features}
    assert flagged >= {
        ("disparity", "sex"),
        ("proxy", "employment"),
        ("weak_segment", "purpose"),
        ("drift", "loan_amount"),
    }
    assert "made up" in audit.record["About"]
