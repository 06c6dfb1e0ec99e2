import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from mea.cli.main import main
from mea.trainer import learner
from tests import known
from tests.conftest import ROOT, SMALL_LLM, downloaded
from tests.servers import free_port
from tests.tiny import tiny_model

pytestmark = pytest.mark.slow

SMALL = "--kinds most_responsible --items 4 --questions 2 --rollouts 4 --rank 4 --test-items 0"


@pytest.fixture
def command(tiny, data, tmp_path):
    def make(out, *more, stages=("--warm-up", "0", "--tests", "0")):
        source = ["--model", "tests.known:risk", "--data", str(data), "--backbone", tiny]
        return ["train", *source, *SMALL.split(), *stages, "--out", str(tmp_path / out), *more]

    return make


def adapter(folder):
    return torch.cat(
        [w.flatten() for w in load_file(folder / "adapter_model.safetensors").values()]
    )


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_a_real_run_and_a_chat_with_its_result(command, tmp_path, capsys):
    """It goes on from the shipped adapter, whose prompts and tests it keeps."""
    downloaded(SMALL_LLM)
    real = "--backbone", "local", "--steps", "2", "--test-items", "2"
    real += "--temperature", "2"  # Four rollouts of this small table would often earn the same.
    assert main(command("run", *real, stages=())) == 0
    assert "Before | After" in capsys.readouterr().out
    steps = lines((folder := tmp_path / "run") / "metrics.jsonl")
    assert {"reward_by_kind", "tools", "entropy", "skipped"} <= steps[0].keys()
    assert len(steps) == 2 and any(step["gradient_norm"] for step in steps)
    assert all(step["tests"] for step in steps) and not lines(folder / "warm_up.jsonl")
    assert json.loads((folder / "run.json").read_text())["learning_rate"] == 5e-5
    assert (folder / "reward.png").is_file() and (folder / "evaluation.md").is_file()
    assert not any(each.stat().st_mode & 0o077 for each in (folder, *folder.glob("[!.]*")))
    tested = lines(folder / "evaluation.jsonl")[0]
    chat = known.agent(data=known.loans(80), class_names=None, llm=folder, improve=False)
    finding = known.why(chat, int(tested["item"].split()[1]))
    assert finding.fallback is None and finding.source == "agent"
    assert finding.check.score == pytest.approx(tested["results"]["after"]["score"])


def test_a_run_that_is_killed_in_either_stage_ends_as_an_unbroken_one(command, tmp_path):
    def wait_for(name, step):
        file = tmp_path / "in GRPO" / name
        while not (file.exists() and f'"step": {step}' in file.read_text()):
            assert process.poll() is None
            time.sleep(0.005)

    often = "from mea.trainer import run; run._SECONDS_BETWEEN_SAVES = 0; import mea.__main__"
    both = "--warm-up", "3", "--warm-up-questions", "2", "--tests", "2", "--steps", "3"
    arguments = command("in GRPO", stages=both)
    with subprocess.Popen([sys.executable, "-c", often, *arguments], cwd=ROOT) as process:
        try:
            wait_for("warm_up.jsonl", 2)
            # A frozen process's folder is what a kill would leave, and saves starting another.
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            shutil.copytree(tmp_path / "in GRPO", tmp_path / "in the warm-up")
            process.send_signal(signal.SIGCONT)
            wait_for("metrics.jsonl", 5)
        finally:
            process.kill()
    assert main(command("whole", stages=both)) == 0
    for name, saved in ("in the warm-up", (1, 2)), ("in GRPO", (4, 5)):
        killed, whole = tmp_path / name, tmp_path / "whole"
        assert torch.load(killed / "state.pt")["step"] in saved
        assert main(command(name, stages=both)) == 0
        assert torch.equal(adapter(killed), adapter(whole))
        assert lines(killed / "episodes.jsonl") == lines(whole / "episodes.jsonl")


def test_two_processes_learn_what_one_does(command, tmp_path):
    """With three questions their shares differ, and so do their numbers of backward passes."""
    more = "--steps", "2", "--questions", "3", "--test-items", "1"
    more += "--warm-up", "1", "--warm-up-questions", "3"
    launch = [Path(sys.executable).with_name("accelerate"), "launch", "--multi_gpu"]
    launch += ["--num_processes", "2", "--main_process_port", str(free_port()), "-m", "mea"]
    subprocess.run([*launch, *command("two", *more)], cwd=ROOT, check=True, timeout=300)
    assert main(command("one", *more)) == 0
    one, two = (lines(tmp_path / name / "metrics.jsonl") for name in ("one", "two"))
    for name in "episodes", "reward", "gradient_norm":
        assert [step[name] for step in two] == pytest.approx([step[name] for step in one], rel=1e-2)


def test_the_time_limit_leaves_a_usable_adapter(command, tmp_path, capsys):
    assert main(command("run", "--steps", "999", "--max-minutes", "0.0001")) == 0
    assert "1 of 999 steps" in capsys.readouterr().out
    assert known.why(known.agent(llm=tmp_path / "run")).fallback is None


def test_a_nan_loses_no_checkpoint(command, tmp_path, monkeypatch, capsys):
    assert main(command("run", "--steps", "1")) == 0
    kept = adapter(tmp_path / "run")
    monkeypatch.setattr(learner, "clipped_loss", lambda now, *_: now * torch.nan)
    assert main(command("run", "--steps", "6")) == 1
    assert "NaN" in capsys.readouterr().err and torch.equal(adapter(tmp_path / "run"), kept)


def test_bad_input(command, tmp_path, data, capsys):
    def refusal(*arguments):
        assert main(command(*arguments)) == 1
        return capsys.readouterr().err

    assert main(command("run", "--steps", "1")) == 0
    kept = adapter(tmp_path / "run")
    assert "holds another run" in refusal("run", "--rank", "8")
    assert "holds other files" in refusal(".")
    assert "cannot be trained" in refusal("new", "--backbone", "", "--llm", "openai/gpt-4o")
    assert "needs true labels" in refusal("new", "--kinds", "similar_but_different")
    assert "--rollouts 1 is not valid" in refusal("new", "--rollouts", "1")
    assert "its own models" in refusal("new", "--made-up")
    known.loans().head(3).to_csv(few := tmp_path / "few.csv", index=False)
    assert "has 3 rows" in refusal("new", "--data", str(few))
    assert torch.equal(adapter(tmp_path / "run"), kept)

    cut = shutil.copytree(tmp_path / "run", tmp_path / "cut")
    os.truncate(cut / "adapter_model.safetensors", 100)
    assert "are damaged" in known.why(known.agent(llm=cut)).fallback

    config = shutil.copytree(tmp_path / "run", tmp_path / "moved") / "adapter_config.json"
    other = {"base_model_name_or_path": tiny_model(tmp_path / "other", hidden_size=64)}
    config.write_text(json.dumps(json.loads(config.read_text()) | other))
    assert "was not made for" in refusal("again", "--backbone", str(config.parent))
    assert "was not made for" in known.why(known.agent(llm=config.parent)).fallback
    absent = {"base_model_name_or_path": str(tmp_path / "absent")}
    config.write_text(json.dumps(json.loads(config.read_text()) | absent))
    other_name = shutil.copytree(config.parent, tmp_path / "baseless")
    finding = known.why(known.agent(llm=other_name))
    assert "base model" in finding.fallback and known.named(finding) == ["debt", "income"]


def test_a_run_of_version_1_answers_and_goes_on(command, tiny, tmp_path, capsys):
    folder = shutil.copytree(Path(__file__).parent / "samples" / "format-1", tmp_path / "run")
    for file in folder / "run.json", folder / "adapter_config.json":
        file.write_text(file.read_text().replace('"BASE"', json.dumps(tiny)))
    assert known.why(known.agent(llm=folder)).fallback is None
    first = lines(folder / "metrics.jsonl")
    assert main(command("run", "--steps", "2", stages=())) == 0
    assert json.loads((folder / "agents.json").read_text())["brief"] is False
    assert lines(folder / "metrics.jsonl")[:-1] == first and "2 of 2" in capsys.readouterr().out
