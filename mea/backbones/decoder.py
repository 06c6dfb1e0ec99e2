"""A transformers model that writes under a grammar."""

import copy
import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import llguidance.hf
import numpy as np
import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from mea.backbones.grammar import Guide
from mea.backbones.protocol import BackboneFailed, Prompt
from mea.models.network import best_device

_LONGEST_GUESS = 32
_SLOT = "\ue000"  # stands for the user's text while the chat template is filled


class Decoder:
    """Greedy, so the same prompt gets the same reply. One reply at a time."""

    def __init__(self, source: str) -> None:
        self.device = best_device()
        source = str(Path(source).expanduser()) if source.startswith("~") else source
        adapter = Path(source, "adapter_config.json")
        base = source
        if adapter.is_file():
            base = json.loads(adapter.read_bytes())["base_model_name_or_path"]
        # On a CPU, bfloat16 reads a prompt more slowly than float32 does.
        dtype = torch.float32 if self.device == "cpu" else "auto"
        sees = hasattr(AutoConfig.from_pretrained(base), "vision_config")
        auto = AutoModelForImageTextToText if sees else AutoModelForCausalLM
        model = auto.from_pretrained(base, dtype=dtype)
        self.processor = AutoProcessor.from_pretrained(base) if sees else None
        if adapter.is_file():
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, source).merge_and_unload()
        self.model = model.to(self.device).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        self._vocabulary = llguidance.hf.from_tokenizer(self.tokenizer)
        # Only full attention can take back what it has read.
        config = model.config.get_text_config()
        layers = getattr(config, "layer_types", None) or ["full_attention"]
        forgets = set(layers) != {"full_attention"} or getattr(config, "sliding_window", None)
        self._longest_guess = 0 if forgets else _LONGEST_GUESS
        self._after_prefix = lru_cache(maxsize=8)(lambda tokens: self._read(list(tokens), None)[1])

    def write(self, prompt: Prompt, checkpoint: Callable[[], None]) -> str:
        prefix, pending, pixels = self.tokens(prompt)
        window = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if window and len(prefix) + len(pending) > window:
            raise BackboneFailed(f"the prompt is longer than its window of {window} tokens")
        if prompt.image is None:
            cache = copy.deepcopy(self._after_prefix(tuple(prefix)))
        else:
            cache = self._read(prefix, None, 1, **pixels)[1]
        guide = Guide(self._vocabulary, prompt.schema)
        pending += guide.forced()
        while not guide.done:
            checkpoint()
            # Reading thirty tokens costs little more than writing one. So a guess is read ahead,
            # and kept as far as the model would have written it: the reply is the same.
            guess = guide.guess()[: self._longest_guess]
            logits, cache = self._read(pending + guess, cache, len(guess) + 1)
            kept = 0
            while not guide.done:
                allowed = np.flatnonzero(guide.allowed()[: logits.shape[1]])
                guide.take(pending := [int(allowed[logits[kept, allowed].argmax()])])
                pending += guide.forced()
                if pending != guess[kept : kept + len(pending)]:
                    break
                kept += len(pending)
            if kept < len(guess):
                cache.crop(kept - len(guess))
        return guide.text

    def tokens(self, prompt: Prompt) -> tuple[list[int], list[int], dict[str, torch.Tensor]]:
        """The start of the prompt, which holds no user's text; the rest; and any image."""
        turns: list[dict[str, Any]] = [
            {"role": role, "content": text}
            for role, text in (("system", prompt.system), ("user", _SLOT))
        ]
        for turn in turns if self.processor else ():
            turn["content"] = [{"type": "text", "text": turn["content"]}]
        if prompt.image is not None:
            turns[1]["content"].insert(0, {"type": "image"})
        text, templater = f"{prompt.system}\n\n{_SLOT}\n\n", self.processor or self.tokenizer
        if templater.chat_template:
            text = templater.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        start, end = text.split(_SLOT)
        head, tail = (self.tokenizer.encode(t, add_special_tokens=False) for t in (start, end))
        pixels = {}
        if prompt.image is not None and self.processor:
            # In one piece an image is 76 tokens, and cut into tiles over a thousand.
            tiles = hasattr(self.processor.image_processor, "do_image_splitting")
            whole = {"do_image_splitting": False} if tiles else {}
            pixels = dict(
                self.processor(
                    text=start,
                    images=[prompt.image],
                    return_tensors="pt",
                    add_special_tokens=False,
                    **whole,
                )
            )
            head = pixels.pop("input_ids")[0].tolist()
            pixels.pop("attention_mask", None)
        # A cell that spells out a control token must not end the turn.
        user = self.tokenizer.encode(
            prompt.user, add_special_tokens=False, split_special_tokens=True
        )
        return head, user + tail, {name: value.to(self.device) for name, value in pixels.items()}

    @torch.inference_mode()
    def _read(
        self, tokens: list[int], cache: Any, last: int = 1, **pixels: Any
    ) -> tuple[np.ndarray, Any]:
        """The logits after each of the `last` tokens, and the cache with them all in it."""
        ids = torch.tensor([tokens], device=self.device)
        result = self.model(ids, cache=cache, use_cache=True, logits_to_keep=last, **pixels)
        return result.logits[0].float().cpu().numpy(), result.cache
