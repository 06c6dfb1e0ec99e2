"""torch modules, and the transformers models and pipelines that hold one."""

from typing import Any

import numpy as np
from scipy.special import expit

from mea.models.base import Adapter, Output, is_a
from mea.models.hub import Pretrained, class_names, run_pipeline, unwrapped


def adapt(model: Any) -> Adapter | None:
    module = model.model if isinstance(model, Pretrained) else model
    if not is_a(module, "torch.nn", "Module"):
        return None
    from mea.models.network import Network

    module = unwrapped(module)
    network, names = Network(module), class_names(module)
    output: Output | None = "logit" if names or isinstance(model, Pretrained) else None
    adapter = Adapter(type(module).__name__, network.predict, output, names=names, network=network)
    problem = getattr(getattr(module, "config", None), "problem_type", None)
    if problem in ("regression", "multi_label_classification"):
        adapter.outputs, adapter.names = names, None
    adapter.is_one_choice = problem == "single_label_classification"
    if isinstance(model, Pretrained) and model.pipeline is not None:
        if names or problem == "regression":
            _follow(model, adapter)
        elif model.activation == "sigmoid":
            adapter.value = lambda batch: expit(network.predict(batch))
    if problem == "regression":
        adapter.output = "value"
    return adapter


def _follow(model: Pretrained, adapter: Adapter) -> None:
    """Give the pipeline's own numbers, though the network is called directly, for its gradients."""
    network, labels = adapter.network, model.pipeline.model.config.id2label
    assert network is not None
    adapter.is_one_choice = model.activation == "softmax"
    if model.activation != "softmax":
        adapter.output, network.ends_in_sigmoid = "score", model.activation == "sigmoid"

    def public(batch: Any) -> np.ndarray:
        with network.evaluating():
            results = run_pipeline(model.pipeline, batch)
        scores = [{each["label"]: each["score"] for each in result} for result in results]
        return np.array([[row[labels[at]] for at in range(len(labels))] for row in scores])

    if len(set(labels.values())) == len(labels):  # ImageNet has two classes called "crane".
        adapter.public = public
