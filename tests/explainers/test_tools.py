import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import mea
from mea.explainers.tools import TOOLS, usable_tools
from mea.explainers.tools.sampling import output
from tests.known import agent, case_of

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("abcd"))
DATA.loc[12] = 1.0
TABULAR = ["sensitivity", "shap", "lime", "integrated_gradients", "smoothgrad", "guided_backprop"]


def network(activation):
    """The second class's logit is 2a − b, wherever the data lies."""
    model = nn.Sequential(nn.Linear(4, 1), activation, nn.Linear(1, 2))
    weights = [[[2.0, -1, 0, 0]], [20.0], [[0.0], [1]], [0.0, -20]]
    for parameter, values in zip(model.parameters(), weights, strict=True):
        parameter.data = torch.tensor(values)
    return model


@pytest.mark.slow
@pytest.mark.parametrize("name", TABULAR)
def test_weights_are_signed_towards_the_decided_class(name):
    model = network(nn.ReLU(inplace=True))
    state = np.random.get_state()[1].copy(), torch.get_rng_state()
    a, b, c, d = weights = TOOLS[name].run(case_of(agent(model, DATA))).weights
    assert a > 0 > b
    assert max(abs(c), abs(d)) < 0.2 * abs(b)
    assert (weights == TOOLS[name].run(case_of(agent(model, DATA))).weights).all()
    assert (state[0] == np.random.get_state()[1]).all()
    assert torch.equal(state[1], torch.get_rng_state())
    assert not any(layer._backward_hooks or layer._forward_hooks for layer in model.modules())
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.slow
def test_shap_adds_up():
    case = case_of(agent())
    ends = output(case, np.array([[False] * 8, [True] * 8]))
    assert TOOLS["shap"].run(case).weights.sum() == pytest.approx(ends[0] - ends[1])


@pytest.mark.slow
def test_only_tools_that_apply_are_offered():
    def offered(*arguments):
        return [tool.name for tool in usable_tools(case_of(agent(*arguments)))]

    assert offered() == TABULAR[:3]
    assert offered(network(nn.GELU()), DATA) == TABULAR[:5]
    assert offered(network(nn.ReLU()), DATA) == TABULAR


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("tool", ["smoothgrad", "integrated_gradients", "guided_backprop"])
def test_gradients_in_half_precision(tool, dtype):
    import torch

    network = torch.nn.Sequential(torch.nn.Linear(3, 1), torch.nn.ReLU(), torch.nn.Linear(1, 2))
    weights = {"0.weight": [[2, 0, 0]], "0.bias": [1], "2.weight": [[0], [1]], "2.bias": [0, -1]}
    network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=[*"abc"])
    asked = mea.Agent(network.to(getattr(torch, dtype)), rows, llm="none")
    found = TOOLS[tool].run(case_of(asked, rows.a.idxmax())).weights
    assert found[0] > 0 and not found[1:].any()
