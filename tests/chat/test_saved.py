import json
from pathlib import Path

import pytest

import mea
from mea.backbones.scripted import Scripted
from mea.cli.main import main
from tests.known import agent, loans, photo, photo_folder, redness, reviewer, risk

SAMPLES = Path(__file__).with_name("samples")
OF_ANY_INPUT = [
    "Why did row 4 get this decision?",
    "What mattered least for row 4?",
    "Why was row 4 not given the other class?",
    "Why do rows 4 and 0 get different decisions?",
    "What would change the decision for row 4?",
    "What misled the model?",
    "Is there one thing that misleads the model on all its wrong rows?",
    "Find two similar rows where it gets one right and one wrong",
    "Tell me the story of row 4",
    "Why rows 0 and 4?",
    "How accurate is the model?",
]
OWN = {
    "table": [
        "Why would row 12 be approved if its debt were 10?",
        "Would hiding debt change the decision for row 4?",
        "Why are people with age over 60 declined?",
        "What would change the decision for people with age over 67?",
        "Which columns matter most?",
    ],
    "text": ['Why is "An awful, awful night" negative?'],
    "image": ["Would hiding the top right change the decision for row 4?"],
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    asked, file = agent(), tmp_path_factory.mktemp("saved") / "answer.json"
    mea.save_answer(asked, asked.ask("Why row 12?"), file, question="Why row 12?")
    return file


def edited(file, folder, edit):
    edit(record := json.loads(file.read_bytes()))
    (copy := folder / "edited.json").write_text(json.dumps(record))
    return copy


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
        differences |= {question: again.differences} if again.differences else {}
        assert again.figures or again.differences, question
    assert not differences


def test_a_language_models_claim_is_checked_again_without_it(tmp_path):
    asked = agent(llm=Scripted({"plan": ["lime"]}, {"parts": ["income"]}), improve=False)
    mea.save_answer(asked, answer := asked.ask("Why row 12?"), tmp_path / "answer.html")
    again = mea.repeat_check(agent(), tmp_path / "answer.html")
    assert [part.feature for part in answer.findings[0].parts] == ["income"]
    assert (again.differences, again.saved.answer) == ([], answer)


def test_the_record_holds_what_an_auditor_needs(saved):
    record = json.loads(saved.read_bytes())
    assert (record["version"], record["seed"], record["llm"]) == (1, 0, "none")
    assert [len(record["fingerprints"][name]) for name in ("model", "data")] == [64, 64]
    assert record["versions"].keys() >= {"mea", "python", "numpy", "pandas"}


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
    answer = asked.ask("Why?", photo(20))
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
    assert not [line for line in again.differences if not line.startswith("The words")]


def test_the_command_saves_and_repeats(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)
    source = ["--model", "tests.known:risk", "--data", "loans.csv", "--llm", "none"]
    assert main(["ask", "Why row 12?", "--save", "answer.html", *source]) == 0
    assert main(["ask", "--repeat", "answer.html", *source]) == 0
    assert "Repeated: " in capsys.readouterr().out
    loans(399).to_csv("loans.csv", index=False)
    assert main(["ask", "--repeat", "answer.html", *source]) == 1
