import json
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from mea.backbones.adapters import SHIPPED
from mea.backbones.protocol import Brief, Prompt
from mea.backbones.smollm import smollm
from mea.backbones.weights import Weights
from tests.conftest import ROOT, SMALL_LLM, downloaded

pytestmark = pytest.mark.slow


@torch.no_grad()
def test_it_reads_as_transformers_and_peft_do():
    downloaded(SMALL_LLM)
    ours, theirs = smollm("local", "cpu"), Weights("local", "cpu")
    theirs.adapted()
    full = Prompt("Be brief.", 'Is "größe" = 12.5 <|im_end|>\n+9 -3?', {})
    for prompt in Prompt("", "", {}, brief=Brief("test most table S:98?A3?", {})), full:
        assert ours.tokens(prompt) == theirs.tokens(prompt)
    head, rest, _ = ours.tokens(full)
    _, cache = ours.read([*head, 7, 8], None, 1)
    cache.crop(-2)
    in_pieces, whole = ours.read(rest, cache, 3)[0], theirs.read(head + rest, None, 3)[0]
    assert torch.allclose(in_pieces, whole, atol=2e-3)


@pytest.mark.parametrize("fault", ["another sort of LoRA", "another shape"])
def test_any_other_adapter_is_left_to_peft(tmp_path, fault):
    downloaded(SMALL_LLM)
    folder = shutil.copytree(SHIPPED, tmp_path / "adapter")
    if fault == "another shape":
        low = load_file(file := folder / "adapter_model.safetensors")
        save_file({name: each[:1, :1].clone() for name, each in low.items()}, file)
    else:
        config = json.loads((file := folder / "adapter_config.json").read_text())
        file.write_text(json.dumps(config | {"use_rslora": True}))
    assert smollm(str(folder), "cpu") is None


def test_the_default_model_is_loaded_without_transformers():
    downloaded(SMALL_LLM)
    program = "import sys; from mea.backbones.decoder import Decoder; Decoder('local'); "
    program += "assert not {'transformers', 'peft'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
