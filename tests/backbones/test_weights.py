import json
import shutil

import pytest
import torch
from PIL import Image

import mea
from mea.backbones.decoder import Decoder
from mea.backbones.protocol import Prompt, choices, form, nullable, parse, prose
from mea.backbones.weights import Weights
from tests import known
from tests.tiny import tiny_model, tiny_qwen

pytestmark = pytest.mark.slow

PROMPT = Prompt("Be brief.", "Which?", form(parts=choices(["red", "blue", "green"], 2)))
TURNS = "{% for turn in messages %}[{{ turn.role }}] {{ turn.content }}\n{% endfor %}[model] "


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def weights(tiny):
    return Weights(tiny, "cpu")


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    return tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (TURNS, "[system] Be brief.\n[user] Which?\n[model] "),
        (
            TURNS + "{{ '' if enable_thinking is false else '<|think|>' }}",
            "[system] Be brief.\n[user] Which?\n[model] ",
        ),
        (
            TURNS + "{{ '<think>\n' }}",
            "[system] Be brief.\n[user] Which?\n[model] <think>\n\n</think>\n\n",
        ),
        (
            "{{ raise_exception('No system role') if messages[0].role == 'system' }}" + TURNS,
            "[user] Be brief.\n\nWhich?\n[model] ",
        ),
        ("[user] {{ messages[-1].content }}\n[model] ", "[user] Be brief.\n\nWhich?\n[model] "),
    ],
    ids=["plain", "can think", "always thinks", "refuses a system turn", "drops a system turn"],
)
def test_chat_templates(weights, monkeypatch, template, text):
    monkeypatch.setattr(weights.tokenizer, "chat_template", template)
    head, rest, _ = weights.tokens(PROMPT)
    assert weights.tokenizer.decode(head + rest) == text


def test_the_papers_architecture_answers_about_a_table_and_a_picture(qwen, tmp_path):
    options = {"llm": qwen, "strategy": "tools", "improve": False}
    table = known.agent(**options)
    pictures = mea.Agent(known.redness, known.photo_folder(tmp_path), **options)
    for finding in (known.why(table), known.why(pictures, 4)):
        assert (finding.source, finding.fallback) == ("agent", None)


@torch.no_grad()
def test_the_papers_architecture_sees_and_reads_the_same_in_pieces(qwen):
    weights, seen = Weights(qwen, "cpu"), []
    for colour in ("red", "blue"):
        shown = Prompt("Be brief.", "Which?", {}, Image.new("RGB", (64, 64), colour))
        head, rest, pixels = weights.tokens(shown)
        whole, _ = weights.read(head + rest, None, 1, **pixels)
        in_pieces, _ = weights.read(rest, weights.read(head, None, 1, **pixels)[1], 1)
        assert torch.allclose(whole, in_pieces, atol=1e-3)
        seen.append(whole)
    assert not torch.allclose(*seen, atol=1e-3)


def test_an_adapter_may_be_named_on_the_hub(tiny, tmp_path, monkeypatch):
    """The hub's client is offline, and finds the adapter in its cache."""
    from huggingface_hub import constants
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
    repository, commit = tmp_path / "models--someone--adapter", "a" * 40
    adapted = get_peft_model(Weights(tiny, "cpu").model, config).eval()
    adapted.save_pretrained(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    tokens = torch.tensor([[5, 6, 7]])
    logits = Decoder("someone/adapter").weights.model(tokens).logits
    assert torch.allclose(logits, adapted(tokens).logits, atol=1e-4)
    assert not torch.allclose(logits, Decoder(tiny).weights.model(tokens).logits, atol=1e-4)


def test_an_adapter_that_names_no_base(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "adapter")
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": None}))
    assert "does not name its base" in known.why(known.agent(llm=folder)).fallback


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_under_a_nested_schema(tiny, dtype):
    decoder = Decoder(tiny)
    decoder.weights.model.to(dtype)
    condition = form(column={"enum": ['size 5"', "a\\b"]}, value=nullable(prose(3)))
    schema = form(filters={"type": "array", "items": condition, "minItems": 1, "maxItems": 2})
    steps = iter(range(100))  # A reply that does not end runs out of these.
    assert parse(decoder.write(Prompt("", "Which?", schema), steps.__next__), schema)["filters"]
