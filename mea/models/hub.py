"""Classifiers from transformers: a pipeline, a bare model, or a name on the model hub."""

from dataclasses import dataclass
from typing import Any, Literal

from mea.errors import MeaError, cause
from mea.models.adapters import MULTI_LABEL, REGRESSOR, is_a

_TASKS: dict[str, Literal["text", "image"]] = {
    "ForSequenceClassification": "text",
    "ForImageClassification": "image",
}


@dataclass(frozen=True)
class Pretrained:
    model: Any
    input_kind: Literal["text", "image"]
    processor: Any
    """Its tokenizer or image processor."""


def load(name: str) -> Pretrained:
    """Code that comes with a model is never run."""
    import torch
    import transformers

    from mea.models.network import best_device

    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        task = _task((config.architectures or [name])[0])
        auto = getattr(transformers, f"AutoModel{task}")
        model = auto.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
    except MeaError:
        raise
    except (OSError, ValueError) as error:
        raise MeaError(
            f"There is no model file {name!r}, and no such model could be downloaded "
            f"({cause(error)}). Check the name and the connection."
        ) from error
    if _TASKS[task] == "image":
        model = model.to(memory_format=torch.channels_last)  # a fifth faster on a CPU
    return _with_processor(model.to(best_device()).eval(), None)


def unpack(model: Any, processor: Any) -> Pretrained | None:
    """None unless the model is from transformers."""
    if isinstance(model, Pretrained):
        return model
    packages = {each.__module__.split(".")[0] for each in type(model).__mro__}
    if "transformers" not in packages:
        return None
    if is_a(model, "transformers", "Pipeline"):
        if model.task.startswith("zero-shot"):
            raise MeaError("Wrap a zero-shot pipeline in a function that returns its scores.")
        return _with_processor(model.model, processor or model.image_processor or model.tokenizer)
    return _with_processor(model, processor)


def class_names(model: Any) -> list[str] | None:
    """From a model's config: "tabby" for "tabby, tabby cat", unless another class is that too."""
    config = getattr(model, "config", None)
    if len(getattr(config, "id2label", None) or ()) < 2:
        return None
    assert config is not None
    full = [str(config.id2label[position]) for position in range(len(config.id2label))]
    short = [name.split(",")[0] for name in full]
    names = [s if short.count(s) == 1 else f for s, f in zip(short, full, strict=True)]
    return [n if names.count(n) == 1 else f"{n} ({i})" for i, n in enumerate(names)]


def _with_processor(model: Any, processor: Any) -> Pretrained:
    import transformers

    kind = _TASKS[_task(type(model).__name__)]
    problem = model.config.problem_type
    if problem in ("regression", "multi_label_classification"):
        raise MeaError(REGRESSOR if problem == "regression" else MULTI_LABEL)
    if processor is None:
        auto = transformers.AutoTokenizer if kind == "text" else transformers.AutoImageProcessor
        try:
            processor = auto.from_pretrained(model.name_or_path, trust_remote_code=False)
        except (OSError, ValueError) as error:
            argument = "tokenizer" if kind == "text" else "preprocess"
            raise MeaError(f"Pass this model's {argument}: it could not be loaded.") from error
    return Pretrained(model, kind, processor)


def _task(architecture: str) -> str:
    for task in _TASKS:
        if task in architecture:
            return task
    raise MeaError(f"{architecture} does not classify whole texts or images, as MEA needs.")
