"""`mea batch`, `mea bench` and `mea train` on a regressor."""

import json
from functools import partial

import pandas as pd
import pytest

from mea.batch.records import Decision
from mea.batch.resuming import first_difference
from mea.batch.source import Source
from mea.cli.main import main
from mea.environment.items import OF_VALUES
from tests import known
from tests.tiny import tiny_model

FLATS = known.flats().head(16)
WORKBOOK = partial(pd.read_excel, engine="calamine")


def dearer(rows):
    """As `known.rent`, but for one row that no fingerprint is sure to try."""
    return known.rent(rows) + 5 * (rows["area"] == 100).to_numpy()


@pytest.fixture
def run(tmp_path):
    FLATS.to_csv(data := tmp_path / "flats.csv", index=False)
    (config := tmp_path / "mea.toml").write_text('target = "rent"\noutput = "value"\n')

    def run(command, out, *more):
        source = ["--config", str(config), "--model", "tests.known:rent", "--data", str(data)]
        more += ("--jobs", "1") if command == "batch" else ()
        return main([command, *source, "--out", str(tmp_path / out), *more])

    return run


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "jsonl"])
def test_predictions_are_written_and_checked_on_resuming(run, tmp_path, suffix):
    out = f"out.{suffix}"
    assert run("batch", out, "--kind", "predict") == run("batch", out, "--kind", "predict") == 0
    if suffix != "jsonl":
        read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": WORKBOOK}
        written = read[suffix](tmp_path / out)
        assert written["prediction"].tolist() == pytest.approx(known.rent(FLATS))
        assert "decision" not in written


def test_a_changed_prediction_is_noticed(tmp_path):
    FLATS.to_csv(data := tmp_path / "flats.csv", index=False)
    kept = [Decision(str(row), None, value) for row, value in enumerate(known.rent(FLATS))]
    told = []
    for model in (known.rent, dearer):
        source = Source(
            {"model": model, "data": data, "target": "rent", "output": "value", "llm": "none"}
        )
        told.append(first_difference(kept, source.chunks(), source.agent.dataset))
    assert told == [None, "row 12 had an output of 1380, and now has 1385"]


def test_reasons_have_signed_effects(run, tmp_path):
    assert run("batch", "out.csv") == 0
    written = pd.read_csv(tmp_path / "out.csv", index_col="row_id")
    assert written["error"].isna().all()
    high, low = written.loc[12], written.loc[13]
    assert (high["reason_1"], high["verdict"]) == ("area", "confirmed")
    assert high["reason_1_effect"] == pytest.approx(10 * (100 - FLATS["area"].mean()), rel=0.1)
    assert low["reason_1_effect"] < 0 < low["reference"] - low["prediction"]


@pytest.mark.parametrize("goal", [["--at-least", "1000"], ["--move-by=10%"]])
def test_each_flip_reaches_its_goal(run, tmp_path, goal):
    assert run("batch", "out.jsonl", "--kind", "flip", *goal) == 0
    lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    findings = [json.loads(line)["findings"][0] for line in lines]
    assert sum(bool(each["options"]) for each in findings) > 5
    for each in findings:
        least = 1000 if len(goal) > 1 else 1.1 * each["value"]
        for option in each["options"]:
            assert known.rent(FLATS.loc[[each["row_id"]]].assign(**option))[0] >= least - 1e-6
    assert run("batch", "out.jsonl", "--kind", "flip") == 1  # another goal, in the same file


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--at-least", "5"], "are for --kind flip"),
        (["--kind", "flip", "--at-least", "5", "--at-most", "4"], "No value is both"),
        (["--kind", "flip", "--at-least", "nan"], "finite number"),
        (["--kind", "flip", "--move-by", "lots"], "finite number"),
        (["--kind", "letter"], "does not apply"),
    ],
)
def test_a_batch_that_cannot_be_run_is_refused_at_once(run, tmp_path, capsys, more, message):
    assert run("batch", "out.csv", *more) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.slow
def test_the_benchmark_scores_the_kinds_that_suit(run, tmp_path, capsys):
    plan = "--llm", "none", "--items", "3", "--methods", "random", "search"
    assert run("bench", "out", *plan) == 0
    results = pd.read_json(tmp_path / "out" / "results.jsonl", lines=True).fillna({"score": 0})
    assert {*results["kind"]} == {*OF_VALUES}
    means = results.groupby("method")["score"].mean()
    assert means["search"] > means["random"] + 0.2
    report = json.loads((tmp_path / "out" / "report.json").read_text("utf-8"))
    assert [each["flip_rate"] for each in report["flips"] if each["method"] == "search"] == [1]
    assert run("bench", "other", *plan, "--kinds", "distinctive") == 1
    assert "not scored for a regressor" in capsys.readouterr().err


@pytest.mark.slow
def test_training_gets_rewards_that_differ(run, tmp_path):
    small = "--items 2 --questions 5 --rollouts 4 --rank 4 --steps 1 --test-items 0"
    assert run("train", "run", "--backbone", tiny_model(tmp_path / "tiny"), *small.split()) == 0
    step = pd.read_json(tmp_path / "run" / "metrics.jsonl", lines=True).iloc[-1]
    assert step["gradient_norm"] > 0
    assert {*step["reward_by_kind"]} <= {*OF_VALUES}
