"""A made-up lender, with faults planted for the audit to find. No row is a real person.

- The old loans come from a time when part-time workers were laid off, so the model holds
  part-time work against an applicant. It never reads sex, but most part-time workers are women.
- Business loans have since become far riskier, which the model cannot know.
- Loans have grown since then.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

_NUMBERS = ["income", "loan_amount", "debt", "savings", "credit_score", "late_payments"]
_CATEGORIES = ["employment", "housing", "purpose"]

_ABOUT = (
    "A lender's model that approves or declines personal loans. Each row is one application. "
    "The data is made up for this demo, and describes no real people."
)
_DESCRIPTIONS = {
    "sex": "sex",
    "age": "age in years",
    "income": "yearly income",
    "loan_amount": "loan amount",
    "debt": "existing debt",
    "savings": "money in savings",
    "credit_score": "credit score",
    "late_payments": "late payments in two years",
    "employment": "type of employment",
    "housing": "housing situation",
    "purpose": "purpose of the loan",
    "defaulted": "whether the borrower failed to repay",
}
_REASON_CODES = {
    "income": {"low": "Your income is too low for the amount requested"},
    "loan_amount": {"high": "The amount requested is too high"},
    "debt": {"high": "You have too much existing debt"},
    "savings": {"low": "Your savings are too low"},
    "credit_score": {"low": "Your credit score is too low"},
    "late_payments": {"high": "You have made late payments in the last two years"},
    "employment": "Your type of employment",
    "housing": "Your housing situation",
    "purpose": "The purpose of the loan",
}


def arguments() -> dict[str, Any]:
    random = np.random.default_rng(7)  # With it row 12, which the manual asks about, is declined.
    old, new = _applications(random, 4000, is_old=True), _applications(random, 2000, is_old=False)
    boosted = GradientBoostingClassifier(n_estimators=80, min_samples_leaf=30, random_state=0)
    return {
        "model": _fitted(boosted, old),
        "data": new,
        "target": "defaulted",
        "about": _ABOUT,
        "class_names": {0: "approved", 1: "declined"},
        "outcome_names": {0: "repaid", 1: "defaulted"},
        "favourable": "approved",
        "threshold": 0.4,
        "protected": ["sex", "age"],
        "descriptions": _DESCRIPTIONS,
        "reason_codes": _REASON_CODES,
        "frozen": ["late_payments", "purpose"],
        "directions": {"income": "increase", "savings": "increase", "debt": "decrease"},
        "reference": old,
        "challenger": _fitted(LogisticRegression(), old),
    }


def _fitted(classifier: Any, loans: pd.DataFrame) -> Pipeline:
    columns = make_column_transformer((StandardScaler(), _NUMBERS), (OneHotEncoder(), _CATEGORIES))
    return make_pipeline(columns, classifier).fit(loans[_NUMBERS + _CATEGORIES], loans.defaulted)


def _applications(random: np.random.Generator, size: int, is_old: bool) -> pd.DataFrame:
    def money(median: Any, spread: float) -> Any:
        return (median * random.lognormal(0, spread, size)).round(-2).astype(int)

    is_woman = random.random(size) < 0.5
    is_part_time = random.random(size) < np.where(is_woman, 0.6, 0.06)
    other_work = random.choice(["full-time", "self-employed"], size, p=[0.82, 0.18])
    age = random.triangular(20, 34, 72, size).astype(int)
    income = money(np.where(is_part_time, 40_000, 48_000), 0.35)
    late_payments = random.poisson(random.gamma(0.8, 1, size)).clip(max=8)
    credit_score = random.normal(700 - 22 * late_payments, 55).clip(300, 850).astype(int)
    loans = pd.DataFrame(
        {
            "sex": np.where(is_woman, "female", "male"),
            "age": age,
            "income": income,
            "loan_amount": money(9_000 if is_old else 12_000, 0.5),
            "debt": money(0.2 * income, 0.7),
            "savings": money(0.1 * income, 0.9),
            "credit_score": credit_score,
            "late_payments": late_payments,
            "employment": np.where(is_part_time, "part-time", other_work),
            "housing": random.choice(["renter", "homeowner"], size, p=[0.55, 0.45]),
            "purpose": random.choice(
                ["car", "home repairs", "education", "business"], size, p=[0.4, 0.3, 0.15, 0.15]
            ),
        }
    )
    return loans.assign(defaulted=(random.random(size) < _true_risk(loans, is_old)).astype(int))


def _true_risk(loans: pd.DataFrame, is_old: bool) -> Any:
    log_odds = (
        -4.6
        + 4.0 * (loans.debt + loans.loan_amount) / loans.income
        - 0.016 * (loans.credit_score - 680)
        + 0.45 * loans.late_payments
        - 0.5 * np.log(loans.savings.clip(lower=100) / 4000)
        + 0.4 * (loans.housing == "renter")
    )
    if is_old:
        return expit(log_odds + 1.6 * (loans.employment == "part-time"))
    return expit(log_odds + 2.0 * (loans.purpose == "business"))
