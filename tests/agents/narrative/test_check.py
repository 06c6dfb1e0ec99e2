"""`check_narrative` on stories in other people's words."""

import pandas as pd
import pytest

from mea.agents.narrative import check_narrative
from mea.agents.narrative.evaluator import vote
from mea.backbones.scripted import Scripted
from mea.bench.studies.readers import reader_verdicts
from mea.errors import MeaError
from mea.inputs.tabular.naming import name_column
from mea.story import FeatureClaim, Report
from tests.agents.narrative.examples import GOOD, KNOWN, REVERSED, TABLE

# Signs point towards renewal, which is hoped for; the model predicted the other class.
GYM = [
    {"feature": "visits", "shap_value": -0.2, "value": 0, "average": 6.2},
    {"feature": "plan", "shap_value": 0.1, "value": 2, "average": 1.4},
    {"feature": "has_trainer", "shap_value": -0.05, "value": 0, "average": 0.3},
]
GYM_KNOWN = {
    "features": 3,
    "descriptions": {
        "visits": "Number of visits last month",
        "plan": "Membership plan (1: monthly, 2: annual)",
        "has_trainer": "1 if the member has a trainer, else 0",
    },
    "positive_class": "the member accepts a renewal",
    "predicted": 0,
    "probability": 0.31,
}
GYM_STORY = (
    "The model predicted a 31% chance that the member accepts a renewal. Having no visits hurt "
    "their chances most of all, as people who stay away generally have a lower probability. "
    "Being on the annual plan had a positive impact, possibly because it is cheaper. Lastly, the "
    "lack of a trainer slightly reduced the probability. In summary, the member has drifted away."
)
VAGUE = GOOD.replace("reduced the probability", "was a drag")


def reader(*directions, features=("dur", "income", "housing", "age"), value=None):
    claims = zip(features, directions or ("towards", "away", "towards", "towards"), strict=True)
    return Scripted({"claims": [{"feature": f, "direction": d, "value": value} for f, d in claims]})


def test_claims_are_read_out():
    report = check_narrative(GOOD, pd.DataFrame(TABLE[::-1]), **KNOWN)
    assert report.verdict == "faithful"
    assert report.claims["income"] == FeatureClaim(rank=1, sign=-1, value=3150.5)
    assert report.claims["housing"]["value"] == "rent"
    assert Report.model_validate_json(report.model_dump_json()) == report


def test_asides_codes_and_absences():
    report = check_narrative(GYM_STORY, GYM, **GYM_KNOWN)
    assert report.verdict == "faithful"
    assert [claim.value for claim in report.claims.values()] == [0, 2, 0]


@pytest.mark.parametrize(
    ("true", "false", "kind"),
    [
        ("no visits", "three visits", "value"),
        ("annual plan", "monthly plan", "value"),
        ("the lack of a trainer", "having a trainer", "value"),
        ("hurt", "helped", "sign"),
        ("reduced the probability", "reduced the risk", "sign"),
        ("31% chance", "69% chance", "probability"),
        ("renewal.", "renewal, and classified them as accepting.", "class"),
    ],
)
def test_faults_in_loose_prose(true, false, kind):
    report = check_narrative(GYM_STORY.replace(true, false), GYM, **GYM_KNOWN)
    assert [fault.kind for fault in report.faults] == [kind]


@pytest.mark.parametrize(
    ("said", "verdict"),
    [("3,150.50", "faithful"), ("about 3,200", "faithful"), ("3,150.9", "unfaithful")],
)
def test_values_are_compared_at_the_precision_stated(said, verdict):
    assert check_narrative(GOOD.replace("3,150.5", said), TABLE, **KNOWN).verdict == verdict


def test_the_words_at_fault_are_named_when_the_order_already_holds():
    [fault] = check_narrative(GOOD.replace("Finally", "Most critically"), TABLE, **KNOWN).faults
    assert (fault.kind, fault.feature, fault.words) == ("rank", "age", "Most critically")


@pytest.mark.parametrize("text", [VAGUE, "Das Modell hat den Antrag abgelehnt."])
def test_what_cannot_be_read_is_unread(text):
    assert check_narrative(text, TABLE, **KNOWN).verdict == "unread"


def test_the_vote():
    def reading(sign, *names):
        return {name: FeatureClaim(rank=rank, sign=sign) for rank, name in enumerate(names)}

    other_set, up, down = reading(1, "a", "c"), reading(1, "a", "b"), reading(-1, "b", "a")
    assert vote([other_set, down, up]) == down
    assert vote([other_set, down, up, up]) == up


def test_a_language_model_reads_what_the_rules_cannot():
    helper = reader()
    assert check_narrative(VAGUE, TABLE, **KNOWN, llm=helper).verdict == "faithful"
    assert "0.21" not in helper.prompts[0].user
    wrong = reader("towards", "towards", "towards", "towards")
    assert check_narrative(VAGUE, TABLE, **KNOWN, llm=wrong).verdict == "unfaithful"


@pytest.mark.parametrize(
    "bad",
    [
        Scripted,
        lambda: Scripted({"claims": "lovely"}),
        lambda: reader("away", features=["savings"]),
    ],
)
def test_a_failing_or_nonsense_reader_changes_no_verdict(bad):
    for text, verdict in ((GOOD, "faithful"), (REVERSED, "unfaithful"), (VAGUE, "unread")):
        report = check_narrative(text, TABLE, **KNOWN, llm=[bad()])
        assert (report.verdict, report.readers) == (verdict, ["rules"])
        assert report.notes


def test_a_language_model_cannot_clear_an_unknown_feature():
    text = GOOD.replace("Housing is", "Housing and shoe size are")
    assert check_narrative(text, TABLE, **KNOWN, llm=reader()).verdict == "unread"


def test_one_reader_against_the_rules_settles_nothing():
    dissent = ("away", "away", "towards", "towards")
    assert check_narrative(REVERSED, TABLE, **KNOWN, llm=reader()).verdict == "unfaithful"
    for readers, verdict in (
        ([reader(*dissent)], "unread"),
        ([reader(*dissent), reader(*dissent)], "unfaithful"),
        ([reader(*dissent), reader()], "faithful"),
    ):
        assert check_narrative(GOOD, TABLE, **KNOWN, llm=readers).verdict == verdict


def test_more_features_than_the_table_has():
    report = check_narrative(GOOD, TABLE[:4], features=9, **KNOWN)
    assert report.verdict == "faithful"
    assert report.notes == ["9 features were asked for, but the table has only 4 columns."]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"text": " "}, "empty"),
        ({"text": "word " * 3000}, "limit"),
        ({"table": []}, "list of rows"),
        ({"table": [{"feature": "a"}]}, "lacks 'shap_value'"),
        ({"table": [TABLE[0] | {"shap_value": float("nan")}]}, "finite"),
        ({"table": TABLE * 2}, "two rows"),
        ({"features": 0}, "whole number"),
        ({"probability": 72}, "between 0 and 1"),
    ],
)
def test_bad_input(bad, message):
    with pytest.raises(MeaError, match=message):
        check_narrative(**{"text": GOOD, "table": TABLE} | bad)


@pytest.mark.parametrize(
    ("name", "description", "label", "unit", "codes"),
    [
        ("dur", "Loan duration in months", "loan duration", "months", {}),
        ("bp", "Blood pressure (mm Hg).", "blood pressure", "mm Hg", {}),
        ("fee", "Fee paid in Deutsche Mark (DM)", "fee paid", "DM", {}),
        ("wait_days", "", "wait", "days", {}),
        ("SkinThickness", "", "skin thickness", "", {}),
        (
            "zone",
            "Zone: 1 = north, 2 = south or east",
            "zone",
            "",
            {1: "north", 2: "south or east"},
        ),
        ("pet", "1 if they keep a pet, else 0", "whether they keep a pet", "", {0: "no", 1: "yes"}),
        ("mood", "Mood (from 1: low to 5: high)", "mood", "out of 5", {}),
    ],
)
def test_naming(name, description, label, unit, codes):
    naming = name_column(name, description)
    assert (naming.label, naming.unit, naming.codes) == (label, unit, codes)


@pytest.mark.slow
def test_the_rules_against_the_papers_five_readers(shared_data):
    for (_, recorded), verdicts in reader_verdicts(shared_data).items():
        share = verdicts["faithful"] / verdicts.total()
        assert share >= 0.5 if recorded == "faithful" else share <= 0.1


def test_a_capable_reader_finds_a_feature_in_other_words_but_numbers_stay_exact():
    text = GOOD.replace("Housing is recorded as “rent”, which made", "Being a tenant made")
    assert check_narrative(text, TABLE, **KNOWN).verdict != "faithful"
    assert check_narrative(text, TABLE, **KNOWN, llm=reader()).verdict == "faithful"
    assert check_narrative(text, TABLE, **KNOWN, llm=reader(value="own")).verdict == "unread"
    wrong = check_narrative(text.replace("48", "49"), TABLE, **KNOWN, llm=reader())
    assert [fault.kind for fault in wrong.faults] == ["value"]
    names = ("dur", "income", "housing", "age", "something not listed")
    finder = reader("towards", "away", *["towards"] * 3, features=names)
    assert check_narrative(text, TABLE, **KNOWN, llm=finder).verdict == "unfaithful"
