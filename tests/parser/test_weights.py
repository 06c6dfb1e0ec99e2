import shutil
import subprocess
import sys

import pytest

from mea.cli.main import main
from mea.operations import OPERATIONS
from mea.parser import weights
from tests import known
from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def test_our_layers_give_what_transformers_does():
    import torch
    from transformers import BertModel

    from mea.parser.encoder import Base, Encoder

    ids, folder = [[101, 2339, 5216, 102], [101, 2129, 102]], weights.base_folder()
    ours = Encoder(Base(folder), rank=2)(ids)[-1]
    theirs = BertModel.from_pretrained(folder).eval()
    for at, each in enumerate(ids):
        expected = theirs(torch.tensor([each])).last_hidden_state[0]
        assert torch.allclose(ours[at, : len(each)], expected, atol=1e-4)


def test_the_shipped_parser_knows_every_operation():
    assert OPERATIONS.keys() <= {*weights.load().tagger.operations}, "Run: make parser"


def test_a_parser_that_cannot_be_loaded_says_what_to_do_and_the_rest_still_works(tmp_path):
    agent = known.agent(parser_base=tmp_path)
    assert "mea download" in agent.ask("Why row 12?").error
    assert agent.explain("most_responsible", [12]).findings and agent.narrate(12).findings


def test_a_downloaded_folder_serves_an_offline_machine(tmp_path, capsys):
    assert main(["download", "--to", str(tmp_path), "--parser-only"]) == 0
    assert str(tmp_path / "parser") in capsys.readouterr().out
    script = "from tests.known import agent; print(agent().understand('Why row 12?').row_ids)"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    environment = offline | {weights.FOLDER_VARIABLE: str(tmp_path / "parser")}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True
    )
    assert run.stdout.strip() == b"[12]", run.stderr


def test_training_writes_weights_that_load(tmp_path):
    from mea.parser.training.__main__ import train

    (tmp_path / "held-out").mkdir()
    for file in ("04-telecom-churn.txt", "10-hotel-reviews.txt"):
        shutil.copy(ROOT / "questions" / file, tmp_path)
    lines = (ROOT / "questions" / "04-wine-quality.txt").read_text("utf-8").splitlines()
    (tmp_path / "held-out" / "wine.txt").write_text("\n".join(lines[:30]), "utf-8")
    out = tmp_path / "parser.safetensors"
    assert "held-out messages" in train(tmp_path, out, steps=3)
    trained = weights.load(file=out)
    assert trained.tagger.encoder.out_of["query0"].abs().sum() > 0
    assert OPERATIONS.keys() <= {*trained.tagger.operations}


def test_every_question_file_is_well_marked():
    from mea.parser.training.corpus import read_model

    models = [read_model(file) for file in (ROOT / "questions").rglob("*.txt")]
    assert sum(len(model.lines) for model in models) > 10_000
