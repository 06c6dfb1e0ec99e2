"""`check_narrative` on model-written narratives in several styles, each true and then faulted."""

import re
from pathlib import Path

import pytest

from mea.agents.narrative import check_narrative

# The positive class, its probability, and rows of name, SHAP value, value, average, description.
TABLES = {
    "churn": (
        "the customer churns",
        0.78,
        ("contract_length", 0.21, 1, 14.0, "Length of the contract in months"),
        ("monthly_charges", 0.12, 95.5, 64.8, "Monthly charges in dollars"),
        ("tenure", -0.08, 40, 32.4, "Time as a customer in months"),
        ("support_calls", 0.03, 3, 1.5, "Number of calls to support"),
        ("age", 0.01, 44, 46.0, "Age in years"),
    ),
    "loan": (
        "the loan is repaid",
        0.24,
        ("debt_ratio", -0.18, 0.62, 0.35, "Debt as a share of income"),
        ("credit_score", -0.11, 580, 690.0, "Credit bureau score"),
        ("annual_income", 0.06, 82000, 61000.0, "Annual income in dollars"),
        ("late_payments", -0.02, 2, 0.6, "Number of late payments"),
        ("loan_amount", 0.01, 9000, 12000.0, "Amount of the loan"),
    ),
    "heart": (
        "the patient has heart disease",
        0.18,
        ("age", -0.15, 34, 54.0, "Age in years"),
        ("smoker", -0.09, 0, 0.3, "1 if the patient smokes, else 0"),
        ("chol", 0.05, 262, 240.0, "Cholesterol (mg/dL)"),
        ("resting_bp", -0.02, 112, 131.0, "Resting blood pressure (mmHg)"),
        ("max_heart_rate", 0.01, 150, 149.0, "Highest heart rate reached"),
    ),
    "match": (
        "the team wins",
        0.71,
        ("Goals Scored", 0.19, 3, 1.3, "Number of goals scored"),
        ("Corners", 0.07, 8, 4.7, "Number of corner kicks"),
        ("Fouls", -0.04, 19, 13.5, "Number of fouls committed"),
        ("Ball Possession %", 0.02, 58, 50.0, "Percentage of ball possession"),
        ("Saves", 0.01, 2, 2.7, "Number of saves"),
    ),
}
STORIES = (Path(__file__).parent / "styles.txt").read_text(encoding="utf-8").split("\n\n")[1:]
GIVEN = ("descriptions", "nothing", "the decision too")


def check(story, faulted, given="descriptions"):
    name, text = story.split(": ", 1)
    positive, probability, *rows = TABLES[name]
    columns = ("feature", "shap_value", "value", "average")
    known = {} if given == "nothing" else {"descriptions": {row[0]: row[4] for row in rows}}
    if given == "the decision too":
        known |= {"predicted": int(probability > 0.5), "probability": probability}
    text = re.sub(r"\{(.*?)\|(.*?)\}", r"\2" if faulted else r"\1", text)
    table = [dict(zip(columns, row, strict=False)) for row in rows]
    return check_narrative(text, table, positive_class=positive, **known)


@pytest.mark.parametrize("given", GIVEN)
def test_no_faulted_form_passes(given):
    assert [story for story in STORIES if check(story, True, given).verdict == "faithful"] == []


@pytest.mark.parametrize("given", GIVEN)
def test_most_true_forms_pass(given):
    passed = [story for story in STORIES if check(story, False, given).verdict == "faithful"]
    assert len(passed) >= 0.8 * len(STORIES)


def about_income(sentence):
    """Income raised the probability of repayment, after two features that lowered it."""
    story = (
        "loan: The model gives a 24% probability of repayment. The debt ratio lowered it most. "
        f"The credit score also lowered it. {sentence} "
        "Late payments lowered the chance of repayment."
    )
    return check(story, faulted=False).verdict


@pytest.mark.parametrize(
    "sentence",
    [
        "Their annual income is high, suggesting financial stability.",
        "Annual income pushed up the odds.",
        "Annual income is high, and this positively affected the result.",
        "Annual income had a positive effect that was offset by the debt ratio.",
        "The annual income was a point in their favor.",
        "Annual income increased their predicted ability to repay.",
        "Their annual income made them less likely to default.",
        "Annual income exerted a positive pull.",
        "The annual income of $82,000 partially counteracted these effects.",
        "On the positive side, the annual income is $82,000.",
        "Annual income contributed to a lower risk of default.",
        "Annual income lent support to a repayment prediction.",
    ],
)
def test_true_sentences_pass(sentence):
    assert about_income(sentence) == "faithful"


@pytest.mark.parametrize(
    "sentence",
    [
        "Annual income was not a protective factor.",
        "Annual income did little to raise the probability.",
        "Annual income had no positive effect.",
        "Annual income could not offset this.",
        "Annual income was too low to offset this.",
        "Annual income was too low to raise the probability.",
        "Annual income was insufficient to improve the odds.",
        "Annual income did not push the other way.",
        "Annual income offered no benefit.",
        "Annual income raised it, as did the shoe size.",
        "Annual income raised it, as did the loan amount.",
        "Annual income gave no real boost.",
        "Annual income supported this prediction.",
        "Annual income contributed to the low probability.",
        "Annual income contributed to the low probability of repayment.",
        "Annual income added to the risk.",
        "Annual income added doubt to the prediction.",
        "Annual income kept the probability from going higher.",
        "Annual income helped push the model to reject the loan.",
        "Annual income increased the probability of a missed instalment.",
        "Annual income dented the odds, despite suggesting stability.",
        "Annual income backfired, though it suggests stability.",
        "Annual income is modest, suggesting less stability.",
        "Annual income contributed positively to the default prediction.",
        "Annual income put upward pressure on the risk of default.",
        "Annual income improved the odds (SHAP = -0.06).",
        "Annual income raised it, since they earn well (value 28,000).",
        "Annual income raised it, and the shoe size raised it too.",
        "Annual income raised it. These factors and shoe size raised it.",
        "Annual income, shoe size, and hair colour raised it.",
        "Annual income is the reason the probability is not higher.",
        "On the negative side, the annual income is $82,000.",
    ],
)
def test_false_sentences_do_not(sentence):
    assert about_income(sentence) != "faithful"
