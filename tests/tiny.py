"""Language models with a real architecture and tokenizer, and a few random weights."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from tests.conftest import SMALL_LLM, downloaded

TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "head_dim": 16}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.2}

_QWEN_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n<think>\n"
    "{% if enable_thinking is false %}{{ '\n</think>\n\n' }}{% endif %}"
)


def tiny_model(folder, **changes):
    config = AutoConfig.from_pretrained(downloaded(SMALL_LLM), **TINY | changes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.float32).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMALL_LLM).save_pretrained(folder)
    return str(folder)


def tiny_qwen(folder):
    """The paper's architecture: experts, linear attention between full, and a vision tower."""
    from transformers import AutoModelForImageTextToText, Qwen2VLImageProcessorPil

    tokenizer = AutoTokenizer.from_pretrained(downloaded(SMALL_LLM))
    marks = {"image": "image_pad", "video": "video_pad"}
    marks |= {"vision_start": "vision_start", "vision_end": "vision_end"}
    tokenizer.add_tokens([f"<|{mark}|>" for mark in marks.values()], special_tokens=True)
    tokenizer.chat_template = _QWEN_TEMPLATE
    ids = {f"{name}_token_id": tokenizer.vocab[f"<|{mark}|>"] for name, mark in marks.items()}
    text = TINY | {"vocab_size": len(tokenizer), "num_experts": 2, "num_experts_per_tok": 1}
    text |= {"moe_intermediate_size": 16, "shared_expert_intermediate_size": 16}
    text |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    text |= {"linear_num_key_heads": 1, "linear_num_value_heads": 2}
    text["layer_types"] = ["linear_attention", "full_attention", "linear_attention"]
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4}
    text["rope_parameters"] |= {"mrope_section": [2, 1, 1], "partial_rotary_factor": 0.5}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1}
    vision |= {"out_hidden_size": 32, "patch_size": 16, "num_position_embeddings": 16}
    config = AutoConfig.for_model("qwen3_5_moe", text_config=text, vision_config=vision, **ids)
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config, dtype=torch.float32).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    Qwen2VLImageProcessorPil(patch_size=16).save_pretrained(folder)
    return str(folder)
