import csv
import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mea
from mea.batch import source
from mea.batch.records import _flat
from mea.batch.sharing import together
from mea.cli import batch as cli
from mea.cli.main import main
from mea.operations.answering import answer
from mea.progress import Progress
from tests import known
from tests.conftest import ROOT
from tests.known import agent
from tests.operations.bank import predicted, where

ROWS = 70
MODEL = "tests.batch.test_batch:{}"
SAMPLES = Path(__file__).parent / "samples"
CONDITIONS = {
    "row 12": {"row_ids": [12]},
    "rows 0, 1 and 12": {"row_ids": [0, 1, 12]},
    "age over 60": {"filters": [where("age", ">", 60)]},
    "age over 60 and predicted 1": {"filters": [where("age", ">", 60), predicted(1)]},
    "age over 66 and predicted 1": {"filters": [where("age", ">", 66), predicted(1)]},
    "predicted declined": {"filters": [predicted("declined")]},
    "predicted declined and age over 90": {
        "filters": [predicted("declined"), where("age", ">", 90)]
    },
}


def fussy(rows):
    if (rows["debt"] < 0).any():
        raise ValueError("a debt cannot be negative")
    return np.where(rows["income"] > 500, np.nan, known.risk(rows))


def slow(rows):
    time.sleep(0.02)
    return known.risk(rows)


@pytest.fixture
def data(tmp_path):
    known.loans().head(ROWS).to_csv(file := tmp_path / "loans.csv", index=False)
    return file


@pytest.fixture
def known_conditions(monkeypatch):
    """`--where` is looked up, for tests of what happens after it is read."""

    def understand(agent, question):
        words = question.removeprefix("Show the rows where ")
        return mea.Request(operations=["show"], **CONDITIONS[words])

    monkeypatch.setattr(mea.Agent, "understand", understand)


def command(data, out, *more, model="tests.known:risk"):
    return ["batch", "--model", model, "--data", str(data), "--out", str(data.parent / out), *more]


def batch(data, out="out.jsonl", *more, **options):
    assert main([*command(data, out, "--jobs", "1", *more, **options)]) == 0
    return data.parent / out


def answers(file):
    return [mea.Answer.model_validate_json(line) for line in file.read_bytes().splitlines()]


def ids(file):
    return [answer.request.row_ids[0] for answer in answers(file)]


@pytest.mark.parametrize("kind", ["most_responsible", "least_responsible", "flip", "narrative"])
@pytest.mark.slow
def test_each_line_is_what_explain_gives(data, kind):
    alone = mea.Agent(known.risk, data, llm="none")
    found = answers(batch(data, "out.jsonl", "--kind", kind, "--where", "age over 55"))
    older = known.loans().head(ROWS).query("age > 55").index
    assert found == [alone.explain(kind, [row]) for row in older]


def asked(agent, kind, row, dataset, **details):
    request = mea.Request(operations=[kind], row_ids=[row], **details)
    return answer(request, dataset, agent.pipeline, Progress())


@pytest.mark.slow
def test_rows_share_the_models_calls():
    calls = []
    agent = known.agent(lambda rows: calls.append(len(rows)) or known.risk(rows))
    tasks = [partial(asked, agent, "most_responsible", row) for row in range(16)]
    calls.clear()
    alone, apart = [task(agent.dataset) for task in tasks], len(calls)
    calls.clear()
    assert together(agent.dataset, tasks) == alone
    assert len(calls) < apart / 5


def test_a_call_that_fails_for_one_row_spares_the_others():
    def model(rows):
        if ((rows["debt"] == 27) & (rows["income"] == 10)).any():
            raise ValueError("not this mix")
        return known.risk(rows)

    def attempt(row, dataset):
        try:
            return asked(agent, "predict", row, dataset, changes=[change]).findings[0].predicted
        except mea.MeaError as error:
            return str(error)

    change = {"feature": "income", "action": "set", "value": 10}
    agent = known.agent(model)
    first, failed, last = together(agent.dataset, [partial(attempt, r) for r in (11, 12, 13)])
    assert first == last == "declined" and "not this mix" in failed


@pytest.mark.slow
def test_bad_rows_are_recorded_and_spoil_no_others(data, capsys):
    frame = known.loans().head(ROWS)
    frame.loc[3, "debt"], frame.loc[40, "income"] = -1, 999
    frame.to_csv(data, index=False)
    found = answers(batch(data, model=MODEL.format("fussy")))
    errors = {each.request.row_ids[0]: each.error for each in found if each.error}
    assert len(found) == ROWS and errors.keys() == {3, 40}
    assert "cannot be negative" in errors[3] and "NaN" in errors[40]
    assert "70 rows. 2 failed" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.usefixtures("known_conditions")
def test_a_file_too_large_to_hold_is_explained_against_a_sample(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(source, "HELD_BYTES", 20_000)
    monkeypatch.setattr("mea.io.tables.table_file._PIECE", 8000)
    frame = known.loans(1000).assign(name=lambda rows: "A" + rows.index.astype(str))
    frame.to_csv(data := tmp_path / "loans.csv", index=False)
    more = "--where", "age over 66 and predicted 1"
    found = answers(batch(data, "out.jsonl", "--id-column", "name", *more))
    wanted = frame[(frame["age"] > 66) & (known.declined(frame) == 1)]
    assert [each.findings[0].row_id for each in found] == [*wanted["name"]]
    assert [each.findings[0].check.before for each in found] == pytest.approx(known.risk(wanted))
    assert "of the 1,000 rows" in capsys.readouterr().err


@pytest.mark.slow
def test_csv_and_parquet_hold_the_same_reasons_and_no_formula(data):
    frame = known.loans().head(ROWS).rename(columns={"n1": "=n1"})
    frame.assign(id=[f"=HYPERLINK({row})" for row in frame.index]).to_csv(data, index=False)
    with batch(data, "out.csv", "--id-column", "id").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    table = pd.read_parquet(batch(data, "out.parquet", "--id-column", "id"))
    assert [line["row_id"] for line in lines] == [f"'{name}" for name in table["row_id"]]
    assert not any(cell.startswith(("=", "@")) for line in lines for cell in line.values())
    wanted = {"reason_1": "debt", "reason_1_value": "27", "verdict": "confirmed", "error": ""}
    assert wanted.items() <= lines[12].items() and "**" not in lines[12]["text"]
    assert mea.Answer.model_validate_json(table["answer"][12]).findings[0].parts[0].value == "27"
    assert {*data.parent.glob("out.parquet*")} == {
        data.with_name(f"out.parquet{e}") for e in ("", ".run")
    }


@pytest.mark.parametrize("out", ["out.jsonl", "out.parquet"])
@pytest.mark.slow
def test_a_killed_run_finishes_with_each_row_once(tmp_path, out):
    known.loans(200).to_csv(data := tmp_path / "loans.csv", index=False)
    arguments = command(data, out, "--jobs", "2", model=MODEL.format("slow"))
    journal = tmp_path / f"{out}.run"
    with subprocess.Popen([sys.executable, "-m", "mea", *arguments], cwd=ROOT) as process:
        while process.poll() is None and not (
            journal.exists() and '"place"' in journal.read_text()
        ):
            time.sleep(0.02)
        process.kill()
    assert '"is_last": true' not in journal.read_text()
    assert main([*arguments, "--jobs", "1"]) == 0
    file = tmp_path / out
    done = ids(file) if out.endswith("l") else [*map(int, pd.read_parquet(file)["row_id"])]
    assert done == [*range(200)]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("kept", [0.001, 0.6, 1])
def test_a_file_that_was_cut_anywhere_is_completed(data, out, kept):
    whole = (file := batch(data, out, "--kind", "predict")).read_bytes()
    file.write_bytes(whole[: int(kept * len(whole))])
    assert batch(data, out, "--kind", "predict").read_bytes() == whole


def test_nothing_else_is_overwritten(data, capsys):
    def refusal(out, *more):
        before = (data.parent / out).read_bytes()
        assert main(command(data, out, "--kind", "predict", *more)) == 1
        assert (data.parent / out).read_bytes() == before
        return capsys.readouterr().err

    file = batch(data, "out.csv", "--kind", "predict")
    assert "does not say which run" in refusal(data.name)
    assert "differs in: kind" in refusal("out.csv", "--kind", "flip")
    file.write_bytes(file.read_bytes().replace(b"predict", b"PREDICT"))
    assert "was changed" in refusal("out.csv")
    known.loans().tail(ROWS).to_csv(data, index=False)
    assert "data" in refusal("out.csv")


@pytest.mark.parametrize(
    ("more", "told"),
    [
        pytest.param(["--where", "height over 3"], "not understood", marks=pytest.mark.slow),
        pytest.param(["--where", "age over 200"], "No row meets", marks=pytest.mark.slow),
        pytest.param(["--where", "row 999"], "no row 999", marks=pytest.mark.slow),
        (["--kind", "misleading"], "true labels"),
        (["--kind", "letter"], "Set favourable"),
        (["--out", "reasons.txt"], ".jsonl"),
    ],
)
def test_bad_options(data, capsys, more, told):
    assert main(command(data, "out.jsonl", *more)) == 1
    assert told in capsys.readouterr().err


@pytest.mark.slow
def test_texts_and_pictures(tmp_path):
    known.REVIEWS[["text"]].to_csv(data := tmp_path / "reviews.csv", index=False)
    table = pd.read_csv(batch(data, "texts.csv", model="tests.known:sentiment"))
    assert len(table) == 6 and "awful" in table["reason_1"][0]
    (folder := tmp_path / "photos").mkdir()
    (known.photo_folder(folder) / "plain" / "1.png").write_bytes(b"damaged")
    found = answers(batch(folder, "photos.jsonl", model="tests.known:redness"))
    assert [bool(each.error) for each in found] == [False, True, False, False, False, False]
    assert known.covers(found[5].findings[0].parts[0].box, 8, 8) > 0.5


@pytest.mark.slow
@pytest.mark.usefixtures("known_conditions")
def test_a_real_language_model(data, small_llm):
    (found,) = answers(batch(data, "out.jsonl", "--llm", small_llm, "--where", "row 12"))
    assert found.findings[0].fallback is None and known.named(found.findings[0])[0] == "debt"


@pytest.mark.parametrize("engine", ["joblib", "ray"])
@pytest.mark.slow
def test_each_engine_writes_what_one_process_does(data, engine):
    arguments = command(data, "spread.jsonl", "--jobs", "2", "--engine", engine)
    subprocess.run([sys.executable, "-m", "mea", *arguments], cwd=ROOT, check=True)
    assert (data.parent / "spread.jsonl").read_bytes() == batch(data).read_bytes()


@pytest.mark.slow
def test_output_of_version_1_opens_and_its_run_is_known(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-1", tmp_path / "run")
    lines = (folder / "out.jsonl").read_bytes().splitlines()
    (folder / "out.jsonl").write_bytes(lines[0])
    assert ids(batch(folder / "loans.csv", "out.jsonl", "--where", "rows 12 and 13")) == [12, 13]
    for line in lines:
        saved, read = json.loads(line), mea.Answer.model_validate_json(line)
        assert saved.pop("version") == 1
        assert read.model_dump(mode="json", exclude_unset=True) == saved
    assert len(lines) == 2


@pytest.mark.slow
def test_reasons_of_the_first_release_are_kept_but_never_added_to(tmp_path, capsys):
    folder = shutil.copytree(SAMPLES / "format-1", tmp_path / "run")
    arguments = command(folder / "loans.csv", "out.jsonl", "--where", "rows 12 and 13")
    written, journal = (folder / "out.jsonl").read_bytes(), folder / "out.jsonl.run"
    assert main(arguments) == 0
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:2]))
    assert main(arguments) == 1
    assert "earlier version" in capsys.readouterr().err
    assert (folder / "out.jsonl").read_bytes() == written


@pytest.mark.slow
def test_a_workbook_holds_reasons_changes_and_letters_as_text(data, capsys):
    names = ["=1+1", "007", "#REF!", "1-2", *(f"A{row}" for row in range(4, 16))]
    known.loans().head(16).assign(id=names).to_csv(data, index=False)
    (config := data.with_name("mea.toml")).write_text(
        'class_names = ["approved", "declined"]\nfavourable = "approved"\nprotected = ["income"]'
    )
    more = "--kind", "letter", "--id-column", "id", "--config", str(config)
    book = openpyxl.load_workbook(file := batch(data, "out.xlsx", *more))
    header, *rows = book.active.iter_rows()
    assert [(row[0].value, row[0].data_type) for row in rows] == [(name, "s") for name in names]
    lines = [{k.value: v.value for k, v in zip(header, row, strict=True)} for row in rows]
    reasons = pd.read_csv(batch(data, "why.csv", *more[2:]))
    assert [line["reasons"] for line in lines] == [*reasons["reasons"]]
    assert lines[12]["reason_1"] == "debt" and lines[12]["changes"].startswith("debt: ")
    assert "Debt: 27, which is too high." in lines[12]["text"]
    assert any("income is protected" in (line["notes"] or "") for line in lines)
    assert not any("protected" in line["text"] for line in lines)
    written = file.read_bytes()
    assert batch(data, "out.xlsx", *more).read_bytes() == written
    book.active["A2"] = "edited"
    book.save(file)
    assert main(command(data, "out.xlsx", *more)) == 1
    assert "was changed" in capsys.readouterr().err


def rare_rule(rows):
    return np.where(rows["age"] > 90, RARE["risk"], known.risk(rows))


RARE = {"risk": 0.1}


@pytest.fixture
def with_a_rare_row(tmp_path, monkeypatch):
    """Row 7 is the only one that `rare_rule` treats apart, and no fingerprint happens on it."""
    monkeypatch.setattr(source, "fingerprints", lambda dataset: {"model": "", "data": ""})
    frame = known.loans().head(ROWS)
    frame.loc[7, "age"] = 99
    frame.to_csv(file := tmp_path / "loans.csv", index=False)
    return file


@pytest.mark.parametrize(
    ("out", "condition", "before", "after", "told"),
    [
        ("out.csv", "age over 60", 0.1, 0.9, "row 7 was approved, and is now declined"),
        ("out.parquet", "age over 60", 0.1, 0.3, "row 7 had an output of 0.9, and now has 0.7"),
        ("out.jsonl", "age over 60", 0.1, np.nan, "row 7 was approved, and now the model fails"),
        ("out.jsonl", "predicted declined", 0.1, 0.9, "would now hold row 7"),
        ("out.csv", "predicted declined", 0.9, 0.1, "holds row 7 where"),
        ("out.csv", "predicted declined and age over 90", 0.1, 0.9, "lacks row 7"),
    ],
)
@pytest.mark.usefixtures("known_conditions")
@pytest.mark.slow
def test_rows_of_another_model_are_not_kept(
    with_a_rare_row, monkeypatch, capsys, out, condition, before, after, told
):
    folder = with_a_rare_row.parent
    (folder / "mea.toml").write_text('class_names = ["approved", "declined"]')
    more = "--kind", "predict", "--where", condition, "--config", str(folder / "mea.toml")
    arguments = command(with_a_rare_row, out, *more, model=MODEL.format("rare_rule"))
    monkeypatch.setitem(RARE, "risk", before)
    assert main(arguments) == main(arguments)
    assert "another model" not in capsys.readouterr().err
    written = (folder / out).read_bytes()
    monkeypatch.setitem(RARE, "risk", after)
    assert main(arguments) == 1
    assert told in capsys.readouterr().err and (folder / out).read_bytes() == written


@pytest.mark.slow
@pytest.mark.parametrize("kind", sorted({*cli.KINDS} - {"concept"}))
@pytest.mark.usefixtures("known_conditions")
def test_a_run_of_any_kind_is_taken_up_again(tmp_path, kind):
    frame = known.loans().head(ROWS)
    frame.assign(y=known.declined(frame) ^ (frame.index < 2)).to_csv(
        data := tmp_path / "loans.csv", index=False
    )
    more = "--kind", kind, "--target", "y", "--favourable", "0", "--where", "rows 0, 1 and 12"
    written = batch(data, "out.csv", *more).read_bytes()
    assert batch(data, "out.csv", *more).read_bytes() == written


def test_a_sampled_run_of_the_first_release_goes_on(data, monkeypatch):
    monkeypatch.setattr(source, "HELD_BYTES", 3000)
    whole = (file := batch(data, "out.jsonl", "--kind", "predict")).read_bytes()
    head, marks = (journal := data.with_name("out.jsonl.run")).read_text().split("\n", 1)
    older = json.loads(head) | {"model": "of another sample", "data": "another sample"}
    del older["model on the sample"]
    journal.write_text(f"{json.dumps(older)}\n{marks}")
    file.write_bytes(whole[:-9])
    assert batch(data, "out.jsonl", "--kind", "predict").read_bytes() == whole


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("out", ["out.csv", "out.parquet", "out.xlsx"])
def test_the_output_and_its_journal_are_the_owners_alone(data, out):
    for _ in "written", "taken up":
        batch(data, out, "--kind", "predict")
        files = list(data.parent.glob("out*"))
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
        for file in files:
            file.chmod(0o644)


def test_without_a_condition_no_words_are_read(data, monkeypatch):
    monkeypatch.delattr(mea.Agent, "understand")
    assert ids(batch(data, "out.jsonl", "--kind", "predict")) == [*range(ROWS)]


@pytest.mark.usefixtures("known_conditions")
def test_a_row_that_the_model_fails_on_is_kept_only_if_it_may_belong(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "HELD_BYTES", 3000)
    frame = known.loans(300).assign(age=30)
    frame.loc[[5, 200, 201], "age"], frame.loc[[100, 200], "debt"] = 70, -1
    frame.loc[[5, 201], "debt"] = 90
    frame.to_csv(data := tmp_path / "loans.csv", index=False)
    more = "--kind", "predict", "--where", "age over 60 and predicted 1"
    found = answers(batch(data, "out.jsonl", *more, model=MODEL.format("fussy")))
    failed = {each.request.row_ids[0]: bool(each.error) for each in found}
    assert failed == {5: False, 200: True, 201: False}


def test_an_unusual_change_is_marked_in_the_changes_column():
    answer = agent().explain("flip", rows=[12])
    finding = answer.findings[0]
    assert "unusual" not in _flat(answer)["changes"]
    finding.details = {"unusual": [["debt", "age"]] + [[] for _ in finding.outcomes[1:]]}
    assert (
        _flat(answer)["changes"].count("unusual: next to no real case combines debt and age") == 1
    )
