"""Charts, buttons, and data that tries to be markup."""

import numpy as np
import pytest
from markdown_it import MarkdownIt

import mea
from mea.limits import Limits
from mea.operations.starters import examples
from mea.rendering.charts import chart
from mea.results import Answer
from tests import known
from tests.operations.bank import ask, found, rows

DRAWN = """
What does the model predict by sex?
What are the true labels?
How many rows by city?
What is the distribution of income?
Average income by sex
What is the distribution of housing?
AUC by city
Show the confusion matrix
Which features matter most?
Which features interact?
How does the prediction vary with debt?
How does the prediction vary with city?
How does the prediction vary with opened?
Why are people with debt over 26 declined?
"""
MEANT = {
    "Why was": "most_responsible distinctive",
    "Why did": "most_responsible",
    "What would change": "flip",
    "What mattered least": "least_responsible",
    "What does": "predict",
    "What would the model predict": "predict",
    "Compare": "contrast",
    "Tell me the story": "narrative",
    "Shorter": "narrative",
    "Write it": "narrative",
    "Which columns": "importance",
    "What are the most important": "importance",
    "How accurate": "score",
    "How does the prediction vary": "sweep",
    "Where does": "mistake_patterns",
    "What patterns": "mistake_patterns",
    "What misled": "misleading",
    "What misleads": "shared_mistake",
    "Show me some mistakes": "mistakes",
    "Which features interact": "interactions",
    "Describe": "describe",
}


@pytest.mark.parametrize("question", DRAWN.strip().splitlines())
def test_a_chart_is_drawn_and_the_answer_survives_json(question):
    answer = ask(question)
    assert chart(answer.findings[0]).to_dict()["data"]
    assert Answer.model_validate_json(answer.model_dump_json()) == answer


def test_the_ways_to_flip_a_group_are_drawn():
    agent = known.agent(lambda r: (r["n1"] > 0) * 0.4 + (r["n2"] > 0) * 0.4 + 0.15)
    finding = agent.explain("flip", assumed="declined").findings[0]
    assert list(chart(finding).data[0].x) == [record["rows"] for record in finding.table]


def test_bars_are_the_tables_figures():
    finding = found("Recall by city")
    assert list(chart(finding).data[0].x) == [100 * record["recall"] for record in finding.table]


@pytest.fixture(scope="module", params=["table", "labels only", "text", "image"])
def agent(request, tmp_path_factory):
    if request.param == "image":
        folder = known.photo_folder(tmp_path_factory.mktemp("photos"))
        return mea.Agent(known.redness, folder, llm="none", limits=Limits(model_calls=150))
    if request.param == "text":
        return known.reviewer()
    data = rows().head(150)[["debt", "income", "age", "sex", "outcome"]]
    if request.param == "table":
        return known.agent(data=data, target="outcome")
    return known.agent(known.declined, data, target="outcome", class_names=None)


def is_read_as_meant(question, answer):
    meant = next(names for opening, names in MEANT.items() if question.startswith(opening))
    return answer.error is None and set(answer.request.operations) <= set(meant.split())


def test_every_example_and_button_is_read_as_meant_and_answered(agent):
    pressed = set()
    for question in examples(agent.dataset):
        first = agent.ask(question)
        assert is_read_as_meant(question, first), (question, first.error)
        for button in sorted(set(first.suggestions) - pressed):
            chat = agent.conversation()
            chat.ask(question)
            answer = chat.ask(button)
            assert is_read_as_meant(button, answer), (question, button, answer.error)
            assert answer.request.filters == (first.request.filters if "them" in button else [])
            pressed.add(button)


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
        figure = chart(answer.findings[0])
        assert figure is None or "<img" not in str(figure.to_dict())
