"""An answer in a notebook, in print, and as a frame."""

import copy
import io
import pickle
import re
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

import mea
from mea.display.png import png
from mea.operations.examples import examples
from tests import known
from tests.conftest import ROOT
from tests.operations.bank import bank, change


def test_printed_it_is_its_text_and_its_repr_is_one_short_line():
    answer = known.agent().explain("most_responsible", rows=[12])
    assert str(answer) == f"{answer}" == answer.text
    assert re.fullmatch(r"<Answer \(most_responsible\): .*declined.*…>", repr(answer))
    assert len(repr(answer)) < 140


def test_an_error_shows_too():
    answer = known.agent().ask(known.asking(row=9999))
    assert repr(answer).startswith("<Answer (error): ") and "9999" in answer._repr_html_()
    assert answer.to_frame().empty and answer.charts() == answer.pictures() == []


def test_the_frame_has_a_line_for_each_class_reason_change_or_group():
    agent, data = known.agent(), known.loans()
    classes = agent.explain("predict", rows=[12, 13]).to_frame()
    risks = classes[classes["class"] == "declined"]
    assert risks["output"].tolist() == pytest.approx(known.risk(data.loc[[12, 13]]))
    assert risks[["row", "decided"]].to_numpy().tolist() == [[12, True], [13, False]]

    reasons = agent.explain("most_responsible", rows=[12]).to_frame()
    assert reasons.loc[0, ["feature", "value", "verdict"]].tolist() == ["debt", "27", "confirmed"]

    for _, option in agent.explain("flip", rows=[12]).to_frame().groupby("option"):
        moved = data.loc[[12]].assign(**dict(zip(option["feature"], option["to"], strict=True)))
        assert known.risk(moved[["debt", "income", "age"]].astype(float)) < 0.5

    supposed = agent.explain("change_effect", rows=[12], changes=[change("debt", "set", 5)])
    assert supposed.to_frame().query("decided")["class"].tolist() == ["approved"]

    cities = agent.explain("count", by="city").to_frame()
    assert sorted(cities["rows"]) == sorted(data["city"].value_counts())


def test_a_column_with_one_of_our_names_does_not_replace_ours():
    agent = known.agent(data=known.loans().assign(row="theirs"))
    shown = agent.explain("show", rows=[12], features=["row", "debt"]).to_frame()
    assert shown.to_dict("records") == [{"row": 12, "row ": "theirs", "debt": "27"}]


def test_every_kind_of_answer_has_html_with_its_charts_and_a_frame():
    for choice in examples(bank().dataset):
        answer = bank().ask(choice.request)
        assert answer._repr_html_().count("<figure") == len(answer.charts()), choice.label
        assert answer.error or not answer.to_frame().empty, choice.label


def test_a_regressors_frame_has_its_prediction():
    data = known.loans()
    agent = mea.Agent(lambda rows: 100 * rows["debt"].to_numpy(), data, output="value", llm="none")
    answer = agent.explain("predict", rows=[12])
    assert answer.to_frame().to_dict("records") == [{"row": 12, "prediction": 2700}]
    assert "<figure" in answer._repr_html_()


def test_names_stay_text_in_html_and_in_a_png():
    names = {0: "<img src=x onerror=alert(1)>", 1: r"$\nonsense$ [a](http://e.example)"}
    answer = known.agent(class_names=names).explain("predict", rows=[12])
    html = answer._repr_html_()
    assert "&lt;img" in html and not re.search("<(img|a|script) ", html)
    assert Image.open(io.BytesIO(png(answer.charts()[0]))).format == "PNG"


def test_pictures_are_shown_and_are_no_part_of_the_answer(tmp_path):
    agent = mea.Agent(known.redness, known.photo_folder(tmp_path), llm="none")
    answer = agent.ask(mea.Request(operations=["predict"], new_case=True), known.photo(20))
    assert len(answer.pictures()) == answer._repr_html_().count("<img") == 1
    stored = mea.Answer.model_validate_json(answer.model_dump_json())
    for other in stored, copy.deepcopy(answer), pickle.loads(pickle.dumps(answer)):
        assert other == answer and other.pictures() == []


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")  # this Python's kernel
    notebook = nbformat.read(ROOT / "examples" / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    results = [each.data for each in outputs if each.output_type == "execute_result"]
    answers = [each for each in results if each["text/plain"].startswith("<Answer")]
    assert len(answers) == 4 and not any("(error)" in each["text/plain"] for each in answers)
    assert "<strong>declined</strong>" in answers[0]["text/html"]
    assert "<svg" in answers[0]["text/html"]
    (audit,) = (each for each in results if each["text/plain"].startswith("<Audit"))
    assert "can stand in for sex" in audit["text/html"]
    assert (tmp_path / "audit.html").exists()
