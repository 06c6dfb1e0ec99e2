import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from mea.bench.folder import Folder
from mea.bench.report import write_report
from mea.cli.main import main
from tests import known

SAMPLE = Path(__file__).parent / "samples" / "format-1"


@pytest.fixture
def bench(tmp_path):
    known.loans().to_csv(tmp_path / "loans.csv", index=False)
    source = ["--model", "tests.known:risk", "--data", str(tmp_path / "loans.csv"), "--llm", "none"]
    plan = ["--items", "3", "--kinds", "most_responsible", "--out", str(tmp_path / "out")]
    methods = ["--methods", "random", "sensitivity", "search"]
    return lambda *more: main(["bench", *source, *plan, *methods, *more])


def results(folder):
    return pd.read_json(folder / "results.jsonl", lines=True).fillna({"score": 0})


@pytest.mark.slow
def test_the_report_agrees_with_the_results(bench, tmp_path):
    assert bench() == 0
    out = tmp_path / "out"
    report, wide = json.loads((out / "report.json").read_text()), results(out)
    wide = wide.pivot(index="item", columns="method", values="score")
    row = next(each for each in report["scores"] if each["method"] == "random")
    assert (row["strict"], row["strict_error"], row["items"]) == pytest.approx(
        (wide.random.mean(), wide.random.sem(), 3)
    )
    assert row["model_calls"] > 0 and row["seconds"] > 0
    assert f"| random | {row['strict']:.3f} ± " in (out / "report.md").read_text(encoding="utf-8")
    assert not any(each.stat().st_mode & 0o077 for each in (out, *out.iterdir()))
    assert (out / "report.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_killed_run_resumes_with_each_result_once(bench, tmp_path):
    bench()
    file = tmp_path / "out" / "results.jsonl"
    whole, lines = results(file.parent), file.read_bytes().splitlines(keepends=True)
    file.write_bytes(b"".join(lines[:4]) + lines[4][:20])
    assert bench() == 0
    resumed = results(file.parent)
    assert resumed.drop(columns="seconds").equals(whole.drop(columns="seconds"))
    assert resumed.seconds[:4].equals(whole.seconds[:4])


@pytest.mark.slow
def test_another_run_is_not_mixed_in(bench, tmp_path, capsys):
    bench("--methods", "random")
    before = (tmp_path / "out" / "results.jsonl").read_bytes()
    assert bench("--seed", "1") == 1 and "differs in: seed" in capsys.readouterr().err
    assert (tmp_path / "out" / "results.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--methods", "shapp"], "Did you mean 'shap'"),
        (["--methods", "grad_cam"], "None of those methods suits"),
        (["--items", "0"], "1 or more"),
        (["--study", "wide"], "needs --suite"),
        (["--suite", "nowhere"], "no folder"),
    ],
)
def test_bad_options(bench, capsys, more, message):
    assert bench(*more) == 1 and message in capsys.readouterr().err


@pytest.mark.slow
def test_a_saved_run_opens_and_its_failure_counts_as_zero(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "run")
    text = write_report(Folder(tmp_path / "run")).read_text(encoding="utf-8")
    report = json.loads((tmp_path / "run" / "report.json").read_text())
    strict = next(each for each in report["comparisons"] if each["score"] == "strict")
    ours, theirs = [0.5, 0.3, 0], [0.4, 0.35, 0.3]
    assert (strict["rival"], strict["ours"]) == ("shap", pytest.approx(0.8 / 3))
    assert strict["paired_p"] == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)
    assert "| table | most_responsible | strict | search | shap |" in text.split("## Against")[0]
    assert "The model raised" in text and "![x](" not in text


@pytest.mark.slow
def test_a_pair_of_the_suite_is_trained_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    command = ["bench", "--suite", str(tmp_path), "--pairs", "cancer-mlp", "--llm", "none"]
    command += ["--kinds", "concept", "--items", "2", "--out", str(tmp_path / "out")]
    assert main(command) == 0
    monkeypatch.setattr("mea.environment.suite.tables.descend", None)
    assert main(command) == 0
    assert {*results(tmp_path / "out").method} >= {"sensitivity", "search"}
