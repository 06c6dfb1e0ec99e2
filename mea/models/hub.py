"""Models from transformers: a pipeline, a bare model, or a name on the model hub."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from mea.errors import MeaError, cause
from mea.models.base import is_a
from mea.models.on_disk import locate

_TASKS: dict[str, Literal["text", "image"]] = {
    "ForSequenceClassification": "text",
    "ForImageClassification": "image",
}
_PARALLEL = ("DataParallel", "DistributedDataParallel")


@dataclass(frozen=True)
class Pretrained:
    model: Any
    """A torch module, or a function where only the whole pipeline will do."""
    input_kind: Literal["text", "image"]
    processor: Any
    """Its tokenizer or image processor."""
    pipeline: Any = None
    """The user's own, whose settings are followed."""
    notes: tuple[str, ...] = ()

    @property
    def settings(self) -> dict[str, Any]:
        """What the pipeline passes to its tokenizer, such as `max_length`."""
        return {} if self.pipeline is None else dict(self.pipeline._preprocess_params)

    @property
    def activation(self) -> str:
        """What the pipeline applies to the logits: "softmax", "sigmoid" or "none"."""
        if (chosen := self.pipeline._postprocess_params.get("function_to_apply")) is not None:
            return chosen.name.lower()
        config = self.pipeline.model.config
        if config.problem_type == "regression":
            return "none"
        is_apart = config.problem_type == "multi_label_classification" or config.num_labels == 1
        return "sigmoid" if is_apart else "softmax"


def load(name: str) -> Pretrained:
    """Code that comes with a model is never run."""
    import torch
    import transformers

    from mea.models.network import best_device

    try:
        config = _read(transformers.AutoConfig, name)
        task = _task((config.architectures or [name])[0])
        auto = getattr(transformers, f"AutoModel{task}")
        model = _read(auto, name, dtype=torch.float32)
    except MeaError:
        raise
    except (OSError, ValueError) as error:
        raise MeaError(
            f"There is no model file {name!r}, and no such model could be downloaded "
            f"({cause(error)}). Check the name and the connection."
        ) from error
    model.name_or_path = model.config.name_or_path = name  # and not the cache's folder
    if _TASKS[task] == "image":
        model = model.to(memory_format=torch.channels_last)  # a fifth faster on a CPU
    return _with_processor(model.to(best_device()).eval(), None)


def unpack(model: Any, processor: Any, labels: Sequence[Any] = ()) -> Pretrained | None:
    """None unless the model is from transformers. `labels` are for a zero-shot pipeline."""
    if isinstance(model, Pretrained):
        return model
    if is_pipeline(model):
        return _from_pipeline(model, processor, labels)
    packages = {each.__module__.split(".")[0] for each in type(core(model)).__mro__}
    return _with_processor(model, processor) if "transformers" in packages else None


def is_pipeline(model: Any) -> bool:
    return is_a(model, "transformers.pipelines.base", "Pipeline")


def unwrapped(module: Any) -> Any:
    """Without `torch.compile` and `DataParallel`, which change no result but hide the layers."""
    if is_a(module, "torch._dynamo.eval_frame", "OptimizedModule"):
        return unwrapped(module._orig_mod)
    if any(is_a(module, "torch.nn.parallel", name) for name in _PARALLEL):
        return unwrapped(module.module)
    return module


def core(module: Any) -> Any:
    """The module that says which inputs are taken. peft's wrapper does not, but must be run."""
    module = unwrapped(module)
    return core(module.get_base_model()) if is_a(module, "peft", "PeftModel") else module


def run_pipeline(pipeline: Any, batch: Sequence[Any]) -> list[Any]:
    """Every class with its score, for each text, pair of texts or picture."""
    inputs = [_as_pipeline_takes(each) for each in batch]
    return pipeline(inputs, top_k=pipeline.model.config.num_labels)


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


def _as_pipeline_takes(one: Any) -> Any:
    if not isinstance(one, tuple):
        return one
    return one[0] if len(one) == 1 else {"text": one[0], "text_pair": one[1]}


def _from_pipeline(pipeline: Any, processor: Any, labels: Sequence[Any]) -> Pretrained:
    kind: Literal["text", "image"] = "image" if pipeline.image_processor else "text"
    own = pipeline.image_processor or pipeline.tokenizer
    if type(pipeline).__name__.startswith("ZeroShot"):
        tokenizer = own if kind == "text" else None
        return Pretrained(_zero_shot(pipeline, labels), kind, tokenizer, notes=_assumed(pipeline))
    pretrained = _with_processor(pipeline.model, processor or own)
    if type(pipeline).__module__.startswith("transformers.pipelines"):
        return replace(pretrained, pipeline=None if processor else pipeline)

    def custom_pipeline(batch: Sequence[Any]) -> list[Any]:
        """A subclass may do anything before and after its network, so it is run whole."""
        return run_pipeline(pipeline, batch)

    return Pretrained(custom_pipeline, kind, own if kind == "text" else None)


def _assumed(zero_shot: Any) -> tuple[str, ...]:
    if "hypothesis_template" in zero_shot._preprocess_params:
        return ()
    return (
        "The zero-shot pipeline is run with its default hypothesis_template. If you call it with "
        "another, give that to pipeline() when you make it.",
    )


def _zero_shot(pipeline: Any, labels: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
    labels = pipeline._preprocess_params.get("candidate_labels") or list(labels)
    if len(labels) < 2 or not all(isinstance(label, str) for label in labels):
        raise MeaError("A zero-shot pipeline needs its candidate labels. List them in class_names.")

    def zero_shot(batch: Sequence[Any]) -> Any:
        # It refuses an empty text, which is what is left when every word is hidden.
        return pipeline([" " if each == "" else each for each in batch], candidate_labels=labels)

    return zero_shot


def _with_processor(model: Any, processor: Any) -> Pretrained:
    import transformers

    inner = core(model)
    kind = _TASKS[_task(type(inner).__name__)]
    if processor is None:
        auto = transformers.AutoTokenizer if kind == "text" else transformers.AutoImageProcessor
        try:
            processor = _read(auto, inner.name_or_path)
        except (OSError, ValueError) as error:
            argument = "tokenizer" if kind == "text" else "preprocess"
            raise MeaError(f"Pass this model's {argument}: it could not be loaded.") from error
    return Pretrained(model, kind, processor)


def _read(auto: Any, name: str, **options: Any) -> Any:
    return auto.from_pretrained(locate(name), trust_remote_code=False, **options)


def _task(architecture: str) -> str:
    for task in _TASKS:
        if task in architecture:
            return task
    raise MeaError(f"{architecture} does not classify whole texts or images, as MEA needs.")
