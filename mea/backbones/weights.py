"""Any transformers language model and its adapter, for the chat and the trainer."""

from typing import Any

import llguidance.hf
import torch
from safetensors import SafetensorError
from transformers import (
    PROCESSOR_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from mea.backbones.adapters import base_and_adapter, habits_of
from mea.backbones.prompting import LanguageModel
from mea.errors import MeaError
from mea.models.on_disk import locate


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


class Weights(LanguageModel):
    def __init__(self, source: str, device: str, spread: bool = False) -> None:
        """`spread` shares the layers out among all GPUs. An adapter is left for `adapted`."""
        self.device = device
        self.base, self.adapter = base_and_adapter(source)
        self.habits = habits_of(self.adapter)
        # On a CPU, bfloat16 reads a prompt more slowly than float32 does.
        dtype = torch.float32 if device == "cpu" else "auto"
        found = locate(self.base)
        try:
            config = AutoConfig.from_pretrained(found)
            sees = hasattr(config, "vision_config")
            auto = AutoModelForImageTextToText if sees else AutoModelForCausalLM
            self.model = auto.from_pretrained(
                found, dtype=dtype, device_map="auto" if spread else device
            ).eval()
        except OSError as error:
            if not self.adapter:
                raise
            raise MeaError(
                f"The adapter's base model, {self.base}, could not be downloaded or loaded. Check "
                "the connection, or see mea download --help for a machine that has none."
            ) from error
        self.model.name_or_path = self.base  # which an adapter records as its base
        self.processor = _processor(found, config) if sees else None
        self.tokenizer = AutoTokenizer.from_pretrained(found)
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer)
        text = self.model.config.get_text_config()
        self.window = getattr(text, "max_position_embeddings", None)
        layers = getattr(text, "layer_types", None) or ["full_attention"]
        slides = getattr(text, "sliding_window", None)
        self.attends_fully = set(layers) == {"full_attention"} and not slides

    @property
    def size(self) -> int:
        return self.model.num_parameters()

    def adapted(self, trainable: bool = False) -> Any:
        """The model with its adapter, as a `PeftModel`."""
        from peft import PeftModel, get_peft_model_state_dict, load_peft_weights

        misfit = MeaError(
            f"The adapter in {self.adapter} was not made for {self.base}. Set "
            "base_model_name_or_path in its adapter_config.json to the model it was trained on."
        )
        assert self.adapter is not None
        adapter = locate(self.adapter)
        try:
            model = PeftModel.from_pretrained(self.model, adapter, is_trainable=trainable)
        except (RuntimeError, ValueError) as error:
            raise misfit from error
        except SafetensorError as error:
            raise MeaError(
                f"The weights of the adapter in {self.adapter} are damaged. Copy it again."
            ) from error
        # peft passes over weights for layers that this model lacks.
        saved = load_peft_weights(adapter, device="cpu")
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
