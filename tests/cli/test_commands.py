import json
import subprocess
import sys

import joblib
import pytest
from sklearn.linear_model import LogisticRegression

from mea.cli.main import main
from tests.conftest import ROOT
from tests.known import declined, loans

SOURCE = ["--model", "model.joblib", "--data", "loans.csv", "--llm", "none"]
CONFIG = """
model = "model.joblib"
data = "loans.csv"
target = "outcome"
llm = "none"
threshold = 0.3
class_names = {0 = "approved", 1 = "declined"}

[limits]
model_calls = 50000
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    data = loans().drop(columns="city")
    joblib.dump(
        LogisticRegression(max_iter=500).fit(data, declined(data)), tmp_path / "model.joblib"
    )
    data.assign(outcome=declined(data)).to_csv(tmp_path / "loans.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
def test_ask_prints_the_answer_as_json(capsys):
    assert main(["ask", "Why row 12?", "--json", *SOURCE]) == 0
    assert json.loads(capsys.readouterr().out)["findings"][0]["parts"][0]["feature"] == "debt"


@pytest.mark.slow
def test_a_model_can_be_a_function_in_a_module(folder, capsys):
    (folder / "scoring.py").write_text("def decide(rows):\n    return rows.debt > 22\n")
    assert main(["ask", "Why row 12?", *SOURCE, "--model", "scoring:decide"]) == 0
    assert "**debt** (high at 27" in capsys.readouterr().out


def test_inspect_reads_a_config_saved_on_windows_from_another_folder(folder, monkeypatch, capsys):
    (folder / "mea.toml").write_text(CONFIG, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(folder.parent)
    assert main(["inspect", "--config", str(folder / "mea.toml")]) == 0
    printed = capsys.readouterr().out
    for fact in ("declined (label 1)", "probability of 0.3 up", "shap", "Row 0:"):
        assert fact in printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("threshold", "treshold", "Did you mean 'threshold'"),
        ("model_calls", "model_call", "Did you mean 'model_calls'"),
        ("0.3", '"low"', "threshold = 'low' is not valid"),
        ('"loans.csv"', '"loan.csv"', "Did you mean 'loans.csv'"),
        ('"loans.csv"', r'"data\table.csv"', "single quotes"),
        ('"outcome"', "outcome", "not valid TOML"),
        ("llm =", "version = 2\nllm =", "version 2"),
    ],
)
def test_a_mistake_in_the_config_is_named(folder, capsys, old, new, message):
    (folder / "mea.toml").write_text(CONFIG.replace(old, new))
    assert main(["inspect"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        pytest.param(["ask", "Why row 999?", *SOURCE], "no row 999", marks=pytest.mark.slow),
        (["inspect"], "--demo loans"),
    ],
)
def test_an_error_is_one_line(capsys, arguments, message):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.slow
def test_nothing_heavy_is_imported_before_it_is_needed():
    code = """
import sys, mea, mea.cli.main
assert not {"pandas", "sklearn"} & sys.modules.keys()
from tests import known
known.why(known.agent())
assert "torch" not in sys.modules  # Only the parser needs it.
assert mea.cli.main.main(["ask", "Why row 12?", "--demo", "cancer", "--llm", "none"]) == 0
assert not {"transformers", "torch._dynamo", "chainlit", "litellm"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
