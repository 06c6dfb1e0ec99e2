import html
import json
import re
import shlex
from pathlib import Path

import pytest

import mea
from mea.backbones.scripted import Scripted
from mea.cli.main import main
from mea.request import Change, Filter
from mea.saved.record import SavedAnswer
from tests.known import agent, loans, photo, photo_folder, redness, reviewer, risk

SAMPLES = Path(__file__).parents[1] / "chat" / "samples"


def request(operation, *rows, **fields):
    return mea.Request(operations=[operation], row_ids=rows, **fields)


def older_than(age):
    return [Filter(on="feature", feature="age", op=">", value=age)]


WHY = request("most_responsible", 12)
OF_ANY_INPUT = [
    *(request(name, 4) for name in ("most_responsible", "least_responsible", "distinctive")),
    *(request(name) for name in ("misleading", "shared_mistake", "similar_but_different", "score")),
    request("contrast", 4, 0),
    request("flip", 4),
    request("narrative", 4),
    request("most_responsible", 0, 4),
]
OWN = {
    "table": [
        request("most_responsible", 12, changes=[Change(feature="debt", action="set", value=10)]),
        request("mask_effect", 4, features=["debt"]),
        request("most_responsible", filters=older_than(60)),
        request("flip", filters=older_than(67)),
        request("importance"),
    ],
    "text": [request("most_responsible", texts=["An awful, awful night"])],
    "image": [request("mask_effect", 4, box=(0.5, 0, 1, 0.5))],
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    asked, file = agent(), tmp_path_factory.mktemp("saved") / "answer.json"
    mea.save_answer(asked, asked.ask(WHY), file, question="Why row 12?")
    return file


def edited(file, folder, edit):
    edit(record := json.loads(file.read_bytes()))
    (copy := folder / "edited.json").write_text(json.dumps(record))
    return copy


@pytest.mark.slow
@pytest.mark.parametrize("kind", OWN)
def test_every_kind_of_answer_can_be_checked_again(kind, tmp_path):
    data = loans(120).assign(y=lambda rows: ((risk(rows) > 0.5) & (rows.n1 < 1)).astype(int))
    make = {
        "table": lambda: agent(data=data, target="y"),
        "text": reviewer,
        "image": lambda: mea.Agent(redness, photo_folder(tmp_path), llm="none"),
    }[kind]
    asked, auditor, differences = make(), make(), {}
    for question in OF_ANY_INPUT + OWN[kind]:
        mea.save_answer(asked, asked.ask(question), tmp_path / "answer.json")
        again = mea.repeat_check(auditor, tmp_path / "answer.json")
        differences |= {str(question): again.differences} if again.differences else {}
        assert again.figures or again.differences, question
    assert not differences


def test_a_language_models_claim_is_checked_again_without_it(tmp_path):
    asked = agent(llm=Scripted({"plan": ["lime"]}, {"parts": ["income"]}), improve=False)
    mea.save_answer(asked, answer := asked.ask(WHY), tmp_path / "answer.html")
    again = mea.repeat_check(agent(), tmp_path / "answer.html")
    assert [part.feature for part in answer.findings[0].parts] == ["income"]
    assert (again.differences, again.saved.answer) == ([], answer)


def test_the_record_holds_what_an_auditor_needs(saved):
    record = json.loads(saved.read_bytes())
    assert (record["version"], record["seed"], record["llm"]) == (1, 0, "none")
    assert [len(record["fingerprints"][name]) for name in ("model", "data")] == [64, 64]
    assert record["versions"].keys() >= {"mea", "python", "numpy", "pandas"}
    assert saved.stat().st_mode & 0o077 == 0


def test_another_model_or_other_data_is_noticed(saved):
    (data := loans()).loc[12, "debt"] = 26.0
    for other, name in (
        (agent(lambda rows: 0.9 * risk(rows)), "model"),
        (agent(data=data), "data"),
    ):
        differences = mea.repeat_check(other, saved).differences
        assert f"The {name} has another fingerprint." in differences
        assert any("check, before" in line for line in differences)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda a: a["findings"][0]["check"].update(score=0.99), "check, score"),
        (lambda a: a["findings"][0]["parts"][0].update(feature="n1", label="n1"), "check, after"),
        (lambda a: a["findings"][0]["parts"][0].update(feature="sex"), "has no part"),
        (lambda a: a.update(text=a["text"].replace("debt", "age")), "The words"),
    ],
)
def test_an_edited_answer_is_noticed(saved, tmp_path, edit, said):
    file = edited(saved, tmp_path, lambda record: edit(record["answer"]))
    assert said in str(mea.repeat_check(agent(), file)).partition("Not repeated")[2]


def test_what_cannot_be_saved_or_read_is_named(saved, tmp_path):
    asked = mea.Agent(redness, photo_folder(tmp_path), llm="none")
    answer = asked.ask(request("most_responsible", new_case=True), photo(20))
    for name, said in (("a.pdf", "neither"), ("a.json", "Pass it as image")):
        with pytest.raises(mea.MeaError, match=said):
            mea.save_answer(asked, answer, tmp_path / name)
    newer = edited(saved, tmp_path, lambda record: record.update(version=2))
    for file, said in ((newer, "newer MEA"), (tmp_path / "plain" / "0.png", "not a saved answer")):
        with pytest.raises(mea.MeaError, match=said):
            mea.repeat_check(asked, file)


@pytest.mark.parametrize("name", ["answer-1.json", "answer-1.html"])
def test_files_of_version_1_open_and_their_figures_hold(name):
    again = mea.repeat_check(agent(), SAMPLES / name)
    assert again.saved.answer.request.row_ids == [12] and again.figures > 5
    assert not again.differences
    assert "its saved words were not checked" in str(again)


def instruction(report):
    return html.unescape(re.findall("<pre><code>(.*?)</code>", Path(report).read_text("utf-8"))[-1])


def test_a_report_from_python_says_how_to_repeat_it_in_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mea.save_answer(asked := agent(), asked.explain("predict"), "ann's report.html")
    exec(instruction("ann's report.html"), {"mea": mea, "agent": asked})
    assert "Repeated: " in capsys.readouterr().out


def test_answers_get_distinct_and_plain_file_names():
    asked = agent()

    def name(question, row):
        answer = asked.explain("predict", [row])
        return SavedAnswer.of(asked, answer, question, {}).file_name(".html")

    assert name("Why?", 12) != name("Why?", 13)
    assert re.fullmatch(r"why-row-12-[\d-]{10}-\w{6}\.html", name('../Why "row"\r\n12?', 12))
    assert name("为什么", 12).startswith("answer-")


@pytest.mark.slow
def test_the_command_saves_and_repeats(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)
    source = ["--model", "tests.known:risk", "--data", "loans.csv", "--llm", "none"]
    assert main(["ask", "Why row 12?", "--save", "answer.html", *source]) == 0
    assert main(shlex.split(instruction("answer.html"))[1:]) == 0
    assert "Repeated: " in capsys.readouterr().out
    loans(399).to_csv("loans.csv", index=False)
    assert main(["ask", "--repeat", "answer.html", *source]) == 1
