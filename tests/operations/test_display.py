"""Charts, buttons, and data that tries to be markup."""

import numpy as np
import pytest
from markdown_it import MarkdownIt

from mea.operations.answering import charts
from mea.results import Answer
from tests import known
from tests.operations.bank import (
    ask,
    bank,
    column,
    where,
)

DRAWN = [
    ("predict", {"by": "sex"}),
    ("labels", {}),
    ("count", {"by": "city"}),
    ("statistic", {"features": ["income"]}),
    ("statistic", {"features": ["income"], "statistic": "mean", "by": "sex"}),
    ("statistic", {"features": ["housing"]}),
    ("score", {"metric": "auc", "by": "city"}),
    ("score", {"metric": "confusion"}),
    ("importance", {}),
    ("interactions", {}),
    ("sweep", {"features": ["debt"]}),
    ("sweep", {"features": ["city"]}),
    ("sweep", {"features": ["opened"]}),
    ("most_responsible", {"filters": [where("debt", ">", 26)], "assumed": "declined"}),
]


@pytest.mark.parametrize(("kind", "fields"), DRAWN)
def test_a_chart_is_drawn_and_the_answer_survives_json(kind, fields):
    answer = ask(kind, **fields)
    assert charts(answer)[0].to_dict()["data"]
    assert Answer.model_validate_json(answer.model_dump_json()) == answer


def test_the_ways_to_flip_a_group_are_drawn():
    agent = known.agent(lambda r: (r["n1"] > 0) * 0.4 + (r["n2"] > 0) * 0.4 + 0.15)
    answer = agent.explain("flip", assumed="declined")
    assert list(charts(answer)[0].data[0].x) == column(answer.findings[0], "rows")


def test_bars_are_the_tables_figures():
    answer = bank().explain("score", metric="recall", by="city")
    recalls = column(answer.findings[0], "recall")
    assert list(charts(answer)[0].data[0].x) == [100 * recall for recall in recalls]


LINK, TAG = "[a](http://e.example) | *b*", "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize(
    "kind",
    [
        "count",
        "labels",
        "statistic",
        "show",
        "describe",
        "predict",
        "score",
        "mistakes",
        "mistake_patterns",
        "importance",
        "interactions",
        "sweep",
        "flip",
        "most_responsible",
    ],
)
def test_hostile_names_and_cells_stay_text(kind):
    data = known.loans(120)[["debt", "income", "age"]].set_axis([f"{TAG}{n}" for n in range(120)])
    data[LINK] = np.where(data["age"] > 45, TAG, LINK)
    data["y"] = np.where(data["age"] > 45, 0, known.declined(data))

    def model(rows):
        return known.risk(rows) * np.where(rows[LINK] == TAG, 1, 0.9)

    agent = known.agent(model, data, target="y", class_names={0: LINK, 1: TAG})
    details = {"features": [LINK]} if kind in ("statistic", "sweep") else {}
    answers = [agent.explain(kind, **details)]
    if kind in ("count", "labels", "predict", "score"):
        answers.append(
            agent.explain(kind, by=LINK, **{"metric": "confusion"} if kind == "score" else {})
        )
    if kind not in ("flip", "most_responsible"):
        answers.append(agent.explain(kind, rows=[f"{TAG}3"], **details))
    for answer in answers:
        page = MarkdownIt().enable("table").render(answer.text)
        assert "<img" not in page and "<a " not in page and "<em>b" not in page
        assert all("<img" not in str(figure.to_dict()) for figure in charts(answer))
