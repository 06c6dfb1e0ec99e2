"""Turning texts into the tensors that a network takes, as its owner would."""

import inspect
import threading
from collections.abc import Callable, Mapping
from typing import Any

from mea.models.base import is_a
from mea.models.hub import core

Batch = list[tuple[str, ...]]

_UNSET = 10**9  # a tokenizer with no limit gives a huge one


def as_strings(batch: Batch) -> list[Any]:
    return [texts[0] if len(texts) == 1 else texts for texts in batch]


def can_pad(tokenizer: Any, module: Any) -> bool:
    """Whether texts of several lengths can share a batch. GPT-2 finds its last token by the pad."""
    if not hasattr(tokenizer, "model_max_length"):
        return True
    pad = tokenizer.pad_token_id
    known = getattr(getattr(core(module), "config", None), "pad_token_id", pad)
    return pad is not None and known == pad and tokenizer.padding_side == "right"


def tokenizing(tokenizer: Any, module: Any, settings: Mapping[str, Any]) -> Callable[[Batch], Any]:
    """A transformers tokenizer with a pipeline's `settings`, or any function of a list of texts."""
    if not hasattr(tokenizer, "model_max_length"):
        return lambda batch: tokenizer(as_strings(batch))
    module = core(module)
    options = _options(tokenizer, module, settings)
    select = _inputs_for(module)
    lock = threading.Lock()  # a call changes the tokenizer's own settings
    # With every word hidden, a tokenizer that adds no tokens of its own would give none at all.
    empty = "" if tokenizer.num_special_tokens_to_add() else tokenizer.eos_token or ""

    def tokenize(batch: Batch) -> Any:
        fields = [[text or empty for text in texts] for texts in zip(*batch, strict=True)]
        with lock:
            return select(tokenizer(*fields, **options, return_tensors="pt"))

    return tokenize


def _options(tokenizer: Any, module: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    positions = getattr(getattr(module, "config", None), "max_position_embeddings", None)
    window = tokenizer.model_max_length
    if positions and window > positions:  # It is unset, and some models reserve two positions.
        window = positions - 2
    options = dict(settings)
    if options.get("truncation") in (False, "do_not_truncate"):  # Only the window is left.
        del options["truncation"]
        options.pop("max_length", None)
    if window < _UNSET or options.get("max_length"):
        options["max_length"] = options.get("max_length") or window
        options["truncation"] = options.get("truncation") or True
    if options.get("padding") != "max_length":
        options["padding"] = tokenizer.pad_token_id is not None
    return options


def _inputs_for(module: Any) -> Callable[[Mapping[str, Any]], Any]:
    """Picks, from what the tokenizer gives, what the module's `forward` takes."""
    takes = inspect.signature(module.forward).parameters
    kinds = [parameter.kind for parameter in takes.values()]
    # transformers' own models name all that they read. Another's **kwargs may be passed on to one.
    takes_any = inspect.Parameter.VAR_KEYWORD in kinds and not is_a(
        module, "transformers.modeling_utils", "PreTrainedModel"
    )
    takes_ids = "input_ids" in takes or inspect.Parameter.POSITIONAL_OR_KEYWORD not in kinds
    if takes_ids and takes_any:
        return dict
    if "input_ids" in takes:
        return lambda encoded: {name: values for name, values in encoded.items() if name in takes}
    return lambda encoded: encoded["input_ids"]
