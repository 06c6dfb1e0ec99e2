"""A transformers model and its tokenizer, as the chat and the trainer both load and prompt them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import llguidance.hf
import torch
from jinja2 import TemplateError
from transformers import (
    PROCESSOR_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from mea.backbones.adapters import base_and_adapter, habits_of
from mea.backbones.grammar import Guide
from mea.backbones.letters import Letters
from mea.backbones.protocol import BackboneFailed, Prompt
from mea.errors import MeaError

_SLOT = "\ue000"  # stands for the user's text while the chat template is filled
_BRIEF_SYSTEM = "Choose."


def _processor(base: str, config: Any) -> Any:
    """For text and pictures. One for video would need torchvision, and is never used."""
    full = PROCESSOR_MAPPING.get(type(config), None)
    if full is None or "video_processor" not in full.get_attributes():
        return AutoProcessor.from_pretrained(base)

    class WithoutVideo(full):  # type: ignore[valid-type, misc]
        @classmethod
        def get_attributes(cls) -> list[str]:
            return [name for name in full.get_attributes() if name != "video_processor"]

    return WithoutVideo.from_pretrained(base)


class Weights:
    def __init__(self, source: str, device: str, spread: bool = False) -> None:
        """`spread` shares the layers out among all GPUs. An adapter is left for `adapted`."""
        self.device = device
        self.base, self.adapter = base_and_adapter(source)
        self.habits = habits_of(self.adapter)
        # On a CPU, bfloat16 reads a prompt more slowly than float32 does.
        dtype = torch.float32 if device == "cpu" else "auto"
        try:
            config = AutoConfig.from_pretrained(self.base)
            sees = hasattr(config, "vision_config")
            auto = AutoModelForImageTextToText if sees else AutoModelForCausalLM
            self.model = auto.from_pretrained(
                self.base, dtype=dtype, device_map="auto" if spread else device
            ).eval()
        except OSError as error:
            if not self.adapter:
                raise
            raise MeaError(
                f"The adapter's base model, {self.base}, could not be downloaded or loaded. Check "
                "the connection, or see mea download --help for a machine that has none."
            ) from error
        self.processor = _processor(self.base, config) if sees else None
        self.tokenizer = AutoTokenizer.from_pretrained(self.base)
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer)

    @property
    def attends_fully(self) -> bool:
        """Whether every layer keeps all that it has read, so that any of it can be taken back."""
        config = self.model.config.get_text_config()
        layers = getattr(config, "layer_types", None) or ["full_attention"]
        return set(layers) == {"full_attention"} and not getattr(config, "sliding_window", None)

    def adapted(self, trainable: bool = False) -> Any:
        """The model with its adapter, as a `PeftModel`."""
        from peft import PeftModel, get_peft_model_state_dict, load_peft_weights

        misfit = MeaError(
            f"The adapter in {self.adapter} was not made for {self.base}. Set "
            "base_model_name_or_path in its adapter_config.json to the model it was trained on."
        )
        try:
            model = PeftModel.from_pretrained(self.model, self.adapter, is_trainable=trainable)
        except (RuntimeError, ValueError) as error:
            raise misfit from error
        # peft passes over weights for layers that this model lacks.
        saved = load_peft_weights(self.adapter, device="cpu")
        if not saved.keys() <= get_peft_model_state_dict(model, save_embedding_layers=True).keys():
            raise misfit
        return model.eval()

    def read(
        self, tokens: list[int], cache: Any, keep: int | torch.Tensor, **pixels: torch.Tensor
    ) -> tuple[torch.Tensor, Any]:
        """Logits after the last `keep` tokens, or those at `keep`; and the longer cache."""
        if (marks := pixels.get("mm_token_type_ids")) is not None:  # The rest are text.
            padding = 0, len(tokens) - marks.shape[1]
            pixels["mm_token_type_ids"] = torch.nn.functional.pad(marks, padding)
        # Qwen's models keep how far a picture shifted the positions, which belongs with the cache.
        inner = self.model.base_model
        inner.rope_deltas = getattr(cache, "rope_deltas", None)
        ids = torch.tensor([tokens], device=self.model.device)
        result = self.model(ids, cache=cache, use_cache=True, logits_to_keep=keep, **pixels)
        result.cache.rope_deltas = inner.rope_deltas
        return result.logits[0], result.cache

    def is_brief(self, prompt: Prompt) -> bool:
        return self.habits.brief and prompt.brief is not None

    def guide(self, prompt: Prompt) -> Guide | Letters:
        return (Letters if self.is_brief(prompt) else Guide)(self.vocabulary, prompt)

    def tokens(self, prompt: Prompt) -> tuple[list[int], list[int], dict[str, torch.Tensor]]:
        """The start of the prompt, which holds no user's text; the rest; and any image."""
        if prompt.brief and self.habits.brief:
            # The turn is left open. To close it would cost more than all that a test adds.
            prompt, end = replace(prompt, system=_BRIEF_SYSTEM, user=prompt.brief.text), ""
            start = self._in_template(prompt).split(_SLOT)[0]
        else:
            start, end = self._in_template(prompt).split(_SLOT)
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
        window = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if window and len(head) + len(user) + len(tail) > window:
            raise BackboneFailed(f"the prompt is longer than its window of {window} tokens")
        return head, user + tail, {name: value.to(self.device) for name, value in pixels.items()}

    def _in_template(self, prompt: Prompt) -> str:
        """The prompt in the model's chat template, with `_SLOT` for the user's text."""
        templaters = (self.processor, self.tokenizer)
        templater = next((each for each in templaters if each and each.chat_template), None)
        if templater is None:
            return f"{prompt.system}\n\n{_SLOT}\n\n"

        def filled(**texts: str) -> str:
            turns: list[dict[str, Any]] = []
            for role, text in texts.items():
                parts = [{"type": "text", "text": text}]
                if role == "user" and prompt.image is not None:
                    parts.insert(0, {"type": "image"})
                turns.append({"role": role, "content": parts if self.processor else text})
            return templater.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )

        text = ""
        with suppress(TemplateError):  # Gemma's refuses a system turn, and others drop it.
            text = filled(system=prompt.system, user=_SLOT)
        if _SLOT not in text or prompt.system.strip() not in text:
            text = filled(user=f"{prompt.system}\n\n{_SLOT}")
        # Some open a think block whatever they are told, and the reply must not be inside it.
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text
