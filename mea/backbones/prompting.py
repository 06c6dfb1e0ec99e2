"""How the chat and the trainer both put a prompt to a language model in this process."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from jinja2 import TemplateError
from llguidance import LLTokenizer

from mea.backbones.adapters import Habits
from mea.backbones.grammar import Guide
from mea.backbones.letters import Letters
from mea.backbones.protocol import BackboneFailed, Prompt

_SLOT = "\ue000"  # stands for the user's text while the chat template is filled
_BRIEF_SYSTEM = "Choose."


class LanguageModel(ABC):
    device: str
    habits: Habits
    vocabulary: LLTokenizer
    tokenizer: Any
    processor: Any = None
    """For a model that sees."""
    window: int | None
    """The most tokens that it can read."""
    attends_fully: bool
    """Whether every layer keeps all that it has read, so that any of it can be taken back."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Its number of parameters."""

    @abstractmethod
    def read(
        self, tokens: list[int], cache: Any, keep: int, **pixels: torch.Tensor
    ) -> tuple[torch.Tensor, Any]:
        """Logits after the last `keep` tokens, and the longer cache."""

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
        if self.window and len(head) + len(user) + len(tail) > self.window:
            raise BackboneFailed(f"the prompt is longer than its window of {self.window} tokens")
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
