import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from tests import known
from tests.conftest import SMALL_LLM, downloaded

TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "head_dim": 16}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.2}


def tiny_model(folder, **changes):
    """A real architecture and tokenizer, with few weights, all random."""
    config = AutoConfig.from_pretrained(downloaded(SMALL_LLM), **TINY | changes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.float32).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMALL_LLM).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"), attention_dropout=0.5)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    known.loans(80).to_csv(file := tmp_path_factory.mktemp("data") / "loans.csv", index=False)
    return file
