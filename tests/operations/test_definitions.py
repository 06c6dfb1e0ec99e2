"""What is derived from the operations' definitions."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mea
from mea.limits import Limits
from mea.operations import OPERATIONS
from mea.operations.answering import answer, charts, word
from mea.operations.examples import examples, filled, fillings, starters
from mea.operations.reading import read_out
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer
from tests import known
from tests.conftest import ROOT
from tests.operations import manual
from tests.operations.bank import bank, rows, where

RELEASED = Path(__file__).with_name("released.jsonl").read_text("utf-8").splitlines()


def answered(agent, request):
    return answer(request, agent.dataset, agent.pipeline, Progress(), was_typed=True)


@pytest.fixture(scope="module", params=["table", "labels only", "text", "image"])
def agent(request, tmp_path_factory):
    if request.param == "image":
        folder = known.photo_folder(tmp_path_factory.mktemp("photos"))
        return mea.Agent(known.redness, folder, llm="none", limits=Limits(model_calls=150))
    if request.param == "text":
        return known.reviewer()
    data = rows().head(150)[["debt", "income", "age", "sex", "outcome"]]
    if request.param == "table":
        return known.agent(data=data, target="outcome", favourable="approved")
    return known.agent(known.declined, data, target="outcome", class_names=None)


@pytest.mark.slow
def test_every_example_and_follow_up_is_answered(agent):
    shown, known_values = examples(agent.dataset), fillings(agent.dataset)
    waiting = [c for op in OPERATIONS.values() for c in filled(op, agent.dataset, known_values)]
    asked = []
    while waiting:
        choice = waiting.pop(0)
        if choice.request in asked:
            continue
        asked.append(choice.request)
        try:
            reply = answered(agent, choice.request)
        except mea.MeaError as error:
            # An example that help does not show may take a mistake or probabilities for granted.
            assert choice not in shown, (choice.label, error)
            assert re.search(
                "is right about|10 or more rows|only its decisions|needs to change", str(error)
            ), choice
            continue
        again = Answer.model_validate_json(reply.model_dump_json())
        assert word(again.findings, again.request, again.reading) == reply.text
        assert all(figure.data for figure in charts(again))
        assert reply.suggestions == [each.label for each in reply.follow_ups]
        waiting += reply.follow_ups


def test_every_example_suits_some_kind_of_input():
    for operation in OPERATIONS.values():
        suited = [each for kind in operation.inputs for each in operation.examples_for(kind)]
        assert [each.question for each in operation.examples if each not in suited] == []
        assert operation.fields <= Request.model_fields.keys()


def test_starters_fit_the_data():
    def kinds(agent):
        return [choice.request.operations[0] for choice in starters(agent.dataset)]

    assert kinds(bank()) == ["most_responsible", "flip", "importance", "score"]
    assert "score" not in kinds(known.agent())


CHANGE = {"feature": "debt", "action": "decrease", "value": 15}


@pytest.mark.parametrize(
    "subject",
    [
        {"row_ids": [12], "changes": [CHANGE]},
        {"new_case": True, "changes": [CHANGE]},
        {"filters": [where("age", ">", 60)], "changes": [CHANGE]},
    ],
)
def test_a_follow_up_stands_alone_and_keeps_the_what_if(subject):
    reply = answered(bank(), Request(operations=["predict"], assumed="declined", **subject))
    assert len(reply.follow_ups) == 3
    for choice in reply.follow_ups:
        assert choice.request == Request(operations=choice.request.operations, **subject)


def test_a_follow_up_keeps_an_edit_to_a_text_but_not_a_mask():
    edit = {"words": ["awful"], "replacement": "great"}
    edited = known.reviewer().explain("change_effect", [0], **edit).follow_ups[0].request
    assert edited == Request(operations=["most_responsible"], row_ids=[0], **edit)
    masked = known.reviewer().explain("mask_effect", [0], words=["awful"]).follow_ups[0].request
    assert masked == Request(operations=["most_responsible"], row_ids=[0])


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        (
            {"operations": ["score"], "metric": "recall", "assumed": "approved", "by": "sex"},
            "Recall for the class approved, for all rows, by sex",
        ),
        (
            {"operations": ["labels"], "by": "@score", "bands": 10},
            "The true labels, for all rows, by the probability of declined in 10 bands",
        ),
        (
            {
                "operations": ["count"],
                "filters": [where("housing_rent", "==", 0)],
                "share": [where("city", "==", "York"), where("city", "==", "Hull", "or")],
            },
            "The number of rows, for rows where housing is not rent, counting those where city is "
            "York or Hull",
        ),
    ],
)
def test_how_a_request_is_read_out(fields, line):
    assert read_out(Request(**fields), bank().dataset) == line


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: json.loads(line)["findings"][0]["kind"])
def test_a_released_finding_is_worded_drawn_and_found_again(line):
    saved = Answer.model_validate(json.loads(line) | {"text": ""})
    assert "None" not in word(saved.findings, saved.request, None)
    if saved.findings[0].kind == "mistake_patterns":  # It was measured on half of the rows.
        return
    assert bool(charts(saved)) == json.loads(line)["drawn"]
    (then,), (now,) = saved.findings, answered(bank(), saved.request).findings
    assert now.table == [pytest.approx(record) for record in then.table]
    assert now.figures == pytest.approx(then.figures)
    assert (now.rows, now.sampled, now.rival) == (then.rows, then.sampled, then.rival)


def test_the_manuals_table_is_in_step():
    is_same = manual.PAGE.read_text("utf-8") == manual.page()
    assert is_same, "Run python -m tests.operations.manual"


@pytest.mark.slow
def test_the_architecture_pages_operation_works_as_one_new_file(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    operation, test = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "close_calls.py").write_text(operation)
    program = f"""
import mea.operations, pytest
from mea.operations.answering import charts
mea.operations.__path__.append({str(tmp_path)!r})
{test}
test_close_calls_are_counted()
assert len(charts(known.agent().explain("close_calls", by="city"))[0].data[0].x) == 3
assert "close calls" in known.agent().explain("help").text
pytest.raises(mea.MeaError, known.agent().explain, "close_calls", top=3)
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


@pytest.mark.slow
def test_the_definitions_load_no_heavy_library():
    program = """
import sys
from mea.operations import OPERATIONS
assert "count" in OPERATIONS
assert not (loaded := {"plotly", "sklearn", "scipy.stats", "torch"} & sys.modules.keys()), loaded
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
