"""Random rows under the columns of familiar tables, none of them with descriptions."""

import numpy as np
import pandas as pd

from tests.router.datasets import table

YES_NO = ["Yes", "No"]
# For each table: its target, its classes, and each column's categories or range.
TABLES = {
    "titanic": (
        "Survived",
        ["died", "survived"],
        {
            "Pclass": (1, 3),
            "Sex": ["male", "female"],
            "Age": (1, 80),
            "SiblingsAboard": (0, 5),
            "Fare": (5.0, 500.0),
            "Embarked": ["Southampton", "Cherbourg", "Queenstown"],
            "TravelledAlone": (0, 1),
        },
    ),
    "staff": (
        "Attrition",
        ["stays", "leaves"],
        {
            "Age": (18, 60),
            "Department": ["Sales", "Research & Development", "Human Resources"],
            "DistanceFromHome": (1, 30),
            "Gender": ["Male", "Female"],
            "JobSatisfaction": (1, 4),
            "MaritalStatus": ["Single", "Married", "Divorced"],
            "MonthlyIncome": (1000, 20_000),
            "OverTime": YES_NO,
            "YearsAtCompany": (0, 40),
            "PerformanceRating": (1, 5),
        },
    ),
    "heart": (
        "target",
        ["healthy", "heart disease"],
        {
            "age": (29, 77),
            "sex": ["M", "F"],
            "chest_pain_type": ["typical angina", "atypical angina", "asymptomatic"],
            "resting_blood_pressure": (90, 200),
            "cholesterol": (120, 560),
            "max_heart_rate": (70, 202),
            "exercise_angina": (0, 1),
            "smoker": (0, 1),
        },
    ),
    "hotel": (
        "is_canceled",
        ["not canceled", "canceled"],
        {
            "hotel": ["City Hotel", "Resort Hotel"],
            "lead_time": (0, 400),
            "adults": (1, 4),
            "children": (0, 3),
            "country": ["Portugal", "Spain", "France", "Germany"],
            "deposit_type": ["No Deposit", "Non Refund", "Refundable"],
            "is_repeated_guest": (0, 1),
            "previous_cancellations": (0, 6),
            "average_daily_rate": (30.0, 300.0),
            "special_requests": (0, 5),
        },
    ),
}


def made_up(name):
    (target, classes, columns), draw, size = TABLES[name], np.random.default_rng(0), 500

    def values(held):
        if isinstance(held, list):
            return draw.choice(held, size)
        if isinstance(held[0], float):
            return draw.uniform(*held, size).round(2)
        return draw.integers(*held, size, endpoint=True)

    frame = pd.DataFrame({key: values(held) for key, held in (columns | {target: (0, 1)}).items()})
    return table(frame, target=target, class_names=dict(enumerate(classes)))
